"""Provisions grouped into the units that are searched and exported, each with what a reader needs to place it."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ingestion.reading.model import Provision
from ingestion.reading.structure.cutting import LONGEST_PASSAGE, Piece, cut_provision, cut_text, lead_in_of
from ingestion.reading.structure.headings import Headings

_REPEAT = re.compile(r" \(\d+\)$")


class Passage(NamedTuple):
    """The text in force of one article, of one part of a long article, or of a stretch of one section."""

    path: str
    article: str | None
    text: str
    lead_in: str = ""  # the wording that it continues, outermost first, such as the caput above an inciso
    headings: tuple[str, ...] = ()  # the divisions and the title that it stands under, outermost first


def passages(provisions: Iterable[Provision]) -> list[Passage]:
    """Group the text in force by article or section; paths are unique within the document."""
    found: dict[str, Passage] = {}
    repeats: dict[str, int] = {}
    for article, headings, (name, text, lead_in) in _pieces(provisions):
        path = name
        while path in found:
            repeats[name] = repeats.get(name, 1) + 1
            path = f"{name} ({repeats[name]})"
        found[path] = Passage(path, article, text, lead_in, headings)
    return list(found.values())


def article_path(path: str) -> str:
    """Cut a provision's path after its article: "ADCT, Art. 76, § 1º" gives "ADCT, Art. 76"."""
    end = path.find(",", max(path.find("Art. "), 0))
    return path if end < 0 else path[:end]


def without_repeat(path: str) -> str:
    """Return the path of a passage's provisions: "Anexo I (2)" gives "Anexo I"."""
    return _REPEAT.sub("", path) if path[-1:] == ")" else path


def paths_above(path: str) -> list[str]:
    """The paths that this one may continue, outermost first: "4.2, a" gives "4" and "4.2"."""
    names, found = path.split(", "), []
    for at, name in enumerate(names):
        numbers = name.split(".") if name[:1].isdigit() else [name]
        found += [", ".join([*names[:at], ".".join(numbers[:end])]) for end in range(1, len(numbers) + 1)]
    return found[:-1]


def _pieces(provisions: Iterable[Provision]) -> Iterator[tuple[str | None, tuple[str, ...], Piece]]:
    headings = Headings()
    items: dict[str, str] = {}  # by path, the latest text outside any article that is no heading
    for (path, article), group in groupby([p for p in provisions if p.in_force], _unit):
        own = list(group)
        text = "\n".join([p.text for p in own])
        if article:
            above = headings.of_article(path)
            if len(text) <= LONGEST_PASSAGE:
                yield article, above, (path, text, "")
            else:
                yield from ((article, above, piece) for piece in cut_provision(path, own))
            continue
        above, is_heading = headings.enter(path, own[0].text)
        lead_ins = [lead_in_of(items[outer]) for outer in paths_above(path) if outer in items]
        if not is_heading:
            items[path] = text
        for number, piece in enumerate(cut_text(path, text, lead_ins)):
            yield None, headings.current if number else above, piece


def _unit(provision: Provision) -> tuple[str, str | None]:
    return article_path(provision.path) if provision.article else provision.path, provision.article
