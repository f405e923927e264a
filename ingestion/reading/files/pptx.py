"""PowerPoint presentations: each slide's title, its other text, then the speaker's notes."""

from ingestion.reading.files.appearance import archived_objects
from ingestion.reading.files.archives import Archive
from ingestion.reading.files.hyperlinks import hyperlinks
from ingestion.reading.files.limits import Job
from ingestion.reading.files.markup import Element, attribute, name_of
from ingestion.reading.files.paragraphs import Run, row, row_of_blocks, typed_paragraph
from ingestion.reading.files.pictures import office_pictures, picture_links
from ingestion.reading.model import Block, Content

_TITLES = ("title", "ctrTitle")
_HEADERS_AND_FOOTERS = ("sldNum", "dt", "ftr", "hdr")


def read_pptx(data: bytes, job: Job) -> Content:
    archive = Archive(data, job)
    main = "ppt/presentation.xml"
    slides = archive.related(main, "slide")
    blocks: list[Block] = []
    pictures: list[str] = []
    targets: list[str] = []
    for entry in archive.xml(main).iterfind("{*}sldIdLst/{*}sldId"):
        slide = slides[next(str(value) for key, value in entry.items() if str(key).endswith("}id"))]
        root = archive.xml(slide)
        blocks += sorted(_blocks(root), key=lambda block: not block.heading)
        pictures += office_pictures(archive, slide, root)
        targets += archive.targets(slide, "hyperlink").values()
        for kind in ("diagramData", "chart", "notesSlide"):
            for part in archive.related(slide, kind).values():
                blocks += _blocks(archive.xml(part))
    links = hyperlinks(targets) + picture_links(archive, pictures)
    return Content(blocks, links=links, appearance=archived_objects(archive))


def _blocks(parent: Element, heading: int = 0) -> list[Block]:
    blocks: list[Block] = []
    for child in parent:
        name = name_of(child)
        if name == "p":
            blocks += typed_paragraph("", [_run(each) for each in child.iter("{*}t", "{*}br")], heading)
        elif name == "tr":
            blocks += row_of_blocks([_blocks(cell) for cell in child.iterfind("{*}tc")])
        elif name == "ser":
            blocks += row(value.text or "" for value in child.iter("{*}v"))
        elif name == "sp":
            role = attribute(child.find("{*}nvSpPr/{*}nvPr/{*}ph"), "type")
            blocks += [] if role in _HEADERS_AND_FOOTERS else _blocks(child, int(role in _TITLES))
        elif name != "Fallback":
            blocks += _blocks(child, heading)
    return blocks


def _run(element: Element) -> Run:
    if name_of(element) == "br":
        return "\n", False
    return element.text or "", attribute(element.find("../{*}rPr"), "strike", "noStrike") != "noStrike"
