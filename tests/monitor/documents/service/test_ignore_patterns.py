"""Whatever pattern a source has, an amendment or a new entry is still a change."""

import pytest
import regex
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ingestion.diff import compare
from ingestion.reading import Rules, read
from monitor.documents.service.ignore_patterns import suggest_pattern
from tests.support.pages import page

ARTICLES = ["Art. 1º Esta Lei regula o porto.", "Art. 2º Esta Lei entra em vigor na data de sua publicação."]
# Each has the paragraphs of a document, one of them with a place for the words that are amended.
NORMS = [
    [ARTICLES[0], "§ 1º O porto mantém {}.", ARTICLES[1]],
    [ARTICLES[0], "Compreendem-se no porto {}", ARTICLES[1]],
    ["Art. 1º O porto tem os serviços:", "Atracação com {}"],
    ["4.1 Objetivo", "4.2 O agente mantém {}.", "4.3 Fim"],
    ["4.1 Objetivo", "a) mantém {};"],
    ["1. O agente mantém {}."],
    [*ARTICLES, "ANEXO I", "Atracação de {}"],
    [*ARTICLES, "<table><tr><td>Cais</td><td>{}</td></tr><tr><td>Pátio</td><td>livre</td></tr></table>"],
    ["Avisos do porto", "A taxa é de R$ 10,00 por {}"],
    ["Avisos do porto", "Resolução nº 7, sobre {}"],
]
wordings = st.builds("{} {}".format, st.integers(1, 5000), st.sampled_from(["navios", "barcos à vela", "guindastes"]))


def changes(old, new, pattern):
    pages = (page("".join(f"<p>{line}</p>" for line in lines)).encode() for lines in (old, new))
    return compare(
        *(read(data, "https://example.org/", rules=Rules(ignore_patterns=(pattern,))) for data in pages)
    ).changed


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from(NORMS), wordings, wordings, st.sampled_from(["{}", r"\d+ \w+( à vela)?", r"\d.*", "^.*[snra].*$"])
)
def test_no_pattern_hides_an_amendment(norm, old_words, new_words, pattern):
    assume(old_words != new_words)
    old, new = ([line.format(words) for line in norm] for words in (old_words, new_words))
    assert changes(old, new, pattern.format(suggest_pattern("\n".join(old), "\n".join(new))))


def test_a_pattern_whose_accents_are_separate_characters_matches():
    assert not changes(["Fila: posição 1"], ["Fila: posição 2"], "posic\u0327a\u0303o \\d+")


LATER_ARTICLES = [f"Art. {number}º O cais número {number} é público." for number in range(2, 7)]
# A line dropped by another monitor's rule, a pattern for the figures alone, and one for the whole paragraph.
STAMP_PATTERNS = [r"(?i:^.*?(?:\d).*)", r"\d+", "^{}$"]


@pytest.mark.parametrize("pattern", STAMP_PATTERNS)
@pytest.mark.parametrize(
    "stamp",
    ["Visitas: {}", "Hits: {}", "{} comentários", "Você é o visitante número {}.", "Atualizado em 03/01/2027 10:{}"],
)
def test_a_stamp_between_articles_can_be_ignored(stamp, pattern):
    old, new = ([ARTICLES[0], stamp.format(count), *LATER_ARTICLES] for count in (12, 13))
    assert changes(old, new, "nada")
    assert not changes(old, new, pattern.format(stamp.format(r"\d+")))


@pytest.mark.parametrize("pattern", STAMP_PATTERNS)
@pytest.mark.parametrize("later", [LATER_ARTICLES[:1], LATER_ARTICLES])
@pytest.mark.parametrize(
    "lines",
    [
        [ARTICLES[0], "O limite é de {} acessos por dia."],
        [ARTICLES[0], "Cada usuário tem direito a {} consultas ao cadastro;"],
        [ARTICLES[0], "Vagas: {}"],
        ["Art. 1º O limite é este:", "{} acessos."],
        ["Art. 1º O limite diário é de", "{} acessos."],
    ],
)
def test_wording_between_articles_is_not_taken_for_a_counter(lines, later, pattern):
    old, new = ([*(line.format(count) for line in lines), *later] for count in (12, 13))
    assert changes(old, new, pattern.format(lines[1].format(r"\d+")))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(wordings, min_size=3, max_size=8, unique=True), st.booleans())
def test_a_pattern_made_from_one_entry_hides_no_later_one(titles, oldest_leaves):
    newest, *listed = [f"Boletim de {title}" for title in titles]
    later = [newest, *(listed[:-1] if oldest_leaves else listed)]
    assert changes(listed, later, suggest_pattern(listed[1], listed[0]))


words = st.lists(
    st.sampled_from(["Fila", "de", "hoje:", "12", "1.204,5", "(x)", "a+b", "[", "maio", "1º", "10h30", "."])
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(words, words)
def test_a_suggested_rule_matches_both_wordings(old, new):
    old, new = " ".join(old), " ".join(new)
    if old != new:
        pattern = suggest_pattern(old, new)
        assert all(regex.search(pattern, text) for text in (old, new) if text)
        assert not regex.search(pattern, "Art. 1º Esta Lei entra em vigor.")
