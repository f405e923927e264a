"""The pictures in an office file, each known by its bytes: programs name and number them anew at each save."""

import zipfile
import zlib
from collections.abc import Iterable

from ingestion.reading.addresses import clean_address, picture_address
from ingestion.reading.files.archives import Archive
from ingestion.reading.files.markup import Element, attribute
from ingestion.reading.model import Link

# Deleted by a tracked change, the copy kept for older programs, and bullets.
_NOT_SHOWN = ("{*}del", "{*}moveFrom", "{*}Fallback", "{*}buBlip")


def office_pictures(archive: Archive, part: str, root: Element) -> list[str]:
    """The members or addresses of the pictures that one part of a DOCX, PPTX or XLSX shows."""
    shown = [
        attribute(picture, "embed") or attribute(picture, "link") or attribute(picture, "id")
        for picture in root.iter("{*}blip", "{*}imagedata")
        if next(picture.iterancestors(*_NOT_SHOWN), None) is None
    ]
    places = archive.targets(part, "image") | archive.related(part, "image") if shown else {}
    return [places[key] for key in shown if key in places]


def open_document_pictures(content: Element) -> list[str]:
    """Only a frame's first child is shown: the others stand in for it, and are drawn again at each save."""
    return [
        attribute(picture, "href").removeprefix("./")
        for picture in content.iter("{*}image")
        if picture.getprevious() is None and next(picture.iterancestors("{*}tracked-changes"), None) is None
    ]


def picture_links(archive: Archive, places: Iterable[str]) -> list[Link]:
    addresses = dict.fromkeys(_address(archive, place) for place in dict.fromkeys(places))
    return [Link("", address, is_image=True) for address in addresses if address]


def _address(archive: Archive, place: str) -> str:
    if place not in archive.names:
        return clean_address(place) if "://" in place else ""
    try:
        return picture_address(archive.read(place))
    except (zipfile.BadZipFile, zlib.error):  # a damaged picture must not cost the file its text
        return picture_address(b"")
