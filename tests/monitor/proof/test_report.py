import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import connection as database
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from ingestion.versions.decisions import approve, mark_reviewed
from monitor.models import Check, Connection, Run
from monitor.proof import standalone_html
from monitor.proof.schedule_history import Cause
from monitor.proof.service import report_for
from monitor.sources.monitoring import update_monitoring
from monitor.sources.service import ensure_source, set_archived
from tests.support import alerts
from tests.support.api import API, api_as, browser_as, march, registered, show, user_as
from tests.support.engine import add_source
from tests.support.pages import law
from tests.support.receivers import Hook
from tests.support.screens import Screen

pytestmark = pytest.mark.slow


def fresh(source):
    return Connection.objects.get(pk=source.pk)


def add_runs(source, sizes):
    target = source.targets.get()
    for day, size in enumerate(sizes, 1):
        times = {"started_at": march(day), "finished_at": march(day)}
        failed = size // 2
        run = Run.objects.create(connection=source, status="PARTIAL", pages_checked=size, pages_failed=failed, **times)
        outcomes = ["FAILED"] * failed + ["UNCHANGED"] * (size - failed)
        Check.objects.bulk_create(Check(run=run, target=target, checked_at=march(day), outcome=o) for o in outcomes)


def test_the_report_tells_who_was_told_and_who_reviewed_in_every_form(transactional_db, origin):
    name = "<b>Lei</b>"
    source = add_source(origin.serve("/lei", law()), name=name, monitoring={"change_policy": "APENAS_NOTIFICAR"})
    alerts.subscribe(alerts.add_channel("WEBHOOK", Hook(origin).url, "Jurídico"))
    origin.serve("/lei", law(days=15))
    change = alerts.sync(source).detections.get().change
    approve(change, user_as("curator", "carla"))
    mark_reviewed(change, user_as("curator", "rui"), "=afeta o contrato")
    origin.serve("/lei", "não", status=403)
    alerts.sync(source)
    browser, api = browser_as("viewer"), api_as("viewer")

    screen = Screen(browser.get(reverse("proof-coverage", args=[source.pk])))
    printed = browser.get(reverse("proof-print", args=[source.pk])).getvalue().decode()
    for text in (screen.html, printed):
        assert all(words in text for words in ("Jurídico", "Aplicada por carla", "Revisada por rui", "403"))
        assert name not in text
    assert len(screen.texts("#checks tbody tr")) == 3
    assert "Jurídico" in screen.texts("#incidents tbody tr")[0]

    sheet = browser.get(reverse("proof-csv", args=[source.pk])).getvalue().decode("utf-8-sig")
    rows = [
        (r["Registro"], r["Resultado"], r["Quem"], r["Detalhe"])
        for r in csv.DictReader(io.StringIO(sheet), delimiter=";")
    ]
    assert ("Aviso", "Entregue", "Jurídico", "Mudanças") in rows
    assert ("Revisão", "Revisada", "rui", "") in rows
    assert ("Nota", "", "rui", "'=afeta o contrato") in rows
    assert [row[1] for row in rows if row[0] == "Página"][1:] == ["Alterado", "Novo"]

    address = f"{API}connections/{source.pk}/coverage/"
    answer = api.get(address).json()
    assert answer["summary"] == {
        **{"syncs": 3, "syncs_complete": 2, "syncs_partial": 0, "syncs_failed": 1},
        **{"checks": 3, "checks_unverified": 1, "changes": 1, "changes_told": 1, "changes_reviewed": 1},
    }
    assert (answer["schedules"][0]["cron"], answer["schedules"][0]["idle"]) == ("0 0 6 * * *", None)
    newest = api.get(f"{address}changes/").json()["results"][0]
    assert (newest["decided_by"], newest["reviewed_by"]) == ("carla", "rui")
    assert [(each["recipient"], each["status"]) for each in newest["deliveries"]] == [("Jurídico", "SENT")]
    assert [check["http_status"] for check in api.get(f"{address}checks/").json()["results"]] == [403, 200, 200]
    assert api.get(f"{address}incidents/").json()["count"] == 1
    assert api.get(f"{address}csv/").getvalue().count('"Página"'.encode()) == 3


def test_the_schedules_of_the_past_come_from_the_audit_log(db):
    source, curator = registered(monitoring={"cron": "0 0 8 * * *"}), user_as("curator")
    update_monitoring(source, curator, cron="0 0 9 * * *", window_start="22:00", window_end="06:00")
    update_monitoring(source, curator, change_policy="APENAS_NOTIFICAR")
    set_archived(source, curator, archived=True)
    update_monitoring(source, curator, enabled=False)
    ensure_source(None, url=source.url, context=source.context)
    schedules = report_for(fresh(source)).schedules
    rules = [period.idle or period.schedule.cron for period in schedules]
    assert rules == ["0 0 8 * * *", "0 0 9 * * *", Cause.ARCHIVED, Cause.DISABLED]
    assert (schedules[1].actor, schedules[1].schedule.window_start.hour) == ("curator", 22)
    answer = api_as("viewer").get(f"{API}connections/{source.pk}/coverage/").json()
    assert [gap["cause"] for gap in answer["gaps"]] == ["DISABLED", "ARCHIVED"]
    assert answer["covered_percent"] < 100


def test_days_are_those_of_the_sources_time_zone(db):
    source = registered(monitoring={"timezone": "America/New_York"})
    inside = show(source, law(), datetime(2026, 3, 9, 3, 59, tzinfo=UTC))
    show(source, law(days=1), datetime(2026, 3, 9, 4, 1, tzinfo=UTC))
    report = report_for(fresh(source), "08/03/2026", "2026-03-08")
    assert list(report.changes) == [inside]
    assert report.coverage.uncovered == timedelta(hours=23) - timedelta.resolution
    assert (
        "2026-03-08 23:59:00-04:00"
        in browser_as("viewer").get(reverse("proof-csv", args=[source.pk]), {"start": "2026-03-08"}).getvalue().decode()
    )


@pytest.mark.parametrize(("start", "end"), [("ontem", ""), ("2026-03-09", "2026-03-08"), ("2999-01-01", ""), ("", "0")])
def test_a_period_that_cannot_be_is_refused(db, start, end):
    source, period = registered(), {"start": start, "end": end}
    with pytest.raises(ValidationError):
        report_for(source, start, end)
    assert browser_as("viewer").get(reverse("proof-evidence", args=[source.pk]), period).status_code == 400
    assert api_as("viewer").get(f"{API}connections/{source.pk}/coverage/", period).status_code == 400


def test_any_page_of_checks_is_the_same_as_skipping_to_it(db):
    source = registered()
    Run.objects.update(status="FAILED")
    add_runs(source, [3, 0, 1, 6, 2])
    report = report_for(fresh(source), "2026-03-01")
    for checks, rows in ((report.checks, Check.objects), (report.unverified, Check.objects.filter(outcome="FAILED"))):
        expected = list(rows.all())
        assert (len(checks), list(checks)) == (len(expected), expected)
        assert all(checks[start : start + 4] == expected[start : start + 4] for start in range(14))


def test_queries_do_not_grow_with_the_rows_shown(db):
    source, browser = registered(), browser_as("viewer")
    Run.objects.update(status="FAILED")

    def queries(days):
        add_runs(source, [2] * len(days))
        for day in days:
            show(source, law(days=day), march(day))
        with CaptureQueriesContext(database) as captured:
            Screen(browser.get(reverse("proof-coverage", args=[source.pk]), {"start": "2026-03-01"}))
        return len(captured)

    assert queries([1]) >= queries(range(2, 14))


def test_a_long_printout_says_that_it_lists_only_the_failures(db, monkeypatch):
    source = registered()
    add_runs(source, [8])
    monkeypatch.setattr(standalone_html, "MOST_CHECKS_PRINTED", 7)
    monkeypatch.setattr(standalone_html, "ROWS_PER_TABLE", 3)
    html = "".join(standalone_html.report_html(report_for(fresh(source), "2026-03-01", "2026-03-02"), packaged=True))
    listed = html.partition("São 8 no período")[2]
    assert (listed.count("Falhou"), listed.count("Sem mudança")) == (4, 0)
