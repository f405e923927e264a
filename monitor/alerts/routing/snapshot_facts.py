"""What filters ask of the snapshots around a change. Each fact is fetched for a whole batch, when first asked for."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models.functions import Coalesce

from ingestion.models import Change


class Sides(NamedTuple):
    """One column of each snapshot. It is None where the change has no such snapshot."""

    new: str | None
    old: str | None
    superseded: str | None


class SnapshotFacts:
    def __init__(self, changes: Iterable[Change]) -> None:
        self._rows = Change.with_minor.filter(pk__in=[change.pk for change in changes]).order_by()

    def stated(self, change: Change) -> dict[str, Any]:
        """What the source says of the document, such as an act's section and issuing body."""
        return self._stated[change.pk] or {}

    def revocation_causes(self, change: Change) -> Sides:
        return self._revocation_causes[change.pk]

    def unreadable(self, change: Change) -> Sides:
        return self._unreadable[change.pk]

    @cached_property
    def _stated(self) -> dict[int, dict[str, Any] | None]:
        # A removal has no snapshot of its own.
        return dict(self._rows.values_list("pk", Coalesce("snapshot__metadata", "old_version__snapshot__metadata")))

    @cached_property
    def _revocation_causes(self) -> dict[int, Sides]:
        return self._sides("revocation_cause")

    @cached_property
    def _unreadable(self) -> dict[int, Sides]:
        return self._sides("unreadable")

    def _sides(self, column: str) -> dict[int, Sides]:
        columns = [f"{side}snapshot__{column}" for side in ("", "old_version__", "supersedes__")]
        return {pk: Sides(*values) for pk, *values in self._rows.values_list("pk", *columns)}
