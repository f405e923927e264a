"""Tables of contents and closing indexes. Their entries are text but not structure; their page numbers are layout."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ingestion.reading.files.openings import is_labelled
from ingestion.reading.folding import fold_letters
from ingestion.reading.model import Block, Provision

FEWEST_ENTRIES_WITHOUT_HEADING = 3
LONGEST_HEADING = 60
LONGEST_ENTRY = 300
LONGEST_GAP = 3  # lines between two entries that are not recognised as entries
OPENING_BLOCKS = 60  # where a table with neither heading nor dotted lines is looked for
KEY_CHARACTERS = 24  # an entry repeats a heading when this many letters and digits agree

_HEADING = re.compile(
    r"(?P<annex>anexo \w+\W+)?(?:(?P<sure>sum[áa]rio|s u m á r i o|table of contents"
    r"|(?:lista|[íi]ndice) de (?:figuras|tabelas|quadros|ilustrações|gráficos|anexos))"
    r"|[íi]ndice|í n d i c e|conteúdo|contents)(?: (?:geral|analítico|sistemático|remissivo|d[aeo] \w+))?:?",
    re.IGNORECASE,
)
_DOTTED_PAGE = re.compile(
    r"(?<![.…_ ])(?:[ |]*+[.…_]){3,}+[ |]*+(?:\d{1,4}|[ivx]{1,5}|Erro! Indicador não definido\.)$"
)
_BARE_PAGE = re.compile(r"(?<=[^\s|.])[ |.…]++(?<!\d\.)\d{1,4}$")
_ANNEX = re.compile(r"(?i:anexo|ap[êe]ndice) [A-Z\d]+\b")
_NOT_IN_KEY = bytes(code for code in range(128) if not chr(code).isalnum())
_SENTENCE_OR_AMOUNT = re.compile(r"[;:]$|R\$|%|^Art\. ?\d.{40}")


class Contents(NamedTuple):
    start: int
    end: int
    path: str


def find_contents(blocks: list[Block]) -> tuple[list[Block], list[Contents]]:
    """The blocks with no page numbers in their tables of contents, and where those tables are."""
    finder = _Finder(blocks)
    found: list[Contents] = []
    for at in _candidates(blocks):
        if (not found or at >= found[-1].end) and (contents := finder.take(at)):
            found.append(contents)
    return finder.cleaned, found


def parse_around(
    blocks: list[Block], tables: Sequence[Contents], parse: Callable[[list[Block]], list[Provision]]
) -> list[Provision]:
    """Parse the document as if it had no tables of contents, then put each back where it stood."""
    if not tables:
        return parse(blocks)
    body: list[Block] = []
    waiting: list[tuple[int, list[Provision]]] = []
    for done, table in zip([0, *(table.end for table in tables)], tables, strict=False):
        body += blocks[done : table.start]
        entries = [Provision(table.path, None, block.text, block.in_force) for block in blocks[table.start : table.end]]
        waiting.append((sum(_size(block.text) for block in body), entries))
    provisions: list[Provision] = []
    passed = 0
    for provision in parse(body + blocks[tables[-1].end :]):
        while waiting and waiting[0][0] <= passed:
            provisions += waiting.pop(0)[1]
        provisions.append(provision)
        passed += _size(provision.text)
    return provisions + [entry for _, entries in waiting for entry in entries]


def _size(text: str) -> int:
    """The length without spaces and line breaks, which is the same whether or not paragraphs are joined."""
    return len(text) - text.count("\n") - text.count(" ")


def _candidates(blocks: list[Block]) -> Iterator[int]:
    was_numbered = False
    for at, block in enumerate(blocks):
        text = block.text
        is_numbered = text[-1:].isdigit() and (at < OPENING_BLOCKS or "..." in text or ". . ." in text)
        if (is_numbered and not was_numbered) or (len(text) <= LONGEST_HEADING and _HEADING.fullmatch(text)):
            yield at
        was_numbered = is_numbered


def _key(text: str) -> str:
    plain = fold_letters(text[: 3 * KEY_CHARACTERS].lower().partition("(art")[0])
    return plain.encode("ascii", "ignore").translate(None, _NOT_IN_KEY)[:KEY_CHARACTERS].decode()


def _annex(text: str) -> str:
    """An annex is known by its label: its own heading seldom has the words of its entry."""
    return found[0].lower() if (found := _ANNEX.match(text)) else ""


def _page(text: str) -> re.Match[str] | None:
    return (_DOTTED_PAGE.search(text) or _BARE_PAGE.search(text)) if len(text) <= 2 * LONGEST_ENTRY else None


class _Finder:
    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = self.cleaned = blocks

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        """Where each opening is found. A heading may be set in two lines: "CAPÍTULO I", "Do objeto"."""
        keys = [_key(block.text) for block in self.blocks]
        places = defaultdict(list)
        for at, (key, following) in enumerate(pairwise([*keys, ""])):
            for opening in {key, (key + following)[:KEY_CHARACTERS], _annex(self.blocks[at].text)} - {""}:
                places[opening].append(at)
        return places

    def _repeats(self, text: str, start: int, at: int) -> bool:
        """Whether this is also a heading further on, or before the table starts."""
        places = self._places.get(_annex(text) or _key(text))
        return bool(places and (places[0] < start - 1 or places[-1] > at))

    def take(self, at: int) -> Contents | None:
        """The table of contents that starts at this heading or entry, if one does."""
        heading = _HEADING.fullmatch(self.blocks[at].text)
        start = at + bool(heading)
        if not heading and not (self._opens_numbered_list(start) and self._numbers_ascend(start)):
            return None
        entries = self._entries(start)
        if len(entries) < (1 if heading else FEWEST_ENTRIES_WITHOUT_HEADING):
            return None
        end = max(entries) + 1
        # A list of prices has dotted lines and numbers too, and "Índice" may head one.
        repeated = sum(self._repeats(title, start, end - 1) for title in entries.values())
        if 2 * repeated <= len(entries) and not (heading and heading["sure"] and self._numbers_ascend(start)):
            return None
        # With no heading to say so, only dotted lines after numbered titles prove that the numbers are pages.
        texts = [self.blocks[place].text for place in entries]
        if heading or 2 * sum(bool(is_labelled(text) and _DOTTED_PAGE.search(text)) for text in texts) > len(texts):
            self._drop_pages(entries)
        if heading and heading["annex"]:
            return Contents(start, end, f"Anexo {heading['annex'].split()[1].strip('.:–—-')}")
        return Contents(at, end, heading[0].rstrip(":").capitalize() if heading else "Sumário")

    def _drop_pages(self, entries: dict[int, str]) -> None:
        if self.cleaned is self.blocks:
            self.cleaned = list(self.blocks)
        for place, title in entries.items():
            self.cleaned[place] = self.blocks[place]._replace(text=title)

    def _opens_numbered_list(self, start: int) -> bool:
        texts = [block.text for block in self.blocks[start : start + 2 * FEWEST_ENTRIES_WITHOUT_HEADING]]
        numbered = [text for text in texts if text[-1:].isdigit() and is_labelled(text) and _page(text)]
        return len(numbered) >= FEWEST_ENTRIES_WITHOUT_HEADING and bool(_page(texts[0]))

    def _numbers_ascend(self, start: int) -> bool:
        pages = [_page(block.text) for block in self.blocks[start : start + 2 * FEWEST_ENTRIES_WITHOUT_HEADING]]
        numbers = [int(digits) for page in pages if page and (digits := re.sub(r"\D", "", page[0]))]
        return bool(numbers) and numbers[:3] == sorted(numbers[:3])

    def _entries(self, start: int) -> dict[int, str]:
        """The titles of the entries from `start` on, by position."""
        entries: dict[int, str] = {}
        listed: set[str] = set()
        paged = 0
        last = start - 1
        for at in range(start, len(self.blocks)):
            text = self.blocks[at].text
            if at - last > LONGEST_GAP + 1 or _HEADING.fullmatch(text):
                break
            if title := self._paged_title(text, start, at):
                paged += 1
            elif not self.blocks[at].in_force:
                continue
            elif len(text) > LONGEST_ENTRY or _SENTENCE_OR_AMOUNT.search(text) or self._opens_body(at, entries, listed):
                break
            elif 2 * paged <= len(entries) and self._repeats(text, start, at):
                title = text
            else:
                continue
            entries[at], last = title, at
            listed.add(_annex(title) or _key(title))
        # An entry whose heading was reworded has a page number like the others.
        if 2 * paged > len(entries):
            for at in range(start, last):
                if at not in entries and (page := _page(self.blocks[at].text)) and page.start() > KEY_CHARACTERS // 2:
                    entries[at] = self.blocks[at].text[: page.start()]
        return entries

    def _paged_title(self, text: str, start: int, at: int) -> str:
        """The entry without its page number; nothing when a number that ends it may be part of its words."""
        page = _page(text)
        if not page:
            return ""
        title = text[: page.start()]
        if page.re is _DOTTED_PAGE:
            return title or "…"  # the words of this entry are struck, and its dots are not
        places = self._places.get(_key(title), ())
        is_heading = any(not start <= place <= at and not self._ends_alike(place, text) for place in places[-3:])
        return title if is_heading and not any(self._ends_alike(p, text) for p in places[-3:] if p != at) else ""

    def _ends_alike(self, place: int, text: str) -> bool:
        return self.blocks[place].text.rstrip(".")[-8:].lower() == text[-8:].lower()

    def _opens_body(self, at: int, entries: dict[int, str], listed: set[str]) -> bool:
        """Whether the block is the heading that one of the entries stands for."""
        if not entries:
            return False
        text = self.blocks[at].text
        keys = {_annex(text), _key(text), _key(text + "".join(block.text for block in self.blocks[at + 1 : at + 2]))}
        if any(self._places.get(key, [at])[0] < next(iter(entries)) - 1 for key in keys & listed):
            return False  # a closing index may list two earlier headings of one name
        is_last_of_its_kind = any(key in listed and self._places.get(key, [at])[-1] == at for key in keys)
        return is_last_of_its_kind or _key(next(iter(entries.values()))) in keys
