"""Project amendments onto a law's provisions. The result is DATTA's own, and never an official text."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ingestion.diff import Difference, compare
from ingestion.norms.amendment import EMENTA, Amendment, AmendmentKind
from ingestion.norms.analysis import NO_HINTS
from ingestion.norms.identity import identify
from ingestion.norms.places import ARTICLE, SOLE_PARAGRAPH, level_of, path_of, rank
from ingestion.reading.model import Provision, Reading
from ingestion.reading.structure.address import Address, address_of
from ingestion.reading.structure.labels import without_label
from ingestion.reading.structure.notes import without_notes
from ingestion.reading.structure.revoked_provisions import has_wording

FIRST_PARAGRAPH = "§ 1º"


class Projection(NamedTuple):
    provisions: list[Provision]
    difference: Difference  # from the law as it was given
    unapplied: tuple[Amendment, ...]  # every OTHER, and those whose place the law does not have


def consolidate(law: Sequence[Provision], acts: Iterable[Sequence[Amendment]]) -> Projection:
    """Apply, act after act, the amendments that each makes to this law."""
    provisions, unapplied = list(law), []
    for amendments in acts:
        # An act names what it renumbers and revokes by the old numbers, and what it words by the new.
        moves = [each for each in amendments if each.kind is AmendmentKind.RENUMBERED]
        for each in amendments:
            if each.kind is AmendmentKind.OTHER or (
                each.kind is AmendmentKind.REVOKED and not _revoke(provisions, each)
            ):
                unapplied.append(each)
        unapplied += _renumber(provisions, moves)
        unapplied += [each for each in amendments if each.kind is AmendmentKind.WORDED and not _word(provisions, each)]
    difference = compare(Reading(provisions=list(law)), Reading(provisions=provisions))
    return Projection(provisions, difference, tuple(unapplied))


def positions_of(provisions: Sequence[Provision], target: str | None) -> list[int]:
    """Return where a provision's own text is, struck wordings included."""
    if target == EMENTA:
        identity = identify(provisions, NO_HINTS)
        ementa = identity.ementa if identity else ""
        return [at for at, each in enumerate(provisions[:100]) if ementa and ementa in each.text and not each.article]
    if found := [at for at, each in enumerate(provisions) if each.path == target]:
        return found
    # An act cites the articles of a regulation with or without the annex that holds them.
    address = address_of(target or "")
    if not (address.article or address.item) or path_of(address) != target:
        return []
    paths = {
        each.path
        for each in provisions
        if (other := address_of(each.path)).inner == address.inner
        and (other.article, other.item) == (address.article, address.item)
        and path_of(other) == each.path
        and (address.covers(each.path) or not other.parts)
    }
    return [at for at, each in enumerate(provisions) if each.path in paths] if len(paths) == 1 else []


def revoked_positions(provisions: Sequence[Provision], amendment: Amendment) -> list[int]:
    """Return where everything that a revocation takes in is."""
    if amendment.target is None:
        return list(range(len(provisions)))
    own = positions_of(provisions, amendment.target)
    path = provisions[own[0]].path if own else amendment.target
    inside = (f"{path}, ", *[f"{path}-"] * amendment.runs_on, *[f"{path}."] * bool(amendment.address.item))
    return [at for at, each in enumerate(provisions) if each.path == path or each.path.startswith(inside)]


def _revoke(provisions: list[Provision], amendment: Amendment) -> bool:
    positions = revoked_positions(provisions, amendment)
    for at in positions:
        if has_wording(provisions[at]):
            provisions[at] = provisions[at]._replace(in_force=False)
    return bool(positions)


def _renumber(provisions: list[Provision], moves: Sequence[Amendment]) -> list[Amendment]:
    """Move all at once, since one may take the number that another leaves."""
    found = [(move, revoked_positions(provisions, move)) for move in moves]
    for move, positions in found:
        _move(provisions, positions, move.new_target or "")
    return [move for move, positions in found if not positions]


def _move(provisions: list[Provision], positions: list[int], new: str) -> None:
    if not positions:
        return
    old, address = provisions[positions[0]].path, address_of(new)
    name = new.rpartition(", ")[2]
    label = f"{name} -" if name.isupper() else f"{name})" if name.islower() and name[0] != "§" else name
    label += "." if label[-1] not in "º-)" else ""
    for at in positions:
        each = provisions[at]
        is_own = each.path == old and without_label(each.text) != each.text
        text = f"{label} {without_label(each.text)}" if is_own else each.text
        article = each.article if address.inner else address.article or None
        provisions[at] = Provision(new + each.path[len(old) :], article, text, each.in_force)


def _word(provisions: list[Provision], amendment: Amendment) -> bool:
    target, address = amendment.target or "", amendment.address
    parent, _, name = target.rpartition(", ")
    if name.startswith("§") and not positions_of(provisions, f"{parent}, {FIRST_PARAGRAPH}"):
        # A sole paragraph becomes the first when another is added, whether or not the act says so.
        sole = revoked_positions(provisions, amendment._replace(target=f"{parent}, {SOLE_PARAGRAPH}"))
        if any(has_wording(provisions[at]) for at in sole):
            _move(provisions, sole, f"{provisions[sole[0]].path.rpartition(', ')[0]}, {FIRST_PARAGRAPH}")
    if positions := positions_of(provisions, target):
        current = [at for at in positions if provisions[at].in_force] or positions[-1:]
        if provisions[current[0]].in_force and _bare(provisions[current[0]].text) == _bare(amendment.text):
            return True  # the publisher has it already, and its notes stay
        provisions[current[0]] = provisions[current[0]]._replace(text=amendment.text, in_force=True)
        for at in reversed(current[1:]):
            del provisions[at]
        return True
    if not (address.article or address.item):
        return False
    is_top = not address.inner and path_of(address) == target
    place = _article_place(provisions, address) if is_top else _inner_place(provisions, parent, name)
    if place:
        provisions.insert(place[0], Provision(place[1], amendment.article, amendment.text))
    return bool(place)


def _bare(text: str) -> str:
    return re.sub(r"[\sº°“”\"'‘’–-]", "", without_label(without_notes(text)))


def _article_place(provisions: list[Provision], address: Address) -> tuple[int, str] | None:
    def order(each: Address) -> tuple[object, ...]:
        return rank(ARTICLE, each.article) if each.article else tuple(map(int, re.findall(r"\d+", each.item)))

    series = [
        (at, other)
        for at, each in enumerate(provisions)
        if (other := address_of(each.path)).parts == address.parts
        and (other.article if address.article else other.item)
    ]
    if not series:
        return None
    earlier = [(order(other), at) for at, other in series if order(other) < order(address)]
    return max(earlier)[1] + 1 if earlier else series[0][0], path_of(address)


def _inner_place(provisions: list[Provision], parent: str, name: str) -> tuple[int, str] | None:
    """A provision's incisos come before its penalty, and both before its paragraphs."""
    if not (positions := positions_of(provisions, parent)):
        return None
    parent = provisions[positions[0]].path

    def order(path: str) -> tuple[int, tuple[int, str]]:
        inner = address_of(path).inner[len(address_of(parent).inner) :]
        return (-2 * level_of(inner[0]), rank(level_of(inner[0]), inner[0])) if inner else (-3, (0, ""))

    path = f"{parent}, {name}"
    earlier = [
        at
        for at, each in enumerate(provisions)
        if each.path.startswith(f"{parent}, ") and order(each.path) < order(path)
    ]
    return max(positions + earlier) + 1, path
