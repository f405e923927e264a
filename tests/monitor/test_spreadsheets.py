import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from monitor.common.spreadsheets import csv_text

TEXTS = st.text(st.sampled_from('=+-@＝＋－＠ \t\r\n\u00a0";,aç1²') | st.characters(codec="utf-8", min_codepoint=1))


@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_text_comes_back_whole_and_never_starts_a_formula(texts):
    _header, cells = csv.reader(io.StringIO(csv_text(["a"], [texts]), newline=""), delimiter=";")
    for text, cell in zip(texts, cells, strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
        assert not cell.startswith(("\t", "\r"))
