"""Give every block of a document its address, by the conventions of legal drafting."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from ingestion.reading.model import Block, Provision
from ingestion.reading.structure import prose
from ingestion.reading.structure.labelled_text import LabelledText
from ingestion.reading.structure.labels import (
    ALINEA,
    ANNEX,
    ARTICLE,
    DIVISION,
    INCISO,
    ITEM,
    PARAGRAPH,
    PENALTY,
    Label,
    article_label,
    without_label,
)
from ingestion.reading.structure.notes import is_note
from ingestion.reading.structure.outline import Outline
from ingestion.reading.structure.provision_rows import ProvisionRows
from ingestion.reading.structure.quotations import is_announced, is_quoted, opens_quotation
from ingestion.reading.structure.series import Series

# The last article may run this many paragraphs up to the place and date.
CLOSING_REACH = 40
# After this many marginal titles, a phrase is taken for one despite a full stop too many or too few.
TITLES_AS_HABIT = 5
_DEPTHS = ITEM + 1


def parse_structure(blocks: Sequence[Block]) -> list[Provision]:
    """Return the provisions of a document, in reading order. Every block's text is in one of them."""
    return _Parser(LabelledText(blocks)).parse()


class _Parser:
    def __init__(self, labelled_text: LabelledText) -> None:
        self.labelled_text = labelled_text
        self.collected = ProvisionRows()
        self.outline = Outline(labelled_text)
        self.series = Series(self.collected)
        self.host = article_label(0)  # the latest article
        self.article: str | None = None  # None while outside any article
        self.trail: list[str] = []  # by depth, the path that a provision one level deeper extends
        self.in_quotation = False
        self.is_amending = False
        self.titles = 0
        self.penalised = ""  # the latest path whose list entries carry penalties of their own

    def parse(self) -> list[Provision]:
        add = self.collected.add
        for at, block, label in zip(count(), self.labelled_text.blocks, self.labelled_text.labels):
            if label is not None and label.level == ARTICLE:
                label = self._own_article(at, label)
                if label is not None:
                    add((self._open_article(label, block), self.article, block.text, block.in_force))
                    continue
            if self.article is None and label is None and self._lost_its_label(at):
                path = self._open_article(article_label(self.host.number + 1), block)
                add((path, self.article, block.text, block.in_force))
            elif self.article is None:
                self._outside(at, label)
            elif label is not None and label.level <= ITEM and not (self.in_quotation or label.doubtful):
                add((self._descend(label), self.article, block.text, block.in_force))
            else:
                self._inside(at, label)
        return self.collected.finish()

    def _own_article(self, at: int, label: Label) -> Label | None:
        """Return the article that opens here, or None if its label is only quoted or cited."""
        labelled_text = self.labelled_text
        follows = label.number == self.host.number + 1
        if self.article is not None:
            if (not follows or labelled_text.blocks[at - 1][0][-1:] == ":") and is_announced(labelled_text, at, label):
                self.in_quotation = self.is_amending = True
            if self.is_amending and is_quoted(labelled_text, at, label, self.host, is_open=self.in_quotation):
                self.in_quotation = True
                return None
        if not follows:
            return None if label.doubtful or labelled_text.is_citation(at) else label
        # "Art. 5º-A ANEEL fará…" straight after art. 4º is art. 5º.
        if label.article.endswith(("-A", "-O")) and f"{label.article[-1]}." not in labelled_text.blocks[at].text[:16]:
            return article_label(label.number)
        return label

    def _lost_its_label(self, at: int) -> bool:
        """Tell whether this sentence, first in its division, fills the one gap in the numbering of the articles."""
        if not self.host.number or self._next_number(at) != self.host.number + 2:
            return False
        labelled_text = self.labelled_text
        text, ahead = labelled_text.blocks[at].text, labelled_text.labels[at + 1]
        is_first = labelled_text.names_division(at - 1) and not labelled_text.names_division(at)
        return is_first and bool(ahead and ahead.level <= INCISO) and prose.is_sentence(text) and not is_note(text)

    def _open_article(self, label: Label, block: Block) -> str:
        if self.article is None:
            self.series.resume(label, self.host, self.outline.annex)
        if label.article == "1" and block.in_force:
            self.series.restart(self.host)
        path = self.series.prefix + label.name
        self.host, self.article = label, self.series.article_prefix + label.article
        self.trail = [path] * _DEPTHS
        self.in_quotation = self.is_amending = False
        return path

    def _descend(self, label: Label) -> str:
        level = label.level
        path = f"{self.trail[level - 1]}, {label.name}"
        self.trail[level:] = (path,) * (_DEPTHS - level)
        return path

    def _inside(self, at: int, label: Label | None) -> None:
        """Place a paragraph that follows a provision of an article and is not plainly the next one."""
        text, in_force, _ = self.labelled_text.blocks[at]
        if opens_quotation(text):
            self.in_quotation = self.is_amending = True
        if self.in_quotation and not self._ends_unclosed_quotation(at, label):
            self.in_quotation = not prose.closes_quotation(text)
            self.collected.extend(text, in_force)
        elif label and label.level == PENALTY:
            self.collected.add((self._penalty_path(at, label), self.article, text, in_force))
        elif label and label.level <= ITEM and self.labelled_text.starts_entry(at, label):
            self.collected.add((self._descend(self._placed(label)), self.article, text, in_force))
        elif self._is_heading(at, label):
            self._leave(at, label)
        elif is_note(text) or self._follows_bare_article(at):
            self.collected.extend(text, in_force)
        else:
            self._unlabelled(at)

    def _follows_bare_article(self, at: int) -> bool:
        """Treaties put "Article 2" on a line of its own, and its title or text on the next."""
        before = self.labelled_text.labels[at - 1]
        return bool(before and before.level == ARTICLE) and not without_label(self.labelled_text.blocks[at - 1].text)

    def _placed(self, label: Label) -> Label:
        """Treaties number their paragraphs "1.", "2.", straight under the article."""
        is_next = self.trail[ALINEA] == self.trail[ARTICLE] or self.trail[PARAGRAPH].endswith(f", {label.number - 1}")
        return replace(label, level=PARAGRAPH) if label.level == ITEM and is_next else label

    def _ends_unclosed_quotation(self, at: int, label: Label | None) -> bool:
        labelled_text = self.labelled_text
        if not (prose.is_closing(labelled_text.blocks[at].text) or (label and label.level in (DIVISION, ANNEX))):
            return False
        closes = labelled_text.next_where(at - 1, prose.closes_quotation)
        if closes < min(
            labelled_text.next_where(at, opens_quotation), labelled_text.next_article(at, self.host.number + 1)
        ):
            return False
        return self._is_last_article(at) or self._next_number(at) == self.host.number + 1

    def _is_heading(self, at: int, label: Label | None) -> bool:
        """Tell whether a division or annex starts here, rather than being named or quoted in the article."""
        if label is None or label.level not in (DIVISION, ANNEX):
            return False
        labelled_text = self.labelled_text
        if label.level == ANNEX:
            goes_on = not self._is_last_article(at) and self._next_number(at) <= self.host.number + 1
            return not goes_on and not labelled_text.is_listed_annex(at, label.name)
        if (
            prose.introduces_wording(labelled_text.blocks[at - 1].text)
            and self._next_number(at) != self.host.number + 1
        ):
            self.in_quotation = self.is_amending = True
            return False
        ahead = labelled_text.titled_label(at)
        return bool(ahead and ahead.level in (ARTICLE, DIVISION)) or not labelled_text.blocks[at].text.endswith(
            (".", ";")
        )

    def _unlabelled(self, at: int) -> None:
        """Tell the rest of a provision from a marginal title, and from what follows the last article."""
        text, in_force, heading = self.labelled_text.blocks[at]
        is_last = self._is_last_article(at)
        titled = self._titled_level(at)
        if is_last and prose.is_closing(text):
            self._close(at)
        elif titled in (PARAGRAPH, INCISO, ALINEA, PENALTY):
            self.titles += 1
            self.collected.add((f"{self.trail[0]}, {prose.name_of(text)}", self.article, text, in_force))
        elif self._is_announced(at):
            self.collected.extend(text, in_force)
        elif titled in (ARTICLE, DIVISION) and not heading and self._next_number(at) == 1:
            self._close(at)
        elif titled in (ARTICLE, DIVISION) or (heading and text and is_last):
            self.titles += not heading
            self.outline.open(prose.name_of(text))
            self._leave(at, None)
        elif is_last and self._is_past_the_act(at):
            self._close(at)
        else:
            self.collected.extend(text, in_force)

    def _is_announced(self, at: int) -> bool:
        """Tell whether a paragraph is the table or list that the provision above leads to."""
        before, block = self.labelled_text.blocks[at - 1 : at + 1]
        is_inside = self._next_number(at) > 1 or prose.CELL_BOUNDARY in block.text
        return is_inside and before.in_force == block.in_force and prose.leads_on(before.text)

    def _titled_level(self, at: int) -> int | None:
        """Return the level of the provision that this paragraph is a title to, if it is one."""
        text, _, heading = self.labelled_text.blocks[at]
        is_apart, is_habit = self.labelled_text.follows_finished(at), self.titles >= TITLES_AS_HABIT
        if (heading and text) or ((is_apart or is_habit) and prose.is_title(text, full_stop=is_habit and is_apart)):
            label = self.labelled_text.titled_label(at)
            return label.level if label and not label.doubtful else None
        return None

    def _is_past_the_act(self, at: int) -> bool:
        """Tell whether a new paragraph after the last article is a signature or the rest of the page."""
        blocks = self.labelled_text.blocks
        text, before = blocks[at].text, blocks[at - 1].text
        is_fragment = not blocks[at].in_force and any(block.in_force for block in blocks[at - 1 : at + 2])
        if text[:1].islower() or before.endswith((":", ";")) or is_fragment:
            return False
        if prose.CELL_BOUNDARY in text and prose.CELL_BOUNDARY in before:
            return False
        is_apart = self.labelled_text.follows_finished(at)
        if prose.is_capitals(text) and (is_apart or " " in text):
            return True
        if not is_apart:
            return False
        if any(label and label.level == PARAGRAPH for label in self.labelled_text.labels[at : at + CLOSING_REACH]):
            return False
        if prose.is_title(text) or not self.labelled_text.is_in_series(at, self.host.number):
            return True
        closing = self.labelled_text.next_where(at, prose.is_closing)
        return not prose.is_sentence(text) and closing >= min(at + CLOSING_REACH, len(blocks))

    def _next_number(self, at: int) -> int:
        return self.labelled_text.article_number(self.labelled_text.next_article(at))

    def _is_last_article(self, at: int) -> bool:
        return self.labelled_text.ends_series(at, self.host.number)

    def _penalty_path(self, at: int, label: Label) -> str:
        """A penalty after a list is for the whole list, unless its entries have one each."""
        ahead = next((n for n in self.labelled_text.labels[at + 1 : at + 5] if n and n.level != PENALTY), None)
        if ahead and ahead.level in (INCISO, ALINEA):
            self.penalised = self.trail[PARAGRAPH]
        return f"{self.trail[ITEM if self.penalised == self.trail[PARAGRAPH] else PARAGRAPH]}, {label.name}"

    def _close(self, at: int) -> None:
        self.outline.close_act()
        self._leave(at, None)

    def _leave(self, at: int, label: Label | None) -> None:
        self.article = None
        self.in_quotation = False
        self.series.pause()
        self._outside(at, label)

    def _outside(self, at: int, label: Label | None) -> None:
        text, in_force, _ = self.labelled_text.blocks[at]
        if label is None and self._completes_previous(at):
            self.collected.extend(text, in_force)
        else:
            self.collected.add((self.outline.enter(at, label), None, text, in_force))

    def _completes_previous(self, at: int) -> bool:
        """Tell whether a paragraph is the name of the division above it, or a note to the heading or item above it."""
        if at == 0 or self.collected.last_article() is not None:
            return False
        text = self.labelled_text.blocks[at].text
        return (text[:1] == "(" and is_note(text)) or self.labelled_text.names_division(at)
