"""Roman numerals, in capitals."""

from itertools import pairwise

_VALUES = {
    **{"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50},
    **{"XL": 40, "X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1},
}


def roman(number: int) -> str:
    numeral = ""
    for letters, value in _VALUES.items():
        times, number = divmod(number, value)
        numeral += letters * times
    return numeral


def roman_value(numeral: str) -> int:
    values = [_VALUES[letter] for letter in numeral]
    return sum(-value if value < ahead else value for value, ahead in pairwise([*values, 0]))
