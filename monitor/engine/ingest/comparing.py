"""Comparing a page with its stored copies, which may have had another address, or other tokens in their links."""

from collections.abc import Mapping
from dataclasses import replace

from ingestion.diff import Difference, compare
from ingestion.models import Snapshot
from ingestion.reading import Reading, Rules
from ingestion.versions.moves import carried_links
from ingestion.versions.recording import Comparer


class PageComparer(Comparer):
    def __init__(self, reading: Reading, rules: Rules, url: str) -> None:
        super().__init__(reading, rules)
        self._shown, self._url = reading, url
        self._rotated: dict[str, str] = {}

    def overlook(self, rotated: Mapping[str, str]) -> None:
        """From now on, treat each of these old addresses as equal to its new one."""
        if rotated:
            self._rotated |= rotated
            self._differences.clear()

    def difference_from(self, known: Snapshot | None) -> Difference:
        if known is not None and known not in self._differences:
            before = self.stored_reading(known)
            links = carried_links(before.links, known.url, self._url, self._shown.links, self._rotated)
            self._differences[known] = compare(replace(before, links=links), self._shown)
        return super().difference_from(known)
