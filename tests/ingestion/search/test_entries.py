from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.reading.structure import Passage
from ingestion.search.entries import entry_of, pair_terms
from ingestion.search.spellings import phrase_term

TOKENS = "de do a e que se nº n e/ou (a) – art. prazo Lei multas § 5º 14.133/2021 e-CAC λ".split()
tokens = st.lists(st.sampled_from(TOKENS), min_size=1, max_size=8)


def is_looked_up(phrase, text):
    terms = set(entry_of(Passage("Art. 1º", "1", text), "", 1, 1).terms.split(" "))
    return all(terms & options for options in phrase_term(phrase).lexemes)


@settings(derandomize=True, max_examples=300)
@given(tokens, tokens, tokens)
def test_the_index_rules_out_no_passage_that_has_the_phrase(before, inside, after):
    phrase, text = " ".join(inside), " ".join([*before, *inside, *after])
    term = phrase_term(phrase)
    if term and term.matches(entry_of(Passage("", None, text), "", 1, 1).words):
        assert is_looked_up(phrase, text)


def test_the_index_narrows_a_phrase_of_only_the_commonest_words():
    text = "O prazo de defesa e o de recurso, de que se trata."
    assert is_looked_up("de que se", text)
    assert not is_looked_up("de de", text)
    assert not is_looked_up("o e", text)
    assert not is_looked_up("art. de", f"Art. 1º {text}")


def test_a_pair_depends_only_on_its_two_roots_and_their_order():
    roots = "praz defes recurs praz 5 §".split()
    assert list(pair_terms(roots)) == [pair_terms(roots[at : at + 2])[0] for at in range(5)]
    assert pair_terms(["praz", "defes"]) != pair_terms(["defes", "praz"])
    assert not pair_terms(["praz"])
    assert not pair_terms([])
