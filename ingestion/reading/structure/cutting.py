"""Cutting what is too long for one passage, at places that an edit elsewhere in the text does not move."""

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap
from zlib import crc32

from ingestion.reading.model import Provision
from ingestion.reading.structure.address import address_of
from ingestion.reading.structure.prose import CELL_BOUNDARY

LONGEST_PASSAGE = 4_000
LONGEST_LEAD_IN = 1_000  # for each provision above
_PENALTY = re.compile(r", (?:Pena|Infração|Medida)[^,]*$")
_SENTENCE_BREAK = re.compile(r"(?<=[^\W\d]{4}[.;!?]) ")

Piece = tuple[str, str, str]  # a path, a text and its lead-in


def cut_provision(
    path: str, provisions: Sequence[Provision], lead_ins: Sequence[str] = (), depth: int = 0
) -> Iterator[Piece]:
    """The provision whole if it fits. Otherwise its own wording, and then each of those directly under it."""
    text = _text(provisions)
    if len(text) <= LONGEST_PASSAGE:
        yield path, text, "\n".join(lead_ins)
        return
    below = lead_ins
    for name, own in _by_inner_name(path, provisions, depth):
        if name:
            # A paragraph is a sentence of its own, but "o disposto neste artigo" still needs the caput.
            yield from cut_provision(f"{path}, {name}", own, below, depth + 1)
        else:
            yield from cut_text(path, _text(own), lead_ins)
            below = [*lead_ins, lead_in_of(_text(own))]


def cut_text(path: str, text: str, lead_ins: Sequence[str]) -> Iterator[Piece]:
    """Text with no provisions inside, cut between lines. A list or table that goes on is led in by its opening."""
    if len(text) <= LONGEST_PASSAGE:
        yield path, text, "\n".join(lead_ins)
        return
    lines = [line for paragraph in text.split("\n") for line in _short_lines(paragraph)]
    start = 0
    opening = ""
    while start < len(lines):
        end = _end_of_piece(lines, start)
        goes_on = opening and _continues(lines, start)
        yield path, "\n".join(lines[start:end]), "\n".join([*lead_ins, lead_in_of(opening)] if goes_on else lead_ins)
        for at in range(start, end):
            if lines[at].endswith(":") or not _continues(lines, at):
                opening = lines[at]
        start = end


def lead_in_of(text: str) -> str:
    """Of a long text, the start, which names the subject, and the end, which leads on."""
    half = LONGEST_LEAD_IN // 2
    if len(text) <= LONGEST_LEAD_IN:
        return text
    return f"{text[:half].rpartition(' ')[0]} […] {text[-half:].partition(' ')[2]}"


def _text(provisions: Sequence[Provision]) -> str:
    return "\n".join([provision.text for provision in provisions])


def _by_inner_name(path: str, provisions: Sequence[Provision], depth: int) -> list[tuple[str, list[Provision]]]:
    """Runs of provisions by their label at this depth. A marginal title joins the next run, and a penalty the last."""
    runs: list[tuple[str, list[Provision]]] = []
    titles: list[Provision] = []
    for provision in provisions:
        name = "".join(address_of(provision.path).inner[depth : depth + 1])
        if not name and provision.path != path and not _PENALTY.search(provision.path):
            titles.append(provision)
            continue
        if not runs or (name and name != runs[-1][0]):
            runs.append((name, []))
        runs[-1][1].extend([*titles, provision])
        titles = []
    if not runs:
        return [("", titles)]
    runs[-1][1].extend(titles)
    return runs


def _short_lines(paragraph: str) -> list[str]:
    if len(paragraph) <= LONGEST_PASSAGE:
        return [paragraph]
    sentences = _SENTENCE_BREAK.split(paragraph)
    return [line for sentence in sentences for line in wrap(sentence, LONGEST_PASSAGE, break_on_hyphens=False)]


def _end_of_piece(lines: Sequence[str], start: int) -> int:
    """Cut, past half the limit, before the line with the lowest hash.

    Filling each piece to the limit would let one added line move every later cut, and so change every later id.
    """
    size, ends = len(lines[start]), []
    for end in range(start + 1, len(lines)):
        is_full = size + 1 + len(lines[end]) > LONGEST_PASSAGE
        if is_full or size >= LONGEST_PASSAGE // 2:
            ends.append(end)
        if is_full:
            return min(ends, key=lambda at: (lines[at - 1].endswith(":"), crc32(lines[at].encode(errors="replace"))))
        size += 1 + len(lines[end])
    return len(lines)


def _continues(lines: Sequence[str], at: int) -> bool:
    """Whether a line is an entry of a list, or a row of a table, that began above it."""
    if not at:
        return False
    before = lines[at - 1]
    return before.endswith((":", ";", "; e", "; ou")) or (CELL_BOUNDARY in before and CELL_BOUNDARY in lines[at])
