"""One context however its name is spelt, and one address in two contexts."""

import io
import unicodedata

import pytest
from django.core.management import call_command
from django.urls import reverse

from ingestion.models import Context
from monitor.importing.service import import_sources
from monitor.models import Connection
from monitor.sources.service import context_named, set_archived
from tests.support.api import API, api_as, browser_as, registered

HOST = "http://127.0.0.1:9"
pytestmark = pytest.mark.django_db


def test_a_context_is_the_same_whatever_its_case_accents_and_spaces():
    context, api, browser = context_named("Setor elétrico"), api_as("curator"), browser_as("curator")
    for number, name in enumerate(
        ["Setor eletrico", " SETOR  ELÉTRICO", unicodedata.normalize("NFD", "setor elétrico")]
    ):
        assert import_sources(f"{HOST}/{number}".encode(), None, limit=9, context=name).rows[0].context == context.name
        assert api.post(f"{API}contexts/", {"name": name}).json()["id"] == context.pk
        call_command("add", f"{HOST}/c{number}", "--context", name, stdout=io.StringIO())
        call_command("passages", name, stdout=io.StringIO())
        assert "Já existe um contexto" in browser.post(reverse("admin:ingestion_context_add"), {"name": name}).text
    assert list(Context.objects.all()) == [context]


def test_two_spellings_that_already_exist_are_each_still_reached_and_saved():
    both = [Context.objects.create(name=name) for name in ("Setor elétrico", "Setor eletrico")]
    assert [context_named(name) for name in ("SETOR ELÉTRICO", "setor eletrico", "Sétor eletrico")] == [*both, both[0]]
    both[1].name = "Setor Eletrico"
    both[1].full_clean()


@pytest.mark.parametrize("dry_run", [True, False])
def test_an_import_warns_of_an_address_watched_in_another_context(dry_run):
    registered("/lei?a=1&b=2")
    set_archived(registered("/velha"), None, archived=True)
    rows = ["/lei?b=2&a=1#topo;Saúde", "/velha;Saúde", "/nova;Saúde", "/nova;Energia", "/lei?a=1&b=2;testes"]
    data = "\n".join(["URL;Contexto", *(HOST + row for row in rows)]).encode()
    result = import_sources(data, None, limit=9, dry_run=dry_run)
    assert [row.notes and row.notes[0].split("“")[1].split("”")[0] for row in result.rows] == [
        "Testes",
        [],
        [],
        "Saúde",
        [],
    ]
    assert "em outro contexto: 2." in result.summary
    assert Connection.objects.count() == (2 if dry_run else 6)
