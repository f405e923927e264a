from datetime import timedelta

import pytest
from django.db import connection
from django.db.models.functions import Now
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from ingestion.models import Change
from monitor.accounts.service import create_user
from monitor.alerts.incidents.runs import assess_closed_runs
from monitor.alerts.wording import advice
from monitor.engine.runs.starting import cancel, request_run
from monitor.models import Connection, Finding, Monitoring, Problem, Run
from monitor.models.alerts import Incident
from monitor.sources.service import set_archived, update_source
from tests.support import engine
from tests.support.alerts import add_channel, deliver, retry, subscribe, sync
from tests.support.engine import add_source
from tests.support.origin import Response
from tests.support.pages import index, law, page
from tests.support.receivers import text_of

MAINTENANCE = page("<p>Sistema em manutenção. Voltamos em breve.</p>", "Em manutenção")
ONE_INCIDENT = ["incident.opened", "incident.resolved"]


def open_kinds():
    return sorted(Incident.objects.filter(resolved_at=None).values_list("kind", flat=True))


def test_every_cause_has_advice():
    assert set(advice.BY_PROBLEM) == set(Problem)


def test_five_refusals_make_one_incident_a_reminder_and_one_recovery(source, hook, origin, mailbox):
    create_user("chefe", "admin", email="chefe@example.org")
    origin.serve("/lei", "", 403)
    for _ in range(5):
        sync(source)
    assert open_kinds() == ["BLOCKED"]
    assert hook.types() == ["incident.opened"]

    Incident.objects.update(remind_at=Now())
    deliver()
    deliver()
    origin.serve("/lei", law())
    sync(source)
    sync(source)

    assert [(event["type"], event["incident"]["reminders"]) for event in hook.events()] == [
        ("incident.opened", 0),
        ("incident.opened", 1),
        ("incident.resolved", 1),
    ]
    assert [message["Subject"].split()[1] for message in mailbox.messages] == ["Incidente", "Continua", "Resolvido"]
    assert "403" in text_of(mailbox.messages[0])
    assert "O que fazer" in text_of(mailbox.messages[0])


def test_a_lasting_maintenance_page_is_one_incident_and_no_content_alert(source, hook, origin):
    origin.serve("/lei", MAINTENANCE)
    for _ in range(4):
        sync(source)
    incident = Incident.objects.get()
    assert (incident.kind, incident.change) == ("UNAVAILABLE", Change.objects.get(status="PENDING"))
    assert "aprove" in incident.advice

    origin.serve("/lei", law())
    sync(source)
    assert hook.types() == ONE_INCIDENT


def test_a_change_of_cause_is_no_recovery(source, hook, origin):
    for status, kind in ((403, "BLOCKED"), (401, "CREDENTIAL_REFUSED"), (400, "SYNC_FAILED")):
        origin.serve("/lei", "", status)
        sync(source)
        assert open_kinds() == [kind]
    assert hook.types() == ["incident.opened"]


def test_runs_that_closed_unseen_are_assessed_in_order(source, hook, origin):
    for status in (403, 200, 403):
        origin.serve("/lei", law(), status)
        engine.sync(source)
    deliver()
    assert hook.types() == [*ONE_INCIDENT, "incident.opened"]
    assert open_kinds() == ["BLOCKED"]


@pytest.fixture
def portal(transactional_db, origin):
    for path in ("/leis/1", "/leis/2"):
        origin.serve(path, law(title=path))
    return add_source(origin.serve("/leis/", index("/leis/1", "/leis/2")))


def test_one_failing_url_does_not_hide_that_all_now_fail(portal, hook, origin):
    origin.serve("/leis/1", "", 400)
    sync(portal)
    assert open_kinds() == ["URLS_FAILING"]
    origin.serve("/leis/", "", 403)
    sync(portal)
    sync(portal)
    assert [event["incident"]["kind"] for event in hook.events()] == ["URLS_FAILING", "BLOCKED"]


def test_the_page_limit_is_an_incident_until_it_is_raised(portal, hook):
    sync(update_source(portal, None, max_pages=2))
    assert open_kinds() == ["PAGE_LIMIT"]
    sync(update_source(portal, None, max_pages=10))
    assert hook.types() == ONE_INCIDENT


def test_a_selector_that_matches_nothing_is_a_change_of_structure(source, origin):
    source = update_source(source, None, include_selector="main")
    origin.serve("/lei", law().replace("main>", "div>"))
    sync(source)
    assert open_kinds() == ["STRUCTURE_CHANGED"]


def test_a_list_that_empties_is_a_change_of_structure(transactional_db, origin):
    origin.serve("/leis/1.txt", "Art. 1º Texto da norma.", content_type="text/plain")
    source = add_source(origin.serve("/leis/", index("/leis/1.txt")), strategy="DOWNLOAD_FILES")
    origin.serve("/leis/", index())
    sync(source)
    sync(source)
    assert open_kinds() == ["STRUCTURE_CHANGED"]


def test_a_cancelled_sync_is_neither_a_failure_nor_a_recovery(source, origin):
    cancel(request_run(source, None), None)
    deliver()
    assert open_kinds() == []
    origin.serve("/lei", "", 403)
    sync(source)
    cancel(request_run(source, None), None)
    deliver()
    assert open_kinds() == ["BLOCKED"]


def test_archiving_ends_an_incident_without_claiming_a_recovery(source, hook, origin):
    origin.serve("/lei", "", 403)
    sync(source)
    set_archived(source, None, archived=True)
    deliver()
    assert (open_kinds(), hook.types()) == ([], ["incident.opened"])


def test_a_change_behind_a_constant_etag_is_found_by_reconciliation_then_versioned(hook, origin):
    source = add_source(origin.serve("/lei", law(), headers={"ETag": '"same"'}), max_depth=0)
    origin.serve("/lei", law(15), headers={"ETag": '"same"'})
    assert sync(source).status == "NO_CHANGES"

    engine.reconcile(source)
    deliver()
    assert open_kinds() == ["DRIFT"]
    sync(source)
    assert source.documents.get().versions.count() == 2
    assert hook.types() == ["incident.opened", "changes", "incident.resolved"]


def test_no_sync_resolves_a_damaged_original(source):
    run = Run.objects.create(connection=source, kind="RECONCILIATION", status="DRIFTED", different=1)
    Finding.objects.create(run=run, kind="DAMAGED", subject=source.url)
    sync(source)
    assert "backup" in Incident.objects.get(resolved_at=None).advice
    engine.reconcile(source)
    deliver()
    assert open_kinds() == []


def test_a_check_is_overdue_while_the_last_one_will_not_end(source, hook):
    run = request_run(source, None)
    deliver()
    assert open_kinds() == []
    Run.objects.filter(pk=run.pk).update(started_at=Now() - timedelta(hours=2))
    Monitoring.objects.update(next_check_at=Now() - timedelta(hours=1))
    deliver()
    assert open_kinds() == ["OVERDUE"]
    engine.work()
    deliver()
    assert hook.types() == ONE_INCIDENT


def test_a_source_silent_for_longer_than_expected_is_reported_until_it_publishes(source, hook, origin):
    long_ago = timezone.now() - timedelta(days=5)
    Connection.objects.update(created_at=long_ago)
    Change.objects.update(detected_at=long_ago)
    for days, kinds in ((6, []), (4, ["SILENT"])):
        Monitoring.objects.update(max_silence_days=days)
        deliver()
        assert open_kinds() == kinds
    origin.serve("/lei", law(15))
    sync(source)
    assert open_kinds() == []


def test_incidents_reach_only_those_who_follow_the_source(source, origin, mailbox):
    other = add_source(origin.serve("/outra", law()), max_depth=0)
    filters = {"its": {"document": source.documents.get()}, "other": {"connection": other}, "off": {"incidents": False}}
    for name, values in filters.items():
        subscribe(add_channel("EMAIL", f"{name}@example.org"), frequency="WEEKLY", **values)
    origin.handle("/lei", lambda request: Response(status=403))
    sync(source)
    assert [message["To"] for message in mailbox.messages] == ["its@example.org"]


def test_many_failures_cost_few_queries_and_reach_a_person_as_one_message(source, mailbox):
    subscribe(add_channel("EMAIL", "fiscal@example.org"))
    for number in range(30):
        failing = Connection.objects.create(name=f"Fonte {number}", context=source.context, fingerprint=str(number))
        Run.objects.create(connection=failing, status="FAILED", aborted=True, error="Sem resposta.")
    with CaptureQueriesContext(connection) as queries:
        assess_closed_runs()
    assert len(queries) < 20

    deliver()
    [message] = mailbox.messages
    assert "30 em aberto" in message["Subject"]
    assert "Fonte 29" in text_of(message)


def closed_run(source, **values):
    Run.objects.create(connection=source, **{"status": "PARTIAL"} | values)
    deliver()


def test_the_page_limit_hides_no_other_failure(source):
    closed_run(source, pages_skipped=3, problem="OTHER", error="A lista veio incompleta.")
    assert open_kinds() == ["PAGE_LIMIT", "URLS_FAILING"]


def test_each_address_that_starts_to_fail_is_told_under_the_open_incident(portal, hook, origin):
    for path, status in (("/leis/1", 403), ("/leis/1", 500), ("/leis/2", 403), ("/leis/2", 403)):
        origin.serve(path, "", status)
        sync(portal)
    first, second = (event["incident"] for event in hook.events())
    assert first["id"] == second["id"]
    assert second["detail"].splitlines()[1].startswith(origin.url("/leis/2"))


def test_an_incident_stays_open_while_the_page_limit_keeps_its_address_unread(portal, origin):
    origin.serve("/leis/1", "", 403)
    sync(portal)
    portal = update_source(portal, None, max_pages=2)
    for _ in range(3):
        sync(portal)
        assert "BLOCKED" in open_kinds()


def test_a_run_that_cannot_be_assessed_is_a_failure_and_blocks_no_other(source, origin):
    odd = Connection.objects.create(name="Disforme", context=source.context, fingerprint="odd")
    Run.objects.create(connection=odd, status="PARTIAL", problem="UNHEARD_OF")
    origin.serve("/lei", "", 403)
    sync(source)
    assert open_kinds() == ["BLOCKED", "SYNC_FAILED"]


def test_failing_personal_mail_names_no_subscriber(source, origin, mailbox):
    subscribe(owner=create_user("ouvidoria", "viewer", email="ouvidoria@example.org")[0])
    mailbox.refused = {"ouvidoria@example.org"}
    origin.serve("/lei", law(15))
    sync(source)
    for _ in range(4):
        retry()
    incident = Incident.objects.get(kind="CHANNEL_FAILING")
    assert "550" in incident.detail
    assert "ouvidoria" not in incident.title + incident.detail
