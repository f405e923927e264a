"""Addresses as people type them: "37", "art. 5º, § 2º", "inciso XVI do art. 37", "12.11.2.1", "Anexo II"."""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache

from ingestion.reading.structure.address import CAPUT, Address, is_thousands
from ingestion.reading.structure.labels import ALINEA, ARTICLE, INCISO, ITEM, PARAGRAPH, SOLE, label_of, ordinal
from ingestion.reading.structure.prose import ADCT, TRANSITIONAL, epigraph
from ingestion.reading.structure.series import APPROVING_ACT

LONGEST_ADDRESS = 200

_ORDINAL = r"(?:\.? ?[º°ª]|\.?o\b|)"
# "5 A" is art. 5º-A, but "5 I" is its first inciso.
_SUFFIX = r"(?:\.?(?: ?- ?(?![ivx]{2})|)[a-z]{1,2}(?:-[a-z])?\b| [a-hj-uwyz]\b(?!\))|)"
_ROMAN = r"(?=[ivxlc])c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})(?:-[a-z])?"
_LETTER = r"(?:[a-z]|aa|bb|cc|dd|ee|ff|gg|hh|ii|jj|kk|ll|mm|nn|oo|pp|qq|rr|ss|tt|uu|vv|ww|xx|yy|zz)(?:[-.]\d+|-[a-z])?"
_NUMBER_SIGN = r"(?:n\.?[º°o]\.? ?)?"
_WORDS = (
    rf"(?P<adct>{ADCT}|ato:disposições constitucionais transitórias)",
    rf"(?P<series>texto \d{{1,3}}|ato:aprovação|{TRANSITIONAL})",
    rf"(?P<annex>anexo|annex|ap[êe]ndice|appendix)(?: {_NUMBER_SIGN}"
    r"(?P<annex_number>(?:[ivxlc]+|\d{1,3}(?:\.\d{1,2})?|[a-z])(?:-[a-z])?|[úu]nico)\b)?",
    rf"(?P<table>tabela|quadro) {_NUMBER_SIGN}(?P<table_number>(?:[ivxl]+|\d{{1,3}}(?:\.\d{{1,2}})?|[a-z])(?:-[a-z])?)",
    r"(?P<division>parte|livro|(?:sub)?t[íi]tulo|cap[íi]tulo|cap\.|(?:sub)?se[çc][ãa]o) \w+",
    r"(?P<clause>cl[áa]usula [^,]+)",
    rf"(?:art(?:igo|icle)?s?\.? ?{_NUMBER_SIGN})"
    rf"(?P<article>(?:\d{{1,2}}\.\d{{3}}|\d{{1,5}}){_ORDINAL}{_SUFFIX}|[úu]nico)",
    rf"(?:§|par[áa]grafo|par[áa]g?\.|par\.?|p\.) ?"
    rf"(?P<paragraph>\d{{1,3}}{_ORDINAL}{_SUFFIX}|[úu]n(?:ico)?|[a-zé]{{4,8}}o)",
    r"(?P<sole>[úu]nico)",
    rf"(?P<caput>{CAPUT})",
    rf"(?:inciso|inc\.?) ?(?P<inciso>{_ROMAN})",
    rf"(?:al[íi]nea|al\.|letra) ?(?P<alinea>{_LETTER})",
    rf"(?P<item_word>(?:sub-?)?ite(?:m|ns) ?{_NUMBER_SIGN})?"
    rf"(?:(?P<dotted>(?:\d{{1,3}}|[a-z])(?:\.\d{{1,3}})+(?:-?[a-z])?)|(?P<number>\d{{1,5}}{_ORDINAL}{_SUFFIX}))",
    rf"(?P<letters>{_ROMAN}|{_LETTER})",
)
_WORD = re.compile(rf"[ ,.()-]*(?:{'|'.join(_WORDS)})(?![\wº°]|\.\d)[ ,.()]*", re.IGNORECASE)
_OF = re.compile(r",? d[aoe]s? ", re.IGNORECASE)
# These names hold the word that otherwise joins a provision to the one it is in.
_ACT_OF = re.compile(r"\b(ato) d(?:e|as) ", re.IGNORECASE)
_SEVERAL = re.compile(r"\d[º°o]? (?:a|ao|e|até) \d", re.IGNORECASE)
_ONE_AT_A_TIME = "Informe um dispositivo de cada vez, separando-os por ponto e vírgula."
_PLAIN = str.maketrans("–—‑−˚", "----º", "\"'“”‘’")


class AddressError(ValueError):
    """The text is no address; the message tells the person why."""


def parse_address(typed: str) -> Address:
    """Read one address, whether it goes from the outside in or from the inside out. Raises AddressError."""
    text = " ".join(unicodedata.normalize("NFC", typed[: LONGEST_ADDRESS + 1]).translate(_PLAIN).split())
    builder = _Builder(text)
    if len(typed) > LONGEST_ADDRESS:
        raise builder.error()
    if _SEVERAL.search(text):
        raise builder.error(_ONE_AT_A_TIME)
    for stretch in reversed(_OF.split(_ACT_OF.sub(r"\1:", text))):
        name, _, rest = stretch.partition(", ")
        if epigraph(name) == name:  # one of the acts of a gazette, spelled as in its paths
            builder.add_part(name)
            stretch = rest
        while stretch:
            if not (word := _WORD.match(stretch)):
                raise builder.error()
            builder.add(word)
            stretch = stretch[word.end() :]
    if not builder.address:
        raise builder.error()
    return builder.address


def split_addresses(typed: str) -> list[str]:
    """Cut a list into its addresses: at semicolons and line ends, and at each comma that a new address follows."""
    found: list[str] = []
    for line in re.split(r"[;\r\n]", typed):
        pieces = [piece.strip() for piece in line.split(",") if piece.strip()]
        for at, piece in enumerate(pieces):
            if at and _goes_on(found[-1], piece, is_last=at == len(pieces) - 1):
                found[-1] += f", {piece}"
            else:
                found.append(piece)
    return found


def _goes_on(before: str, piece: str, *, is_last: bool) -> bool:
    first, second = address_or_none(before), address_or_none(piece)
    if not first or not second:
        return bool(address_or_none(f"{before}, {piece}")) or not second
    if not (first.article or first.item):
        return not second.parts
    if second == Address((ADCT,)):
        return is_last
    return second.item.isdigit() and not second.parts and (not second.article or "".join(first.inner[-1:]).islower())


@lru_cache(maxsize=4096)
def address_or_none(typed: str) -> Address | None:
    """For text that need not be an address, such as a search or a number that an earlier release stored."""
    try:
        return parse_address(typed)
    except AddressError:
        return None


class _Builder:
    """Takes the words of an address from the outside in, and refuses any that is out of its place."""

    def __init__(self, typed: str) -> None:
        self.typed = typed
        self.address = Address()
        self.level = ARTICLE

    def error(self, advice: str = "Exemplos: 37; art. 5º, § 2º; ADCT 76; 12.11.2.1; Anexo II.") -> AddressError:
        return AddressError(f"“{self.typed[:60]}” não é o endereço de um dispositivo. {advice}")

    def add(self, word: re.Match[str]) -> None:
        if word["adct"]:
            self.address = replace(self.address, parts=(*self.address.parts, ADCT))
            self._set_number(self.address.article, self.address.item)
        elif series := word["series"]:
            self.add_part({"t": series.capitalize(), "a": APPROVING_ACT, "d": TRANSITIONAL}[series[0].lower()])
        elif word["annex"]:
            number = (word["annex_number"] or "").upper()
            name = "Anexo" if word["annex"].lower().startswith("an") else "Apêndice"
            self.add_part(f"{name} {SOLE.capitalize() if number.endswith('NICO') else number}".strip())
        elif word["table"]:
            self.add_part(f"{word['table'].capitalize()} {word['table_number'].upper()}")
        elif word["division"]:
            raise self.error("Em vez de um título, capítulo ou seção, informe os artigos dele.")
        elif self.address.article or self.address.item:
            self._add_inner(word)
        else:
            self._add_number(word)

    def add_part(self, name: str) -> None:
        if self.address.article or self.address.item:
            raise self.error()
        self.address = replace(self.address, parts=(*self.address.parts, name))

    def _add_number(self, word: re.Match[str]) -> None:
        if article := word["article"] or word["sole"]:
            self._set_number(self._article(article), "")
        elif clause := word["clause"]:
            label = label_of(clause.upper())
            if not label or len(label.name.split()) != len(clause.split()):
                raise self.error()
            self._set_number("", label.name)
        elif dotted := word["dotted"]:
            may_be_article = is_thousands(dotted.upper()) and not word["item_word"]
            self._set_number(self._article(dotted) if may_be_article else "", dotted.upper())
        elif number := word["number"]:
            article = self._article(number)
            may_be_item = word["item_word"] or (number.isdigit() and len(article) <= 3)
            self._set_number("" if word["item_word"] else article, article if may_be_item else "")
        else:
            raise self.error("Diga também de que artigo ou item ele é, como em art. 37, XVI.")

    def _set_number(self, article: str, item: str) -> None:
        if ADCT in self.address.parts:
            if len(self.address.parts) > 1 or (item and not article):
                raise self.error()
            item = ""
        self.address = replace(self.address, article=article, item=item)

    def _article(self, typed: str) -> str:
        if not typed[0].isdigit():
            return SOLE
        number, suffix = _number_and_suffix(typed)
        if not number:
            raise self.error()
        return f"{number}{suffix}"

    def _add_inner(self, word: re.Match[str]) -> None:
        level, name = self._inner(word)
        if level <= self.level and not (self.address.item and level != self.level and level > PARAGRAPH):
            raise self.error(_ONE_AT_A_TIME)
        self.level = level
        self.address = replace(self.address, inner=(*(n for n in self.address.inner if n != CAPUT), name))

    def _inner(self, word: re.Match[str]) -> tuple[int, str]:
        if word["caput"]:
            return PARAGRAPH, CAPUT
        if paragraph := word["paragraph"]:
            if paragraph[0].isdigit():
                number, suffix = _number_and_suffix(paragraph)
                return PARAGRAPH, f"§ {ordinal(number)}{suffix}"
            if label := label_of(f"Parágrafo {SOLE if paragraph.lower() in ('un', 'ún') else paragraph}"):
                return PARAGRAPH, label.name
        if letters := word["letters"] or word["inciso"] or word["alinea"]:
            if word["inciso"] or (word["letters"] and self._is_inciso(letters)):
                return INCISO, letters.upper()
            return ALINEA, letters[:2].lower() + letters[2:].upper()
        # "5, 6" is two articles.
        is_listed = self.address.article and self.address.item and not (self.address.inner or word["item_word"])
        if word["number"] and word["number"].isdigit() and not is_listed:
            return ITEM, str(int(word["number"]))
        raise self.error(_ONE_AT_A_TIME)

    def _is_inciso(self, letters: str) -> bool:
        if not re.fullmatch(_ROMAN, letters, re.IGNORECASE):
            return False
        if not re.fullmatch(_LETTER, letters, re.IGNORECASE):
            return True
        if self.level == INCISO:
            return letters.isupper() and letters[0] != "C"
        return letters.isupper() or (bool(self.address.article) and letters[0] in "ivx")


def _number_and_suffix(typed: str) -> tuple[int, str]:
    digits = re.sub(r"\D", "", typed)
    letters = re.findall("[A-Z]+", re.sub(rf"^[\d.]*\d{_ORDINAL}", "", typed, flags=re.IGNORECASE).upper())
    return int(digits), "".join(f"-{letter}" for letter in letters)
