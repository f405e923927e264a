"""What reading a document yields, whatever its format."""

from dataclasses import dataclass, field
from typing import NamedTuple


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
    """A link or image in the main content, with an absolute address free of session and tracking parts."""

    text: str
    url: str
    is_image: bool = False


@dataclass(frozen=True)
class Rules:
    """How one source wants its documents read."""

    include_selector: str = ""
    exclude_selector: str = ""
    ignore_patterns: tuple[str, ...] = ()
    charset: str = ""


@dataclass
class Content:
    """What a format's reader finds in the bytes."""

    blocks: list[Block]
    title: str = ""
    links: list[Link] = field(default_factory=list)
    charset: str = ""


class UnreadableError(Exception):
    """The text of a file cannot be read; the message tells a curator why."""


class SelectorMissedError(Exception):
    """The source's include selector matches nothing on the page."""
