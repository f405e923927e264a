"""The provisions found so far."""

from collections import defaultdict

from ingestion.reading.model import Provision, rows_as

Row = tuple[str, str | None, str, bool]  # the fields of a Provision


class ProvisionRows:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.add = self.rows.append
        self._sequels: defaultdict[int, list[str]] = defaultdict(list)

    def extend(self, text: str, in_force: bool) -> None:
        """Add a paragraph to the latest provision, keeping struck wording apart from that in force."""
        path, article, _, was_in_force = self.rows[-1]
        if in_force == was_in_force:
            self._sequels[len(self.rows) - 1].append(text)
        else:
            self.add((path, article, text, in_force))

    def last_article(self) -> str | None:
        return self.rows[-1][1]

    def texts(self, start: int, most: int | None = None) -> list[str]:
        """Return the paragraphs collected from a row onwards, of at most so many rows."""
        wanted = range(start, len(self.rows))[:most]
        return [text for at in wanted for text in (self.rows[at][2], *self._sequels.get(at, ()))]

    def prefix_articles(self, prefix: str) -> None:
        self.rows[:] = [(prefix + row[0], *row[1:]) if row[1] else row for row in self.rows]

    def finish(self) -> list[Provision]:
        for at, sequels in self._sequels.items():
            path, article, text, in_force = self.rows[at]
            self.rows[at] = (path, article, "\n".join([text, *sequels]), in_force)
        return list(rows_as(Provision, self.rows))
