"""A document's paragraphs with their labels, and what lies ahead of each."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter

from ingestion.reading.model import Block
from ingestion.reading.structure import prose
from ingestion.reading.structure.labels import (
    ANNEX,
    ARTICLE,
    DIVISION,
    SUBITEM,
    Label,
    annex_follows,
    annex_precedes,
    label_of,
    labels_of,
    without_label,
)
from ingestion.reading.structure.notes import is_note, without_notes

# A title, its second line and their notes stand this close to the provision that they name.
TITLE_REACH = 6

_RUN_IN_ARTICLE = re.compile(
    r"(?:(?<=[.;:)”\"])|(?<=[A-ZÀ-Ú]{3})|(?P<title>(?<=[a-zà-ú]{4})(?= )))"
    r" ?(?=Art(?:\.|igo) ?(?P<number>\d{1,4})[º°o]?(?:-[A-Z])?\.? [-–A-ZÀ-Ú(])"
)
_CITATION = re.compile(r", ?(?:§|[a-zIVX])|(?:d[ao]s?|dest[ae]|c/c|e|ou|incisos?|caput) (?!\d+\W* \()|§")


class LabelledText:
    """The blocks of a document, with the questions that need a look ahead answered in bounded time."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = _split_run_in_articles(_join_split_labels(blocks))
        self.labels = labels_of(map(itemgetter(0), self.blocks))
        self._positions: dict[Callable[[str], object], list[int]] = {}

    @cached_property
    def has_subitems(self) -> bool:
        """Whether the document is numbered as technical norms are: 1.1, 1.1.2."""
        return sum(label is not None and label.level == SUBITEM and not label.doubtful for label in self.labels) > 1

    @cached_property
    def _articles(self) -> list[int]:
        return [at for at, label in enumerate(self.labels) if label and label.level == ARTICLE]

    @cached_property
    def _articles_by_number(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for at in self._articles:
            found.setdefault(self.article_number(at), []).append(at)
        return found

    @cached_property
    def annexes(self) -> dict[int, str]:
        """The names of the annexes, by the position of what may be their headings."""
        labels = enumerate(self.labels)
        return {at: n.name for at, n in labels if n and n.level == ANNEX and "...." not in self.blocks[at].text}

    @cached_property
    def _last_annexes(self) -> dict[str, int]:
        """Where each name last appears, other than as another act's annex right under one of this act's."""
        return {
            name: at
            for at, name in self.annexes.items()
            if not any(annex_precedes(name, self.annexes.get(above, "")) for above in self._headed_by(at))
        }

    def _headed_by(self, at: int) -> list[int]:
        return [at - 1, at - 2] if self.blocks[at - 1].text[:1] == "(" else [at - 1]

    def article_number(self, at: int) -> int:
        """Return the number of the article that opens at a position; 0 past the end."""
        label = self.labels[at] if at < len(self.labels) else None
        return label.number if label else 0

    def next_article(self, at: int, number: int | None = None) -> int:
        """Return the position of the next article, or of the next with this number; the end if there is none."""
        return self._after(at, self._articles if number is None else self._articles_by_number.get(number, []))

    def next_where(self, at: int, test: Callable[[str], object]) -> int:
        """Return the position of the next paragraph that passes the test; the end if there is none."""
        if test not in self._positions:
            self._positions[test] = [at for at, block in enumerate(self.blocks) if test(block.text)]
        return self._after(at, self._positions[test])

    def titled_label(self, at: int) -> Label | None:
        """Return the label of the provision to which the paragraph at this position could be a title."""
        for ahead in range(at + 1, min(at + TITLE_REACH, len(self.blocks))):
            text = self.blocks[ahead].text
            if self.labels[ahead] or not (self.blocks[ahead].heading or prose.is_title(text) or is_note(text)):
                return self.labels[ahead]
        return None

    def follows_finished(self, at: int) -> bool:
        before = self.blocks[at - 1]
        if at == 0 or before.in_force != self.blocks[at].in_force:
            return True
        return prose.is_finished(before.text) and bool(without_label(before.text))

    def starts_entry(self, at: int, label: Label) -> bool:
        """Tell whether a label opens a provision here, rather than a line wrapped from the paragraph before."""
        if not label.doubtful:
            return True
        if self.follows_finished(at):
            # A strike may stop inside a note: "(Revogado pela Lei nº 1, de 2", then "019)".
            before = self.blocks[at - 1]
            return before.in_force or not self.blocks[at].in_force or before.text.count("(") <= before.text.count(")")
        return label.number == 1 and without_label(self.blocks[at].text)[:1].isupper()

    def names_division(self, at: int) -> bool:
        """Tell whether a paragraph is the name, or a line in capitals of the name, of the division above it."""
        text = self.blocks[at].text
        in_capitals = text.isupper() or prose.is_capitals(text)
        for back in range(at - 1, max(at - TITLE_REACH, -1), -1):
            before, label = self.blocks[back].text, self.labels[back]
            if label:
                if label.level != DIVISION or len(text) > 2 * prose.TITLE_CHARS or prose.CELL_BOUNDARY in text:
                    return False
                return in_capitals or (prose.is_title(text) and not without_label(without_notes(before)))
            if not ((in_capitals and before.isupper()) or is_note(before)):
                break
        return False

    def ends_series(self, at: int, number: int) -> bool:
        """Tell whether no article after this position goes on from article `number`."""
        ahead = self.next_article(at)
        skip = self.article_number(ahead) - number
        if skip < 0 or self.article_number(ahead) == 1:
            return True
        return skip > 1 and (not self.is_in_series(at, number) or self.next_where(at - 1, prose.is_closing) < ahead)

    def is_in_series(self, at: int, number: int) -> bool:
        """Tell the article of an act from one that a page merely transcribes: an act starts at art. 1º."""
        return self.next_article(-1, 1) <= at or self.next_article(-1, number - 1) <= at

    def is_citation(self, at: int) -> bool:
        """Tell whether the article label at this position is a reference: "Art. 5º da Lei nº 1", or a table's cell."""
        text = self.blocks[at].text
        # Some acts are laid out in a table from their first article on.
        is_cell = (
            prose.CELL_BOUNDARY in text[:60] and prose.CELL_BOUNDARY not in self.blocks[self._articles[0]].text[:60]
        )
        return is_cell or bool(_CITATION.match(without_label(text)))

    def is_listed_annex(self, at: int, name: str) -> bool:
        """Tell whether an annex is only named here, in a table of contents or a list of attachments."""
        block = self.blocks[at]
        if block.heading:
            return False
        before, after = (self._annex_at(at + step) for step in (-1, 1))
        in_list = bool(before or after)
        if block.text[:5].isupper():  # headings meet when one is repeated, or opens another act's annex
            neighbours = [before] * annex_follows(before, name) + [after] * annex_follows(name, after)
            in_list = any(self._last_annexes.get(other, at) > at + 1 for other in neighbours)
        if self._last_annexes.get(name, at) > at and (in_list or not block.text[:5].isupper()):
            return True
        return "...." in block.text or (in_list and not block.text[:5].isupper())

    def _annex_at(self, at: int) -> str:
        label = self.labels[at] if 0 <= at < len(self.labels) else None
        return label.name if label and label.level == ANNEX else ""

    def _after(self, at: int, positions: list[int]) -> int:
        index = bisect_right(positions, at)
        return positions[index] if index < len(positions) else len(self.blocks)


def _join_split_labels(blocks: Sequence[Block]) -> Sequence[Block]:
    """Mend an article whose number the publisher broke off onto the next line."""
    if "Art." not in map(itemgetter(0), blocks):
        return blocks
    joined: list[Block] = []
    for block in blocks:
        is_rest = joined and joined[-1].text == "Art." and joined[-1].in_force == block.in_force
        joined.append(
            joined.pop()._replace(text=f"Art. {block.text}") if is_rest and block.text[:1].isdigit() else block
        )
    return joined


def _split_run_in_articles(blocks: Sequence[Block]) -> Sequence[Block]:
    """Give a paragraph of its own to an article that the publisher ran on from the one before."""
    suspects = [at for at, text in enumerate(map(itemgetter(0), blocks)) if "A" in text and text.rfind("Art") > 2]
    if not suspects:
        return blocks
    split: list[Block] = []
    done = number = 0
    for at in suspects:
        labels = (label_of(blocks[back].text) for back in range(at, done - 1, -1))
        number = next((label.number for label in labels if label and label.level == ARTICLE), number)
        split += blocks[done:at]
        text, start = blocks[at].text, 0
        for end in _run_in_starts(text, number):
            split.append(blocks[at]._replace(text=text[start:end].rstrip()))
            start, number = end, number + 1
        split.append(blocks[at]._replace(text=text[start:]))
        done = at + 1
    return [*split, *blocks[done:]]


def _run_in_starts(text: str, number: int) -> Iterator[int]:
    done = quotes = 0
    label = label_of(text)
    for found in _RUN_IN_ARTICLE.finditer(text):
        if found["title"] is not None and (done or not label or label.level != DIVISION):
            continue  # with no full stop before it, only a division's name can end there
        quotes += sum(text.count(mark, done, found.end()) for mark in '“”"')
        if found.end() > done and quotes % 2 == 0 and int(found["number"]) == number + 1:
            number += 1
            yield found.end()
        done = found.end()
