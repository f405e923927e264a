"""Noise stops being recorded, and a fact that changes once beside it never does."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.reading.model import Aside
from monitor.engine.ingest.minor.volatility import CHECKS_COUNTED, Evidence, edits_between

WORDS = "cidade festa parque escola ponte praça museu feira coral praia jardim teatro".split()
CHECKS = 30


def headline(rng):
    return " ".join(rng.sample(WORDS, 6))


def noise(kind, seed):
    """The blocks that it shows at each check."""
    rng = random.Random(seed)
    news = [headline(rng) for _ in range(CHECKS + 9)]
    shown = {
        "banner": lambda n: [news[n]],
        "carousel": lambda n: [news[n % 3]],
        "counter": lambda n: [f"Tempo agora {20 + n} graus"],
        "latest news": lambda n: news[n : n + 5][::-1],
        "dated news": lambda n: [f"{day + 1}/03 {news[day]}" for day in range(n + 4, n, -1)],
        "list of any length": lambda n: [headline(rng) for _ in range(rng.randint(2, 5))],
        "shuffled acts": lambda n: rng.sample([f"Portaria nº {number}" for number in range(40)], 40),
    }[kind]
    return [shown(check) for check in range(CHECKS)]


KINDS = ["banner", "carousel", "counter", "latest news", "dated news", "list of any length", "shuffled acts"]


def recorded(pages):
    """For each check after the first, the new texts of the edits that are not noise."""
    evidence, told = Evidence(), {}
    blocks = [[Aside("aside", text) for text in page] for page in pages]
    for check in range(1, len(pages)):
        edits = edits_between(blocks[check - 1], blocks[check])
        quiet = evidence.noise_among(edits, list(range(1, check + 1))[-CHECKS_COUNTED:])
        told[check] = [edit.change.new for edit in edits if edit not in quiet]
    return told


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from(KINDS), st.integers())
def test_noise_is_soon_recorded_no_more(kind, seed):
    told = recorded(noise(kind, seed))
    assert told[1]
    assert [check for check, texts in told.items() if texts and check > 4] == []


FACTS = [
    ("Inscrições até 30/06", "Inscrições até 15/07"),
    ("Inscrições até 30/06", "Prorrogado o prazo para 15 de julho"),
    ("Situação: Extinto", "Situação: Suspenso"),
    ("Relatoria: Comissão de Obras", "Relatoria: Comissão de Saúde"),
    ("", "Recursos até 10/08"),
]


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.sampled_from(KINDS), st.integers(), st.sampled_from(FACTS), st.integers(1, CHECKS - 1), st.integers(0, 5))
def test_a_fact_that_changes_once_is_recorded_beside_any_noise(kind, seed, fact, when, place):
    pages = noise(kind, seed)
    for check, page in enumerate(pages):
        page[place:place] = filter(None, [fact[check >= when]])
    assert fact[1] in recorded(pages)[when]


@pytest.mark.parametrize("days", [["30/06", "15/07", "31/07", "15/08"], ["30/06", "15/07", "30/06", "15/07"]])
def test_a_deadline_that_moves_three_times_running_is_recorded_each_time(days):
    assert all(recorded([[f"Inscrições até {day}"] for day in days]).values())


def test_a_place_that_came_to_rest_is_recorded_again():
    pages = noise("banner", 1)[:10]
    pages += [pages[-1]] * 6 + [["Atendimento suspenso por causa da chuva"]]
    assert recorded(pages)[16]
