import gzip
import random
from datetime import datetime
from io import BytesIO, StringIO
from itertools import pairwise

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import ingestion.versions.backfill
from audit.models import AuditEvent
from ingestion.models import Change, Document, Snapshot
from ingestion.search.models import Passage
from ingestion.versions.backfill import Capture, backfill
from ingestion.versions.history import text_at
from ingestion.versions.snapshots import reading_of
from monitor.research.captures import moment_in_name
from tests.support.api import march, registered, show
from tests.support.pages import law, page
from tests.support.research import articles, catch_up


@pytest.fixture
def source(db):
    source = registered()
    show(source, law(30), march(20))
    return source


def load(*captures, **options):
    """Each capture is a day of March and the deadline that the law then gave."""
    given = [Capture(f"{day}.htm", march(day), law(days).encode()) for day, days in captures]
    return [result.outcome for result in backfill(Document.objects.get(), given, None, **options)]


def history():
    """(deadline, first seen, last seen, replaced), checking the numbers on the way."""
    document = Document.objects.get()
    versions = list(document.versions.order_by("valid_from"))
    assert [version.number for version in versions] == list(range(1, len(versions) + 1))
    return [
        (
            int(reading_of(v.snapshot, document.source.rules).text.split("prazo de ")[1].split()[0]),
            *(v.valid_from.day, v.last_seen_at.day, v.valid_to and v.valid_to.day),
        )
        for v in versions
    ]


def run(*arguments):
    printed = StringIO()
    call_command("backfill", *map(str, arguments), stdout=printed)
    return printed.getvalue()


def test_captures_become_versions_once_and_alert_no_one(source):
    catch_up()
    captures = [(1, 10), (3, 10), (5, 20), (9, 30)]
    assert load(*captures, dry_run=True) == ["EXTENDED", "ADDED", "ADDED", "EXTENDED"]
    assert (history(), Snapshot.objects.count()) == ([(30, 20, 20, None)], 1)
    load(*captures)
    assert load(*captures) == ["KNOWN"] * 4
    assert history() == [(10, 1, 3, 5), (20, 5, 5, 9), (30, 9, 20, None)]
    assert Change.objects.count() == 1
    assert len(AuditEvent.objects.get(action="DOCUMENT.BACKFILLED").details["captures"]) == 4
    catch_up()
    assert sorted(passage.valid_from.day for passage in Passage.objects.filter(article="2")) == [1, 5, 9]
    assert show(source, law(40), march(25)).new_version.number == 4


def test_bytes_that_come_back_are_read_once_and_keep_their_own_date_and_name(source, monkeypatch):
    read, read_again = [], ingestion.versions.backfill.read_again
    monkeypatch.setattr(ingestion.versions.backfill, "read_again", lambda *args: read.append(1) or read_again(*args))
    load((1, 10), (3, 20), (5, 10), (7, 20))
    assert len(read) == 2
    assert history() == [(10, 1, 1, 3), (20, 3, 3, 5), (10, 5, 5, 7), (20, 7, 7, 20), (30, 20, 20, None)]
    loaded = Snapshot.objects.filter(captured_at__lt=march(20)).order_by("captured_at")
    assert [(s.captured_at.day, *s.metadata.values()) for s in loaded] == [(d, f"{d}.htm") for d in (1, 3, 5, 7)]


def test_another_text_between_two_equal_ones_makes_three_versions(source):
    load((2, 30))
    load((8, 10))
    assert history() == [(30, 2, 2, 8), (10, 8, 8, 20), (30, 20, 20, None)]


@pytest.mark.parametrize("seed", range(4))
def test_in_any_order_every_capture_ends_up_the_text_of_its_day(source, seed):
    rng = random.Random(seed)
    captures = [(day, rng.choice([10, 20, 30])) for day in rng.sample(range(1, 20), 10)]
    for batch in (captures[:3], captures[3:6], captures):
        assert "REFUSED" not in load(*batch)
    for day, days in captures:
        assert f"{days} dias" in text_at(Document.objects.get(), march(day)).reading.text
    versions = history()
    assert all(one[3] == other[1] and one[0] != other[0] for one, other in pairwise(versions))


def test_what_datta_itself_saw_is_never_overruled(source):
    for day, html in [(22, law(30)), (24, None), (26, law(30))]:
        show(source, html, march(day))
    show(source, law(50), march(28), hold=True)
    assert load((21, 10), (23, 10), (25, 30), (29, 50)) == ["REFUSED", "ADDED", "REFUSED", "REFUSED"]
    assert history() == [(30, 20, 22, 23), (10, 23, 23, 24), (30, 26, 26, None)]


def test_links_that_a_browser_rewrote_on_saving_make_no_version(db):
    linked = law(30).replace("relatório anual", '<a href="{}/anual.pdf">relatório anual</a>')
    show(registered(), linked.format("/docs"), march(20))
    saved = Capture("lei.htm", march(5), linked.format("lei_files").encode())
    served = saved._replace(at=march(1), headers=(("Server", "x"),))
    results = backfill(Document.objects.get(), [served, saved], None)
    assert [result.outcome for result in results] == ["ADDED", "EXTENDED"]


def test_a_capture_newer_than_the_last_check_cannot_hide_a_change(source):
    assert load((21, 45)) == ["REFUSED"]
    assert show(source, law(45), march(22)).kind == "MODIFIED"


def test_a_sync_in_the_middle_of_a_backfill_is_not_overwritten(source, monkeypatch):
    store = ingestion.versions.backfill._store
    monkeypatch.setattr(
        ingestion.versions.backfill, "_store", lambda *args: (show(source, law(40), march(25)), store(*args))[1]
    )
    load((1, 10))
    assert history() == [(10, 1, 1, 20), (30, 20, 20, 25), (40, 25, 25, None)]


def test_block_pages_empty_files_and_other_documents_are_refused(db):
    one, other = (
        articles(*(f"{word} {n} {word}s {n * 7} fim{word}" for n in range(90))) for word in ("tarifa", "pena")
    )
    show(registered(), one, march(20))
    blocked = page("<p>Acesso negado. Sua requisição foi bloqueada.</p>", "Access Denied")
    captures = [Capture("x", march(day), html.encode()) for day, html in enumerate([blocked, "", other], 1)]
    for force, last in [(False, "REFUSED"), (True, "ADDED")]:
        results = backfill(Document.objects.get(), captures, None, force=force)
        assert [result.outcome for result in results] == ["REFUSED", "REFUSED", last]


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        ("l13079_2017-06-30.htm", "2017-06-30T00:00-03:00"),
        ("l0020-1891_2017-06-22 (1).htm", "2017-06-22T00:00-03:00"),
        ("lei 20240331.pdf", "2024-03-31T00:00-03:00"),
        ("lei_31.03.2024.htm", "2024-03-31T00:00-03:00"),
        ("lei_2024-03-31T14-30.htm", "2024-03-31T14:30-03:00"),
        ("20240331143005.html", "2024-03-31T14:30:05Z"),
    ],
)
def test_dates_are_read_from_names(name, moment):
    assert moment_in_name(name, "America/Sao_Paulo") == datetime.fromisoformat(moment)


@pytest.mark.parametrize("name", ["lei_01-02-2024.htm", "2023-01-05_2024-01-05.htm", "lei.htm", "a_2024-02-30.htm"])
def test_ambiguous_or_missing_dates_are_refused(name):
    with pytest.raises(ValidationError, match="--at"):
        moment_in_name(name, "America/Sao_Paulo")


def test_the_command_loads_nothing_unless_every_file_has_a_date(source, tmp_path):
    dated, undated = tmp_path / "lei_2026-03-01.htm", tmp_path / "lei.htm"
    dated.write_text(law(10))
    undated.write_text(law(20))
    document = Document.objects.get()
    for arguments in ([document.pk, dated, undated], [document.pk, tmp_path / "falta"], [0, dated], [dated, dated]):
        with pytest.raises(CommandError):
            run(*arguments)
    assert len(history()) == 1
    assert "01/03/2026 00:00  lei_2026-03-01.htm: nova versão" in run(document.url, dated)
    run(document.pk, undated, "--at", "05/03/2026")
    assert history() == [(10, 1, 1, 5), (20, 5, 5, 20), (30, 20, 20, None)]


def archive(path, *answers):
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=path.suffix == ".gz")
        for day, url, status, html in answers:
            date = {"WARC-Date": f"2026-03-{day:02}T12:00:00Z"}
            if html:
                http = StatusAndHeaders(status, [("Content-Encoding", "gzip")], protocol="HTTP/1.1")
                body = gzip.compress(html.encode())
                record = writer.create_warc_record(url, "response", BytesIO(body), len(body), "", date, None, http)
            else:
                digest = record.rec_headers["WARC-Payload-Digest"]
                record = writer.create_revisit_record(url, digest, url, "", warc_headers_dict=date)
            writer.write_record(record)
    return path


@pytest.mark.parametrize("name", ["old.warc.gz", "old.warc"])
def test_a_warc_gives_the_good_answers_for_the_documents_address(source, tmp_path, name):
    url = Document.objects.get().url
    answers = [(1, url.replace("http", "https"), "200 OK", law(10)), (4, url, "", None)]
    answers += [(5, url + "/outra", "200 OK", law(77)), (6, url, "503 Busy", law(88))]
    with pytest.raises(CommandError, match="1 de 3"):
        run(url, archive(tmp_path / name, *answers))
    assert history() == [(10, 1, 4, 20), (30, 20, 20, None)]


@pytest.mark.parametrize("name", ["old.warc.gz", "old.warc"])
def test_a_warc_cut_short_gives_no_version(source, tmp_path, name):
    url = Document.objects.get().url
    whole = archive(tmp_path / name, (1, url, "200 OK", law(10))).read_bytes()
    for size in range(0, len(whole) - 30, 67):
        (tmp_path / name).write_bytes(whole[:size])
        with pytest.raises(CommandError):
            run(url, tmp_path / name, "--force")
    assert len(history()) == 1
