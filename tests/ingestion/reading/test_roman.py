import pytest

from ingestion.reading.files.numbering import spell
from ingestion.reading.roman import roman, roman_value


@pytest.mark.parametrize(("number", "numeral"), [(4, "IV"), (49, "XLIX"), (400, "CD"), (1988, "MCMLXXXVIII")])
def test_a_numeral_is_written_in_its_shortest_form(number, numeral):
    assert roman(number) == spell(number, "I") == numeral
    assert spell(number, "i") == numeral.lower()


def test_each_numeral_reads_back_as_its_number():
    assert all(roman_value(roman(number)) == number for number in range(1, 4000))
