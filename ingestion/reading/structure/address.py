"""A provision's address as a value with parts, and which provisions it takes in."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ingestion.reading.model import Provision
from ingestion.reading.roman import roman_value
from ingestion.reading.structure.labels import SOLE, article_name
from ingestion.reading.structure.prose import ADCT, TRANSITIONAL, epigraph
from ingestion.reading.structure.series import APPROVING_ACT

CAPUT = "caput"
_NUMBERED_PARTS = ("Anexo", "Apêndice", "Tabela", "Quadro")

_ARTICLE = re.compile(rf"Art\. (?:([\d.]+)º?((?:-[A-Z]+)*)|{SOLE})")
_ITEM = re.compile(r"(?:\d{1,3}|[A-Z](?=\.))(?:\.\d{1,3})*(?:-?[A-Z])?|Cláusula .+")
_PART = re.compile(
    rf"(?:Anexo|Apêndice)(?: \S+)?|(?:Tabela|Quadro) [\dA-Z.-]+|Texto \d+|{ADCT}|{APPROVING_ACT}|{TRANSITIONAL}"
)
_INNER = re.compile(rf"§ \S+|Parágrafo {SOLE}|[IVXLC]+(?:-[A-Z])?|([a-z])\1?(?:[-.]\w+)?|\d+")
_LEADING_ZEROS = re.compile(r"\b0+(?=\d)")


@dataclass(frozen=True, slots=True)
class Address:
    """Where a provision is. A bare number such as "1.636" has both `article` and `item`: it may mean either."""

    parts: tuple[str, ...] = ()  # the annexes, or the runs of articles, that it lies in; outermost first
    article: str = ""  # "37", "338-A", "1636"
    item: str = ""  # "12.11.2.1", "Cláusula primeira"
    inner: tuple[str, ...] = ()  # "§ 2º", "XVI", "b"
    in_body_only: bool = False  # the annexes' items of the same number are not meant

    def __bool__(self) -> bool:
        return bool(self.parts or self.article or self.item)

    def __str__(self) -> str:
        """The spelling that is stored and shown. `parse_address` reads it back as the same address."""
        if self.parts == (ADCT,) and self.article:
            return ", ".join([f"{ADCT} {self.article}", *self._inner_names])
        is_bare = self.article or ("." in self.item and not self.parts and not is_thousands(self.item))
        if self.item:
            number = self.item if is_bare or self.item.startswith("Cláusula") else f"item {self.item}"
        else:
            number = article_name(self.article) if self.article else ""
        names = list(filter(None, [*self.parts, number, *self._inner_names]))
        # In a list, "Anexo II, Anexo I" would be two annexes.
        return " do ".join(reversed(names)) if len(self.parts) > 1 else ", ".join(names)

    @property
    def name(self) -> str:
        """As a sentence would cite it: a bare "12.11" is "item 12.11", and a bare "37" is "nº 37"."""
        spelling = str(self)
        return spelling if not spelling[:1].isdigit() else f"{'nº' if self.article else 'item'} {spelling}"

    @property
    def whole(self) -> "Address":
        """The article or item that it is in."""
        return replace(self, inner=())

    @property
    def numbers(self) -> set[str]:
        """Its article and its top-level item. Every provision that it covers has one of them, if it has any."""
        return {self.article, _item_key(self.item).partition(".")[0]} - {""}

    def covers(self, path: str) -> bool:
        """Tell whether the provision with this path is the one addressed, or is inside it."""
        other = address_of(path)
        if self.article and self.article == other.article:
            return self._covers_parts(other.parts) and self._covers_inner(other.inner)
        if self.item and other.item:
            if self.in_body_only and other.parts:
                return False
            mine, theirs = _item_key(self.item), _item_key(other.item)
            is_inside = self._covers_inner(other.inner) if mine == theirs else theirs.startswith(f"{mine}.")
            return is_inside and (mine == theirs or not self.inner) and self._covers_parts(other.parts)
        return bool(self.parts) and not (self.article or self.item) and self._covers_parts(other.parts)

    def settled(self, paths: Iterable[str]) -> "Address":
        """Narrow it to what it means in a document that has these paths.

        A plain number is an item only where there are no articles, and the body's item comes before an annex's.
        """
        if not self.item:
            return self
        found = {path: address_of(path) for path in paths}
        is_plain = self.article and "." not in self.item
        if is_plain and any(each.article and self._covers_parts(each.parts) for each in found.values()):
            return replace(self, item="")
        return replace(self, in_body_only=any(not each.parts and self.covers(path) for path, each in found.items()))

    def select(self, provisions: Sequence[Provision]) -> list[Provision]:
        """Return those of a document's provisions that it takes in, struck ones included."""
        settled = self.settled(provision.path for provision in provisions)
        return [provision for provision in provisions if settled.covers(provision.path)]

    @property
    def _inner_names(self) -> list[str]:
        return [f"item {name}" if name.isdigit() else name for name in self.inner]

    def _covers_parts(self, parts: tuple[str, ...]) -> bool:
        if ADCT in parts and ADCT not in self.parts:
            return False
        if not self.parts:
            return True
        mine, theirs = list(map(part_key, self.parts)), list(map(part_key, parts))
        # An appendix is cited without its annex, and so is whatever lies in an act's only annex.
        if mine[0] in theirs and (self.parts[0].startswith("Apêndice") or theirs[0] == part_key("Anexo")):
            theirs = theirs[theirs.index(mine[0]) :]
        return theirs[: len(mine)] == mine

    def _covers_inner(self, inner: tuple[str, ...]) -> bool:
        if self.inner == (CAPUT,):
            return not (inner and inner[0].startswith(("§", "Parágrafo")))
        return list(map(_inner_key, inner[: len(self.inner)])) == list(map(_inner_key, self.inner))


@lru_cache(maxsize=65_536)
def address_of(path: str) -> Address:
    """Return the address in a provision's path. It is empty for text that is known only by its heading."""
    names = path.split(", ")
    parts: list[str] = []
    for at, name in enumerate(names):
        if found := _ARTICLE.fullmatch(name):
            article = found[1].replace(".", "") + found[2] if found[1] else SOLE
            return Address(tuple(parts), article=article, inner=_labelled(names[at + 1 :]))
        if _ITEM.fullmatch(name):
            return Address(tuple(parts), item=name, inner=_labelled(names[at + 1 :]))
        if _PART.fullmatch(name) or epigraph(name) == name:
            parts.append(name)
    return Address(tuple(parts))


def is_thousands(number: str) -> bool:
    """Tell whether an item's number could as well be an article's, as "1.636" could."""
    return bool(re.fullmatch(r"[1-9]\d?\.\d{3}(?:-[A-Z])?", number))


def part_key(name: str) -> str:
    """What the spellings of one annex's name share: people write "Anexo 2" for "Anexo II"."""
    word, _, number = name.partition(" ")
    if word not in _NUMBERED_PARTS:
        return name.casefold()
    number, dash, suffix = number.partition("-")
    if re.fullmatch("[IVXL]+", number):
        number = str(roman_value(number))
    return f"{word}{'' if number.casefold() == SOLE else number.lstrip('0')}{dash}{suffix}".casefold()


def _labelled(names: list[str]) -> tuple[str, ...]:
    """Leave out a penalty's or a marginal title's name, which belongs to the provision above it."""
    return tuple(names[: next((at for at, name in enumerate(names) if not _INNER.fullmatch(name)), None)])


def _item_key(item: str) -> str:
    return _LEADING_ZEROS.sub("", item).replace("-", "").casefold()


def _inner_key(name: str) -> str:
    # People type inciso "I" and alínea "i" alike, and "§ 1º" is what a sole paragraph becomes when it gains a second.
    return "§ 1º" if name == f"Parágrafo {SOLE}" else name.lstrip("0").casefold()
