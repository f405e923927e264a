"""The labels that open a provision, as publishers really type them (Lei Complementar 95/1998, art. 10)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from ingestion.reading.roman import roman_value

# Levels. The first five are also depths within an article.
ARTICLE, PARAGRAPH, INCISO, ALINEA, ITEM, PENALTY, SUBITEM, DIVISION, ANNEX = range(9)
DIVISIONS = ("Parte", "Livro", "Título", "Subtítulo", "Capítulo", "Seção", "Subseção")
SOLE = "único"

# Every paragraph meets these patterns, and "(?:x|)" is a quicker way to write "(?:x)?".
_DASH = "[-–—‑−]"
_ORDINAL = r"(?: ?\.? ?[º°ª˚ᵒ]|\.?o(?![a-zà-ú])| o(?![a-zà-ú]| [a-zà-ú])|)"
# "-A" is a suffix in "Art. 46-A. Texto" and "Art. 46-A O texto", but a word in "Art. 46 -A renda".
_SUFFIX = (
    rf"(?:\.?{_DASH}[A-Z]{{1,2}}(?:-[A-Z])?(?![\w']| [a-zà-ú])|-[B-DF-NP-Z]\b"
    rf"|\.? ?{_DASH}? ?[A-Z](?=\.(?!\w)| {_DASH} | \((?:Rev|VET|Vet)|$)| ?{_DASH} ?[B-DF-NP-Z](?= )|)"
)
_NUMBER = r"\d{1,2}\.\d{3}(?!\d)|\d \d(?=\.)|\d{1,4}(?!\d)|l\d{1,2}(?!\d)|l(?=[º°])"  # typewriters had no "1"
_ROMAN = "[IVXLC][IVXLCl]{0,8}"
_SPELLED = ("primeir", "segund", "terceir", "quart", "quint", "sext", "sétim", "oitav", "non", "décim")
_CLAUSE_NUMBER = rf"[úu]nic|{'|'.join(_SPELLED)}|[a-z]{{2,9}}[ée]sim"
_WORD = rf"(?i:[úu]nic|{'|'.join(_SPELLED)})[oaOA]\b"

_SHAPES = (
    rf"(?P<inciso>{_ROMAN}(?:{_DASH}[A-Z](?= ?{_DASH})|))(?: ?(?:{_DASH}+(?![A-Z][ .])|\))| {_DASH})",
    # A publisher's strike sometimes leaves out the "A".
    rf"(?P<article>(?:A ?rt|ART|rt(?=\.))(?:igos?|IGOS?|s|S|)[ .º°:,-]{{0,4}}(?:[nN]\.?[º°] ?|)"
    rf"(?:{_NUMBER}|{_WORD}){_ORDINAL}{_SUFFIX})",
    r"(?:\(|[IVX]{1,4}\.|)(?P<alinea>(?P<letter>[a-z])(?:(?P=letter)|)(?:[-.]\d{1,2}|-[A-Z]|)) ?\)",
    rf"(?P<paragraph>(?:§§?[ .]{{0,2}}|P(?i:ar[áa]grafo|ar\.) )(?:\d{{1,3}}(?!\d)|{_WORD}){_ORDINAL}{_SUFFIX})"
    r"(?![º°o]|, [a-zIVX]| (?:d[ao]s?|dest[ae]|e|ou) )",
    r"(?P<penalty>Pena(?:lidade)?s?|PENA|Infração|Medidas? [Aa]dministrativas?)"
    rf"(?: ?(?:{_DASH}|:)|(?= (?i:reclusão|detenção)))",
    r"(?P<subitem>(?:[A-Z]|[1-9]\d?)(?:\.\d{1,2}|\.\d{3}(?=\.\d{1,2}\b))(?:\.\d{1,2}){0,8}(?:-?[A-Z](?=\.? ))?)"
    rf'(?:\.?(?: ?{_DASH})? (?=[A-ZÀ-Ú(“"])|[).] |\.$)',
    rf"A(?:rtigo|RTIGO) (?P<treaty_article>[IVXL]{{1,7}})(?=\.?$|\.? (?:{_DASH} )?[A-ZÀ-Ú])",
    rf"A(?:rticle|RTICLE|rt[íi]culo|RT[ÍI]CULO) (?P<foreign_article>\d{{1,4}}[a-z]?|[IVXL]{{1,7}})[º°]?"
    rf"(?=\.?(?:$|\n)|[.:]?{_DASH}? (?:{_DASH} )?[A-ZÀ-Ú]|\.? \((?:[A-Z]|1\) [A-Z]))",
    # "12.135" is an item only where "12.134" leads up to it.
    rf'(?P<bare_subitem>[1-9]\d?\.[1-9]\d\d)(?:\.?(?: ?{_DASH})? (?=[A-ZÀ-Ú(“"]))',
    rf"(?P<clause>C(?i:l[áa]usula(?: \d{{1,3}}[ªº]?|(?: (?:{_CLAUSE_NUMBER})a\b){{1,3}}))(?:-[A-Z]\b)?)(?!,| [a-zà-ú])",
    rf"(?P<bare_article>art\. ?(?:{_NUMBER}){_ORDINAL}{_SUFFIX})(?=\.? (?:{_DASH} )?[A-ZÀ-Ú][a-zà-ú ])",
    r"(?P<bare_paragraph>\d[º°])(?= [A-ZÀ-Ú][a-zà-ú ])",
    rf"\(?(?P<item>\d{{1,3}})(?:[º°]? ?\)|\.(?![\d.])| {_DASH}(?= \D)|(?= [A-ZÀ-Ú]{{4}}))",
    rf"(?P<bare_inciso>{_ROMAN}(?:-[A-Z]\b)?)(?:[.,](?= )|(?= [a-zà-ú(])|(?<=-[A-Z])(?= ))",
    rf"(?P<bare_alinea>[a-z])(?:\.| {_DASH})(?= )",
    r"(?=[A-Z])(?P<division>(?i:parte|livro|(?:sub)?t[íi]tulo|cap[íi]tulo|(?:sub)?sec?[çc][ãa]o|chapter) "
    rf"(?:{_ROMAN}(?: ?-[A-Z](?!\w| [a-zà-ú]))?|\d{{1,2}}[ªº]?|{_WORD}|(?i:geral|especial|complementar|preliminar)))"
    r"(?![\w,;]|\.\d| [a-zà-ú|])",
    r"(?P<annex>A(?i:nn?exo?|p[êe]ndice|ppendix)(?: (?:[Nn][º°.]{1,2} ?)?"
    rf"(?:(?:{_ROMAN}|\d{{1,3}}(?:\.\d{{1,2}})?|[A-Z](?! [A-ZÀ-Ú]{{3}}))(?:-[A-Z]\b)?|{_WORD}))?)"
    rf"(?=\.?$| ?(?:{_DASH}|[:(])|\.? [A-ZÀ-Ú]|(?<=[IVX\d]) \|(?! A(?i:nexo))| (?:d[ao]|à|ao) [A-Z].{{0,150}}[^.;]$)",
)
# Some state assemblies star the provisions that were amended; some sites put a bullet or a permalink sign before each.
_LABEL = re.compile(rf"(?:\*+ ?|\(\*\) ?|[•·#¶\[] ?(?=Art|§)|)(?:{'|'.join(_SHAPES)})")


@dataclass(frozen=True, slots=True)
class Label:
    """A label in its one canonical spelling."""

    level: int
    name: str  # as it appears in a path: "Art. 1.636-A", "§ 2º", "XVI"
    number: int = 0  # of an article or item; a division's rank
    article: str = ""  # of an article: "1636-A"
    doubtful: bool = False  # could as well be the first words of a wrapped line


def label_of(text: str) -> Label | None:
    return labels_of((text,))[0]


def labels_of(texts: Iterable[str]) -> list[Label | None]:
    return [found and _decode(group := found.lastgroup or "", found[group]) for found in map(_LABEL.match, texts)]


def without_label(text: str) -> str:
    """Return a paragraph's wording, which a renumbering leaves alone."""
    found = _LABEL.match(text)
    return text[found.end() :].lstrip(" .-–—:") if found else text


def article_label(number: int, suffix: str = "") -> Label:
    """Return the label of an article; `suffix` is like "-A"."""
    return Label(ARTICLE, f"Art. {ordinal(number)}{suffix}", number, f"{number}{suffix}")


def article_name(article: str) -> str:
    """Return "Art. 1.636-A" for "1636-A"."""
    number, dash, suffix = article.partition("-")
    return article_label(int(number), dash + suffix).name if number.isdigit() else f"Art. {article}"


def ordinal(number: int) -> str:
    """Write an article's or a paragraph's number: ordinal up to the ninth, cardinal from there on."""
    return f"{number}º" if number < 10 else f"{number:,}".replace(",", ".")


def annex_follows(before: str, name: str) -> bool:
    """Tell whether an annex is the next in order after another: II, then II-A or III."""
    places = _annex_places(name)
    return any(
        kind in places
        and (places[kind] == (number + 1, "") or (places[kind][0] == number and places[kind][1] > suffix))
        for kind, (number, suffix) in _annex_places(before).items()
    )


def annex_precedes(name: str, after: str) -> bool:
    """Tell whether two annexes are numbered alike, and the first comes earlier."""
    places = _annex_places(after)
    return any(kind in places and place < places[kind] for kind, place in _annex_places(name).items())


@lru_cache(maxsize=1024)
def _annex_places(name: str) -> dict[str, tuple[int, str]]:
    """Return an annex's place in each way of numbering that it fits: "I" is a numeral, or the ninth letter."""
    number, suffix = re.split(r"[-.]|$", name.partition(" ")[2] + "-", maxsplit=1)
    places = {}
    if number.isdigit():
        places["digits"] = int(number)
    if re.fullmatch("[IVXLC]+", number) and number != "C":
        places["roman"] = roman_value(number)
    if re.fullmatch("[A-Z]", number):
        places["letters"] = ord(number)
    return {kind: (place, suffix) for kind, place in places.items()}


@lru_cache(maxsize=16_384)
def _decode(group: str, typed: str) -> Label:
    doubtful = group.startswith("bare_")
    match group.removeprefix("bare_"):
        case "article":
            number, suffix = _number_and_suffix(typed)
            label = article_label(number, suffix) if number else Label(ARTICLE, f"Art. {SOLE}", 1, SOLE)
            return replace(label, doubtful=doubtful)
        case "treaty_article" | "foreign_article":
            if not typed[0].isdigit():
                return article_label(roman_value(typed))
            return article_label(*_number_and_suffix(typed.upper()))
        case "clause":
            name, dash, suffix = typed.partition("-")
            return Label(SUBITEM, f"Cláusula{name[8:].lower()}{dash}{suffix}")
        case "paragraph":
            number, suffix = _number_and_suffix(typed)
            return Label(
                PARAGRAPH, f"§ {ordinal(number)}{suffix}" if number else f"Parágrafo {SOLE}", doubtful=doubtful
            )
        case "inciso":
            return Label(INCISO, re.sub(_DASH, "-", typed.replace("l", "I")), doubtful=doubtful)
        case "alinea":
            return Label(ALINEA, typed, doubtful=doubtful)
        case "item":
            return Label(ITEM, typed, int(typed), doubtful=True)
        case "subitem":
            return Label(SUBITEM, typed, doubtful=doubtful)
        case "penalty":
            return Label(PENALTY, typed.capitalize())
    return _heading_label(typed, is_annex=group == "annex")


def _heading_label(typed: str, *, is_annex: bool) -> Label:
    word, _, number = typed.partition(" ")
    number = re.sub(r"^[Nn][º°.]+| ", "", number)
    number = number.replace("l", "I") if re.match(rf"{_ROMAN}\b|.\b", number) else number.capitalize()
    number = number.replace("Unic", "Únic")
    if is_annex:
        return Label(ANNEX, f"{'Anexo' if word.lower().startswith('an') else 'Apêndice'} {number}".strip())
    rank = next(
        at for at, start in enumerate(("p", "l", "t", "subt", "c", "se", "subs")) if word.casefold().startswith(start)
    )
    return Label(DIVISION, f"{DIVISIONS[rank]} {number}", rank)


def _number_and_suffix(typed: str) -> tuple[int, str]:
    """Read "Art. 1.636-A" as (1636, "-A"); a sole article or paragraph is number 0."""
    typed = re.sub(r"\bl(?=[\dº°])", "1", typed)
    digits = re.sub(r"\D", "", typed)
    if not digits:
        return next((at for at, stem in enumerate(_SPELLED, 1) if stem in typed.lower()), 0), ""
    letters = re.findall("[A-Z]+", re.split(r"\d", typed)[-1])
    return int(digits), "".join(f"-{letter}" for letter in letters)
