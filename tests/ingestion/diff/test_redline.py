import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.diff import alignment, redline


def test_only_the_changed_words_are_marked():
    assert redline("multa de R$ 1.000,00 por dia.", "multa de R$ 1.500,00 por dia útil.") == [
        ("same", "multa de R$ "),
        ("removed", "1.000,00 "),
        ("added", "1.500,00 "),
        ("same", "por dia "),
        ("added", "útil"),
        ("same", "."),
    ]


def test_a_rewritten_phrase_is_marked_whole():
    kinds = [segment.kind for segment in redline("Cabe recurso de ofício.", "Cabe pedido de revisão.")]
    assert kinds == ["same", "removed", "added", "same"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(*[st.text("ab 1,.\n|_º", max_size=30)] * 2)
def test_a_redline_holds_both_texts(old, new):
    segments = redline(old, new)
    for text, other in ((old, "added"), (new, "removed")):
        assert "".join("".join(s.text for s in segments if s.kind != other).split()) == "".join(text.split())


@pytest.mark.parametrize("vocabulary", [2, 20, 5_000])
def test_texts_too_long_for_the_exact_alignment_are_still_covered(vocabulary, monkeypatch):
    monkeypatch.setattr(alignment, "EXACT_PAIRS", 400)
    rng = random.Random(vocabulary)
    old = rng.choices(range(vocabulary), k=2_000)
    new = [item if rng.random() < 0.97 else -1 for item in old if rng.random() < 0.99]
    rebuilt = list(old)
    found = alignment.gaps(old, new)
    for gap in reversed(found):
        rebuilt[gap.old] = new[gap.new]
    assert rebuilt == new
    assert sum(gap.old.stop - gap.old.start for gap in found) < len(old) / 4
