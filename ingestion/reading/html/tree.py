"""Markup into a complete tree, however broken it is."""

import re
from collections.abc import Mapping

from lxml import etree

from ingestion.reading.html import marks
from ingestion.reading.model import UnreadableError

MAX_TAGS = 4_000_000
MAX_DEPTH = 20_000
TREE_DEPTH = 500  # what lies deeper is kept, as siblings; libxml2 itself would stop reading at 2,048

STRIKE_START = "x-strike-start"
STRIKE_END = "x-strike-end"
KEEP_START = "x-keep-start"  # around what a source's content selector matches
KEEP_END = "x-keep-end"
FOLDED_TAGS = ("iframe", "template")

Tags = dict[str, list[etree._Element]]

# libxml2 drops what follows </body>, and ends a <strike> at the next <p> where a browser carries on.
# The look-ahead only turns the commonest tags away sooner.
_MISREAD_TAG = re.compile(r"<(?=[/sSdD][^pfaiPFAI])(?i:/(?:body|html)|(/?)(s|strike|del))(?:[\s/][^<>]*+)?>")
_ESCAPED_MARK = re.compile(
    "&#(?:0*(?:{})(?![0-9])|x0*(?:{})(?![0-9a-f]));?".format(
        "|".join(str(ord(mark)) for mark in marks.ALL), "|".join(f"{ord(mark):x}" for mark in marks.ALL)
    ),
    re.IGNORECASE,
)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9-]*")


def parse(markup: str) -> etree._Element:
    """Return the root, or raise UnreadableError: never a tree with part of the text missing."""
    return build(repaired(markup))


def repaired(markup: str) -> str:
    """Without the marks' characters, and without the tags that libxml2 reads otherwise than a browser."""
    if len(markup) > MAX_TAGS and markup.count("<") > MAX_TAGS:
        raise UnreadableError(f"A página passa do limite de {MAX_TAGS // 10**6} milhões de marcações HTML.")
    for mark in marks.ALL + "\0":
        if mark in markup:  # several times quicker than a replace that finds nothing
            markup = markup.replace(mark, "")
    return _MISREAD_TAG.sub(_replacement, _ESCAPED_MARK.sub(" ", markup) if "&" in markup else markup)


def build(markup: str) -> etree._Element:
    data = markup.encode(errors="replace")
    parser = _parser()
    root = etree.fromstring(data, parser) if data and not data.isspace() else None
    if parser.error_log.filter_from_fatals():
        root = etree.fromstring(data, _parser(_ShallowBuilder()))
    return etree.Element("html") if root is None else root


def unfold(tags: Tags) -> bool:
    """Put into the tree what a browser shows from inside a `srcdoc` or a shadow root. Tells whether there was any."""
    frames = {frame: markup for frame in tags["iframe"] if (markup := frame.get("srcdoc"))}
    for frame, markup in frames.items():
        frame.attrib.clear()
        frame.tag, frame.text = "div", None
        for body in parse(markup).findall("body"):
            body.tag = "div"
            frame.append(body)
    shadows = [template for template in tags["template"] if "shadowrootmode" in template.attrib]
    for shadow in shadows:
        shadow.tag = "div"
    return bool(frames or shadows)


def by_tag(root: etree._Element, *names: str) -> Tags:
    """The elements of several tags, in one walk of the tree."""
    tags: Tags = {name: [] for name in names}
    for element in root.iter(*names):
        tags[element.tag].append(element)
    return tags


def printable(text: str) -> str:
    """Text that lxml agrees to put back in a tree."""
    return _NOT_IN_XML.sub(" ", text)


def _replacement(tag: re.Match[str]) -> str:
    name = STRIKE_END if tag[1] else STRIKE_START
    return f"<{name}></{name}>" if tag[2] else "<wbr></wbr>"


def _parser(target: "_ShallowBuilder | None" = None) -> etree.HTMLParser:
    return etree.HTMLParser(
        encoding="utf-8",
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
        target=target,  # type: ignore[arg-type]
    )


class _ShallowBuilder:
    """Builds the tree of a page that leaves thousands of tags open, by closing the inner ones early."""

    def __init__(self) -> None:
        self._builder = etree.TreeBuilder()
        self._depth = 0
        self._open: list[tuple[str, int]] = []  # tag, and its depth in the source

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UnreadableError(f"A página passa do limite de {MAX_DEPTH // 1000} mil níveis de marcações HTML.")
        if len(self._open) >= TREE_DEPTH:
            self._close_from(self._open[TREE_DEPTH // 2][1])
        name = tag if _PLAIN_NAME.fullmatch(tag) else "span"
        self._builder.start(name, {k: printable(v) for k, v in attributes.items() if _PLAIN_NAME.fullmatch(k)})
        self._open.append((name, self._depth))

    def end(self, tag: str) -> None:
        if self._open[-1][1] < self._depth and tag in ("p", "div", "li", "td"):
            self._builder.start("br", {})
            self._builder.end("br")
        self._close_from(max(self._depth, 2))
        self._depth -= 1

    def data(self, text: str) -> None:
        if self._open:
            self._builder.data(printable(text))

    def close(self) -> etree._Element:
        if self._depth > MAX_DEPTH or not self._open:
            return etree.Element("html")  # lxml raises the error that stopped the parser
        self._close_from(0)
        return self._builder.close()

    def _close_from(self, depth: int) -> None:
        while self._open and self._open[-1][1] >= depth:
            self._builder.end(self._open.pop()[0])
