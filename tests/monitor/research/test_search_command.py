import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from monitor.sources.service import context_named
from tests.support.api import API, api_as, march, registered, show
from tests.support.research import articles, catch_up


@pytest.fixture
def search(db):
    source = registered()
    show(source, articles("Colhe-se a jabuticaba madura."), march(1))
    show(source, articles("Colhe-se a pitanga \x1b[2Jmadura."), march(5))
    catch_up()

    def run(*arguments):
        call_command("search", *arguments, stdout=(printed := StringIO()))
        return printed.getvalue()

    return run


def test_a_hit_is_printed_with_its_place_source_and_dates(search):
    printed = search("jabuticaba", "madura", "--at", "2/3/2026", "--context", "testes")
    for part in ("Norma · Art. 1º", "a jabuticaba madura", "http://127.0.0.1:9/lei", "de 01/03/2026 a 05/03/2026"):
        assert part in printed
    assert "\x1b[2J" not in search("pitanga")
    assert "sem captura tão antiga: 1." in search("pitanga", "--at", "2020-01-01")
    assert "Nenhum trecho" in search("pitanga", "azeda", "--strict")
    assert "Nenhum trecho" in search("pitanga", "--context", context_named("Outro").name)


def test_json_has_the_results_of_the_api(search):
    results = json.loads(search("pitanga", "--json"))["results"]
    assert len(results) == 1
    assert results == api_as("viewer").get(f"{API}search/", {"q": "pitanga"}).json()["results"]


def test_bad_options_are_named(search):
    for option, value, cause in (
        ("--at", "ontem", "Data inválida"),
        ("--limit", "0", "1 a 100"),
        ("--context", "X", "X"),
    ):
        with pytest.raises(CommandError, match=cause):
            search("pitanga", option, value)
