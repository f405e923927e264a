"""Word documents, read with their tracked changes accepted."""

from collections.abc import Iterator

from ingestion.reading.files.appearance import archived_objects, header_blocks
from ingestion.reading.files.archives import Archive
from ingestion.reading.files.docx_styles import Numbering, Properties, Styles, is_on
from ingestion.reading.files.hyperlinks import field_targets, hyperlinks
from ingestion.reading.files.limits import Job
from ingestion.reading.files.markup import Element, attribute, name_of
from ingestion.reading.files.paragraphs import Run, row_of_blocks, typed_paragraph, with_notes
from ingestion.reading.files.pictures import office_pictures, picture_links
from ingestion.reading.model import Block, Content

_SIGNS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Properties, a field's code, and the copy of a drawing that is kept for older programs.
_NOT_TEXT = frozenset({"pPr", "rPr", "sdtPr", "tblPr", "tcPr", "sectPr", "instrText", "delInstrText", "Fallback"})


def read_docx(data: bytes, job: Job) -> Content:
    archive = Archive(data, job)
    main = next(iter(archive.related("", "officeDocument").values()), "word/document.xml")

    def part(kind: str) -> str:
        return next(iter(archive.related(main, kind).values()), f"word/{kind}.xml")

    reader = _Reader(Styles(archive.optional_xml(part("styles"))), Numbering(archive.optional_xml(part("numbering"))))
    document = archive.xml(main)
    body, pictures = reader.blocks(document), office_pictures(archive, main, document)
    notes: list[Block] = []
    for name in (part("footnotes"), part("endnotes")):
        root = archive.optional_xml(name)
        notes += reader.blocks(root)
        pictures += office_pictures(archive, name, root)
    fields = field_targets("".join(code.text or "" for code in document.iter("{*}instrText")))
    links = hyperlinks([*archive.targets(main, "hyperlink").values(), *fields])
    margins = [name for kind in ("header", "footer") for name in sorted(archive.related(main, kind).values())]
    appearance = header_blocks(block for name in margins for block in reader.blocks(archive.xml(name)))
    links += picture_links(archive, pictures)
    return Content(with_notes(body, notes), links=links, appearance=appearance + archived_objects(archive))


def _is_struck(properties: Properties) -> bool:
    return is_on(properties, "strike") or is_on(properties, "dstrike")


def _inside(parent: Element, name: str) -> Iterator[Element]:
    """Rows or cells, through whatever controls wrap them."""
    for child in parent:
        if name_of(child) == name:
            yield child
        else:
            yield from _inside(child, name)


class _Reader:
    def __init__(self, styles: Styles, numbering: Numbering) -> None:
        self._styles = styles
        self._numbering = numbering

    def blocks(self, parent: Element) -> list[Block]:
        blocks: list[Block] = []
        for child in parent:
            name = name_of(child)
            if name == "p":
                blocks += self._paragraph(child)
            elif name == "tbl":
                for row in _inside(child, "tr"):
                    blocks += self._row(row)
            elif name not in _NOT_TEXT:
                blocks += self.blocks(child)
        return blocks

    def _row(self, row: Element) -> list[Block]:
        blocks = row_of_blocks([self.blocks(cell) for cell in _inside(row, "tc")])
        is_deleted = row.find("{*}trPr/{*}del") is not None
        return [block._replace(in_force=False) for block in blocks] if is_deleted else blocks

    def _paragraph(self, element: Element) -> list[Block]:
        properties = self._styles.properties(element.find("{*}pPr"))
        boxes: list[Element] = []
        runs = list(self._runs(element, properties, boxes, is_deleted=False))
        is_counted = "numId" in properties and element.find("{*}pPr/{*}rPr/{*}del") is None
        label = self._numbering.next_label(properties) if is_counted else ""
        level = int(properties.get("outlineLvl", 9))
        blocks = typed_paragraph(label, runs, heading=level + 1 if level < 9 else 0)
        for box in boxes:
            blocks += self.blocks(box)
        return blocks

    def _runs(self, parent: Element, inherited: Properties, boxes: list[Element], is_deleted: bool) -> Iterator[Run]:
        is_struck = is_deleted or _is_struck(inherited)
        for child in parent:
            name = name_of(child)
            if name in ("t", "delText"):
                yield child.text or "", is_struck
            elif name in _SIGNS:
                yield _SIGNS[name], is_struck
            elif name == "sym":
                yield chr(int(attribute(child, "char", "20"), 16)), is_struck
            elif name == "txbxContent":
                boxes.append(child)
            elif name == "r":
                properties = inherited | self._styles.properties(child.find("{*}rPr"))
                if not is_on(properties, "vanish"):
                    yield from self._runs(child, properties, boxes, is_deleted)
            elif name not in _NOT_TEXT:
                yield from self._runs(child, inherited, boxes, is_deleted or name in ("del", "moveFrom"))
