from enum import StrEnum
from typing import Any, NamedTuple


class Kind(StrEnum):
    """What happened to a provision."""

    ADDED = "ADDED"
    MODIFIED = "MODIFIED"
    REVOKED = "REVOKED"
    REMOVED = "REMOVED"
    RENUMBERED = "RENUMBERED"
    ANNOTATED = "ANNOTATED"


def gettext_noop(message: str) -> str:
    """Marks a message for the catalogue without importing Django. Screens and alerts translate it."""
    return message


KIND_LABELS: dict[str, str] = {
    Kind.ADDED: gettext_noop("incluído"),
    Kind.MODIFIED: gettext_noop("alterado"),
    Kind.REVOKED: gettext_noop("revogado"),
    Kind.REMOVED: gettext_noop("suprimido"),
    Kind.RENUMBERED: gettext_noop("renumerado"),
    Kind.ANNOTATED: gettext_noop("anotado"),
}


class ProvisionChange(NamedTuple):
    """One provision that differs; the side on which it does not exist is empty."""

    path: str
    article: str | None
    kind: Kind
    old: str
    new: str
    amended_by: str | None = None
    old_path: str | None = None  # set when the provision changed its number or place

    @property
    def has_only_moved(self) -> bool:
        """Whether the provision is somewhere else with the very same label and wording."""
        return self.kind is Kind.RENUMBERED and (self.old_path == self.path or self.old == self.new)


class LinkChange(NamedTuple):
    """A link or image whose target differs; the side on which it does not exist is empty."""

    text: str
    old: str
    new: str
    is_image: bool = False


class AsideChange(NamedTuple):
    """A block set aside that differs; the side on which it does not exist is empty."""

    old: str
    new: str
    region: str  # a CSS selector


class Difference(NamedTuple):
    changed: bool
    summary: str
    provisions: tuple[ProvisionChange, ...] = ()
    links: tuple[LinkChange, ...] = ()
    aside: tuple[AsideChange, ...] = ()  # minor changes: they do not make `changed` true

    def as_json(self) -> dict[str, Any]:
        """Return the form that `datta diff --json`, the API and webhooks show."""
        return {
            "changed": self.changed,
            "summary": self.summary,
            "provisions": [change._asdict() | {"kind": change.kind.value} for change in self.provisions],
            "links": [change._asdict() for change in self.links],
            "aside": [change._asdict() for change in self.aside],
        }
