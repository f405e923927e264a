"""Each link that a source has listed is in one state, and only a clean ledger gives a clean sync."""

from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import F

from audit.models import AuditEvent
from ingestion.models import Change, Document
from monitor.engine.fetch.worker import fetch_due
from monitor.engine.ingest.worker import ingest_due
from monitor.engine.runs.starting import cancel, request_run, start
from monitor.engine.runs.waivers import waive
from monitor.models import BlockPage, Job, Run, Target
from monitor.sources.link_report import LinkReport
from monitor.sources.service import update_source
from tests.support.engine import add_source, outcomes, reconcile, sync, work
from tests.support.origin import Origin
from tests.support.pages import index, law, page

pytestmark = pytest.mark.usefixtures("transactional_db")


def act(number, days=30):
    return law(days, f"Portaria nº {number}")


def serve_acts(origin, *numbers, also=()):
    for number in numbers:
        origin.serve(f"/{number}", act(number))
    return origin.serve("/", index(*(f"/{number}" for number in numbers), *also))


def states(source):
    return {"/" + row.url.split("/", 3)[3]: row.rule or row.state for row in LinkReport(source).rows()}


def news():
    return sorted(Change.objects.filter(baseline=False).exclude(url__endswith="/").values_list("kind", flat=True))


def let_pass(days):
    Target.objects.update(**{name: F(name) - timedelta(days) for name in ("problem_since", "failed_at")})


def scheduled_sync(source):
    run = Run(connection=source, trigger="SCHEDULED")
    with transaction.atomic():
        start([run])
    work()
    return Run.objects.get(pk=run.pk)


def test_every_link_has_one_state_and_says_why(origin):
    origin.serve("/recusa", "", 403)
    left_out = ("/foto.jpg", "https://outro.example/pagina", "/noticias/1", "ftp://outro.example/a.pdf")
    serve_acts(origin, 1, 2, also=("/morto", "/recusa", *left_out))
    origin.serve("/1", act(1).replace("Art. 4º", '<a href="/fundo">Lei 5</a></p><p>Art. 4º'))
    source = add_source(origin.url(), exclude_patterns="/noticias/")
    origin.serve("/", index("/1", "/morto", "/recusa", *left_out))
    assert sync(source).status == "PARTIAL"
    assert states(source) == {
        **{"/": "VERIFIED", "/1": "VERIFIED", "/2": "UNLISTED", "/morto": "DEAD", "/recusa": "FAILING"},
        **{"/foto.jpg": "MEDIA", "/pagina": "OTHER_HOST", "/noticias/1": "PATTERN", "/a.pdf": "UNSUPPORTED"},
        "/fundo": "DEPTH",
    }
    assert sum(LinkReport(source).counts.values()) == 10
    assert "fora do conteúdo" in LinkReport(source).why_unknown(origin.url("/menu"))


@pytest.mark.parametrize("status", [401, 403, 500])
def test_refusal_keeps_the_sync_partial_listed_or_not_until_it_is_read(origin, status):
    origin.serve("/2", "", status)
    source = add_source(serve_acts(origin, 1, also=["/2"]))
    assert [sync(source).status, reconcile(source).status] == ["PARTIAL", "FAILED"]
    serve_acts(origin, 1)
    assert sync(source).status == "PARTIAL"
    origin.serve("/2", act(2))
    assert (sync(source).status, news()) == ("COMPLETED", ["NEW"])


def test_waiver_is_audited_and_ends_when_the_address_is_read(origin):
    origin.serve("/2", "", 403)
    source = add_source(serve_acts(origin, 1, also=["/2"]))
    waive([source.targets.get(url=origin.url("/2"))], None, "Só para servidores")
    run = sync(source)
    assert (run.status, run.pages_failed, outcomes(run)["/2"]) == ("NO_CHANGES", 0, "LEFT_OUT")
    assert reconcile(source).status == "MATCHED"
    origin.serve("/2", act(2))
    assert sync(source).documents_new == 1
    origin.serve("/2", "", 403)
    assert sync(source).status == "PARTIAL"
    assert AuditEvent.objects.filter(action__in=["SOURCE.LINK_WAIVED", "SOURCE.WAIVER_ENDED"]).count() == 2


def test_link_dead_from_the_start_is_clean_is_tried_less_often_and_is_news_when_it_works(origin):
    source = add_source(serve_acts(origin, 1, 2, also=["/3"]))
    run = scheduled_sync(source)
    assert (run.status, run.note) == ("NO_CHANGES", "1 link morto.")
    let_pass(14)
    assert ["/3" in outcomes(scheduled_sync(source)) for _ in range(2)] == [True, False]
    origin.serve("/3", act(3))
    let_pass(2)
    assert (scheduled_sync(source).status, news()) == ("COMPLETED", ["NEW"])


def test_new_link_has_a_week_to_come_up(origin):
    source = add_source(serve_acts(origin, 1, 2))
    serve_acts(origin, 1, 2, also=["/3"])
    statuses = []
    for days in (6, 1, 0):
        statuses.append(sync(source).status)
        let_pass(days)
    assert statuses == ["PARTIAL", "PARTIAL", "NO_CHANGES"]


def test_site_whose_links_are_mostly_dead_is_not_clean(origin):
    assert sync(add_source(serve_acts(origin, 1, also=["/2", "/3"]))).status == "PARTIAL"


def test_links_left_by_the_page_limit_are_read_after_the_index_drops_them(origin):
    source = add_source(serve_acts(origin, 1), max_pages=4)
    serve_acts(origin, *range(2, 9))
    assert sync(source).pages_skipped == 4
    serve_acts(origin, 9)
    assert [sync(source).status for _ in range(4)] == ["PARTIAL", "COMPLETED", "NO_CHANGES", "NO_CHANGES"]
    assert news() == ["NEW"] * 8


def test_links_seen_by_a_cancelled_sync_are_not_lost(origin, monkeypatch):
    source = add_source(serve_acts(origin, 1))
    serve_acts(origin, 1, 2)
    run = request_run(source, None)
    with monkeypatch.context() as patch:
        patch.setattr("monitor.engine.ingest.worker.advance", lambda runs: None)
        fetch_due()
        ingest_due()
    cancel(run, None)
    serve_acts(origin, 1)
    assert outcomes(sync(source))["/2"] == "NEW"


def test_drift_of_an_unlisted_document_is_owed_though_there_is_no_room(origin):
    source = add_source(serve_acts(origin, 1), max_pages=2)
    serve_acts(origin, 2)
    sync(source)
    origin.serve("/1", act(1, days=5))
    assert [sync(source).status, reconcile(source).status] == ["NO_CHANGES", "DRIFTED"]
    assert outcomes(sync(source))["/1"] == "MODIFIED"


def test_block_page_keeps_its_bytes_once_and_is_quoted(origin):
    source = add_source(serve_acts(origin, 1))
    for number in (1001, 1002):
        origin.serve("/1", page(f"<p>Sistema em manutenção. Protocolo {number}.</p>", "Aviso"))
        assert f"Sistema em manutenção. Protocolo {number}." in sync(source).error
    assert b"Protocolo 1001" in BlockPage.objects.get().original.data


@pytest.mark.parametrize("at_first_capture", [True, False])
def test_file_that_replaces_a_placeholder_is_announced(origin, at_first_capture):
    origin.serve("/baixar", page('<p>O arquivo sai após a assinatura.</p><a href="/">Voltar</a>', "Edital 7"))
    source = add_source(origin.serve("/", index(*["/baixar?id=7"] * at_first_capture)), strategy="DOWNLOAD_FILES")
    origin.serve("/", index("/baixar?id=7"))
    sync(source)
    origin.serve("/baixar", "Art. 1º O prazo é de dez dias.\n", content_type="text/plain")
    assert (sync(source).status, news()) == ("COMPLETED", ["NEW"])


@pytest.mark.parametrize("status", [200, 204])
def test_file_that_was_empty_at_first_capture_is_announced(origin, status):
    origin.serve("/edital.txt", "", status)
    source = add_source(origin.serve("/", index("/edital.txt")), strategy="DOWNLOAD_FILES")
    origin.serve("/edital.txt", "Art. 1º O prazo é de dez dias.\n", content_type="text/plain")
    assert (sync(source).status, news()) == ("COMPLETED", ["NEW"])


def test_link_refused_at_first_capture_is_not_dead_at_its_first_404(origin):
    origin.serve("/recusado", "", 403)
    serve_acts(origin, 1, 2, also=("/recusado",))
    source = add_source(origin.url())
    origin.remove("/recusado")
    assert sync(source).status == "PARTIAL"


def test_what_an_earlier_release_stored_upgrades_with_no_alert(origin):
    """The site is captured as that release saw it, and then shows what only the ledger reaches."""
    for name, days in (("a_Rev.1", 5), ("a_Rev.2", 6)):
        origin.serve(f"/{name}.txt", f"Art. 1º O prazo é de {days} dias.\n", content_type="text/plain")
    with Origin("127.0.0.2") as former:
        serve_acts(origin, 1, 2, also=("/a_Rev.2.txt", "/morto", former.url("/antigo.pdf")))
        former.serve("/antigo.pdf", "", 403)
        source = add_source(origin.url(), strategy="DOWNLOAD_FILES")
    serve_acts(origin, 1, 2, also=("/a_Rev.2.txt", "/a_Rev.1.txt", "/morto"))
    last = source.runs.first().pk
    links = [[origin.url(path), 1, last] for path in ("/1", "/2", "/a_Rev.2.txt", "/a_Rev.1.txt", "/morto")]
    source.targets.filter(url=source.url).update(links=links)
    source.targets.update(hint={}, parts=None, dead=False, problem="", problem_since=None, failed_at=None, reader="")
    with transaction.atomic():
        executor = MigrationExecutor(connection)
        [name] = [name for _app, name in executor.loader.graph.nodes if name.endswith("_account_for_stored_links")]
        migration = executor.loader.get_migration("monitor", name)
        migration.operations[0].code(executor.loader.project_state().apps, None)
    run = sync(update_source(source, None))
    assert (run.status, news(), Document.objects.count(), Job.objects.count()) == ("COMPLETED", [], 2, 0)
    assert states(source)["/morto"] == "DEAD"
