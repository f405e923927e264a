"""Text as the index holds it: words without case, accents or punctuation. Done here, so no locale has a say."""

import re
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import TypeVar

from ingestion.reading.folding import fold_letters

LONGEST_WORD = 60
TOKENS_REMEMBERED = 100_000

_Value = TypeVar("_Value")
_ORDINAL_SIGN = re.compile(r"[ºª°]s?(?=[-\u2010-\u2015\u2212])|([ºª°]s?)")
_TYPED_ORDINAL = re.compile(r"(?<=\d)[oa]\b")
_DASH = re.compile(r"\.?[\u2010-\u2015\u2212]|\.-")
# A hyphen is kept only beside a single letter: "3º-A" is not "3º", and "e-CAC" is not "e CAC".
_WORD = re.compile(r"(?:(?<!\d\.)\d{1,3}(?:\.\d{3})+(?!\.?\d)|\d+)(?:-[a-z]\b)?|\b[a-z]-(?=[a-z]{2})|[^\W\d_]+|[§%]")
_DIGITS = re.compile(r"\d[\d./-]{9,}\d")
# What tells a registration or process number from a date or a sum: check digits, or a long group.
_IS_IDENTIFIER = re.compile(r"^[\d./]+-\d\d?$|\d{5}")
_LETTERED_CNPJ = re.compile(r"\b(\w\w)\.(\w{3})\.(\w{3})/(\w{4})-(\d\d)\b")
# By their count of digits: CPF, CNPJ, federal processes with a short and a long year, and court cases.
_GROUPS = {11: (9, 2), 14: (8, 4, 2), 15: (5, 6, 2, 2), 17: (5, 6, 4, 2), 20: (7, 2, 4, 1, 2, 4)}


class Remembered(dict[str, _Value]):
    """What a function gives for each word. Words repeat, and a dictionary is faster than `lru_cache`."""

    def __init__(self, function: Callable[[str], _Value]) -> None:
        self._function = function

    def __missing__(self, word: str) -> _Value:
        if len(self) >= TOKENS_REMEMBERED:
            self.clear()
        value = self[word] = self._function(word)
        return value


def _fold_token(token: str) -> str:
    if token.isascii() and token.isalpha():
        return " " + token.lower()[:LONGEST_WORD]
    plain = fold_letters(_ORDINAL_SIGN.sub(lambda sign: " " if sign[1] else "", token))
    if not plain.isalpha():
        plain = _TYPED_ORDINAL.sub("", _DASH.sub("-", plain))
        plain = _DIGITS.sub(_regrouped, _LETTERED_CNPJ.sub(r"\1\2\3\4\5", plain))
    return "".join([" " + word.replace(".", "")[:LONGEST_WORD] for word in _WORD.findall(plain)])


def _regrouped(number: re.Match[str]) -> str:
    """An identifier gives the same words with or without its punctuation."""
    digits = re.sub(r"\D", "", number[0])
    if len(digits) < min(_GROUPS) or not _IS_IDENTIFIER.search(number[0]):
        return number[0]
    cuts = [0, *accumulate(_GROUPS.get(len(digits), [len(digits)]))]
    return " ".join(digits[start:end] for start, end in pairwise(cuts))


# The words, if any, in a stretch of text without spaces, each after a space.
fold_token = Remembered(_fold_token).__getitem__


def fold(text: str) -> str:
    """Return the words of a text: "Resolução nº 1.000/2021" gives "resolucao n 1000 2021"."""
    return "".join(map(fold_token, text.split()))[1:]


def spaced(text: str) -> str:
    """The words of a text with a space on each side of each, which is what queries are matched against."""
    return "".join(map(fold_token, text.split())) + " "
