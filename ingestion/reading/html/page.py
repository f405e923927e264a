"""A page as a row of text pieces, with the ranges that its elements cover. Any range is measured in constant time."""

import re
import struct
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from ingestion.reading.html import flattening as tokens
from ingestion.reading.html.embedded import Embedded, Target
from ingestion.reading.html.marks import BREAK, FIELD
from ingestion.reading.html.names import Kind, kind_of
from ingestion.reading.spacing import joined
from ingestion.reading.wording import PROVISION_START, names_document, names_file

_PROVISION = re.compile(f"{BREAK} ?(?:{PROVISION_START})")
_LONGEST_LABEL = 200  # a link with more text than this was left open by mistake
_MOST_PIECES = 600
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BLANK = " " + BREAK
_BLANKS = frozenset(("", " ", BREAK, BREAK * 2, f" {BREAK}", f"{BREAK} ", f"{BREAK} {BREAK}"))
_UNSETTLED = re.compile(b"\0+")
ASIDE, KEPT = 1, 2  # the rank of a piece, once it is settled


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

    def walk(self) -> Iterator["Region"]:
        pending = [self]
        while pending:
            yield (inner := pending.pop())
            pending += inner.children


class Anchor(NamedTuple):
    region: Region
    target: Target
    rel: str


class Stretch(NamedTuple):
    start: int
    end: int
    selector: str


class Size(NamedTuple):
    characters: int
    prose: int  # characters outside links
    linked: int  # characters inside links
    provisions: int  # pieces that start a provision
    links: int
    documents: int  # links that seem to lead to a document rather than to a section of the site
    files: int
    controls: int  # fields that a visitor fills in

    @property
    def is_mostly_links(self) -> bool:
        return self.links > 0 and self.linked >= 2 * self.prose


# A Size is packed into one integer, 32 bits a field, so that a single addition adds all its fields.
_PACKED = struct.Struct(f"<{len(Size._fields)}I")
_ONE = Size._make(1 << 32 * field for field in range(len(Size._fields)))


class _Unpacked(dict[int, Size]):
    def __missing__(self, packed: int) -> Size:
        size = self[packed] = Size._make(_PACKED.unpack(packed.to_bytes(_PACKED.size, "little")))
        return size


class Page:
    """Every piece is content until it is set aside. `pieces`, `regions` and the sizes show only what still is."""

    def __init__(self, stream: list[str]) -> None:
        self.pieces = stream[::2]
        self.shown = stream[::2]  # the original text, including what is set aside
        self.root = Region(0, len(self.pieces), "html")
        self.regions: list[Region] = []  # in document order, so each comes before those inside it
        self.fields: list[Region] = []  # inputs, selects and players: their text is in `embedded`
        self.anchors: list[Anchor] = []
        self.items: list[tuple[int, Region]] = []  # where each list item that is no region starts, and its list
        self.strikes: list[tuple[int, int | None]] = []  # no end when the tag was left open
        self.embedded = Embedded()
        self.targets = self.embedded.targets
        self.ranks = bytearray(len(self.pieces))
        self.aside: list[Stretch] = []
        self.selector_of: Callable[[Region], str] = attrgetter("tag")
        self._in_link = bytearray(len(self.pieces))
        self._follow(stream[1::2])
        self.all_regions = self.regions
        self._starts = [target.at for target in self.targets]
        self._packed = self._measure()
        self._totals = list(accumulate(self._packed, initial=0))
        self._sizes = _Unpacked()

    def size(self, region: Region) -> Size:
        """What the region still holds."""
        return self._sizes[self._totals[region.end] - self._totals[region.start]]

    def size_between(self, start: int, end: int) -> Size:
        return self._sizes[self._totals[end] - self._totals[start]]

    def release(self) -> None:
        """Break the reference cycles, so that the regions are freed at once."""
        for region in self.all_regions:
            region.parent = None
        del self.selector_of

    def is_amid_provisions(self, region: Region) -> bool:
        return self.size_between(0, region.start).provisions > 0 < self.size_between(region.end, -1).provisions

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
        return [target for target in targets if not target.is_image and self.ranks[target.at] != ASIDE]

    def set_aside(self, regions: Iterable[Region]) -> None:
        """Set regions aside. One that no selector can name stays content, since a curator could not restore it."""
        before = len(self.aside)
        for region in sorted(regions, key=lambda region: (region.start, -region.end)):
            runs = [run.span() for run in _UNSETTLED.finditer(self.ranks, region.start, region.end)]
            if runs and (selector := self.selector_of(region)):
                for start, end in runs:
                    self.aside.append(Stretch(start, end, selector))
                    self.pieces[start:end] = [" " if region.inline else BREAK] * (end - start)
                    self.ranks[start:end] = bytes([ASIDE]) * (end - start)
                    self._packed[start:end] = [0] * (end - start)
        if len(self.aside) > before:
            self._totals = list(accumulate(self._packed, initial=0))
            self.regions = [region for region in self.regions if self.ranks[region.start] != ASIDE]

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
        open_keeps: list[int] = []
        open_links: list[tuple[str, str]] = []
        for at, token in enumerate(stream, 1):
            kind = token[0]
            if kind == tokens.CLOSE:
                current.end = at
                if current.tag == "a":
                    self._add_link(current, *open_links.pop())
                elif open_strikes and current.tag in ("td", "th"):  # as in browsers, no style leaks out of a cell
                    while open_strikes and open_strikes[-1] >= current.start:
                        self.strikes.append((open_strikes.pop(), None))
                current = current.parent or self.root
            elif kind in (tokens.OPEN, tokens.OPEN_INLINE):
                tag, identifier, classes, role, label = token[1:].split(FIELD)
                inline, level = kind != tokens.OPEN, _HEADING_LEVELS.get(tag, 0)
                current = self._enter(Region(at, 0, tag, identifier, classes, role, inline, current, level), label)
            elif kind == tokens.LINK:
                href, classes, rel = token[1:].split(FIELD)
                open_links.append((href, rel))
                current = Region(at, 0, "a", "", classes, "", True, current)
                if classes:
                    self._enter(current, "")
            elif kind == tokens.ITEM:
                self.items.append((at, current))
            elif kind == tokens.STRIKE:
                open_strikes.append(at)
            elif kind == tokens.UNSTRIKE:
                if open_strikes:
                    self.strikes.append((open_strikes.pop(), at))
            elif kind == tokens.KEEP:
                open_keeps.append(at)
            elif kind == tokens.UNKEEP:
                start = open_keeps.pop() if open_keeps else at
                self.ranks[start:at] = bytes([KEPT]) * (at - start)
            elif names := self.embedded.add(at, kind, token[1:].split(FIELD), _cell_of(current), _is_pressed(current)):
                current = Region(at, 0, *names, "", True, current)
                self.fields.append(current)
        self.strikes += [(start, None) for start in open_strikes]
        self.targets.sort(key=attrgetter("at"))

    def _enter(self, region: Region, label: str) -> Region:
        region.kind = kind_of(region.tag, region.id, region.classes, region.role, label)
        self.regions.append(region)
        (region.parent or self.root).children.append(region)
        return region

    def _add_link(self, link: Region, href: str, rel: str) -> None:
        end = min(link.end, link.start + _MOST_PIECES)
        text = self.pieces[link.start] if end - link.start == 1 else joined(self.pieces[link.start : end])
        label = " ".join(text.replace(BREAK, " ").split()) if BREAK in text else text.strip()
        is_sentence = len(label) > _LONGEST_LABEL or (label.endswith((".", ";", ":")) and label.count(" ") > 1)
        is_permalink = href.startswith("#") and self.pieces[link.end].partition(BREAK)[0].count(" ") > 2
        holds_provision = (is_sentence or is_permalink) and _PROVISION.search(BREAK + text)
        if not holds_provision and len(label) < 5 * _LONGEST_LABEL:
            self._in_link[link.start : end] = b"\1" * (end - link.start)
        if not label and self.targets and self.targets[-1].at >= link.start:
            label = self.targets[-1].text
        target = Target(link.start, href.strip(), label[: 5 * _LONGEST_LABEL])
        self.targets.append(target)
        self.anchors.append(Anchor(link, target, rel))

    def _measure(self) -> list[int]:
        prose, linked = _ONE.characters + _ONE.prose, _ONE.characters + _ONE.linked
        sizes = [0] * len(self.pieces)
        for at, piece in enumerate(self.pieces):
            if piece not in _BLANKS and (length := len(piece.strip(_BLANK))):
                if self._in_link[at]:
                    sizes[at] = length * linked
                else:
                    sizes[at] = length * prose + (_ONE.provisions if _PROVISION.search(BREAK + piece) else 0)
        for at, href, text, is_image, _ in self.targets:
            if not is_image:
                sizes[at] += _link_size(href.partition("#")[0], text)
        for at in self.embedded.controls + [region.start for region in self.regions if region.tag == "textarea"]:
            sizes[at] += _ONE.controls
        return sizes


@lru_cache(maxsize=8192)  # a site's menus are the same on all its pages
def _link_size(href: str, label: str) -> int:
    is_file = names_file(href)
    return _ONE.links + is_file * _ONE.files + (is_file or names_document(label)) * _ONE.documents


def _cell_of(region: Region) -> Region | None:
    """The cell that a region is, or is close inside."""
    for _ in range(3):
        if region.tag in ("td", "th", "dd"):
            return region
        region = region.parent or region
    return None


def _is_pressed(region: Region) -> bool:
    """Whether the region is a link or a button, or a wrapper straight inside one."""
    return region.tag in ("a", "button") or (region.parent or region).tag in ("a", "button")
