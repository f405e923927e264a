import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import time
from itertools import chain

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from audit import log
from audit.models import AuditEvent
from ingestion.models import Context, Source
from monitor.importing import service as importing
from monitor.importing.service import import_sources
from monitor.importing.sheets.exporting import export_sources
from monitor.models import Connection, Run
from monitor.net.guard import AddressGuard
from monitor.sources import service
from monitor.sources.monitoring import settings_of
from tests.support.api import API, api_as, browser_as, registered
from tests.support.screens import Screen

pytestmark = pytest.mark.slow

HOST = "http://127.0.0.1:9"
MIXED = f"""URL;Contexto;Máximo de páginas;Agenda
{HOST}/a;Saúde;10;Semanal
{HOST}/b;Só desta linha;9999;toda hora
{HOST}/a#topo;SAÚDE;;
{HOST}/c;;;
{HOST}/lei;Testes;7;
{HOST}/velha;Testes;;
<b>sem endereço</b>;Saúde;;
""".encode()
OUTCOMES = ["NEW", "FAILED", "REPEATED", "FAILED", "EXISTING", "RESTORED", "FAILED"]


@pytest.fixture
def known(db):
    service.set_archived(registered("/velha"), None, archived=True)
    return registered("/lei")


def run(data, **options):
    return import_sources(data, None, limit=100, **options)


def upload(data=MIXED):
    return SimpleUploadedFile("fontes.csv", data)


def described():
    return [
        {name: getattr(source, name) for name in service.FIELDS}
        | {"context": source.context.name, **settings_of(source.monitoring)}
        for source in Connection.objects.filter(archived_at=None)
    ]


def exported(register):
    """What the sources were and their export, leaving the database empty."""
    with transaction.atomic():
        register()
        before, data = described(), export_sources(None).getvalue()
        transaction.set_rollback(True)
    return before, data


def test_a_dry_run_writes_nothing_and_foretells_the_import(known):
    def stored():
        return [model.objects.count() for model in (Connection, Context, Run, AuditEvent)], described()

    before = stored()
    foretold = run(MIXED, dry_run=True)
    assert stored() == before
    done = run(MIXED)
    assert [row.outcome for row in done.rows] == OUTCOMES
    assert [(row.outcome, row.messages) for row in foretold.rows] == [(row.outcome, row.messages) for row in done.rows]


def test_good_rows_are_registered_and_bad_ones_named_by_line_and_column(known):
    rows = run(MIXED).rows
    assert {row.line: set(row.errors) for row in rows if row.errors} == {
        3: {"max_pages", "cron"},
        5: {"context"},
        8: {"url"},
    }
    new = Connection.objects.get(pk=rows[0].connection)
    assert (new.max_pages, new.monitoring.cron, new.runs.get().trigger) == (10, "0 0 6 * * MON", "ON_CREATE")
    assert AuditEvent.objects.filter(action="DISCOVERY.ENSURE_SOURCE", source_id=new.pk).count() == 1
    assert {context.name for context in Context.objects.all()} == {"Saúde", "Testes"}
    assert (Connection.objects.get(pk=known.pk).max_pages, "Máximo de páginas" in rows[4].notes[0]) == (25, True)
    assert run(MIXED).counts == {"new": 0, "existing": 3, "restored": 0, "repeated": 1, "failed": 3}


def test_a_context_is_never_guessed(known):
    with pytest.raises(ValidationError, match="contexto"):
        run(f"{HOST}/a\n".encode())
    assert [row.context for row in run(MIXED, context="Geral").rows if not row.errors][:3] == [
        "Saúde",
        "Saúde",
        "Geral",
    ]


def test_an_export_reads_back_to_the_same_sources_and_schedules_without_secrets(db):
    def register():
        monitoring = {"enabled": False, "cron": "@daily", "timezone": "America/Manaus", "reconciliation_cron": ""}
        monitoring |= {"window_start": time(22), "window_end": time(0), "change_policy": "APENAS_NOTIFICAR"}
        registered("/a;b,c", name='=SOMA(1;"2")', monitoring=monitoring | {"max_silence_days": 9}, max_depth=0)
        registered("/b", name="-", ignore_patterns='-\\d+ visitas\r\n<html lang="pt">', ignore_robots=True)
        access = {"allow_old_tls": True, "user_agent": "Navegador/1.0 (X11; Linux)"}
        registered("/c", strategy="DOWNLOAD_FILES", credential_headers={"X-Chave": "segredo"}, **access)
        registered("/api", strategy="API_CURSOR", connector="camara", options={"start_date": "2026-03-01"})
        registered("/dou", strategy="API_CURSOR", connector="dou", options={"sections": ["do1"], "kinds": ["Lei"]})
        service.set_archived(registered("/arquivada"), None, archived=True)

    before, data = exported(register)
    assert not any(part in data for part in (b"segredo", b"X-Chave", b'"=', b"arquivada"))
    result = run(data)
    assert (described(), result.notes) == (before, [])
    assert [bool(row.notes) for row in result.rows] == [False, False, True, False, False]
    assert [(row.outcome, row.notes) for row in run(data).rows] == [("EXISTING", [])] * 5


words = st.lists(st.sampled_from([*"'\"=-+@;,|#ç ", "n/a", "#N/A", "URL", "Total", "1"]), min_size=1, max_size=5)
names = words.map("".join).map(str.strip).filter(bool)


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(name=names, context=names)
def test_any_name_survives_the_round_trip(db, name, context):
    before, data = exported(
        lambda: service.ensure_source(None, url=HOST, name=name, context=service.context_named(context))
    )
    assert exported(lambda: run(data))[0] == before


def test_the_page_simulates_unless_told_to_import(known):
    curator, address = browser_as("curator"), reverse("transfer-import")
    screen = Screen(curator.post(address, {"file": upload()}))
    assert ("nada foi gravado" in screen.text, "<b>sem endereço</b>" in screen.text) == (True, True)
    assert Connection.objects.count() == 2
    assert "Fontes cadastradas: 1" in Screen(curator.post(address, {"file": upload(), "mode": "import"})).text
    assert "Formato não aceito" in Screen(curator.post(address, {"file": upload(b"%PDF-1.7")})).texts("#result")[0]
    assert browser_as("viewer").post(address, {"file": upload(), "mode": "import"}).status_code == 403
    assert b"/velha" in browser_as("viewer").get(reverse("transfer-export")).getvalue()
    assert AuditEvent.objects.get(action="SOURCE.LIST_EXPORTED").actor == "viewer"


def test_the_theme_cannot_take_the_files_name_for_the_context(db):
    tree = Screen(browser_as("curator").get(reverse("transfer-import"))).tree
    [written_to] = tree.xpath("(//input[@type='file']/../../..//input[@type='text'])[1]")
    assert written_to.name is None


def test_the_api_answers_row_by_row(known):
    curator, address = api_as("curator"), f"{API}connections/import/"
    answer = curator.post(f"{address}?dry_run=true", {"file": upload()}, "multipart").json()
    assert ([row["outcome"] for row in answer["rows"]], Connection.objects.count()) == (OUTCOMES, 2)
    assert curator.post(address, {"file": upload(), "context": "Geral"}, "multipart").json()["counts"]["new"] == 2
    assert "context" in curator.post(address, {"file": upload(HOST.encode())}, "multipart").json()
    assert "multipart" in curator.post(address, {}).json()["detail"]
    assert api_as("viewer").post(address, {"file": upload()}, "multipart").status_code == 403
    assert api_as("viewer").get(f"{API}connections/export/").getvalue().count(HOST.encode()) == 4


def test_the_command_fails_if_any_row_does(known, tmp_path):
    path, out = tmp_path / "fontes.csv", io.StringIO()
    path.write_bytes(MIXED)
    with pytest.raises(CommandError, match="Linhas com erro: 3"):
        call_command("import", str(path), stdout=out)
    assert "Linha 3: Com erro" in out.getvalue()
    with path.open("w", encoding="utf-8") as file:
        call_command("export", stdout=file)
    call_command("import", str(path), "--dry-run", stdout=out)
    assert out.getvalue().endswith("Fontes a cadastrar: 0. Já existiam: 3.\n")


def listing(numbers, host=HOST):
    return "".join(f"{host}/{number}\n" for number in numbers).encode()


def test_each_source_of_each_batch_gets_its_schedule_sync_and_audit_event(db, monkeypatch):
    monkeypatch.setattr(importing, "ROWS_PER_BATCH", 4)
    result = import_sources(listing([*range(10), 0]), None, limit=20, context="Saúde")
    assert [row.outcome for row in result.rows] == ["NEW"] * 10 + ["REPEATED"]
    for row in result.rows[:10]:
        source = Connection.objects.get(pk=row.connection, url=row.url, name=row.name, context__name="Saúde")
        assert source.monitoring.next_check_at > source.created_at
        assert source.runs.get().jobs.get().target.url == row.url
        assert AuditEvent.objects.get(source_id=source.pk).details["source"]["url"] == row.url
    assert list(log.broken_links()) == []


def test_more_rows_take_no_more_queries(db):
    def queries(numbers):
        with CaptureQueriesContext(connection) as made:
            import_sources(listing(numbers), None, limit=50, context="Saúde")
        return sum("SAVEPOINT" not in query["sql"] for query in made)

    queries([0])
    assert queries(range(1, 4)) == queries(range(4, 40))


def test_a_host_is_looked_up_once_and_its_refusal_is_on_each_of_its_rows(db, monkeypatch):
    asked = []
    monkeypatch.setattr(AddressGuard, "_look_up", lambda guard, host, port: asked.append(host) or ["10.0.0.1"])
    data = listing(range(3), "http://intranet.test") + listing([0])
    result = import_sources(data, None, limit=20, context="Saúde", dry_run=True)
    assert [list(row.errors) for row in result.rows] == [["url"], ["url"], ["url"], []]
    assert asked == ["intranet.test"]


def test_imports_that_overlap_at_the_same_time_register_each_source_once(transactional_db):
    def outcomes(numbers):
        with closing(connection):
            return [row.outcome for row in import_sources(listing(numbers), None, limit=99, context="Saúde").rows]

    service.context_named("Saúde")
    with ThreadPoolExecutor(3) as pool:
        found = Counter(chain(*pool.map(outcomes, [range(40), range(59, -1, -1), range(20, 60)])))
    assert found == {"NEW": 60, "EXISTING": 80}
    assert (Source.objects.count(), Run.objects.count(), list(log.broken_links())) == (60, 60, [])
