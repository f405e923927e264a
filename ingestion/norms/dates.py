"""Dates and numbers as legal texts write them."""

import re
from datetime import date
from functools import lru_cache

from ingestion.norms.norm import plain

_MONTHS = "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro".split()
_MONTH = "|".join(_MONTHS).replace("marco", "mar[çc]o")
YEAR = r"(?:1\.?[89]|2\.?0)\d\d(?!\d)"
DATE = (
    rf"(?i:(?:\d\d? ?\.?[º°o]?|primeiro) ?(?:de ?)?(?:{_MONTH}),? ?(?:de ?)?{YEAR}"
    r"|\d\d?[º°o]?[./-] ?\d\d?[./-] ?(?:\d{4}|\d\d)(?!\d))"
)
_CARDINALS = {
    word: step * at
    for step, words in (
        (1, "um dois tres quatro cinco seis sete oito nove dez onze doze treze quatorze quinze dezesseis"),
        (10, "dez vinte trinta quarenta cinquenta sessenta setenta oitenta noventa cem"),
        (100, "cento duzentos trezentos quatrocentos quinhentos seiscentos setecentos oitocentos novecentos"),
    )
    for at, word in enumerate(words.split(), 1)
} | {"uma": 1, "duas": 2, "catorze": 14, "dezessete": 17, "dezoito": 18, "dezenove": 19}
_ORDINALS = "primeiro segundo terceiro quarto quinto sexto setimo oitavo nono decimo".split()
_NUMBERS = _CARDINALS | {word: at for at, word in enumerate(_ORDINALS, 1)}
_WORD = rf"(?:{'|'.join(_NUMBERS)})\b"
# For text that went through `plain`: "180 (cento e oitenta)", "noventa", "4o (quarto)".
QUANTITY = rf"(?:\d{{1,4}}o?(?: ?\([a-z ]+\))?|{_WORD}(?: (?:e )?{_WORD})*(?: \(\d+\))?)"
_LAST_SHORT_YEAR = 35  # "/35" is 2035, and "/36" is 1936


def year_of(digits: str) -> int:
    year = int(digits.replace(".", ""))
    return year if year > 99 else year + (2000 if year <= _LAST_SHORT_YEAR else 1900)


@lru_cache(maxsize=4096)
def date_of(text: str) -> date | None:
    """Read a match of DATE. A day that the calendar does not have gives None."""
    text = plain(text).replace("primeiro", "1")
    month = next((at for at, name in enumerate(_MONTHS, 1) if name in text), None)
    numbers = re.findall(r"\d+", text.replace(".", "") if month else text)
    try:
        return date(year_of(numbers[-1]), month or int(numbers[1]), int(numbers[0]))
    except ValueError:
        return None


def quantity_of(text: str) -> int | None:
    """Read a match of QUANTITY. Digits and words that disagree give None."""
    spelled = sum(_NUMBERS.get(word, 0) for word in re.findall("[a-z]+", text))
    values = {spelled, *map(int, re.findall(r"\d+", text))} - {0}
    return values.pop() if len(values) == 1 else None
