"""Markup that changes what a page shows, in a way that cannot be put into the content's words."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, cast

from lxml import etree

from ingestion.reading.html.marks import BREAK
from ingestion.reading.html.page import Page
from ingestion.reading.html.selectors import is_lasting
from ingestion.reading.html.stamps import erase_stamps
from ingestion.reading.html.tree import Tags
from ingestion.reading.model import Block
from ingestion.reading.spacing import tidy

Element = etree._Element

QUOTED_CHARS = 60
MOST_HIDDEN = 200
MOST_TOOLTIPS = 500

_TOOLTIPS = etree.XPath("descendant::*/@title")
_DRAWN_CELLS = etree.XPath(
    "descendant::td[@bgcolor or @style or descendant::*/@style or descendant::*/@fill or input/@alt]"
    "[not(normalize-space(translate(., '\xa0', ' ')))]"
)
_COLOUR = re.compile(r"(?:background(?:-color|-image)?|(?<![\w-])color|fill)\s*:\s*([^;]+)", re.IGNORECASE)
_ADDED_WORDS = re.compile(r"""(?<![\w-])content\s*:\s*(["'])([^"'\\]{0,40}?[^\W\d_]{3}[^"'\\]{0,200}+)\1""")


def appearance_of(page: Page, selection: Element, tags: Tags, hidden: list[Element], blocks: list[Block]) -> list[str]:
    lines = [*_titles(selection, blocks), *_hidden_text(hidden, blocks), *_drawn_cells(tags["table"])]
    sheets = (style.text for style in tags["style"] if style.text and "content" in style.text)
    lines += [f"Texto posto pelo estilo: {words}" for sheet in sheets for _, words in _ADDED_WORDS.findall(sheet)]
    if any("stylesheet" in link.get("rel", "").lower() for link in tags["link"]):
        lines += _styled_provisions(page)
    return lines


def _titles(selection: Element, blocks: list[Block]) -> list[str]:
    """What a browser shows in its tab, and when the pointer rests on words of the content."""
    tips = ((_first_words(tip.getparent()), tip) for tip in cast(list[Any], _TOOLTIPS(selection)))
    telling = list(islice(((words, tip) for words, tip in tips if words and _opening(tip) != words), MOST_TOOLTIPS))
    content = _in_force(blocks) if telling else ""
    named = [("Título da página", selection.findtext("head/title", ""))]
    named += [(f"Dica em “{words}”", tip) for words, tip in telling if words in content]
    texts = [tidy(text).strip() for _name, text in named]
    erase_stamps(texts, is_aside=True)
    return list(dict.fromkeys(f"{name}: {text}" for (name, _raw), text in zip(named, texts, strict=True) if text))


def _in_force(blocks: list[Block]) -> str:
    return "\n".join([block.text for block in blocks if block.in_force])


def _styled_provisions(page: Page) -> list[str]:
    """A linked stylesheet is not fetched, and it may strike any provision that is styled unlike the others."""
    total = page.size(page.root).provisions
    styled = [
        (classes, region)
        for region in (page.regions if total else ())
        if region.classes and page.size(region).provisions and (classes := _lasting(region.classes))
    ]
    uses = Counter(classes for classes, _ in styled)
    return [
        f"{_opening(''.join(page.pieces[region.start : region.start + 12]))} (estilo {classes})"
        for classes, region in styled
        if uses[classes] * 2 <= max(total, 2)
    ]


def _lasting(classes: str) -> str:
    return " ".join(sorted(filter(is_lasting, classes.split())))


def _hidden_text(hidden: list[Element], blocks: list[Block]) -> list[str]:
    """Hidden text is read as content, so only this tells when a notice is put on show or taken off."""
    openings = [text for each in hidden[:MOST_HIDDEN] if len(text := _first_words(each)) > QUOTED_CHARS // 6]
    content = _in_force(blocks) if openings else ""
    return [f"Oculto: {opening}" for opening in openings if opening in content]


def _drawn_cells(tables: list[Element]) -> Iterator[str]:
    for table in tables:
        if next(table.iterancestors("table"), None) is None:
            for cell in cast(list[Element], _DRAWN_CELLS(table)):
                row = cast(Element, cell.getparent())
                if (looks := _looks(cell)) and (name := _first_words(row)):
                    yield f"{name}, coluna {row.index(cell) + 1}: {looks}"


def _looks(cell: Element) -> str:
    marks = [cell.get("bgcolor", "")]
    for element in cell.iter():
        marks += [*_COLOUR.findall(element.get("style", "")), element.get("fill", ""), element.get("alt", "")]
    return tidy(" ".join(filter(None, marks))).strip()


def _first_words(element: Any) -> str:
    return _opening(next(filter(str.strip, islice(element.itertext(), 20)), ""))


def _opening(text: str) -> str:
    return " ".join(text.replace(BREAK, " ").split(maxsplit=QUOTED_CHARS // 2))[:QUOTED_CHARS]
