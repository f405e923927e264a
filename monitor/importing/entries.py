"""What a file asks for, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

UNTAGGED = "Importadas"  # the context of another monitor's pages that have no tag


class File(NamedTuple):
    name: str
    data: bytes


@dataclass(frozen=True)
class Omission:
    """A setting that was not carried over. It never holds the value, which may be a secret."""

    setting: str
    reason: str

    def __str__(self) -> str:
        return _("Não importado: %(setting)s. %(reason)s") % {"setting": self.setting, "reason": self.reason}


@dataclass(frozen=True)
class Destination:
    """Where the other monitor sent its messages."""

    setting: str
    kind: str
    name: str
    url: str = field(repr=False)


@dataclass
class WantedSubscription:
    values: dict[str, Any]
    destinations: list[Destination]
    is_essential: bool = False  # it holds the terms to look for, so with no channel it goes to whoever imports


@dataclass
class Entry:
    """One source: the text of a row's filled cells by column, or another monitor's settings as `values`."""

    sheet: str
    line: int
    cells: dict[str, str] = field(default_factory=dict)
    fault: str = ""
    place: str = ""  # when the sheet and line do not say it
    values: dict[str, Any] = field(default_factory=dict, repr=False)
    optional: dict[str, str] = field(default_factory=dict)  # values that it can do without, and their settings' names
    left_out: list[Omission] = field(default_factory=list)
    subscriptions: list[WantedSubscription] = field(default_factory=list)
    shares_source: bool = False  # then a registered source is also checked at this entry's times

    def given(self, column: str) -> str:
        return str(self.cells.get(column) or self.values.get(column, ""))

    def take_tags(self, tags: Sequence[str]) -> None:
        if tags:
            self.values["context"] = tags[0]
        if others := ", ".join(tags[1:])[:200]:
            reason = _("Uma fonte tem um só contexto, que é a primeira etiqueta. As outras eram: %(tags)s.")
            self.left_out.append(Omission("tags", reason % {"tags": others}))


@dataclass
class Table:
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was skipped, to tell the user
    left_out: list[Omission] = field(default_factory=list)  # of the file as a whole
    destinations: list[Destination] = field(default_factory=list)  # that no entry uses
    context: str = ""  # for the entries that name none, when the user does not either
