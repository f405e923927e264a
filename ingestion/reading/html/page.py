"""A page as a row of text pieces, with the ranges that its elements cover. Any range is measured in constant time."""

import re
import struct
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from ingestion.reading.html import flattening as tokens
from ingestion.reading.html.marks import BREAK, FIELD
from ingestion.reading.html.menus import destinations
from ingestion.reading.html.names import Kind, kind_of
from ingestion.reading.wording import PROVISION_START, names_document, names_file

_PROVISION = re.compile(f"{BREAK} ?(?:{PROVISION_START})")
_DRAWN_PER_VISIT = re.compile(r"captcha|(?:contador|counter)\w*\.(?:php|aspx?|cgi)", re.IGNORECASE)
_LONGEST_LABEL = 200  # a link with more text than this was left open by mistake
_MOST_PIECES = 600
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BLANK = " " + BREAK


@dataclass(slots=True, eq=False)
class Region:
    """The pieces from `start` up to `end`: an element, or with no tag the loose text between two elements."""

    start: int
    end: int = 0
    tag: str = ""
    id: str = ""
    classes: str = ""
    role: str = ""
    inline: bool = False
    parent: "Region | None" = None
    heading_level: int = 0
    kind: Kind | None = None  # what its names say that it is
    children: list["Region"] = field(default_factory=list)

    def holds(self, other: "Region") -> bool:
        return self.start <= other.start and other.end <= self.end


class Target(NamedTuple):
    """A link, image or frame, at the piece where it starts."""

    at: int
    href: str
    text: str
    is_image: bool = False


class Size(NamedTuple):
    characters: int
    prose: int  # characters outside links
    linked: int  # characters inside links
    provisions: int  # pieces that start a provision
    links: int
    documents: int  # links that seem to lead to a document rather than to a section of the site
    files: int

    @property
    def is_mostly_links(self) -> bool:
        return self.links > 0 and self.linked >= 2 * self.prose


# A Size is packed into one integer, 32 bits a field, so that a single addition adds all its fields.
_PACKED = struct.Struct(f"<{len(Size._fields)}I")
_ONE = Size._make(1 << 32 * field for field in range(len(Size._fields)))


class Page:
    def __init__(self, stream: list[str]) -> None:
        self.pieces = stream[::2]
        self.root = Region(0, len(self.pieces), "html")
        self.regions: list[Region] = []  # in document order, so each comes before those inside it
        self.targets: list[Target] = []
        self.options: list[Target] = []  # of jump menus: they show no text, so they have no part in any Size
        self.passwords: list[int] = []
        self.strikes: list[tuple[int, int | None]] = []  # no end when the tag was left open
        self.dropped = bytearray(len(self.pieces))
        self._in_link = bytearray(len(self.pieces))
        self._follow(stream[1::2])
        self.all_regions = self.regions
        self.set_aside: list[tuple[Region, str]] = []
        self.kept: list[Region] = []
        self._starts = [target.at for target in self.targets]
        self._packed = self._measure()
        self._totals = list(accumulate(self._packed, initial=0))
        self._sizes: dict[int, Size] = {}

    def size(self, region: Region) -> Size:
        """What the region still holds."""
        packed = self._totals[region.end] - self._totals[region.start]
        size = self._sizes.get(packed)
        if size is None:
            size = self._sizes[packed] = tuple.__new__(Size, _PACKED.unpack(packed.to_bytes(_PACKED.size, "little")))
        return size

    def release(self) -> None:
        """Undo the cycles between regions, which the garbage collector would otherwise have to find."""
        for region in self.all_regions:
            region.parent = None

    def is_amid_provisions(self, region: Region) -> bool:
        return (
            self.size(Region(0, region.start)).provisions > 0 < self.size(Region(region.end, self.root.end)).provisions
        )

    def line_before(self, region: Region) -> str:
        return "".join(self.pieces[max(region.start - 8, 0) : region.start]).rstrip(_BLANK).rpartition(BREAK)[2]

    def short_text(self, region: Region, limit: int = 1500) -> str:
        """The region's lines, or "" when it is too long to be worth a look."""
        if region.end - region.start > _MOST_PIECES or self.size(region).characters > limit:
            return ""
        lines = "".join(self.pieces[region.start : region.end]).split(BREAK)
        return "\n".join([" ".join(words) for line in lines if (words := line.split())])

    def opening(self, region: Region) -> str:
        """The text of a region's first pieces, as they are."""
        return "".join(self.pieces[region.start : min(region.end, region.start + _MOST_PIECES)])

    def links_in(self, region: Region, most: int = 300) -> list[Target]:
        first = bisect_left(self._starts, region.start)
        targets = self.targets[first : min(bisect_left(self._starts, region.end), first + most)]
        return [target for target in targets if not target.is_image and not self.dropped[target.at]]

    def options_in(self, region: Region, most: int = 300) -> list[Target]:
        first, last = (bisect_left(self.options, at, key=attrgetter("at")) for at in (region.start, region.end))
        return self.options[first : min(last, first + most)]

    def drop(self, regions: Iterable[Region]) -> None:
        done = 0
        for region in sorted(regions, key=lambda region: region.start):
            start, end = max(region.start, done), region.end
            if start < end and not any(kept.start < end and start < kept.end for kept in self.kept):
                self.set_aside.append((region, "".join(self.pieces[start:end])))
                self.pieces[start:end] = [" " if region.inline else BREAK] * (end - start)
                self.dropped[start:end] = b"\1" * (end - start)
                self._packed[start:end] = [0] * (end - start)
                done = end
        if done:
            self._totals = list(accumulate(self._packed, initial=0))
            self.regions = [region for region in self.regions if not self.dropped[region.start]]

    def parts(self, region: Region) -> Iterator[Region]:
        """The blocks directly inside a region, and the loose text between them."""
        at = region.start
        for child in region.children:
            if not child.inline:
                yield Region(at, child.start, parent=region)
                yield child
                at = child.end
        yield Region(at, region.end, parent=region)

    def _follow(self, stream: list[str]) -> None:
        current = self.root
        open_strikes: list[int] = []
        hrefs: list[str] = []
        for at, token in enumerate(stream, 1):
            kind = token[0]
            if kind == tokens.CLOSE:
                current.end = at
                if current.tag == "a":
                    self._add_link(current, hrefs.pop())
                elif current.tag in ("td", "th"):  # as in browsers, formatting never leaks out of a cell
                    while open_strikes and open_strikes[-1] >= current.start:
                        self.strikes.append((open_strikes.pop(), None))
                current = current.parent or self.root
            elif kind in (tokens.OPEN, tokens.OPEN_INLINE):
                tag, identifier, classes, role, label = token[1:].split(FIELD)
                inline, level = kind != tokens.OPEN, _HEADING_LEVELS.get(tag, 0)
                current = self._enter(Region(at, 0, tag, identifier, classes, role, inline, current, level), label)
            elif kind == tokens.LINK:
                href, _, classes = token[1:].partition(FIELD)
                hrefs.append(href)
                current = self._enter(Region(at, 0, "a", "", classes, "", True, current), "")
            elif kind == tokens.STRIKE:
                open_strikes.append(at)
            elif kind == tokens.UNSTRIKE:
                if open_strikes:
                    self.strikes.append((open_strikes.pop(), at))
            else:
                self._add_embedded(at, kind, token[1:].split(FIELD))
        self.strikes += [(start, None) for start in open_strikes]
        self.targets.sort(key=attrgetter("at"))

    def _enter(self, region: Region, label: str) -> Region:
        if region.classes or region.id or not region.inline:
            region.kind = kind_of(region.tag, region.id, region.classes, region.role, label)
            self.regions.append(region)
            (region.parent or self.root).children.append(region)
        return region

    def _add_link(self, link: Region, href: str) -> None:
        end = min(link.end, link.start + _MOST_PIECES)
        text = "".join(self.pieces[link.start : end])
        label = " ".join(text.replace(BREAK, " ").split())
        is_sentence = len(label) > _LONGEST_LABEL or (label.count(" ") > 1 and label.endswith((".", ";", ":")))
        is_permalink = href.startswith("#") and self.pieces[link.end].partition(BREAK)[0].count(" ") > 2
        holds_provision = (is_sentence or is_permalink) and _PROVISION.search(BREAK + text)
        if not holds_provision and len(label) < 5 * _LONGEST_LABEL:
            self._in_link[link.start : end] = b"\1" * (end - link.start)
        if not label and self.targets and self.targets[-1].at >= link.start:
            label = self.targets[-1].text
        self.targets.append(Target(link.start, href.strip(), label[: 5 * _LONGEST_LABEL]))

    def _add_embedded(self, at: int, kind: str, fields: list[str]) -> None:
        if kind == tokens.IMAGE:
            lazy_source, source, alternative, width, names = fields
            if width not in ("0", "1") and not _DRAWN_PER_VISIT.search(f"{names} {alternative} {source[:200]}"):
                self.targets.append(Target(at, (lazy_source or source).strip(), alternative.strip(), is_image=True))
        elif kind == tokens.FRAME:
            source, title, width = fields
            if width not in ("0", "1"):
                self.targets.append(Target(at, source.strip(), title.strip()))
        elif kind == tokens.SELECT:
            self.options += [Target(at, address, label) for address, label in destinations(*fields)]
        elif fields[0].strip().lower() == "password":
            self.passwords.append(at)

    def _measure(self) -> list[int]:
        """The packed Size of each piece."""
        prose, linked = _ONE.characters + _ONE.prose, _ONE.characters + _ONE.linked
        sizes = [0] * len(self.pieces)
        for at, piece in enumerate(self.pieces):
            if length := len(piece.strip(_BLANK)):
                if self._in_link[at]:
                    sizes[at] = length * linked
                else:
                    sizes[at] = length * prose + (_ONE.provisions if _PROVISION.search(BREAK + piece) else 0)
        for at, href, text, is_image in self.targets:
            if not is_image:
                is_file = names_file(href)
                sizes[at] += _ONE.links + is_file * _ONE.files + (is_file or names_document(text)) * _ONE.documents
        return sizes
