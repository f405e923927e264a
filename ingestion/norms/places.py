"""The grammar of a reference to provisions: "o inciso II do § 1º e o § 2º do art. 5º", "arts. 1º a 3º, II, b"."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from ingestion.reading.roman import roman, roman_value
from ingestion.reading.structure.address import CAPUT, Address
from ingestion.reading.structure.labels import SOLE, article_name, ordinal

DIVISION, ANNEX, ARTICLE, PARAGRAPH, INCISO, ALINEA, ITEM = range(-2, 5)
SOLE_PARAGRAPH = f"Parágrafo {SOLE}"
LONGEST_RANGE = 2500
LONGEST_LIST = 5000

_SUFFIX = r"(?:[-‑–][A-Z]{1,2}(?![\wÀ-ú])){0,2}"
_NUMBER = rf"(?:\d\.\d{{3}}|\d{{1,4}})(?!\d|[.,/]\d|%)(?: ?\.?[º°]|o(?![a-zà-ú]))?{_SUFFIX}"
_ROMAN = rf"[IVXLC]{{1,8}}{_SUFFIX}(?!\w)"
_QUOTED_LETTER = r"[“\"'‘][a-z](?:-\d)?[”\"'’]"
# "a", "e" and "o" are also words, so unquoted they count only where no noun can follow.
_LETTER = (
    rf"(?:{_QUOTED_LETTER}|[b-df-np-z](?![\w$.-]\w|\w)\)?|[aeo](?:\)|(?= ?[,.;:]|$| (?:d[oae]s?|dest[ae]|e"
    r"|ou|a [b-z])\b)))"
)
_VALUES = {
    DIVISION: re.compile(rf"{_ROMAN}|[ÚúUu]nic[oa]"),
    ANNEX: re.compile(rf"{_ROMAN}|\d\d?(?!\d|\.\d)"),
    ARTICLE: re.compile(_NUMBER),
    PARAGRAPH: re.compile(rf"{_NUMBER}|[úuÚ]nico|primeiro|segundo|terceiro"),
    INCISO: re.compile(_ROMAN),
    ALINEA: re.compile(_LETTER),
    ITEM: re.compile(r"[“\"]?\d{1,3}(?:\.\d{1,3})*(?!\d|,\d|%)[”\"]?"),
}
_KEYWORD = re.compile(
    r"(?:(?P<article>[aA]rt(?:igo)?s?)\b\.?|(?P<paragraph>§ ?§?|[pP]ar[áa]grafos?)|(?P<inciso>[iI]nc(?:isos?|s?\.))"
    r"|(?P<alinea>[aA]l[íi]neas?|letras?)|(?P<item>(?:[sS]ub)?[iI]te(?:m|ns))|(?P<annex>Anexos?|ANEXOS?)"
    r"|(?P<division>Cap[íi]tulos?|T[íi]tulos?|Livros?|(?:Subs|[Ss])eç(?:ão|ões))|(?P<caput>[“\"]?caput\b[”\"]?)) ?"
)
_LEVELS = {
    "division": DIVISION,
    "annex": ANNEX,
    "article": ARTICLE,
    "paragraph": PARAGRAPH,
    "caput": PARAGRAPH,
    "inciso": INCISO,
    "alinea": ALINEA,
    "item": ITEM,
}
_NEXT_VALUE = re.compile(r"(?: (a|ao|até)|,? (?:e|ou)|,) ")
_NOT_A_PROVISION = re.compile(r" (?:\(|dias|meses|anos|horas|por cento|de [a-zç]+ de \d)")
_LINK = re.compile(
    r"(?P<of>,? (?:(?:ambos|todos|ambas|todas) )?d[oa]s? (?:seu |atual )?)|(?P<to> (?:a|ao|até o) )"
    r"|(?P<join>,? (?:e/ou|e|ou|bem como|c/c|combinado com) |, ?| )(?P<article>(?:(?:n|d|pel|a)?[oa]s?|às?) )?"
    r"(?P<own>(?:seus?|suas?|respectiv[oa]s?) )?"
)
_AND_THE_REST = re.compile(
    r"(?:,? e (?:seguintes|ss\.|(?:seus |respectivos |suas )?(?:parágrafos|incisos|alíneas|subitens"
    r"|§§)(?! ?[\dIVX“\"]| (?!e (?:[oa]s? |art))[a-z]\b))"
    r"|, (?:in fine|parte final|(?:primeira|segunda) parte))+"
)
_INTO = re.compile(r" (?:n[oa]s?|aos?) (?=art|§|inciso|caput)")
_SPELLED = {"primeiro": "1", "segundo": "2", "terceiro": "3"}


@dataclass(slots=True)
class Place:
    """One provision referred to. The inner members of a range are not in the text, so their span is empty."""

    names: dict[int, str]  # by level: {ARTICLE: "5-A", PARAGRAPH: "§ 1º"}
    start: int
    end: int
    runs_on: bool = False  # inside a range, which also takes in what was inserted after it: 5º-A after 5º
    is_apart: bool = False  # has an article of its own, as in "e o § 2º": it need not belong to the place before


@dataclass(slots=True)
class _Group:
    level: int
    link: str  # to the group before: "of", "comma", "and", "own" (as in "e seus") or "apart"
    places: list[Place] = field(default_factory=list)


def read_places(text: str, at: int) -> tuple[list[Place], int]:
    """Return the provisions referred to from a position on, and where the reference ends."""
    groups: list[_Group] = []
    end, link = at, "apart"
    while group := _group(text, at, link, groups):
        if link == "to":
            first, last = groups[-1].places.pop(), group.places[0]
            groups[-1].places += [*_range(first, last, group.level), *group.places]
        else:
            groups.append(group)
        end = group.places[-1].end
        if group.level >= ARTICLE and (aside := _AND_THE_REST.match(text, end)):
            end = aside.end()
        ahead = _KEYWORD.match(text, into.end()) if (into := _INTO.match(text, end)) else None
        if ahead and _LEVELS[ahead.lastgroup or ""] < group.level:  # "o § 3º ao art. 5º"
            at, link = ahead.start(), "of"
            continue
        if not (found := _LINK.match(text, end)):
            break
        at = found.end()
        if found["join"] is None:
            link = found.lastgroup or ""
        elif found["own"]:
            link = "own"
        elif found["article"] and not (group.level == INCISO and _VALUES[ALINEA].match(text, found.end("join"))):
            link = "apart"
        else:
            at, link = found.end("join"), "and" if found["join"].strip(", ") else "comma"
    return groups[0].places if len(groups) == 1 else _combined(groups), end


def _group(text: str, at: int, link: str, before: list[_Group]) -> _Group | None:
    start, word, is_list = at, "", True
    if keyword := _KEYWORD.match(text, at):
        level, word, at = _LEVELS[keyword.lastgroup or ""], keyword[0].rstrip(". "), keyword.end()
        if keyword.lastgroup == "caput":
            return None if link == "to" else _Group(level, link, [Place({level: CAPUT}, start, start + len(word))])
        is_list = word.endswith(("s", "S", "§§", "§ §")) or link != "of"
    elif link in ("comma", "and") and (bare := _bare_level(text, at, link, before)) is not None:
        level = bare
    else:
        return None
    if link == "to" and level != before[-1].level:
        return None
    group, pattern, is_range = _Group(level, link), _VALUES[level], False
    while (value := pattern.match(text, at)) and len(group.places) < LONGEST_LIST:
        if group.places and _is_no_member(text, value, group):
            break
        place = Place({level: _name(level, value[0], word if level < ARTICLE else "")}, start, value.end())
        if level == ITEM and "." in value[0]:
            place.names = {ARTICLE: f"item {place.names[ITEM]}"}
            group.level = ARTICLE
        if is_range:
            group.places += _range(group.places.pop(), place, level)
        group.places.append(place)
        if not (is_list and (more := _NEXT_VALUE.match(text, value.end()))):
            break
        start = at = more.end()
        is_range = bool(more[1])
    return group if group.places else None


def _is_no_member(text: str, value: re.Match[str], group: _Group) -> bool:
    if _NOT_A_PROVISION.match(text, value.end()) and not re.match(r" \([A-Z]", text[value.end() : value.end() + 3]):
        return value[0][0].isdigit()
    # In "arts. 5º, § 1º, 6º e 7º" only a doubled sign would make 6º a paragraph.
    sign = text[group.places[0].start : group.places[0].start + 2]
    is_sole = group.level == PARAGRAPH and group.link == "comma" and sign[:1] == "§" and sign != "§§"
    return is_sole and ("," in text[value.start() - 4 : value.start()] or value[0][:2].isdigit())


def _bare_level(text: str, at: int, link: str, before: list[_Group]) -> int | None:
    """Return the level of a value with no keyword, as "II", "b" and "6º" are in "arts. 5º, II, b, e 6º"."""
    last = before[-1]
    if last.level < ARTICLE:
        return None
    if _VALUES[INCISO].match(text, at) and (last.level < INCISO) <= (link == "comma" or last.link == "comma"):
        return INCISO
    if last.level == INCISO and link == "comma" and _VALUES[ALINEA].match(text, at):
        return ALINEA
    opening = next((group.places[0].start for group in reversed(before) if group.level == ARTICLE), None)
    if opening is not None and text[opening + 1 : opening + 7].startswith(("rts", "rtigos")):
        value = _VALUES[ARTICLE].match(text, at)
        return ARTICLE if value and not _NOT_A_PROVISION.match(text, value.end()) else None
    return None


@lru_cache(maxsize=8192)
def _name(level: int, typed: str, word: str) -> str:
    typed = re.sub("[‑–]", "-", typed).strip("“”\"'‘’)")
    if level < ARTICLE:
        return f"{word.capitalize().replace('ões', 'ão').removesuffix('s')} {typed}"
    if level > PARAGRAPH:
        return typed
    if typed.endswith("nico"):
        return SOLE_PARAGRAPH
    number, dash, suffix = _SPELLED.get(typed, typed).partition("-")
    value = int(re.sub(r"\D", "", number))
    return f"{value}{dash}{suffix}" if level == ARTICLE else f"§ {ordinal(value)}{dash}{suffix}"


def rank(level: int, name: str) -> tuple[int, str]:
    """Return a provision's place among its siblings: "§ 2º-A" is (2, "A")."""
    number, _, suffix = name.partition("-")
    if digits := re.sub(r"\D", "", number):
        return int(digits), suffix
    if level == ALINEA:
        return 26 * (len(number) - 1) + ord(number[0]) - ord("a") + 1, suffix
    numeral = number.rpartition(" ")[2]
    return roman_value(numeral) if re.fullmatch("[IVXLC]+", numeral) else 1, suffix


def _range(first: Place, last: Place, level: int) -> list[Place]:
    """Return a range's members, all but the last."""
    if ARTICLE in first.names and first.names[ARTICLE].startswith("item"):
        stem, _, low_item = first.names[ARTICLE].rpartition(".")
        other, _, high_item = last.names.get(ARTICLE, "").rpartition(".")
        numbers = range(int(low_item) + 1, int(high_item)) if stem == other else ()
        return [first, *(Place({ARTICLE: f"{stem}.{number}"}, first.end, first.end) for number in numbers)]
    if level not in last.names or level not in first.names:
        return [first]
    name = first.names[level]
    (low, low_suffix), (high, high_suffix) = rank(level, name), rank(level, last.names[level])
    if not 0 <= high - low <= LONGEST_RANGE or (level == ALINEA and high > 26):
        return [first]

    def spelled(number: int) -> str:
        if level < ARTICLE:
            return f"{name.partition(' ')[0]} {number if name[-1].isdigit() else roman(number)}"
        forms = {PARAGRAPH: f"§ {ordinal(number)}", INCISO: roman(number), ALINEA: chr(ord("a") + number - 1)}
        return forms.get(level, str(number))

    first.runs_on = high > low
    members = [Place({level: spelled(number)}, first.end, first.end, True) for number in range(low + 1, high)]
    if len(high_suffix) == 1:
        since = ord(low_suffix[0]) + 1 if low == high and low_suffix else ord("A")
        names = [spelled(high)] * (high > low) + [f"{spelled(high)}-{chr(n)}" for n in range(since, ord(high_suffix))]
        members += [Place({level: each}, first.end, first.end) for each in names]
    return [first, *members]


def _combined(groups: list[_Group]) -> list[Place]:
    places: list[Place] = []
    is_outside_in = False
    for at, group in enumerate(groups):
        is_owned_ahead = at + 1 < len(groups) and groups[at + 1].link == "of" and groups[at + 1].level < group.level
        if group.link == "own" or (is_owned_ahead and groups[at + 1].level < ARTICLE <= group.level):
            is_owned_ahead = False
        if group.link == "of":
            _enclose(places, group)
        elif places and group.level > min(places[-1].names) and group.link != "apart" and not is_owned_ahead:
            before = places[-1]
            descends = group.link == "comma" and group.level > max(before.names)
            if descends or is_outside_in or group.link in ("and", "own"):
                outer = {level: name for level, name in before.names.items() if level < group.level}
                if descends:
                    group.places[0].start = places.pop().start
                    is_outside_in = True
                for place in group.places:
                    place.names = outer | place.names
            places += group.places
        else:
            is_outside_in = False
            for place in group.places:
                place.is_apart = True
            places += group.places
    return places


def _enclose(places: list[Place], outer: _Group) -> None:
    """Put the latest places inside the provision that follows them after "do"."""
    since = len(places)
    while since and min(places[since - 1].names) > outer.level:
        since -= 1
    inner, first = places[since:], outer.places[0]
    if not inner:  # "Seção II do Capítulo V"
        places[-1].end = first.end
        return
    for other in outer.places[1 : LONGEST_LIST // len(inner)]:
        places += [
            Place(other.names | each.names, other.start if each is inner[0] else other.end, other.end) for each in inner
        ]
    for place in inner:
        place.names = first.names | place.names
    inner[-1].end = first.end


def level_of(name: str) -> int:
    """Return the level of a name in `Address.inner`."""
    if name == CAPUT or name.startswith(("§", "Parágrafo")):
        return PARAGRAPH
    return ITEM if name[0].isdigit() else INCISO if name[0].isupper() else ALINEA


def names_of(address: Address) -> dict[int, str]:
    top = address.article or (address.item and f"item {address.item}")
    return ({ARTICLE: top} if top else {}) | {level_of(name): name for name in address.inner}


def address_from(names: dict[int, str], parts: tuple[str, ...] = ()) -> Address:
    return _address_from(tuple(names.items()), parts)


@lru_cache(maxsize=4096)
def _address_from(levels: tuple[tuple[int, str], ...], parts: tuple[str, ...]) -> Address:
    names = dict(levels)
    inner = [names[level] for level in (PARAGRAPH, INCISO, ALINEA, ITEM) if level in names]
    if len(inner) > 1 and inner[0] == CAPUT:
        del inner[0]
    top = names.get(ARTICLE, "")
    parts = (names[ANNEX],) if ANNEX in names else parts
    if top.startswith("item "):
        return Address(parts, item=top[5:], inner=tuple(inner))
    return Address(parts, top, inner=tuple(inner))


@lru_cache(maxsize=4096)
def path_of(address: Address) -> str:
    """Spell an address as a provision's path. The caput has the path of its article."""
    top = article_name(address.article) if address.article else address.item
    return ", ".join(name for name in (*address.parts, top, *address.inner) if name and name != CAPUT)
