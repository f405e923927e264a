import io
from contextlib import suppress

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from audit import log
from audit.models import AuditEvent
from ingestion.models import Context
from monitor.accounts.tokens import issue_token
from monitor.importing.service import import_sources
from monitor.sources.service import context_named
from tests.support.api import API, api_as, march, registered, show
from tests.support.pages import law
from tests.support.screens import at

LOG = "/admin/audit/auditevent/"


def test_the_log_is_filtered_by_whole_local_days(administrator, monkeypatch):
    for day, hour in ((3, 2), (3, 3), (4, 2), (4, 3)):  # UTC, three hours ahead
        with monkeypatch.context() as then:
            then.setattr(timezone, "now", lambda moment=march(day, hour): moment)  # noqa: B008
            log.record("SOURCE.LIST_EXPORTED", None)
    period = {"since": "3/3/2026", "until": "3/3/2026", "action": "SOURCE.LIST_EXPORTED"}
    screen = administrator.open(LOG, **period)
    assert screen.texts("#result_list time") == ["03/03/2026 23:00:00", "03/03/2026 00:00:00"]
    assert {name: value for name, [value] in screen.values("Filtrar").items()} == period
    assert api_as("admin").get(f"{API}audit-events/", period).json()["count"] == 2
    for until, cause in (("ontem", "Data inválida"), ("2/3/2026", "antes do início")):
        refused = administrator.open(LOG, since="3/3/2026", until=until)
        assert cause in refused.texts("[data-field=until]")[0]
        assert not refused.texts("#result_list time")


def test_an_event_links_to_what_it_names_for_whoever_may_open_it(administrator, curator, viewer):
    source = registered()
    change = show(source, law(30), march(1))
    subscription = api_as("curator", curator.user.username).post(f"{API}subscriptions/", {}).json()["id"]
    issue_token(curator.user)
    details = {"change": change.pk, "document": change.document_id, "run": source.runs.get().pk, "channel": 999}
    details |= {"context": source.context.name, "connection": source.pk}
    private = {"subscription": subscription, "token": curator.user.api_tokens.first().pk, "user": curator.user.username}
    address = at(
        "audit_auditevent_change", log.record("CHANGE.REVIEWED", curator.user, source.pk, **details, **private)
    )
    for visitor, expected in ((administrator, 8), (viewer, 5)):
        screen = visitor.open(address)
        links = [link.get("href") for link in screen.tree.cssselect("dd a")]
        assert [visitor.get(link, follow=True).status_code for link in links] == [200] * expected
        assert "Nº 999, que não existe mais" in screen.text
    assert at("monitor_connection_change", source) in viewer.open(LOG).links()


def test_an_edited_subscription_shows_before_and_after(administrator):
    client, source = api_as("viewer"), registered(name="Portal <b>")
    path = f"{API}subscriptions/{client.post(f'{API}subscriptions/', {'keywords': ['tarifa']}).json()['id']}/"
    client.patch(path, {"keywords": ["multa"], "connection": source.pk})
    screen = administrator.open(at("audit_auditevent_change", AuditEvent.objects.get(action="SUBSCRIPTION.UPDATED")))
    rows = {tuple(cell.text_content() for cell in row)[1:] for row in screen.tree.cssselect("tbody tr")}
    assert rows == {("tarifa", "multa"), ("—", "Portal <b>")}


def test_a_context_is_audited_once_however_it_is_made(curator):
    """The test never commits, so an event left for after the commit, where a crash loses it, would be missing."""
    client, url = api_as("curator", curator.user.username), "http://127.0.0.1:9/lei"
    for name in ("Pela API", "PELA API"):
        client.post(f"{API}contexts/", {"name": name})
    curator.submit(at("ingestion_context_add"), name="Pela lista")
    form = curator.open(at("monitor_connection_add")).values("Salvar")
    curator.submit(at("monitor_connection_add"), **form | {"url": url, "context": "Pela fonte"})
    for name, dry_run in (("Simulado", True), ("Importado", False)):
        import_sources(url.encode(), curator.user, context=name, dry_run=dry_run, limit=10)
    call_command("add", url, "--context", "Pelo terminal", stdout=io.StringIO())
    events = [(event.details["name"], event.actor) for event in AuditEvent.objects.filter(action="CONTEXT.CREATED")]
    assert sorted(name for name, _actor in events) == [
        "Importado",
        "Pela API",
        "Pela fonte",
        "Pela lista",
        "Pelo terminal",
    ]
    assert dict(events).pop("Pelo terminal").endswith(" (terminal)")
    assert [actor for _name, actor in events].count(curator.user.username) == 4


def test_a_context_and_its_event_are_stored_together_and_the_log_is_locked_last(db):
    with pytest.raises(CommandError):
        call_command("add", "ftp://127.0.0.1/lei", "--context", "Recusado")
    with log.atomic():
        with suppress(ZeroDivisionError), log.atomic():
            context_named("Desfeito")
            raise ZeroDivisionError
        with log.atomic():
            context_named("Mantido")
        assert not AuditEvent.objects.exists()
    assert [event.details["name"] for event in AuditEvent.objects.all()] == ["Mantido"]
    assert [context.name for context in Context.objects.all()] == ["Mantido"]
