"""OpenDocument texts and presentations, read with their tracked changes accepted."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ingestion.reading.files.appearance import archived_objects, header_blocks
from ingestion.reading.files.archives import Archive
from ingestion.reading.files.hyperlinks import hyperlinks
from ingestion.reading.files.limits import Job
from ingestion.reading.files.markup import Element, attribute, name_of
from ingestion.reading.files.numbering import BULLET, spell
from ingestion.reading.files.paragraphs import Run, row_of_blocks, typed_paragraph, with_notes
from ingestion.reading.files.pictures import open_document_pictures, picture_links
from ingestion.reading.model import Block, Content

_SIGNS = {"s": " ", "tab": " ", "line-break": "\n"}
# `number` is a cached copy of the automatic label; the rest is not shown as part of the document.
_NOT_TEXT = frozenset({"annotation", "note-citation", "number", "binary-data", "desc", "forms", "tracked-changes"})


def read_odt(data: bytes, job: Job) -> Content:
    archive = Archive(data, job)
    content = archive.xml("content.xml")
    styles = archive.optional_xml("styles.xml")
    reader = _Reader([styles, content])
    body = [block for part in content.iterfind("{*}body") for block in reader.blocks(part)]
    links = hyperlinks(attribute(link, "href") for link in content.iter("{*}a"))
    pictures = picture_links(archive, open_document_pictures(content))
    blocks = with_notes(body, reader.notes)
    appearance = header_blocks(block for part in styles.iter("{*}header", "{*}footer") for block in reader.blocks(part))
    return Content(blocks, links=links + pictures, appearance=appearance + archived_objects(archive))


@dataclass
class _Count:
    """Where a list has got to on each level."""

    levels: dict[int, Element]
    numbers: dict[int, int] = field(default_factory=dict)

    def next_label(self, depth: int, restart: str) -> str:
        level = self.levels.get(depth)
        if level is None:
            return ""
        if name_of(level).endswith(("bullet", "image")):
            return BULLET
        number = int(restart or (self.numbers[depth] + 1 if depth in self.numbers else self._start(depth)))
        self.numbers = {above: self.numbers.get(above, self._start(above)) for above in range(1, depth)}
        self.numbers[depth] = number
        shown = range(max(1, depth - int(attribute(level, "display-levels", "1")) + 1), depth + 1)
        parts = [spell(self.numbers[each], attribute(self.levels.get(each), "num-format")) for each in shown]
        return attribute(level, "num-prefix") + ".".join(filter(None, parts)) + attribute(level, "num-suffix")

    def _start(self, depth: int) -> int:
        return int(attribute(self.levels.get(depth), "start-value", "1"))


def _levels(style: Element) -> dict[int, Element]:
    return {int(attribute(level, "level", "1")): level for level in style}


class Styles:
    def __init__(self, parts: list[Element]) -> None:
        self._styles: dict[str, Element] = {}
        for group in (group for part in parts for group in part):
            self.add(group)

    def add(self, group: Element) -> None:
        self._styles |= {attribute(style, "name"): style for style in group.iterfind("{*}style")}

    def is_struck(self, name: str, around: bool) -> bool:
        """A style that says nothing of it leaves its text as the text `around` it."""
        line = self.inherited(name, "{*}text-properties", "text-line-through-style")
        return line != "none" if line else around

    def inherited(self, name: str, path: str, setting: str) -> str:
        """An attribute from a style, or from the nearest ancestor of that style that sets it."""
        style = self._styles.get(name)
        for _ in range(20):  # styles may name each other as parents
            if style is None:
                break
            if found := attribute(style.find(path), setting):
                return found
            style = self._styles.get(attribute(style, "parent-style-name"))
        return ""


class _Reader:
    def __init__(self, parts: list[Element]) -> None:
        def named(tag: str) -> dict[str, Element]:
            return {attribute(each, "name"): each for part in parts for each in part.iterfind(f"*/{{*}}{tag}")}

        self.notes: list[Block] = []
        self._styles = Styles(parts)
        self._list_styles = {name: _levels(style) for name, style in named("list-style").items()}
        self._outline = _Count(next(map(_levels, named("outline-style").values()), {}))
        self._counts: dict[str, _Count] = {}  # by list id, and by style for the latest list that used it
        self._deletions = {
            attribute(deletion.getparent(), "id"): deletion for deletion in parts[-1].iter("{*}deletion")
        }

    def blocks(self, parent: Element, label: str = "", count: _Count | None = None, depth: int = 0) -> list[Block]:
        blocks: list[Block] = []
        for child in parent:
            name = name_of(child)
            if name in ("p", "h"):
                blocks += self._paragraph(child, label, is_listed=count is not None)
                label = ""
            elif name == "list":
                blocks += self._list(child, count or self._count_for(child), depth + 1)
            elif name == "table-row":
                blocks += row_of_blocks([self.blocks(cell) for cell in child.iterfind("{*}table-cell")])
            elif name == "change":
                blocks += self._deleted(child)
            elif name not in _NOT_TEXT and name != "change-info":
                blocks += self.blocks(child)
        return blocks

    def _count_for(self, element: Element) -> _Count:
        paragraph_style = attribute(element.find(".//{*}p"), "style-name")
        style = attribute(element, "style-name") or self._styles.inherited(paragraph_style, ".", "list-style-name")
        continued = attribute(element, "continue-list")
        if not continued and attribute(element, "continue-numbering") == "true":
            continued = f"style {style}"
        count = self._counts.get(continued) or _Count({})
        count.levels = self._list_styles.get(style, count.levels)
        self._counts[f"style {style}"] = self._counts[attribute(element, "id", "unnamed")] = count
        return count

    def _list(self, element: Element, count: _Count, depth: int) -> list[Block]:
        blocks: list[Block] = []
        for item in element:
            is_numbered = name_of(item) == "list-item" and any(name_of(child) in ("p", "h") for child in item)
            label = count.next_label(depth, attribute(item, "start-value")) if is_numbered else ""
            blocks += self.blocks(item, label, count, depth)
        return blocks

    def _paragraph(self, element: Element, label: str, is_listed: bool) -> list[Block]:
        heading = int(attribute(element, "outline-level", "1")) if name_of(element) == "h" else 0
        if heading and not is_listed and attribute(element, "is-list-header") != "true":
            label = self._outline.next_label(heading, attribute(element, "start-value"))
        before: list[Block] = []
        after: list[Block] = []
        blocks = typed_paragraph(label, list(self._runs(element, False, before, after)), heading)
        return before + blocks + after

    def _runs(self, element: Element, is_struck: bool, before: list[Block], after: list[Block]) -> Iterator[Run]:
        is_struck = self._styles.is_struck(attribute(element, "style-name"), is_struck)
        yield (element.text or "").replace("\n", " "), is_struck
        for child in element:
            name = name_of(child)
            if name in _SIGNS:
                yield _SIGNS[name], is_struck
            elif name == "change":
                before += self._deleted(child)
            elif name == "note":
                self.notes += self.blocks(child)
            elif ":drawing:" in str(child.tag):
                after += self.blocks(child)
            elif name not in _NOT_TEXT:
                yield from self._runs(child, is_struck, before, after)
            yield (child.tail or "").replace("\n", " "), is_struck

    def _deleted(self, mark: Element) -> list[Block]:
        deletion = self._deletions.pop(attribute(mark, "change-id"), None)
        return [] if deletion is None else [block._replace(in_force=False) for block in self.blocks(deletion)]
