"""The headings that a provision stands under. An article's path leaves them out, so they are followed in order."""

import re

from ingestion.reading.structure.address import address_of
from ingestion.reading.structure.labels import DIVISIONS
from ingestion.reading.structure.outline import CLOSING, PREAMBLE, TEXT
from ingestion.reading.structure.prose import name_of

_DIVISION = re.compile(rf"(?:{'|'.join(DIVISIONS)}|Anexo|Apêndice)(?: \S+)?")


class Headings:
    def __init__(self) -> None:
        self.current: tuple[str, ...] = ()
        self._divisions: dict[str, str] = {}  # the wording of those that are open, by path
        self._series = ""  # what precedes "Art." in the latest article's path
        self._has_new_division = False

    def enter(self, path: str, text: str) -> tuple[tuple[str, ...], bool]:
        """Take in text from outside any article. Returns the headings above it, and whether it opens with a heading."""
        name = path.rpartition(", ")[2]
        if name in (PREAMBLE, TEXT, CLOSING):
            self._divisions, self.current = {}, ()
            return (), True
        if _DIVISION.fullmatch(name):
            self._divisions = {outer: each for outer, each in self._divisions.items() if path.startswith(f"{outer}, ")}
            above = tuple(self._divisions.values())
            self._divisions[path], self._has_new_division = _wording(text), True
            self.current = tuple(self._divisions.values())
            return above, True
        # A title is its own path. Most have no note to take off, and looking for one is slow.
        if not address_of(path).item and path.endswith(title := text if text == path else name_of(text)):
            above = tuple(self._divisions.values())
            self.current = (*above, " ".join(title.split()))
            return above, True
        return self.current, False

    def of_article(self, path: str) -> tuple[str, ...]:
        series = path.partition("Art. ")[0]
        if series != self._series and not self._has_new_division:
            # Articles numbered anew, as the ADCT's are, lie outside the divisions of those before.
            self.current = self.current[len(self._divisions) :]
            self._divisions = {}
        self._series, self._has_new_division = series, False
        headings = self.current
        if self._divisions:
            self.current = tuple(self._divisions.values())  # inside a division, a title is one article's
        return headings


def _wording(text: str) -> str:
    return " ".join(name_of(text).split())
