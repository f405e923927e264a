"""Cut the quotation of an amending article into the provisions that it words (Lei Complementar 95/1998, art. 12)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ingestion.norms import places
from ingestion.norms.amendment import EMENTA, AmendmentKind
from ingestion.norms.instructions import amends
from ingestion.norms.places import address_from, names_of, path_of
from ingestion.reading.structure import labels
from ingestion.reading.structure.address import CAPUT, Address
from ingestion.reading.structure.labels import Label, label_of, without_label
from ingestion.reading.structure.prose import closes_quotation, is_title

_LEVELS = {
    labels.ARTICLE: places.ARTICLE,
    labels.SUBITEM: places.ARTICLE,
    labels.PARAGRAPH: places.PARAGRAPH,
    labels.INCISO: places.INCISO,
    labels.ALINEA: places.ALINEA,
    labels.ITEM: places.ITEM,
}
_DOTS = r"(?:[(\[] ?(?:\.{3,}|…+) ?[)\]]|(?:\. ?){4,}+|…[….]*+|\.{3}|\bomissis\b)"
_LEADER = re.compile(_DOTS)
_LONG_LEADER = re.compile(r"[.…]{5,}[.… ]*$")
_LEADER_BEFORE_LABEL = re.compile(r"(?<=\.{5}) ?(?=§ ?\d|Parágrafo único|[IVXL]+ ?[-–] |[a-z]\) )")
_MARK = re.compile(r" ?\( ?(?:NR|AC) ?\)[\s.;,”\"]*$")
_CLOSING = re.compile(r" ?[”\"»“][ .;,]{0,3}$")
_INNER_CLOSING = re.compile(r"[’'](?: ?\(NR\))?\W{0,2}$")
_VETOED = re.compile(r"\W*vetad[oa]s?\W*(?:e|ou)?\W*", re.I)
_REVOKED = re.compile(r"\W*(?:revogad|suprimid)[oa]s?\W*(?:e|ou)?\W*", re.I)
_NOTHING = re.compile(r"[\W_ºo]*(?:e|ou)?\W*")


@dataclass
class Quoted:
    """One provision or heading of a quotation."""

    target: str | None
    address: Address
    kind: AmendmentKind | None  # None when it only shows where the others go, or was vetoed
    lines: list[str] = field(default_factory=list)
    spans: list[range] = field(default_factory=list)  # where its wording is, label aside


def split_quotation(text: str, start: int, bases: Sequence[Address], *, is_ementa: bool = False) -> list[Quoted]:
    """`bases` are the provisions that the amending sentence names. They place a quotation that has no article."""
    lines = _lines(text, start)
    parts = bases[0].parts if bases and all(base.parts for base in bases) else ()
    quoted: list[Quoted] = []
    names: dict[int, str] = {}
    is_nested = is_requoted = is_closed = is_elided = False
    for (at, line, closes), ahead in pairwise([*lines, (0, "", False)]):
        if line[0] in "‘'" and label_of(line[1:]):
            # Single marks hold a third law's wording after an amending sentence, and else the articles of a division.
            if quoted and quoted[-1].address.article and amends(without_label(quoted[-1].lines[0])):
                is_nested = True
            else:
                at, line, is_requoted = at + 1, line[1:], True
        if is_requoted and (mark := _INNER_CLOSING.search(line, 1)):
            line, is_requoted = line[: mark.start()], False
        label = label_of(line)
        if is_nested or (label and label.doubtful and not _is_entry(label, names, quoted, is_elided)):
            label = None
        wording = without_label(line) if label else line
        span = range(at + len(line) - len(wording), at + len(line))
        is_dots = bool(_LEADER.search(line)) and bool(_NOTHING.fullmatch(_LEADER.sub("", wording)))
        if label and label.level in _LEVELS:
            names = _descend(names, label, bases)
            address = address_from(names, parts)
            kind = None if is_dots or not wording else _kind(wording)
            if places.ARTICLE not in names:
                quoted.append(Quoted(None, Address(), kind and AmendmentKind.OTHER, [line], [span]))
            else:
                quoted.append(Quoted(path_of(address), address, kind, [_LONG_LEADER.sub(_full_stop, line)], [span]))
        elif label and label.level == labels.PENALTY and places.ARTICLE in names:
            address = address_from({level: name for level, name in names.items() if level <= places.PARAGRAPH}, parts)
            kind = None if is_dots else _kind(wording)
            quoted.append(Quoted(f"{path_of(address)}, {label.name}", address, kind, [line], [span]))
        elif label:
            is_context = label.level == labels.ANNEX and label.name in parts
            quoted.append(Quoted(label.name, Address(parts), None if is_context else AmendmentKind.OTHER, [line]))
            parts = (label.name,) if label.level == labels.ANNEX else parts
        elif is_dots and not is_nested:
            is_elided, is_closed = True, closes
            continue
        elif quoted and not is_closed and not is_elided and (is_nested or not _is_marginal(line, ahead[1], quoted[-1])):
            _continue(quoted[-1], line, span)
        elif is_ementa and not quoted:
            quoted.append(Quoted(EMENTA, Address(), AmendmentKind.WORDED, [line], [span]))
        else:
            following = label_of(ahead[1]) if is_title(line) else None
            here = _descend(names, following, bases) if following and following.level in _LEVELS else names
            address = address_from(here, parts) if here else bases[-1] if bases else Address()
            quoted.append(Quoted(path_of(address) or None, address, AmendmentKind.OTHER, [line], [span]))
        is_nested = is_nested and not _INNER_CLOSING.search(line[-10:]) and not closes
        is_closed, is_elided = closes, False
    return quoted


def _full_stop(leader: re.Match[str]) -> str:
    return "" if leader.string[: leader.start()].rstrip().endswith((":", ";")) else "."


def _lines(text: str, start: int) -> list[tuple[int, str, bool]]:
    """Return each line with no quotation marks or "(NR)", where it starts, and whether it closes a quotation."""
    lines = []
    for raw in text[start:].split("\n"):
        at = start
        start += len(raw) + 1
        for piece in _LEADER_BEFORE_LABEL.split(raw) if "....." in raw else [raw]:
            line = piece.lstrip(' “"«”')
            position = text.find(line, at)
            at += len(piece)
            line = line.rstrip()
            closes = bool(_MARK.search(line[-16:]) or (_CLOSING.search(line[-5:]) and _is_unpaired(line)))
            if closes:
                line = _MARK.sub("", line)
                line = _CLOSING.sub("", line) if _is_unpaired(line) else line
            if line.strip(" ."):
                lines.append((position, line, closes))
            elif len(line) > 2:
                lines.append((position, "....", closes))
    return lines


def _is_unpaired(line: str) -> bool:
    return sum(map(line.count, '“”"«»')) % 2 == 1 or closes_quotation(line.replace("(NR)", ""))


def _is_entry(label: Label, names: dict[int, str], quoted: list[Quoted], is_elided: bool) -> bool:
    """A doubtful label counts after a finished line, and an item only under an alínea."""
    if label.level == labels.ITEM and quoted and places.ALINEA not in names and places.INCISO not in names:
        return False
    return not quoted or is_elided or quoted[-1].lines[-1].endswith((":", ";", ".", "; e", "; ou"))


def _is_marginal(line: str, following: str, before: Quoted) -> bool:
    is_heading = before.kind is AmendmentKind.OTHER and not before.address.article and len(before.lines) == 1
    return not is_heading and is_title(line) and bool(label_of(following)) and before.lines[-1].endswith(".")


def _continue(quoted: Quoted, line: str, span: range) -> None:
    if quoted.kind is None and not without_label(quoted.lines[-1]) and not _LEADER.search(quoted.lines[-1]):
        quoted.kind = _kind(line)  # the label stood alone on its line
    elif quoted.kind is not AmendmentKind.WORDED and quoted.address.article:
        quoted.kind = AmendmentKind.OTHER
    elif quoted.kind is AmendmentKind.OTHER and _VETOED.fullmatch(line):
        quoted.kind = None
    quoted.lines.append(line)
    quoted.spans.append(span)


def _kind(wording: str) -> AmendmentKind | None:
    if _VETOED.fullmatch(wording):
        return None
    if _REVOKED.fullmatch(wording):
        return AmendmentKind.REVOKED
    is_partial = re.search(r"[.…]{5}|[(\[](?:\.\.\.|…)[)\]]", _LONG_LEADER.sub("", wording)) and "R$" not in wording
    return AmendmentKind.OTHER if is_partial else AmendmentKind.WORDED


def _descend(names: dict[int, str], label: Label, bases: Sequence[Address]) -> dict[int, str]:
    level = _LEVELS[label.level]
    if level == places.ARTICLE:
        return {level: label.article or f"item {label.name}"}
    outer = {each: name for each, name in names.items() if each < level}
    known = [
        {each: name for each, name in names_of(base).items() if name != CAPUT}
        for base in bases
        if base.article or base.item
    ]
    # The sentence may name a paragraph or an inciso that the quotation leaves out.
    named = [each for each in known if each.get(level) == label.name and outer.items() <= each.items()]
    if named and (not outer or len({str({k: v for k, v in each.items() if k < level}) for each in named}) == 1):
        return {each: name for each, name in named[0].items() if each <= level}
    if not outer and len({each[places.ARTICLE] for each in known}) == 1:
        outer = {each: name for each, name in known[0].items() if each < level}
    return outer | {level: label.name}
