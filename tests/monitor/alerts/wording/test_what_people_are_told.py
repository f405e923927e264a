"""While changes wait for a curator, each alert says what changed since the previous one."""

from importlib import import_module

import pytest
from django.apps import apps

from ingestion.models import Change, Version
from ingestion.versions.decisions import approve, reject
from monitor.models import Monitoring
from monitor.models.alerts import Incident
from tests.monitor.collectors.connectors.contract import load
from tests.monitor.collectors.connectors.mocks.senado import SenadoMock
from tests.support.alerts import add_channel, subscribe, sync
from tests.support.api import API, api_as, user_as
from tests.support.engine import add_source
from tests.support.pages import index, law
from tests.support.receivers import text_of

OUTAGE = "<h1>Voltamos logo</h1>"


def text(days=30, report="anual"):
    """`days` is in article 2, and `report` in article 3."""
    return law(days).replace("anual", report)


def edits(change):
    return [(each["article"], each["old"][-50:], each["new"][-50:]) for each in change["provisions"]]


@pytest.fixture
def show(source, origin, hook):
    """Serve a page, sync, and return the changes that the webhook was told of."""
    Monitoring.objects.update(change_policy="APENAS_NOTIFICAR")

    def shown(page, syncs=1):
        before = len(hook.events("changes"))
        origin.serve("/lei", page)
        for _ in range(syncs):
            sync(source)
        return [change for event in hook.events("changes")[before:] for change in event["changes"]]

    return shown


def test_second_alert_is_from_the_first_and_approval_is_from_the_version_in_force(show):
    [first], [second] = show(text(15)), show(text(15, "mensal"))
    assert ([article for article, *_ in edits(second)], second["supersedes"]) == (["3"], first["id"])
    assert second["previously_seen_at"] == first["detected_at"]

    curator = api_as("curator")
    assert curator.get(f"{API}changes/{second['id']}/?as_told=true").json() == second
    approved = curator.post(f"{API}changes/{second['id']}/approve/").json()
    assert [article for article, *_ in edits(approved)] == ["2", "3"]
    assert approved["previously_seen_at"] == first["previously_seen_at"]
    assert curator.get(f"{API}changes/feed/?baseline=false").json()["results"] == [approved]


def test_follower_hears_of_her_article_being_taken_back_and_not_of_its_being_kept(show, mailbox):
    subscribe(add_channel("EMAIL", "prazo@example.org"), articles=["2"])
    show(text(15))
    show(text(15, "mensal"))
    assert len(mailbox.messages) == 1
    show(text(30, "mensal"))
    [_, taken_back] = mailbox.messages
    assert "15 dias" in text_of(taken_back)
    assert "mensal" not in text_of(taken_back)


@pytest.mark.parametrize("rejected", [False, True])
def test_return_to_the_approved_text_is_told_once_and_applies_nothing(show, rejected):
    [pending] = show(text(15))
    if rejected:
        reject(Change.objects.get(pk=pending["id"]), user_as("curator"))
    [withdrawal] = show(text(), syncs=2)
    assert (withdrawal["withdrawal"], withdrawal["supersedes"]) == (True, pending["id"])
    assert edits(withdrawal) == [(article, new, old) for article, old, new in edits(pending)]
    assert (Version.objects.count(), Change.objects.filter(status="PENDING").count()) == (1, 0)


def test_pending_new_document_and_pending_removal_are_taken_back(origin, hook):
    origin.serve("/a", law())
    source = add_source(origin.serve("/", index("/a")), monitoring={"change_policy": "APENAS_NOTIFICAR"})
    origin.serve("/", index("/a", "/b"))
    for there, gone in (("/b", "/a"), ("/a", "/b")):
        origin.serve(there, law())
        origin.remove(gone)
        for _ in range(3):
            sync(source)
    told = [change for event in hook.events("changes") for change in event["changes"]]
    kinds = {path: [(c["kind"], c["withdrawal"]) for c in told if c["url"].endswith(path)] for path in ("/a", "/b")}
    assert kinds == {"/a": [("REMOVED", False), ("RESTORED", True)], "/b": [("NEW", False), ("REMOVED", True)]}


def test_a_bill_is_told_from_the_state_that_was_last_told(origin, hook):
    source = load(mock := SenadoMock(origin))
    Monitoring.objects.update(change_policy="APENAS_NOTIFICAR")
    for status in ("Pronta para Pauta", "Aprovada"):
        mock.move(8, status)
        sync(source)
    [second] = hook.events("changes")[-1]["changes"]
    assert "de “Pronta para Pauta” para “Aprovada”" in second["summary"]
    assert "de “Aguardando Despacho” para “Aprovada”" in Change.objects.get(pk=second["id"]).summary


def test_doubtful_page_needs_no_withdrawal_and_hides_none(show):
    assert show(OUTAGE, syncs=3) == show(text()) == []
    [pending] = show(text(15))
    assert show(OUTAGE, syncs=3) == show(text(15)) == []
    assert Change.objects.get(status="PENDING").pk == pending["id"]
    show(OUTAGE, syncs=3)
    assert [change["supersedes"] for change in show(text()) if change["withdrawal"]] == [pending["id"]]


def test_page_that_keeps_flipping_becomes_one_incident(show):
    told = [len(show(text(days))) for days in (15, 30, 15, 30, 15, 30)]
    assert told == [1, 1, 1, 0, 0, 0]
    assert Incident.objects.get().kind == Incident.Kind.UNSTABLE


def test_upgrade_links_what_was_stored_without_links(show):
    [first] = show(text(15))
    reject(Change.objects.get(pk=first["id"]), user_as("curator"))
    show(OUTAGE, syncs=3)
    [last] = show(text(15, "mensal"))
    approve(Change.objects.get(pk=last["id"]), user_as("curator"))
    rows = Change.objects.values_list("supersedes", "previously_seen_at", "rejected_wording")
    expected = list(rows.all())
    assert expected[0][2] == [{"change": first["id"], "places": ["Art. 2º"]}]
    Change.objects.exclude(supersedes=None).update(supersedes=None, previously_seen_at=None, rejected_wording=[])
    import_module("ingestion.migrations.0006_link_superseded_changes").link(apps, None)
    assert list(rows.all()) == expected
