"""Publishers strike a provision with its label, and leave only a note in force. Give that note its label back."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from ingestion.reading.model import Provision
from ingestion.reading.structure.labels import ARTICLE, label_of, without_label
from ingestion.reading.structure.notes import amending_act, is_note, notes_in, revokes, without_notes
from ingestion.reading.structure.passages import article_path

STRAY_CHARS = 80
# All that a strike misses of the wording: a full stop, a bracket, the end of a year.
_STRAY = re.compile(r"\W*(?:\d{1,4}\)|\w|ou)?\W*")
_WORD = re.compile(r"[^\W\d]+ ?[^\W\d]{2}")


def label_revoked(provisions: list[Provision]) -> list[Provision]:
    """Make a revoked provision read "Art. 384 (Revogado pela…)", and strike the notes of superseded wordings."""
    if all(map(attrgetter("in_force"), provisions)):
        return provisions
    mended: list[Provision] = []
    for _, group in groupby(provisions, attrgetter("article")):
        rows = list(group)
        mended += rows if all(map(attrgetter("in_force"), rows)) else _with_caput(_with_labels(rows))
    return mended


def is_only_notes(text: str) -> bool:
    """Tell whether a provision has editorial notes and no wording, its label aside."""
    wording = without_label(text)
    if _WORD.match(wording):  # most provisions; only a note with no brackets starts so
        return is_note(wording)
    if not notes_in(text):
        return False
    return any(map(_STRAY.fullmatch, (without_label(without_notes(text)), without_notes(wording))))


def has_wording(provision: Provision) -> bool:
    """Tell whether a provision still says something: it is not struck, a mere note, or the word "Revogado"."""
    text = provision.text
    return provision.in_force and not (is_only_notes(text) or revokes(without_label(without_notes(text))))


def is_revoked(provisions: Sequence[Provision]) -> bool:
    """Tell whether nothing is left of these provisions, and the source says that they were revoked."""
    if any(map(has_wording, provisions)):
        return False
    return any(revokes(part) for each in provisions for part in (*notes_in(each.text), without_label(each.text)))


def _with_labels(rows: list[Provision]) -> list[Provision]:
    rows = _without_strays(rows)
    notes = {at for at in range(1, len(rows)) if _follows_strike(rows, at) and is_only_notes(rows[at].text)}
    if not notes:
        return rows
    article = article_path(rows[0].path) if rows[0].article else ""
    paths = {article, *(rows[at].path for at in notes)}
    wordings = {at: row for at, row in enumerate(rows) if row.path in paths and at not in notes and _label_text(row)}
    last = {row.path: at for at, row in wordings.items()}
    last_in_force = {row.path: at for at, row in wordings.items() if row.in_force}
    # Where the latest wording of the article starts. A note before it is on a part that only an older one had.
    latest = last_in_force.get(article, last.get(article, 0))
    mended: list[Provision] = []
    remarks: dict[int, list[Provision]] = {}
    for at, row in enumerate(rows):
        if at not in notes:
            mended += [row, *remarks.get(at, ())]
        elif last_in_force.get(row.path, -1) > at and not _tells_history(row.text):
            remarks.setdefault(last_in_force[row.path], []).append(row)  # "Vide…" still bears on the provision
        elif last.get(row.path, -1) > at or (at < latest and _tells_history(row.text)):
            mended.append(row._replace(in_force=False))
        elif row.path in last_in_force or row.path not in last or _label_text(row):
            mended.append(row)
        else:
            mended.append(row._replace(text=_labelled(rows[last[row.path]], notes_in(row.text))))
    return mended


def _follows_strike(rows: list[Provision], at: int) -> bool:
    return rows[at].in_force and not rows[at - 1].in_force


def _without_strays(rows: list[Provision]) -> list[Provision]:
    """Strike what the publisher's strike missed of an old wording: its label, a letter, the end of a note."""
    if not rows[0].article:
        return rows
    rows, following = list(rows), None
    for at in reversed(range(len(rows))):
        row = rows[at]
        if not row.in_force:
            continue
        if len(row.text) <= STRAY_CHARS and _is_stray(row.text):
            is_by_strike = not all(each.in_force for each in rows[max(at - 1, 0) : at + 2])
            is_all_left = not following and row.path == article_path(row.path) and _label_text(row)
            if is_by_strike and not is_all_left and not (following and _goes_on(row, following)):
                rows[at] = row._replace(in_force=False)
                continue
        following = row
    return rows


def _is_stray(text: str) -> bool:
    wording = without_label(text)
    if wording.endswith(")") and wording.count(")") > wording.count("("):
        return not notes_in(text) and bool(re.search(r"\d{4}\)$", text))
    return bool(re.fullmatch(r"\W*[^\W\d]?\W*", wording))


def _goes_on(row: Provision, following: Provision) -> bool:
    """Tell whether the next text in force is the rest of this provision, or a part of it."""
    if following.path == row.path:
        return not label_of(following.text) and not is_only_notes(following.text)
    return following.path.startswith(f"{row.path}, ") and not is_only_notes(following.text)


def _with_caput(rows: list[Provision]) -> list[Provision]:
    """One note may stand for a whole struck article, at its end or inside the strike."""
    path = article_path(rows[0].path)
    if not rows[0].article or any(row.in_force and row.path == path for row in rows):
        return rows
    own = [at for at, row in enumerate(rows) if row.path == path]
    start = max((at for at in own if _label_text(rows[at])), default=None)
    if start is None:
        return rows
    said = [rows[at] for at in own if at >= start]
    if all(is_only_notes(row.text) for row in rows if row.in_force):
        said += reversed(rows[start:])
    for row in said:
        if notes := [note for note in notes_in(row.text) if revokes(note)]:
            first = min(own[-1] + 1, next((at for at, each in enumerate(rows) if each.in_force), len(rows)))
            caput = rows[start]._replace(text=_labelled(rows[start], notes[-1:]), in_force=True)
            return [*rows[:first], caput, *rows[first:]]
    return rows


def _tells_history(text: str) -> bool:
    return any(revokes(note) or amending_act(note) for note in notes_in(text))


def _label_text(row: Provision) -> str:
    """Return the label with which a paragraph opens the provision of its path; empty if it does not."""
    label = label_of(row.text)
    if not label or not row.path.endswith(label.name):
        return ""
    if label.level == ARTICLE:
        return label.name
    return row.text[: len(row.text) - len(without_label(row.text))].strip()


def _labelled(wording: Provision, notes: list[str]) -> str:
    """Join a label and its notes. A note without brackets is recognised only at the start of a line."""
    bracketed = [note if note[0] in "([" else f"({note.strip()})" for note in notes]
    parts = [f" {closed}" if is_note(closed) else f"\n{note}" for note, closed in zip(notes, bracketed, strict=True)]
    return _label_text(wording) + "".join(parts)
