"""Compare one amendment with the text that a publisher shows for the amended law."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from ingestion.norms.amendment import Amendment, AmendmentKind
from ingestion.norms.consolidation import positions_of, revoked_positions
from ingestion.norms.mentions import parse_norm
from ingestion.norms.norm import Norm, plain
from ingestion.reading.model import Provision
from ingestion.reading.structure import revocation_of
from ingestion.reading.structure.labels import without_label
from ingestion.reading.structure.notes import amending_act, notes_in, without_notes
from ingestion.reading.structure.revoked_provisions import has_wording

_ORDINAL = re.compile(r"(?<=\d)\.? ?[º°ª]|(?<=\d)[oa]\b|(?<=\b[nN])\.? ?[º°o]s?\.?(?= ?\d)")
_TOKEN = re.compile(r"\d+(?:,\d+)?|[^\W\d_]|[%§$]")


class Verdict(StrEnum):
    AGREES = "AGREES"
    DIFFERS = "DIFFERS"  # the text has changed, or credits this act, and is not what the act says
    BEHIND = "BEHIND"  # the publisher has not caught up
    OVERTAKEN = "OVERTAKEN"  # the text credits a later act, or has struck what this one did
    UNCHECKABLE = "UNCHECKABLE"  # an OTHER, of which the text shows no note


class Agreement(NamedTuple):
    verdict: Verdict
    expected: str  # the act's wording; empty for a revocation
    found: str  # the law's wording in force; empty when it has none
    credited: Norm | None = None  # the latest act that the publisher's notes name there


def check(
    amendment: Amendment, law: Sequence[Provision], act: Norm | None = None, before: Sequence[Provision] | None = None
) -> Agreement:
    """`act` made the amendment, and `before` is the law as held before it. Each helps to tell DIFFERS from BEHIND."""
    rows = _rows(amendment, law)
    found = wording_in_force(rows)
    credits = _credits([each for each in rows if each.in_force])
    latest = max(reversed(credits), key=lambda norm: norm.year or 0, default=None)
    is_credited = act is not None and any(norm[:2] == act[:2] for norm in credits)
    if _agrees(amendment, law, rows, is_credited):
        verdict = Verdict.AGREES
    elif act and _is_overtaken(amendment, rows, act, credits):
        verdict = Verdict.OVERTAKEN
    elif amendment.kind is AmendmentKind.OTHER:
        verdict = Verdict.UNCHECKABLE
    elif amendment.kind is AmendmentKind.REVOKED and amendment.target is None:
        verdict = Verdict.BEHIND  # an edit somewhere in the page does not contradict the norm's revocation
    elif is_credited or (
        before is not None and _letters(wording_in_force(_rows(amendment, before))) != _letters(found)
    ):
        verdict = Verdict.DIFFERS
    else:
        verdict = Verdict.BEHIND
    return Agreement(verdict, amendment.text, found, latest)


def _credits(rows: Sequence[Provision]) -> list[Norm]:
    notes = [note for each in rows for note in notes_in(each.text)]
    return [norm for note in notes if (name := amending_act(note)) and (norm := parse_norm(name))]


def _is_overtaken(amendment: Amendment, rows: Sequence[Provision], act: Norm, credits: Sequence[Norm]) -> bool:
    """The text in force credits a later act, or a later act revoked it, or the act's own wording is there, struck."""
    if any(_is_later(norm, act) for norm in (credits if wording_in_force(rows) else _credits(rows))):
        return True
    wording = wording_key(amendment.text)
    struck = [each for each in rows if not each.in_force and wording_key(each.text) == wording]
    return amendment.kind is AmendmentKind.WORDED and any(norm[:2] == act[:2] for norm in _credits(struck))


def _rows(amendment: Amendment, law: Sequence[Provision]) -> list[Provision]:
    if amendment.kind is AmendmentKind.REVOKED:
        return [law[at] for at in revoked_positions(law, amendment)]
    return [law[at] for at in positions_of(law, amendment.new_target or amendment.target)]


def wording_in_force(rows: Iterable[Provision]) -> str:
    return "\n".join(without_notes(each.text) for each in rows if has_wording(each))


def _agrees(amendment: Amendment, law: Sequence[Provision], rows: list[Provision], is_credited: bool) -> bool:
    match amendment.kind:
        case AmendmentKind.WORDED:
            expected = wording_key(amendment.text)
            # Publishers sometimes leave the old wording unstruck beside the new.
            return any(
                _letters(text) == expected for text in [wording_in_force(rows), wording_in_force(rows[-1:])] if text
            )
        case AmendmentKind.REVOKED if amendment.target is None:
            return revocation_of(law) is not None
        case AmendmentKind.REVOKED:
            # A compiled text may drop the provision, but a page that lacks its whole article may be another text.
            article = amendment.address.whole
            return not wording_in_force(rows) and (
                bool(rows) or (bool(amendment.address.inner) and bool(article.select(law)))
            )
        case AmendmentKind.RENUMBERED:
            is_vacated = not wording_in_force([law[at] for at in positions_of(law, amendment.target)])
            return bool(wording_in_force(rows)) and (is_vacated or is_credited)
    return is_credited


def wording_key(text: str) -> str:
    """Equal for two wordings that differ only in editorial notes and typography."""
    return _letters(without_notes(text))


def _letters(wording: str) -> str:
    """What is left when typography is set aside: label, case, accents, spaces, punctuation and ordinal signs."""
    return "".join(_TOKEN.findall(plain(_ORDINAL.sub("", without_label(wording)))))


def _is_later(other: Norm, act: Norm) -> bool:
    if other.signed_on and act.signed_on and other.signed_on != act.signed_on:
        return other.signed_on > act.signed_on
    if other.year and act.year and other.year != act.year:
        return other.year > act.year
    return (
        other.kind == act.kind
        and other.number.isdigit()
        and act.number.isdigit()
        and int(other.number) > int(act.number)
    )
