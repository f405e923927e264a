"""What reading a document yields, whatever its format."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat, starmap
from typing import NamedTuple, Self, TypeVar, cast

import orjson

# What the markup of a web page says about it, beyond its text.
SCRIPTED = "scripted"
ASKS_PASSWORD = "asks-password"
CHALLENGES = "challenges"  # holds a captcha, or reloads itself
TRACES_REQUEST = "traces-request"  # a bare notice with the identifier of the blocked request

# What a link is to its page, when it is more than a reference.
PART = "part"  # a frame or embedded file, which a browser shows as part of the page
REFRESH = "refresh"  # where the page sends the browser at once
PAGE = "page"  # another page of the same list

# Two kinds of aside repeat the content, for what its fingerprint leaves out: struck wording, and a list's order.
STRUCK_REGION = "s,strike,del"
ORDER_REGION = "body"
ORDER_OPENING = "Ordem da lista: "
ORDER_SEPARATOR = " ¦ "
# How the content looks. The region opens with the content's fingerprint: looks are compared only under the same words.
APPEARANCE_REGION = "[style]"

_Row = TypeVar("_Row", bound=tuple[object, ...])


def rows_as(kind: type[_Row], rows: Iterable[Iterable[object]]) -> Iterator[_Row]:
    """Named tuples from rows that have every field. Their own constructor runs in Python, and takes twice as long."""
    return map(tuple.__new__, repeat(kind), rows)


class Block(NamedTuple):
    """One paragraph, heading or table row, as a format's reader hands it to the structure parser."""

    text: str
    in_force: bool = True
    heading: int = 0  # 1 to 6 when the format itself marks a heading


class Provision(NamedTuple):
    """The smallest addressable piece of a document."""

    path: str
    article: str | None
    text: str
    in_force: bool = True


class Link(NamedTuple):
    """A link or image, with an absolute address free of session and tracking parts."""

    text: str
    url: str
    is_image: bool = False
    role: str = ""  # PART, REFRESH or PAGE


class Aside(NamedTuple):
    """One block of visible text, or one link, that was set aside from the content."""

    region: str  # a CSS selector for the region around it, the same at each visit and on sibling pages
    text: str


@dataclass(frozen=True)
class Rules:
    include_selector: str = ""
    exclude_selector: str = ""
    ignore_patterns: tuple[str, ...] = ()
    charset: str = ""
    content_selector: str = ""  # regions that are content, whatever the reader makes of them
    template_selector: str = ""  # regions that the source's pages were seen to share, one a line


@dataclass
class Content:
    blocks: list[Block]
    title: str = ""
    links: list[Link] = field(default_factory=list)
    charset: str = ""
    traits: frozenset[str] = frozenset()  # of a web page: SCRIPTED, ASKS_PASSWORD and the like
    aside: list[Aside] = field(default_factory=list)
    aside_links: list[Link] = field(default_factory=list)
    pages: list[Link] = field(default_factory=list)
    unordered_fingerprint: str = ""
    appearance: list[str] = field(default_factory=list)  # what is shown, and is neither content nor text in a region
    masked_sha256: str = ""


class _OnFirstUse:
    """A field that is computed when first read, so that an unchanged page is never cut into provisions."""

    def __get__(self, reading: "Reading | None", owner: type) -> list[Provision]:
        if reading is None:
            return cast(list[Provision], list)  # asked of the class, this is the dataclass's default
        if callable(make := vars(reading)["provisions"]):
            vars(reading)["provisions"] = make()
        return cast(list[Provision], vars(reading)["provisions"])

    def __set__(self, reading: "Reading", value: list[Provision] | Callable[[], list[Provision]]) -> None:
        vars(reading)["provisions"] = value


@dataclass
class Reading:
    """A document as DATTA understands it. Equal fingerprints mean equal content."""

    title: str = ""
    format: str = ""
    charset: str = ""
    unreadable: str = ""  # why there is no text; the fingerprint is then that of the bytes
    provisions: _OnFirstUse = _OnFirstUse()
    links: list[Link] = field(default_factory=list)
    fingerprint: str = ""
    traits: frozenset[str] = frozenset()
    reader_crashed: bool = False  # unreadable this time; another try may succeed
    incomplete: str = ""  # why the bytes are only part of a document
    aside: list[Aside] = field(default_factory=list)
    aside_fingerprint: str = ""  # equal when nothing minor changed
    aside_links: list[Link] = field(default_factory=list)  # those in the regions set aside
    pages: list[Link] = field(default_factory=list)  # the other pages of this list; they are not content
    unordered_fingerprint: str = ""  # of a page with lists: equal when at most their order differs
    masked_sha256: str = field(default="", compare=False)  # of the bytes; any page that has it reads the same

    @property
    def text(self) -> str:
        """All the text in force, one provision a line."""
        return "\n".join([provision.text for provision in self.provisions if provision.in_force])

    def to_bytes(self) -> bytes:
        """Two lines of JSON. The second has the provisions, by column, and is parsed only when they are asked for."""
        rest = {name: value for name, value in vars(self).items() if name != "provisions"}
        lines = rest | {"traits": sorted(self.traits)}, list(zip(*self.provisions, strict=True))
        return b"\n".join([orjson.dumps(line, default=tuple) for line in lines])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        first_line, _, columns = data.partition(b"\n")
        stored = orjson.loads(first_line)
        # Release 0.2.0 wrote one line, with the provisions in it by row.
        rows = stored.get("provisions", ())
        stored["provisions"] = partial(_provisions_from, columns) if columns else list(rows_as(Provision, rows))
        for name in ("links", "aside_links", "pages"):
            stored[name] = list(starmap(Link, stored.get(name, ())))
        stored["aside"] = list(starmap(Aside, stored.get("aside", ())))
        stored["traits"] = frozenset(stored["traits"])
        return cls(**stored)


def _provisions_from(columns: bytes) -> list[Provision]:
    return list(rows_as(Provision, zip(*orjson.loads(columns), strict=True)))


class RulesError(ValueError):
    """One of a source's reading rules is invalid; `field` is its name in Rules."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message)
        self.field = field
        self.message = message

    def __str__(self) -> str:
        return self.message


class UnreadableError(Exception):
    """The text of a file cannot be read; the message tells a curator why."""


class SelectorMissedError(Exception):
    """The source's include selector matches nothing on the page."""

    def __str__(self) -> str:
        return f"O seletor “{self.args[0]}” não encontrou nada na página."
