"""What a sync does when only the text outside a page's content changes."""

import threading

import pytest
from django.core.exceptions import ValidationError
from django.db import connection

from audit.models import AuditEvent
from ingestion.models import AsideState, Change, Original, RegionRule, SharedChange, Snapshot, Version
from ingestion.reading import reader
from ingestion.versions.snapshots import reading_of
from monitor.accounts.service import create_user
from monitor.engine.fetch.worker import fetch_due
from monitor.engine.ingest import worker
from monitor.engine.runs.starting import request_run
from monitor.models import Detection
from monitor.sources.regions import ignore_region, make_content, undo
from monitor.sources.service import update_source
from tests.ingestion.reading.files.builders import typeset
from tests.support.engine import add_source, reconcile, sync, work
from tests.support.pages import index, law, page

pytestmark = pytest.mark.usefixtures("transactional_db")

BANNERS = [
    "Campanha de vacinação nos postos do município",
    "Conheça o novo portal de dados abertos",
    "Semana da leitura nas bibliotecas da cidade",
    "Doe sangue no hemocentro mais próximo",
    "Visite a exposição sobre a história do porto",
]
PATHS = [f"/lei{number}" for number in range(1, 6)]


def beside(markup, *lines):
    return markup.replace("</main>", f"</main><aside>{''.join(f'<p>{line}</p>' for line in lines)}</aside>")


def deadline(day):
    return beside(law(), f"Inscrições até {day}")


def publish(origin, dress, days=None):
    """A site of an index and five laws, each passed through `dress`."""
    for path in PATHS:
        origin.serve(path, dress(law((days or {}).get(path, 30), title=f"Lei nº {path[-1]}, de 2020")))
    return origin.serve("/", dress(index(*PATHS)))


def minor():
    return list(Change.with_minor.filter(minor=True, baseline=False).order_by("pk"))


def edits():
    return [[(entry["old"], entry["new"]) for entry in change.aside] for change in minor()]


def rows():
    return [model._base_manager.count() for model in (Change, Snapshot, Original, Detection, SharedChange, AsideState)]


@pytest.fixture
def curator():
    return create_user("carla", "curator")[0]


def test_a_new_date_in_a_pdfs_running_header_is_a_minor_change(origin):
    def serve(day):
        articles = [f"Art. {number}. O agente envia os dados no prazo." for number in range(10, 90)]
        return origin.serve(
            "/a.pdf", typeset(articles, header=f"Vigência: {day} de março"), content_type="application/pdf"
        )

    source = add_source(serve(1))
    serve(15)
    assert sync(source).status == "NO_CHANGES"
    assert edits() == [[("Vigência: 1 de março", "Vigência: 15 de março")]]


def test_an_edit_aside_is_kept_with_its_bytes_and_makes_no_version(origin):
    source = add_source(origin.serve("/", deadline("30/06")), monitoring={"change_policy": "APENAS_NOTIFICAR"})
    for day in ("15/07", "15/07", "30/06"):
        origin.serve("/", deadline(day) + f"<!-- {len(minor())} -->")
        run = sync(source)
        assert (run.status, run.documents_changed) == ("NO_CHANGES", 0)
    there, back = ("Inscrições até 30/06", "Inscrições até 15/07"), ("Inscrições até 15/07", "Inscrições até 30/06")
    assert edits() == [[there], [back]]
    assert b"15/07" in minor()[0].snapshot.original.data
    assert (Version.objects.count(), Change.objects.filter(baseline=False).count()) == (1, 0)
    assert reconcile(source).status == "MATCHED"


def test_an_edit_aside_goes_with_the_change_of_content_that_it_came_with(origin):
    source = add_source(origin.serve("/", deadline("30/06")))
    origin.serve("/", beside(law(15), "Inscrições até 15/07"))
    change = sync(source).detections.get().change
    assert (change.minor, [entry["new"] for entry in change.aside]) == (False, ["Inscrições até 15/07"])


def test_a_noisy_site_stores_nothing_from_the_third_sync_and_its_deadline_is_still_seen(origin):
    def show(turn, day="30/06", days=None):
        return publish(origin, lambda markup: beside(markup, BANNERS[turn % 5], f"Inscrições até {day}"), days)

    source = add_source(show(0))
    show(1)
    sync(source)
    [notice] = minor()
    assert (notice.shared.count(), "em 6 páginas" in notice.summary) == (5, True)
    stored = rows()
    for turn in range(2, 6):
        show(turn)
        assert (sync(source).status, rows()) == ("NO_CHANGES", stored)
    assert [rule.kind for rule in RegionRule.objects.all()] == ["VOLATILE"]

    show(6, "15/07", {"/lei2": 15})
    assert sync(source).documents_changed == 1
    assert edits()[1:] == [[("Inscrições até 30/06", "Inscrições até 15/07")]]


def test_a_list_that_only_reorders_is_a_minor_change_and_a_new_entry_is_not(origin, curator):
    source = add_source(origin.serve("/", index(*PATHS)), max_depth=0)
    for turn in range(1, 4):
        origin.serve("/", index(*PATHS[turn:], *PATHS[:turn]))
        assert sync(source).status == "NO_CHANGES"
    [notice] = minor()
    with pytest.raises(ValidationError):
        make_content(notice, notice.aside[0]["region"], curator)
    origin.serve("/", index("/lei6", *PATHS))
    assert sync(source).documents_changed == 1


def test_what_was_learnt_and_undone_is_not_learnt_again(origin, curator):
    source = add_source(origin.serve("/", beside(law(), BANNERS[0])))
    for turn, banner in enumerate(BANNERS[1:]):
        if turn == 2:
            undo(RegionRule.objects.get(), curator)
        origin.serve("/", beside(law(), banner))
        sync(source)
    assert [new for [(_old, new)] in edits()] == [BANNERS[1], BANNERS[3], BANNERS[4]]
    assert not RegionRule.objects.filter(undone_at=None).exists()


def test_workers_that_store_one_template_change_at_once_make_one_notice(origin, monkeypatch):
    source = add_source(publish(origin, lambda markup: markup))
    for path in PATHS:
        origin.serve(path, beside(law(title=f"Lei nº {path[-1]}, de 2020"), BANNERS[0]))
    request_run(source, None)
    fetch_due()
    worker.ingest_due()
    fetch_due()
    together, write = threading.Barrier(len(PATHS), timeout=20), worker._write
    monkeypatch.setattr(worker, "BATCH_SIZE", 1)
    monkeypatch.setattr(worker, "_write", lambda *batch: (together.wait(), write(*batch)))
    threads = [threading.Thread(target=lambda: (worker.ingest_due(), connection.close())) for _path in PATHS]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not together.broken
    work()
    [notice] = minor()
    assert notice.shared.count() == 4


def test_a_region_made_content_alerts_of_the_next_edit_and_not_of_our_rule(origin, curator):
    source = add_source(publish(origin, lambda markup: beside(markup, "Inscrições até 30/06")))
    publish(origin, lambda markup: beside(markup, "Inscrições até 15/07"))
    sync(source)
    [notice] = minor()
    rule = make_content(notice, notice.aside[0]["region"], curator)
    source = update_source(source, None, ignore_patterns=r"Lote \d+")  # another rule, before the next sync
    assert (sync(source).status, minor()) == ("NO_CHANGES", [notice])
    assert all("15/07" in reading_of(v.snapshot, source.rules).text for v in Version.objects.filter(in_force=True))

    publish(origin, lambda markup: beside(markup, "Inscrições até 31/07"))
    assert sync(source).documents_changed == 6
    undo(rule, curator)
    source.refresh_from_db()
    assert (source.content_selector, sync(source).status, minor()) == ("", "NO_CHANGES", [notice])
    assert AuditEvent.objects.filter(action__startswith="SOURCE.REGION", actor="carla").count() == 2


def test_an_ignored_region_is_silent_until_undone_unless_a_term_comes_there(origin, curator):
    def show(*lines):
        origin.serve("/", beside(law(), *lines))
        sync(source)

    source = add_source(origin.serve("/", beside(law(), "Plantão: Compras")))
    show("Plantão: Obras")
    rule = ignore_region(minor()[0], minor()[0].aside[0]["region"], curator)
    show("Plantão: Saúde")
    show("Plantão: Saúde", "Recursos até 10/08")
    undo(rule, curator)
    show("Plantão: Saúde", "Recursos até 10/08", "")
    assert edits()[1:] == [[("", "Recursos até 10/08")]]


def test_a_new_rule_or_reader_does_not_tell_a_shared_change_again(origin, monkeypatch):
    source = add_source(publish(origin, lambda markup: beside(markup, BANNERS[0], "Lote 7")))
    publish(origin, lambda markup: beside(markup, BANNERS[1], "Lote 7"))
    sync(source)
    source = update_source(source, None, ignore_patterns=r"Lote \d+")
    sync(source)
    monkeypatch.setattr(reader, "READER_VERSION", reader.READER_VERSION + 1)
    reader.reader_signature.cache_clear()
    try:
        sync(source)
    finally:
        reader.reader_signature.cache_clear()
    assert len(minor()) == 1


def boxed(text):
    return lambda markup: markup.replace("</h1>", f'</h1><div class="c7"><p>{text}</p></div>')


def test_a_block_that_the_pages_share_is_learnt_as_template_until_undone(origin, curator):
    source = add_source(publish(origin, boxed(BANNERS[0])))
    publish(origin, boxed(BANNERS[1]), {"/lei3": 15})
    assert sync(source).documents_changed == 1
    assert [each["path"] for each in Change.objects.get(baseline=False).provisions] == ["Art. 2º"]
    assert edits() == [[(BANNERS[0], BANNERS[1])]]

    undo(RegionRule.objects.get(kind="TEMPLATE"), curator)
    source.refresh_from_db()
    assert sync(source).status == "NO_CHANGES"
    publish(origin, boxed(BANNERS[2]), {"/lei3": 15})
    assert sync(source).documents_changed == 6


def test_the_edit_that_teaches_a_template_is_recorded_on_pages_that_had_minor_changes(origin):
    def show(box, day):
        return publish(origin, lambda markup: beside(boxed(box)(markup), f"Inscrições até {day}"))

    source = add_source(show(BANNERS[0], "30/06"))
    for box in BANNERS[:2]:
        show(box, "15/07")
        assert sync(source).status == "NO_CHANGES"
    assert edits()[1:] == [[(BANNERS[0], BANNERS[1])]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("As propostas são recebidas até 30/06/2026.", "As propostas são recebidas até 15/07/2026."),
        ("Situação do processo: em andamento regular", "Situação do processo: arquivado na origem"),
        ("§ 9º Os casos omissos cabem à diretoria.", "§ 9º Os casos omissos cabem ao conselho."),
    ],
)
def test_a_shared_term_status_or_provision_stays_content(origin, old, new):
    source = add_source(publish(origin, boxed(old)))
    publish(origin, boxed(new))
    assert (sync(source).documents_changed, RegionRule.objects.count()) == (6, 0)


def test_a_paragraph_that_records_share_is_content_when_only_one_edits_it(origin):
    def record(path, place="no auditório da sede, com entrada livre"):
        body = f"<p>Chamada pública {path} para projetos.</p><div class='c7'>A apresentação acontece {place}.</div>"
        origin.serve(path, page(body, f"Chamada {path}"))

    for path in PATHS:
        record(path)
    source = add_source(origin.serve("/", index(*PATHS)))
    record("/lei2", "por videoconferência, mediante convite")
    assert (sync(source).documents_changed, RegionRule.objects.count()) == (1, 0)
