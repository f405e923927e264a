"""Provisions grouped into the units that search and an article's history work on."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from textwrap import wrap
from typing import NamedTuple

from ingestion.reading.model import Provision

SECTION_CHARS = 4_000
# An article stays whole unless it is too long for Postgres to index in one piece.
ARTICLE_CHARS = 100_000
_REPEAT = re.compile(r" \(\d+\)$")


class Passage(NamedTuple):
    """The text in force of one article, or of a stretch of one section."""

    path: str
    article: str | None
    text: str


def passages(provisions: Iterable[Provision]) -> list[Passage]:
    """Group the text in force by article or section; paths are unique within the document."""
    found: dict[str, Passage] = {}
    repeats: dict[str, int] = {}
    for (name, article), group in groupby((p for p in provisions if p.in_force), _unit):
        for text in _pieces([p.text for p in group], ARTICLE_CHARS if article else SECTION_CHARS):
            path = name
            while path in found:
                repeats[name] = repeats.get(name, 1) + 1
                path = f"{name} ({repeats[name]})"
            found[path] = Passage(path, article, text)
    return list(found.values())


def article_path(path: str) -> str:
    """Cut a provision's path after its article: "ADCT, Art. 76, § 1º" gives "ADCT, Art. 76"."""
    end = path.find(",", max(path.find("Art. "), 0))
    return path if end < 0 else path[:end]


def without_repeat(path: str) -> str:
    """Return the path of a passage's provisions: "Anexo I (2)" gives "Anexo I"."""
    return _REPEAT.sub("", path)


def _unit(provision: Provision) -> tuple[str, str | None]:
    return article_path(provision.path) if provision.article else provision.path, provision.article


def _pieces(texts: list[str], limit: int) -> Iterator[str]:
    whole = "\n".join(texts)
    if len(whole) <= limit:
        yield whole
        return
    lines: list[str] = []
    size = 0
    for paragraph in whole.split("\n"):
        for line in wrap(paragraph, limit, break_on_hyphens=False) if len(paragraph) > limit else (paragraph,):
            if lines and size + len(line) > limit:
                yield "\n".join(lines)
                lines, size = [], 0
            lines.append(line)
            size += len(line) + 1
    yield "\n".join(lines)
