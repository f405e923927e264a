import unicodedata
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ingestion.search.query import phrase_of
from ingestion.search.words import fold
from monitor.alerts.routing.router import digest_time
from monitor.alerts.wording.notices import Excerpt


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("e-CAC", "pelo portal E-cac."),
        ("e-CAC", "pelo portal e\u2011CAC"),
        ("§ 3º", "nos termos do §3°, que"),
        ("§ 3º", "§\xa03o A empresa"),
        ("§ 3º", "§ 3º - A empresa"),
        ("REN 1.000/2021", "conforme a REN\n1.000/2021."),
        ("resolução", "RESOLUCAO nº 1"),
        ("tensao", unicodedata.normalize("NFD", "a tensão nominal")),
        ("tarifa social", "a ta\xadrifa  social"),
    ],
)
def test_a_phrase_matches_whatever_its_case_accents_and_spacing(phrase, text):
    assert phrase_of(phrase).matches(text)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("e-CAC", "o CNPJ e CAC"),
        ("e-CAC", "eCAC"),
        ("e-CAC", "rede-CAC"),
        ("§ 3º", "§ 30"),
        ("§ 3º", "§ 13º"),
        ("§ 3º", "art. 3º"),
        ("§ 3º", "§ 3º-A O prazo"),
        ("REN 1.000/2021", "REN 1.000/2022"),
        ("REN 1.000/2021", "REN 11.000/2021"),
        ("REN 1", "REN 1.000"),
        ("tarifa", "tarifação"),
        ("a.c", "abc"),
        ("10%", "10 dias"),
    ],
)
def test_a_near_form_does_not_match(phrase, text):
    assert not phrase_of(phrase).matches(text)


WORDS = st.lists(st.text("abcãéÇ§º-./019", min_size=1, max_size=8), min_size=1, max_size=6).map(" ".join)


@settings(derandomize=True, max_examples=200)
@given(WORDS, WORDS, WORDS)
def test_words_copied_from_a_text_match_it(before, phrase, after):
    assume(fold(phrase))
    assert phrase_of(phrase.upper()).matches(f"{before} {phrase} {after}")


@settings(derandomize=True, max_examples=100)
@given(st.datetimes(datetime(2015, 1, 1), datetime(2040, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
def test_a_digest_is_due_at_the_next_eight_in_the_morning(now):
    daily, weekly = digest_time("DAILY", now), digest_time("WEEKLY", now)
    assert now < daily <= now + timedelta(hours=25)
    assert daily <= weekly <= now + timedelta(days=7, hours=1)
    assert (timezone.localtime(daily).hour, timezone.localtime(weekly).weekday()) == (8, 0)


@pytest.mark.parametrize("length", [3000, 30_000])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_a_shortened_provision_keeps_the_words_that_changed(length, place):
    words, at = [f"p{number}" for number in range(length)], int(place * (length - 1))
    old, new = (" ".join([*words[:at], word, *words[at + 1 :]]) for word in ("trinta", "quinze"))
    before, after = Excerpt("Art. 1º", old, new).sides(400)
    assert "trinta" in before
    assert "quinze" in after
    assert len(before) < 400


def test_a_huge_rewrite_is_quoted_from_its_first_change_to_its_last_without_comparing_words():
    middle = " ".join(f"p{number}" for number in range(30_000))
    excerpt = Excerpt("Anexo", f"Início velho {middle} antigo fim", f"Início novo {middle} atual fim")
    assert [kind for kind, _text in excerpt.marked()] == ["same", "removed", "added", "same"]
    before, after = excerpt.sides(400)
    assert (before.split()[1], before.split()[-2], after.split()[1]) == ("velho", "antigo", "novo")
