"""The ways in which a text may spell a word, a phrase or a norm's number.

Folded words hold only letters, digits, "§", "%" and "-", so they stand in a pattern as they are.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from os.path import commonprefix

from ingestion.norms.mentions import ABBREVIATIONS, numbered
from ingestion.norms.norm import LEGISLATION, NUMBERED_KINDS, Norm
from ingestion.norms.popular_names import WELL_KNOWN
from ingestion.search.entries import common_pair_terms, pair_terms, roots_in
from ingestion.search.expression import Term
from ingestion.search.inflection import STOP_WORDS, forms
from ingestion.search.roots import root_of
from ingestion.search.words import fold

# From this many digits on, a number is seldom shared by two norms, or by a norm and a quantity.
TELLING_DIGITS = 4
MOST_INFLECTED = 3
FEW_SPELLINGS = 8

_NUMBER_AND_YEAR = re.compile(r"\W*(?:n\W?[º°o]?\.?)?(?P<number>\d[\d.]{0,6})/(?P<year>(?:18|19|20)?\d\d)\W*", re.I)
_SIGN = "(?: (?:n|no|nos|n o|numero))?"
_MONTH = "(?:jan|fev|mar|abr|mai|jun|jul|ago|set|out|nov|dez)[a-z]*"
_DAY = f"(?:de )?(?:(?:[0-9][0-9]? (?:de )?)?{_MONTH} (?:de )?|[0-9][0-9]? [0-9][0-9]? )?"
_ANY_YEAR = f"(?:{_DAY}(?:18|19|20)[0-9][0-9]|(?:de [0-9][0-9]? [0-9][0-9]? )?[0-9][0-9])"
_SPHERE = "(?: (?:federal|ordinaria|estadual|municipal|distrital))?"
_ISSUER = "(?: (?!d[aeo]s? |em |com |para |que )[a-z]{2,6}){0,2}"


def _spellings_of(kind: str) -> list[str]:
    name = fold(NUMBERED_KINDS[kind]).split()
    abbreviations = [short.lower() for short, meant in ABBREVIATIONS.items() if meant == kind]
    plural = [re.sub("ao$", "oe", word).replace("nal", "nai") + "s" * (word not in STOP_WORDS) for word in name]
    return [" ".join(name), " ".join(plural), *abbreviations]


_KINDS = {kind: _spellings_of(kind) for kind in NUMBERED_KINDS}
_ANY_KIND = "|".join(spelling for spellings in _KINDS.values() for spelling in spellings)
_LAST_WORDS = sorted({"n", "no", *(spellings[0].split()[-1] for spellings in _KINDS.values())})


def word_term(token: str) -> Term | None:
    """What was typed between two spaces, outside quotes."""
    if cited := _number_and_year(token):
        return cited
    words = _without_signs(fold(token).split())
    if not words:
        return None
    if len(words) > MOST_INFLECTED or not all(map(str.isalpha, words)):
        is_small = len(words) == 1 and len(words[0]) < TELLING_DIGITS
        return _exact(words, is_loose=is_small)
    choices = [sorted(forms(word)) for word in words]
    lexemes = [frozenset(map(root_of, each)) for each in choices if STOP_WORDS.isdisjoint(each)]
    pattern = " ".join(f"(?:{'|'.join(each)})" for each in choices)
    stem = commonprefix(choices[0])  # noqa: RUF071  (these are words, not paths)
    few = tuple(choices[0]) if len(words) == 1 and len(choices[0]) <= FEW_SPELLINGS else ()
    return Term(pattern, f" {stem}", tuple(lexemes), " ".join(words), is_loose=True, spellings=few)


def phrase_term(text: str) -> Term | None:
    """These very words, in this order. A norm among them may be cited in any usual way."""
    pieces = list(_pieces(" ".join(text.split())))
    if len(pieces) < 2:
        return pieces[0] if pieces else None
    pattern = pieces[0].pattern + "".join(f"(?: n)? {each.pattern}" for each in pieces[1:])
    lexemes = tuple(lexeme for each in pieces for lexeme in each.lexemes)
    return Term(pattern, max((each.hint for each in pieces), key=len), lexemes, " ".join(p.words for p in pieces))


def mention_at(text: str, at: int) -> tuple[Term, int] | None:
    """Read a norm's kind and number, as in "Lei nº 13.709, de 2018", and tell where they end."""
    first = re.compile(r"[a-z]*").match(text, at)
    if first and first[0].upper() in ABBREVIATIONS:
        text = text[:at] + first[0].upper() + text[first.end() :]
    found = numbered(text, at)
    if len(found) != 1 or text[found[0][2] :][:1].isalnum():
        return None
    norm, _start, end, _is_stated = found[0]
    words, number = fold(text[at:end]), fold(norm.number)
    parts = re.fullmatch(f"(.+?){_SIGN} 0*{number}(?: {_ANY_YEAR})?", words)
    return (_cited(norm, parts[1], words) if parts else _exact(_without_signs(words.split()))), end


def number_and_year(token: str) -> Norm | None:
    """Read "13.709/2018", of no stated kind. A year of two digits stays so."""
    found = _NUMBER_AND_YEAR.fullmatch(token)
    number = fold(found["number"]).lstrip("0") if found else ""
    return Norm("", number, int(found["year"])) if found and number.isdigit() else None


def _pieces(text: str) -> Iterator[Term]:
    plain: list[str] = []
    read_until = 0
    for token in re.finditer(r"[^\s(]+", text):
        if token.start() < read_until:
            continue
        cited, read_until = mention_at(text, token.start()) or (_number_and_year(token[0]), token.end())
        if not cited:
            plain += fold(token[0]).split()
            continue
        if before := _without_signs([*plain, "0"])[:-1]:
            yield _exact(before)
        plain = []
        yield cited
    if plain:
        yield _exact(_without_signs(plain))


def _without_signs(words: Sequence[str]) -> list[str]:
    """Leave out the "nº" before a number, which a text may or may not have."""
    return [word for word, after in pairwise([*words, ""]) if not (word == "n" and after[:1].isdigit())]


def _exact(words: Sequence[str], *, is_loose: bool = False) -> Term:
    runs = [[words[0]]]
    for before, word in pairwise(words):
        if word[0].isdigit() and before.isalpha():
            runs.append([])
        runs[-1].append(word)
    joined, typed = [" ".join(run) for run in runs], " ".join(words)
    roots = roots_in(typed)
    lexemes = tuple(
        frozenset([term]) for term in dict.fromkeys([*roots, *pair_terms(roots), *common_pair_terms(words)])
    )
    return Term("(?: n)? ".join(joined), f" {max(joined, key=len)} ", lexemes, typed, is_loose)


def _number_and_year(token: str) -> Term | None:
    norm = number_and_year(token)
    return _cited(norm, "", fold(token)) if norm else None


def _cited(norm: Norm, typed_kind: str, words: str) -> Term:
    """A norm's number. The text may leave out the kind or the year of a telling number, but never give another."""
    digits = fold(norm.number)
    number, years = f"0*{digits}", _years(norm.year)
    is_telling = len(digits) >= TELLING_DIGITS or norm[:2] in WELL_KNOWN
    dated = f"(?:{_DAY}(?:{'|'.join(years[1:])})|(?:de [0-9][0-9]? [0-9][0-9]? )?{years[0]})" if years else _ANY_YEAR
    undated = f"(?! {_ANY_YEAR} )"
    lexemes = [frozenset([root]) for root in roots_in(digits)]
    if not typed_kind:
        options = [f"{number} {dated}", *[f"(?:{_ANY_KIND}){_SPHERE}{_SIGN} {number}{undated}"] * is_telling]
        lexemes += [] if is_telling else [frozenset(map(root_of, years))]
        return Term("|".join(options).join(["(?:", ")"]), digits, tuple(lexemes), words)
    kinds = _KINDS[norm.kind] if typed_kind in _KINDS[norm.kind] else [typed_kind]
    between = _SPHERE if norm.kind in LEGISLATION else _ISSUER
    year = "" if not years else f"(?: {dated}|{undated})" if is_telling else f" {dated}"
    options = [f"(?:{'|'.join(kinds)}){between}{_SIGN} {number}{year}"]
    if len(digits) >= TELLING_DIGITS and typed_kind in _KINDS[norm.kind]:
        # With no kind before it, only a year tells it from a sum, and any two digits could be cents.
        after = dated if years else f"{_DAY}(?:18|19|20)[0-9][0-9]"
        options.append(digits + "".join(f"(?<! {word} {digits})" for word in _LAST_WORDS) + f" {after}")
    elif norm.kind in LEGISLATION:
        before = [*(roots_in(kind)[-1] for kind in kinds), *roots_in(fold(f"{_SPHERE} {_SIGN}"))]
        lexemes.append(frozenset(pair_terms([root, roots_in(digits)[0]])[0] for root in before))
    else:
        lexemes.append(frozenset(roots_in(kind)[0] for kind in kinds))
    return Term("|".join(options).join(["(?:", ")"]), digits, tuple(lexemes), words)


def _years(year: int | None) -> list[str]:
    """The year in two digits, and then in four."""
    if year is None:
        return []
    short = f"{year % 100:02}"
    return [short, str(year)] if year > 99 else [short, f"19{short}", f"20{short}"]
