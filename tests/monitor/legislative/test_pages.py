"""The endpoints, pages and exports of the legislative records."""

import csv

import pytest
from django.urls import reverse

from ingestion.legislative.models import Ballot, Body, Legislator, Matter, Party, Vote
from monitor.legislative import service
from tests.monitor.collectors.connectors.contract import days_ago, load
from tests.monitor.collectors.connectors.mocks.senado import SenadoMock
from tests.support.api import API, api_as, browser_as


@pytest.fixture
def _loaded(transactional_db, origin):
    mock = SenadoMock(origin)
    mock.add_matter(9, days_ago(1), summary='=1+1; "<b>Tributação</b>"')
    load(mock)


def table(response):
    return list(csv.DictReader(b"".join(response.streaming_content).decode("utf-8-sig").splitlines(), delimiter=";"))


@pytest.mark.usefixtures("_loaded")
def test_endpoints_filter_and_export():
    api = api_as("viewer")
    for name in ("legislators", "parties", "bodies", "matters", "votes", "ballots"):
        listed = api.get(f"{API}{name}/?source=senado").json()
        first = listed["results"][0]
        assert api.get(f"{API}{name}/{first['id']}/").json() == first
        assert api.get(f"{API}{name}/", {"source_id": first["source_id"]}).json()["results"] == [first]
        assert (first["source"], api.get(f"{API}{name}/?source=camara").json()["count"]) == ("senado", 0)
        assert len(table(api.get(f"{API}{name}/csv/"))) == listed["count"]
    assert api.get(f"{API}ballots/?choice=NO&party=pb&since={days_ago(1)}").json()["count"] == 1
    assert api.get(f"{API}votes/?since=ontem").status_code == 400
    assert [row["Ementa"] for row in table(api.get(f"{API}matters/csv/?q=tributacao"))] == [
        '\'=1+1; "<b>Tributação</b>"'
    ]


@pytest.mark.usefixtures("_loaded")
def test_pages_show_each_record_as_text_and_export_what_they_list(client):
    browser = browser_as("viewer")
    for model in (Legislator, Party, Body, Matter, Vote, Ballot):
        name, row = f"admin:legislative_{model._meta.model_name}", model.objects.first()
        for address in (reverse(f"{name}_changelist"), reverse(f"{name}_change", args=[row.pk])):
            answer = browser.get(address, follow=True)
            assert answer.status_code == 200
            assert "<b>Tributação" not in answer.text
        assert table(browser.get(reverse(f"{name}_csv"), {"q": "nada disso"})) == []
        assert client.get(reverse(f"{name}_csv")).status_code == 302
    assert len(table(browser.get(reverse("admin:legislative_ballot_csv"), {"vote__id__exact": row.vote_id}))) == 2


@pytest.mark.usefixtures("_loaded")
def test_lists_find_every_word_or_phrase_whatever_its_case_and_accents():
    browser = browser_as("viewer")
    expected = {
        "matter": {"pl 9/2025": 1, "DISPOE tarifa": 1, '"tarifa de energia"': 1, '"energia tarifa"': 0, "%": 0, '"': 2},
        "body": {"cae economicos": 1, "cae sociais": 0},
        "vote": {"1": 1, "votacao 8/2025": 1, "votacao 9/2025": 0, "n_minal": 0},
        "ballot": {"PARLAMENTÁR": 2, "dois": 1, "pb": 1, "um pb": 0, "%": 0, "ninguém": 0},
    }
    for name, counts in expected.items():
        address = reverse(f"admin:legislative_{name}_csv")
        assert {q: len(table(browser.get(address, {"q": q}))) for q in counts} == counts
    assert "searched" not in table(browser.get(reverse("admin:legislative_matter_csv")))[0]
    for name in ("matters", "votes"):
        assert "searched" not in api_as("viewer").get(f"{API}{name}/").json()["results"][0]


@pytest.mark.usefixtures("_loaded")
def test_each_exported_ballot_has_its_own_vote_across_batches(monkeypatch):
    monkeypatch.setattr(service, "BALLOTS_PER_BATCH", 3)
    vote = Vote.objects.get()
    for number in range(4):
        vote.pk, vote.source_id, vote.matter_source_id, vote.subject = None, f"v{number}", "", f"PEC {number}/2025"
        vote.save()
    for seat in range(2):
        for each in Vote.objects.filter(source_id__startswith="v"):
            Ballot.objects.create(vote=each, legislator_source_id=seat, name=f"{each.source_id}-{seat}", choice="YES")
    api = api_as("viewer")
    listed = [
        (row["name"], row["vote_source_id"], row["matter_designation"])
        for row in api.get(f"{API}ballots/").json()["results"]
    ]
    exported = table(api.get(f"{API}ballots/csv/"))
    assert [(row["Parlamentar"], row["Código da votação"], row["Proposição"]) for row in exported] == listed
    assert len(listed) == 10
    assert ("v2-1", "v2", "PEC 2/2025") in listed
