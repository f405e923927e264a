"""Cells as a file holds them, and how large a file may be."""

import re
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

MAX_FILE_BYTES = 16 * 2**20
MAX_EXPANDED_BYTES = 48 * 2**20
MAX_CELLS = 2_000_000  # of a sheet, from A1 to its last filled row and column
MAX_COLUMNS = 500
MAX_LINES = 1_100_000  # blank ones included: a spreadsheet may save all of its million
MAX_ROWS = 20_000
MAX_ROWS_ONLINE = 2_000  # as many as one HTTP request can register without timing out

_ADDRESS = re.compile(r"\W{0,3}(?:[a-z]{2,10}:/|www\.)|[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}(?:/|(?<=\.br)$)", re.I)


@dataclass
class Line:
    number: int
    cells: list[str]
    links: dict[int, str] = field(default_factory=dict)  # hyperlinks, by position

    def __post_init__(self) -> None:
        if len(self.cells) - self.cells.count("") > MAX_COLUMNS:
            text = _("A linha %(line)d passa do limite de %(limit)d colunas.")
            raise ValidationError(text % {"line": self.number, "limit": MAX_COLUMNS})

    def addresses(self) -> list[int]:
        """The positions of the cells that were meant as web addresses, rightly written or not."""
        return [index for index, text in enumerate(self.cells) if index in self.links or is_address(text)]


@dataclass
class Grid:
    lines: list[Line]  # no blank ones
    name: str = ""
    hidden: bool = False


def is_address(text: str) -> bool:
    return bool(_ADDRESS.match(text))


def check_size(size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise ValidationError(_("O arquivo passa do limite de %(limit)d MiB.") % {"limit": limit // 2**20})


def too_many_rows(limit: int) -> ValidationError:
    text = _("O arquivo passa do limite de %(limit)d fontes. Divida-o; o comando `datta import` aceita %(most)d.")
    return ValidationError(text % {"limit": limit, "most": MAX_ROWS})
