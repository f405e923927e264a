"""One thing that an act does to another norm."""

from datetime import date
from enum import StrEnum
from typing import NamedTuple

from ingestion.norms.citations import article_of
from ingestion.norms.norm import Norm
from ingestion.reading.structure.address import Address, address_of

EMENTA = "Ementa"


class AmendmentKind(StrEnum):
    WORDED = "WORDED"  # a new or reworded provision
    REVOKED = "REVOKED"
    RENUMBERED = "RENUMBERED"
    OTHER = "OTHER"  # cannot be applied by rule


class Amendment(NamedTuple):
    path: str  # where the act says it
    norm: Norm
    kind: AmendmentKind
    target: str | None  # a path in the other norm, "Ementa" or a heading; None when the whole norm is meant
    text: str = ""  # WORDED: the wording with its label; OTHER: the act's own words
    new_target: str | None = None  # RENUMBERED: the path that it takes
    runs_on: bool = False  # REVOKED inside a range, which also takes in 5º-A after 5º
    effective_on: date | None = None
    is_provisional: bool = False  # made by a medida provisória
    in_force: bool = True  # False when the publisher has since struck this part of the act

    @property
    def address(self) -> Address:
        """Empty for the whole norm, its ementa or a heading."""
        return address_of(self.target or "")

    @property
    def article(self) -> str | None:
        return article_of(self.address)
