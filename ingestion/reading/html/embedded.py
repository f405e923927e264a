"""What a page shows without text of its own: pictures, icons, frames and form fields."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ingestion.reading.html import flattening as tokens
from ingestion.reading.html.marks import BREAK
from ingestion.reading.html.menus import destinations, lists_editions
from ingestion.reading.html.symbols import icon_text, picture_text
from ingestion.reading.wording import names_document, names_file

if TYPE_CHECKING:
    from ingestion.reading.html.page import Page, Region

LONGEST_VALUE = 200  # characters; a cell with more is there for the layout

_DRAWN_PER_VISIT = re.compile(r"captcha|(?:contador|counter)\w*\.(?:php|aspx?|cgi)", re.IGNORECASE)
_UNSEEN_FRAME = re.compile(
    r"(?:^|[; ])(?:width|height) ?: ?[01](?:px)? ?(?:;|!)|display ?: ?none|visibility ?: ?hidden|;hidden:1",
    re.IGNORECASE,
)
_NOT_FILLED_IN = ("hidden", "submit", "button", "reset", "image")

Names = tuple[str, str, str]  # an element's tag, id and classes


class Target(NamedTuple):
    """A link, image or frame, at the piece where it starts."""

    at: int
    href: str
    text: str
    is_image: bool = False
    is_frame: bool = False


class _Symbol(NamedTuple):
    at: int
    as_value: str  # how it reads in a table's cell
    elsewhere: str
    cell: "Region | None"


@dataclass
class Embedded:
    """The page's pictures, icons, frames and fields. Their words are added after the ranking, so as not to sway it."""

    targets: list[Target] = field(default_factory=list)
    options: list[Target] = field(default_factory=list)  # of jump menus
    offers: list[int] = field(default_factory=list)  # where a menu of editions or documents stands
    controls: list[int] = field(default_factory=list)
    passwords: list[int] = field(default_factory=list)
    values: dict[int, str] = field(default_factory=dict)  # what fields show; they are set aside
    _editions: dict[int, str] = field(default_factory=dict)
    _boxes: list[_Symbol] = field(default_factory=list)
    _symbols: list[_Symbol] = field(default_factory=list)

    def add(self, at: int, kind: str, fields: list[str], cell: "Region | None", is_pressed: bool) -> Names | None:
        """Take in one token. A field's names are returned, since it opens a region."""
        if kind == tokens.ICON:
            if not is_pressed and (text := icon_text(*fields, True)):
                self._symbols.append(_Symbol(at, text, icon_text(*fields, False), cell))
        elif kind == tokens.IMAGE:
            self._add_image(at, cell, *fields)
        elif kind == tokens.FRAME:
            tag, source, title, looks = fields
            if not _UNSEEN_FRAME.search(looks):
                self.targets.append(Target(at, source.strip(), title.strip(), is_frame=tag not in ("video", "audio")))
        elif kind == tokens.SELECT:
            self._add_select(at, *fields)
            return "select", fields[0], fields[1]
        elif kind == tokens.INPUT:
            self._add_input(at, cell, *fields[2:])
            return "input", fields[0], fields[1]
        else:
            if text := fields[3].strip():
                self.values[at] = text
            return fields[0], fields[1], fields[2]
        return None

    def write_into(self, page: "Page", *, with_symbols: bool) -> None:
        pieces = page.shown
        for at, text in (self.values | self._editions).items():
            pieces[at] = text
        for symbol in self._boxes:
            at = symbol.at
            if symbol.cell or _line_end(pieces, at)[1]:  # a box with no words after it only opens a menu or a tab
                pieces[at] = f" {symbol.as_value} "
        for at, as_value, elsewhere, cell in self._symbols if with_symbols else ():
            is_value = cell and page.size(cell).characters < LONGEST_VALUE and not page.size(cell).provisions
            if text := as_value if is_value else elsewhere:
                # At the start of a line it would hide a provision's label, so it goes to the end.
                end, has_words = (at, False) if is_value else _line_end(pieces, at)
                if has_words and page.ranks[end] == page.ranks[at] and BREAK in pieces[end]:
                    line, _, rest = pieces[end].partition(BREAK)
                    pieces[end] = f"{line.rstrip()} {text}{BREAK}{rest}"
                else:
                    pieces[at] = f" {text} {pieces[at].lstrip(' ')}"

    def _add_image(
        self, at: int, cell: "Region | None", lazy_source: str, source: str, alternative: str, width: str, names: str
    ) -> None:
        if width not in ("0", "1") and not _DRAWN_PER_VISIT.search(f"{names} {alternative} {source[:200]}"):
            alternative = alternative.strip()
            self.targets.append(Target(at, (lazy_source or source).strip(), alternative, is_image=True))
            if alternative:
                self._symbols.append(_Symbol(at, picture_text(alternative), picture_text(alternative), cell))

    def _add_select(self, at: int, identifier: str, classes: str, name: str, on_change: str, *options: str) -> None:
        labels = [label.strip() for label in options[1::2]]
        links = [Target(at, address, label) for address, label in destinations(on_change, options[::2], labels)]
        self.options += links
        self.controls.append(at)
        if not links and lists_editions(f"{identifier} {classes} {name}", labels):
            self.offers.append(at)
            self._editions[at] = BREAK.join(["", *labels, ""])
        elif any(labels):
            self.values[at] = " | ".join(filter(None, labels))
        if sum(names_file(link.href) or names_document(link.text) for link in links) * 2 > len(links):
            self.offers.append(at)

    def _add_input(self, at: int, cell: "Region | None", kind: str, value: str, checked: str, is_shown: str) -> None:
        kind = kind.strip().lower()
        if kind in ("submit", "button") and value.strip():
            self.values[at] = value.strip()
        if kind in _NOT_FILLED_IN or is_shown == "true":
            return
        if kind != "checkbox" or not cell:
            self.controls.append(at)
        if kind in ("checkbox", "radio"):
            self._boxes.append(_Symbol(at, "☐" if checked == "0" else "☑", "", cell))
        elif kind == "password":
            self.passwords.append(at)
        elif value.strip():
            self.values[at] = value.strip()


def _line_end(pieces: list[str], start: int) -> tuple[int, bool]:
    """The piece where the line ends, and whether it has words from `start` on."""
    has_words = False
    for at in range(start, min(start + 50, len(pieces))):
        line, is_end, _ = pieces[at].partition(BREAK)
        has_words = has_words or bool(line.strip())
        if is_end:
            break
    return at, has_words
