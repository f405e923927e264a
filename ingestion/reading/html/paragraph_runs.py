"""Builds one element, and not hundreds, for a run of a law's paragraphs that hold only text and are styled alike.

    <p align="justify"><font size="2">I - um;</font></p> <p align="justify"><font size="2">II - dois.</font></p>

becomes one paragraph with "I - um;¶ ¶II - dois.", where ¶ is BREAK. That flattens to the same text, and building,
walking and freeing the tree is most of the cost of such a page.
"""

import re
from itertools import groupby

from lxml import etree

from ingestion.reading.html.marks import BREAK, FIELD
from ingestion.reading.html.styling import is_plain_style, may_strike
from ingestion.reading.html.tree import build

# One FIELD for each paragraph merged into this one. Marks are removed from pages, so no page can forge it.
_MERGED = "x-merged"
_LOOKS = r'(?: (?:align|face|size|style)="[\w ,.:;%-]{0,200}"){0,4}'
_BEFORE_AN_ARTICLE = re.compile(rf"</p>(\s{{0,40}})(<p{_LOOKS}>(?:<(?:font|span){_LOOKS}>){{0,3}})Art\. ", re.ASCII)
_OPENING_CHARS = 100_000  # a law with such paragraphs shows one by then
_TAG_NAME = re.compile(r"<(\w+)")
_FLATTENED_OTHERWISE = ("svg", "select", "object", "video", "audio", "iframe", "frame", "embed")


def build_with_runs_merged(markup: str) -> etree._Element:
    """`markup` is already repaired. A curator's selectors must not be applied to this tree."""
    merged, runs = _merged(markup)
    if runs and _reads_the_same(root := build(merged), runs):
        return root
    return build(markup)


def elements_in(element: etree._Element) -> int:
    """How many of the page's own elements this one stands for."""
    return 1 + element.get(_MERGED, "").count(FIELD)


def _merged(markup: str) -> tuple[str, int]:
    found = _BEFORE_AN_ARTICLE.search(markup, 0, _OPENING_CHARS)
    if not found or not is_plain_style(found[2]):
        return markup, 0
    space, opening = found.groups()
    closing = "".join(f"</{name}>" for name in reversed(_TAG_NAME.findall(opening)))
    seam = closing + space + opening
    first, *parts = markup.split(seam)
    pieces, runs = [first], 0
    for is_text, group in groupby(parts[:-1], lambda part: "<" not in part and part[:1].strip() != ""):
        texts = list(group)
        # The first article stays apart, since some rules look at the first words of the element around it.
        start = next((at for at, text in enumerate(texts, 1) if text.startswith("Art. ")), 0) if is_text else 0
        run = texts[start:] if start and len(texts) - start > 1 else []
        pieces += [seam + text for text in texts[: len(texts) - len(run)]]
        if run:
            marked = f'<p {_MERGED}="{FIELD * (len(run) - 1)}"{opening[2:]}'
            pieces += [closing, space, marked, (BREAK + space + BREAK).join(run)]
            runs += 1
    return "".join([*pieces, seam, *parts[-1:]]) if runs else markup, runs


def _reads_the_same(root: etree._Element, runs: int) -> bool:
    """A run may turn out to be inside a text area, say, or a stylesheet may strike one of its paragraphs."""
    merged = [each for each in root.iter("p") if elements_in(each) > 1]
    parents = {parent for each in merged if (parent := each.getparent()) is not None}
    around = {each.tag for parent in parents for each in (parent, *parent.iterancestors())}
    sheets = (style.text or "" for style in root.iter("style"))
    return len(merged) == runs and around.isdisjoint(_FLATTENED_OTHERWISE) and not any(map(may_strike, sheets))
