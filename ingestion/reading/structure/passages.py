"""Provisions grouped into the units that are searched and exported, each with what a reader needs to place it."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from ingestion.reading.model import Provision
from ingestion.reading.structure.cutting import LONGEST_PASSAGE, cut_provision, cut_text, lead_in_of
from ingestion.reading.structure.headings import Headings

_REPEAT = re.compile(r" \(\d+\)$")


class Passage(NamedTuple):
    """The text in force of one article, of one part of a long article, or of a stretch of one section."""

    path: str
    article: str | None
    text: str
    lead_in: str = ""  # the wording that it continues, outermost first, such as the caput above an inciso
    headings: tuple[str, ...] = ()  # the divisions and the title that it stands under, outermost first


# A named tuple's own constructor is written in Python, and indexing calls it for every passage.
_new_passage = partial(tuple.__new__, Passage)


def passages(provisions: Iterable[Provision]) -> list[Passage]:
    """Group the text in force by article or section; paths are unique within the document."""
    found: dict[str, Passage] = {}
    repeats: dict[str, int] = {}
    for passage in _with_shared_paths(provisions):
        path = name = passage[0]
        while path in found:
            repeats[name] = repeats.get(name, 1) + 1
            path = f"{name} ({repeats[name]})"
        found[path] = passage if path is name else passage._replace(path=path)
    return list(found.values())


def passage_holding(provisions: Iterable[Provision], path: str) -> Passage | None:
    """The passage in which the provision with this path begins."""
    by_path = {passage.path: passage for passage in passages(provisions)}
    return next((by_path[outer] for outer in [path, *reversed(paths_above(path))] if outer in by_path), None)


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


def _with_shared_paths(provisions: Iterable[Provision]) -> Iterator[Passage]:
    headings = Headings()
    items: dict[str, str] = {}  # by path, the latest text outside any article that is no heading
    for path, article, own, texts in _units(provisions):
        text = "\n".join(texts)
        if article:
            above = headings.of_article(path)
            if len(text) <= LONGEST_PASSAGE:
                yield _new_passage((path, article, text, "", above))
            else:
                yield from (_new_passage((at, article, *rest, above)) for at, *rest in cut_provision(path, own))
            continue
        above, is_heading = headings.enter(path, texts[0])
        lead_ins = [lead_in_of(items[outer]) for outer in paths_above(path) if outer in items] if items else []
        if not is_heading:
            items[path] = text
        for _path, piece, lead_in in cut_text(path, text, lead_ins):
            yield _new_passage((path, None, piece, lead_in, above))
            above = headings.current


def _units(provisions: Iterable[Provision]) -> list[tuple[str, str | None, list[Provision], list[str]]]:
    """Each run of one article or section: its path, its article, its provisions in force and their texts."""
    units: list[tuple[str, str | None, list[Provision], list[str]]] = []
    unit_path, unit_article, inside = None, None, ""
    own: list[Provision]
    texts: list[str]
    for provision in provisions:
        path, article, text, in_force = provision
        if not in_force:
            continue
        # Most provisions lie inside the article before them, and this test spares cutting their paths.
        if not (article and article == unit_article and path.startswith(inside)):
            path = article_path(path) if article else path
            if path != unit_path or article != unit_article:
                unit_path, unit_article, inside = path, article, f"{path},"
                units.append((path, article, own := [], texts := []))
        own.append(provision)
        texts.append(text)
    return units
