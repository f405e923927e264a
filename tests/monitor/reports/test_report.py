import io
import random
from datetime import date, datetime, time, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from python_calamine import CalamineWorkbook

from ingestion.models import Change
from monitor.accounts.memberships import set_access
from monitor.models import Connection, Run
from monitor.models.alerts import Incident
from monitor.proof import service as proof
from monitor.reports import admin
from monitor.reports.service import report_for
from monitor.sources.service import context_named
from monitor.triage import service
from tests.support import norm_pass
from tests.support.api import API, api_as, show, user_as
from tests.support.triage import changed, source_in

pytestmark = pytest.mark.slow

TODAY = timezone.localdate()
WEEK = {"start": TODAY - timedelta(7), "end": TODAY - timedelta(1)}


def moment(days_ago, hour=6, minute=1):
    return timezone.make_aware(datetime.combine(TODAY - timedelta(days_ago), time(hour, minute)))


def add_sync(source, at, status="NO_CHANGES"):
    Run.objects.create(connection=source, trigger="SCHEDULED", status=status, started_at=at, finished_at=at)


def watched(name, statuses=None, context="Consumo", **values):
    """Registered ten days ago and checked daily since; `statuses` replaces a day's outcome, or with None skips it."""
    source = source_in(context, name, **values)
    Connection.objects.filter(pk=source.pk).update(created_at=moment(10, minute=0))
    Run.objects.filter(connection=source).update(status="COMPLETED", finished_at=moment(10))
    for days_ago in range(9, 0, -1):
        if status := (statuses or {}).get(days_ago, "NO_CHANGES"):
            add_sync(source, moment(days_ago), status)
    return Connection.objects.get(pk=source.pk)


def sheets(response):
    book = CalamineWorkbook.from_filelike(io.BytesIO(b"".join(response.streaming_content)))
    return {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}


def doubts():
    return {each.source.name: each.doubts for each in report_for(**WEEK).uncovered}


def test_full_coverage_is_claimed_only_with_proof(viewer):
    assert not report_for(**WEEK).is_fully_covered
    good = watched("boa")
    assert "Cobertura comprovada" in viewer.open("/admin/report/", **WEEK).text
    assert not report_for(**WEEK, context=[good.context, context_named("Vazio")]).is_fully_covered

    watched("parcial", {3: "PARTIAL"})
    watched("saltada", {5: None})
    watched("pausada", monitoring={"enabled": False})
    yearly = f"0 0 6 1 {(TODAY.month + 5) % 12 + 1} *"
    watched("anual", dict.fromkeys(range(10)), monitoring={"cron": yearly})
    add_sync(watched("falhou-depois"), moment(1, 20), "FAILED")
    Incident.objects.create(topic="x", kind="DRIFT", connection=watched("divergente"), opened_at=moment(2))
    Connection.objects.filter(pk=watched("antiga").pk).update(archived_at=moment(9))
    assert doubts() == {
        "parcial": ["Verificação parcial (1 d)"],
        "saltada": ["Não verificada no prazo (1 d)"],
        "pausada": ["Monitoramento desligado (6 d 23 h)"],
        "anual": ["Nenhuma verificação completa no período"],
        "falhou-depois": ["A última verificação do período não foi completa"],
        "divergente": ["Incidente: O acervo diverge da fonte"],
    }
    for address in ("/admin/report/", "/admin/report/print/", "/admin/report/coverage/"):
        assert "integral de 6 fontes, em 7" in viewer.open(address, **WEEK).texts("#verdict")[0]
    answer = api_as("viewer").get(f"{API}report/", WEEK).json()
    assert (answer["fully_covered"], len(answer["uncovered"])) == (False, 6)


def test_each_source_agrees_with_its_own_report_in_a_fixed_number_of_queries(db):
    rng, outcomes = random.Random(18), ["NO_CHANGES"] * 14 + ["FAILED", "PARTIAL", None]
    histories = [{day: rng.choice(outcomes) for day in range(10)} for _ in range(16)]
    sources = {watched(f"fonte{n}", history).pk: history for n, history in enumerate(histories)}
    with CaptureQueriesContext(connection) as queries:
        coverage = report_for(**WEEK).coverage
    assert len(queries) <= 5
    assert 0 < sum(each.is_covered for each in coverage) < len(sources)
    for each in coverage:
        own = proof.report_for(Connection.objects.get(pk=each.source.pk), *map(str, WEEK.values())).coverage
        assert each.percent == own.percent
        assert each.is_covered == all(sources[each.source.pk][day] == "NO_CHANGES" for day in range(1, 9))


def test_with_many_sources_the_page_claims_nothing_until_they_are_checked(viewer, monkeypatch):
    watched("boa")
    monkeypatch.setattr(admin, "MOST_SOURCES_AT_ONCE", 0)
    screen = viewer.open("/admin/report/", **WEEK)
    assert "ainda não foi conferida" in screen.texts("#verdict")[0]
    [address] = screen.tree.xpath("//*[@hx-trigger='load']/@hx-get")
    assert "comprovada" in viewer.open(address).texts("#verdict")[0]


def test_the_period_the_contexts_and_the_work(viewer, portal):
    lead, other = user_as("curator"), source_in("Energia", "Agência")
    edges = [moment(7, 0, 0) - timedelta.resolution, moment(7, 0, 0), moment(0, 0, 0) - timedelta.resolution]
    before, first, last = (changed(portal, f"ato{n}", at, fee=1) for n, at in enumerate(edges))
    changed(portal, "depois", moment(0, 0, 0), fee=1)
    changed(other, at=moment(3), fee=1)
    service.edit(before, lead, {"assignee": viewer.user, "due_on": date(2020, 1, 1)})
    service.edit(first, lead, {"verdict": "AFFECTS"})
    api, asked = api_as("viewer"), WEEK | {"context": portal.context_id}
    summary = {"changes": 2, "affects": 1, "no_effect": 0, "unjudged": 1, "open": 2, "overdue": 1, "closed": 0}
    assert api.get(f"{API}report/", asked).json()["summary"] == summary
    assert api.get(f"{API}report/", WEEK).json()["summary"]["changes"] == 3
    for name, changes in (("changes", [first, last]), ("work", [before, first])):
        rows = api.get(f"{API}report/{name}/", asked).json()["results"]
        assert [row["id"] for row in rows] == [each.pk for each in changes]
    assert viewer.open("/admin/report/print/", **asked).texts("#figures dd") == list(map(str, summary.values()))


def test_what_is_about_to_take_effect_in_the_contexts_that_hold_the_law(portal):
    gazette, unrelated = source_in("Diários", "DOU"), source_in("Energia", "Agência")
    on = TODAY + timedelta(20)
    months = "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro".split()
    show(portal, norm_pass.law(), moment(3))
    act = norm_pass.act({1: 5}, effect=f"em {on.day} de {months[on.month - 1]} de {on.year}")
    show(gazette, act, moment(2), key="ato")
    norm_pass.run_pass()
    found = [
        [entry.on for entry in report_for(context=[each.context]).upcoming] for each in (portal, gazette, unrelated)
    ]
    assert found == [[on], [on], []]


def test_text_stays_text_in_the_spreadsheet(viewer, portal):
    texts = [
        "=1+1",
        "@SUM(A1)",
        "0012",
        "1.2",
        "03/04",
        "{=A1}",
        "<r><t>x</t></r>",
        "mailto:a@b",
        "a\nb ç",
        "x" * 40_000,
    ]
    for number, text in enumerate(texts):
        Change.objects.filter(pk=changed(portal, f"ato{number}", fee=1).pk).update(summary=text)
    service.edit(Change.objects.first(), user_as("curator"), {"due_on": date(2030, 4, 3)})
    book = sheets(viewer.get("/admin/report/spreadsheet/"))
    headings, *rows = book["Mudanças"]
    longest, *others = (row[headings.index("Resumo")] for row in rows)
    assert others[::-1] == texts[:-1]
    assert longest.endswith("…")
    assert book["Em aberto"][1][headings.index("Prazo")] == date(2030, 4, 3)
    assert book["Cobertura"][1][:3] == ["Portal", "Consumo", "Não"]


def test_a_restricted_context_is_in_no_form_of_the_report(viewer, portal, change):
    lead, secret = user_as("curator"), source_in("Sigiloso", "Sigilo")
    service.edit(changed(secret, fee=3, title="Sigilo"), lead, {"verdict": "AFFECTS"})
    set_access(secret.context, None, members=[lead])
    api = api_as("viewer")
    shown = [viewer.open(f"/admin/report/{page}").html for page in ("", "print/", "coverage/", "schedules/")]
    shown += [api.get(f"{API}report/{part}").text for part in ("", "changes/", "work/", "coverage/")]
    assert "Sigilo" not in str([*shown, sheets(api.get(f"{API}report/spreadsheet/"))])
    assert "Sigilo" in str(sheets(api_as("curator").get(f"{API}report/spreadsheet/")))
    hidden, missing = (api.get(f"{API}report/", {"context": pk}) for pk in (secret.context_id, 10**9))
    assert (hidden.status_code, hidden.json()) == (400, missing.json())


@pytest.mark.parametrize("query", ["start=x", "start=2999-01-01", "end=0001-01-01", "start=2001-01-01", "context=x"])
def test_a_bad_period_or_context_is_refused(viewer, query):
    assert viewer.get(f"/admin/report/?{query}").status_code == 400
    assert list(api_as("viewer").get(f"{API}report/?{query}").json()) == [query.partition("=")[0]]
