import hashlib
from itertools import chain, repeat

import pytest

from ingestion.models import Change, Document, Original, Version
from ingestion.reading import Reading
from ingestion.versions.recording import save_snapshots
from ingestion.versions.snapshots import reading_of
from monitor.engine.ingest import interpreting, worker
from monitor.models import Job
from monitor.sources.service import update_source
from tests.support.engine import add_source, outcomes, sync
from tests.support.origin import Response
from tests.support.pages import index, law, page

pytestmark = pytest.mark.usefixtures("transactional_db")

NOON = "Mon, 01 Jan 2024 12:00:00 GMT"
MAINTENANCE = "<html><body><h1>Voltamos logo</h1><p>Protocolo {}</p></body></html>"


def news():
    return list(Change.objects.filter(baseline=False).order_by("id").values_list("kind", "status"))


@pytest.fixture
def source(origin):
    origin.serve("/a", law())
    origin.serve("/b", law(title="Lei nº 2, de 2021"))
    return add_source(origin.serve("/", index("/a", "/b")))


def test_first_sync_keeps_every_page_as_a_baseline(source):
    run = source.runs.get()
    assert (run.trigger, run.status, run.pages_checked, run.documents_new) == ("ON_CREATE", "COMPLETED", 3, 3)
    assert Version.objects.filter(in_force=True).count() == 3
    assert news() == []
    assert not Job.objects.exists()


def test_unchanged_recheck_gets_only_304s_and_checks_the_links_of_an_unchanged_index(source, origin):
    origin.log.clear()
    before = Document.objects.get(url=origin.url("/a")).verified_at
    run = sync(source)
    assert run.status == "NO_CHANGES"
    assert sorted((request.path, request.status) for request in origin.log) == [("/", 304), ("/a", 304), ("/b", 304)]
    assert Document.objects.get(url=origin.url("/a")).verified_at > before


def test_same_bytes_without_validators_are_not_read_again(origin, monkeypatch):
    source = add_source(origin.serve("/", law(), validators=False))
    monkeypatch.setattr(interpreting, "_read", lambda answer: 1 / 0)
    assert sync(source).status == "NO_CHANGES"


def test_a_new_token_in_a_script_is_not_read_and_hides_no_change(origin, monkeypatch):
    def serve(days, token):
        return origin.serve("/", law(days) + f"<script>var token = '{token}'</script>", validators=False)

    source = add_source(serve(30, "AB12"))
    for days, token, status in [(30, "CD34", "NO_CHANGES"), (15, "EF56", "COMPLETED"), (30, "AB12", "COMPLETED")]:
        serve(days, token)
        with monkeypatch.context() as patch:
            if status == "NO_CHANGES":
                patch.setattr(interpreting, "_read", lambda answer: 1 / 0)
            assert sync(source).status == status
    origin.serve("/", law(45), validators=False)  # nothing to mask, so the earlier hash must go
    assert sync(source).status == "COMPLETED"
    serve(30, "GH78")
    assert sync(source).status == "COMPLETED"


def test_new_bytes_with_the_same_content_are_not_kept(source, origin):
    origin.serve("/a", law() + "<script>var token = 123</script>")
    assert sync(source).status == "NO_CHANGES"
    assert Original.objects.count() == 3
    origin.log.clear()
    sync(source)
    assert origin.requests("/a")[0].status == 304


def test_amendment_makes_one_version_and_names_the_article(source, origin):
    origin.serve("/a", law(days=15))
    run = sync(source)
    assert (run.status, run.documents_new, run.documents_changed) == ("COMPLETED", 0, 1)
    change = run.detections.get().change
    assert [(p["article"], p["kind"]) for p in change.provisions] == [("2", "MODIFIED")]
    new, old = change.document.versions.all()
    assert (old.in_force, new.in_force, old.valid_to) == (False, True, new.valid_from)
    assert old.valid_from <= old.last_seen_at == change.previously_seen_at < new.valid_from
    assert new.snapshot.original.data == law(days=15).encode()
    assert new.snapshot.original.sha256 == hashlib.sha256(law(days=15).encode()).hexdigest()


def test_going_back_to_an_old_text_is_a_third_version(source, origin):
    for days in (15, 30):
        origin.serve("/a", law(days=days))
        sync(source)
    versions = Version.objects.filter(document__url=origin.url("/a"))
    assert list(versions.values_list("number", "in_force")) == [(3, True), (2, False), (1, False)]


@pytest.mark.parametrize(("status", "body"), [(504, "timeout"), (403, "no"), (200, MAINTENANCE), (200, "")])
def test_failed_check_leaves_the_baseline_and_recovery_is_no_change(source, origin, status, body):
    origin.serve("/a", body, status=status)
    run = sync(source)
    assert (run.status, run.pages_failed) == ("PARTIAL", 1)
    assert origin.url("/a") in run.error
    origin.serve("/a", law())
    assert sync(source).status == "NO_CHANGES"
    assert (news(), Version.objects.count()) == ([], 3)


@pytest.mark.parametrize("status", [200, 304, 404, 500])
def test_failing_root_fails_the_sync(origin, status):
    run = add_source(origin.serve("/", "", status=status)).runs.get()
    assert run.status == "FAILED"
    assert run.error


def test_transient_errors_are_retried(source, origin):
    replies = iter([Response(status=502), None, Response(law(days=5))])
    origin.handle("/a", lambda request: next(replies))
    assert outcomes(sync(source))["/a"] == "MODIFIED"


def test_validators_are_not_saved_when_reading_fails(source, origin, monkeypatch):
    origin.serve("/a", law(days=15))
    with monkeypatch.context() as patch:
        patch.setattr(interpreting, "_read", lambda answer: 1 / 0)
        assert sync(source).status == "PARTIAL"
    assert outcomes(sync(source))["/a"] == "MODIFIED"


def test_answer_that_cannot_be_stored_costs_that_url_alone(source, origin, monkeypatch):
    def refuse(snapshots):
        if any(snapshot.url.endswith("/a") for snapshot in snapshots):
            raise ValueError
        save_snapshots(snapshots)

    origin.serve("/a", law(days=15))
    origin.serve("/b", law(days=16))
    with monkeypatch.context() as patch:
        patch.setattr("ingestion.versions.recording.save_snapshots", refuse)
        assert outcomes(sync(source)) == {"/": "UNCHANGED", "/a": "FAILED", "/b": "MODIFIED"}
    assert outcomes(sync(source))["/a"] == "MODIFIED"


def test_removal_needs_two_syncs_and_is_told_once(source, origin):
    origin.remove("/a")
    assert [sync(source).status for _ in range(3)] == ["PARTIAL", "COMPLETED", "NO_CHANGES"]
    document = Document.objects.get(url=origin.url("/a"))
    assert list(document.versions.values_list("in_force", flat=True)) == [False]
    origin.serve("/a", law())
    assert outcomes(sync(source))["/a"] == "RESTORED"
    assert news() == [("REMOVED", "APPLIED"), ("RESTORED", "APPLIED")]
    assert list(document.versions.values_list("in_force", flat=True)) == [True, False]


def test_misses_must_be_consecutive(source, origin):
    for status in (404, 403, 410):
        origin.serve("/a", "", status=status)
        sync(source)
    assert news() == []


def test_removed_root_is_told_and_still_fails_the_sync(origin):
    source = add_source(origin.serve("/lei", law()), max_depth=0)
    origin.remove("/lei")
    assert [sync(source).status for _ in range(3)] == ["FAILED"] * 3
    assert news() == [("REMOVED", "APPLIED")]


def test_persistent_impostor_goes_to_a_curator_on_the_third_sync(source, origin):
    for number in range(4):
        origin.serve("/a", MAINTENANCE.format(1000 + number))
        assert outcomes(sync(source))["/a"] == "BLOCKED"
        assert news() == ([("MODIFIED", "PENDING")] if number >= 2 else [])
    origin.serve("/a", law())
    assert sync(source).status == "NO_CHANGES"
    assert news() == [("MODIFIED", "SUPERSEDED")]


def test_missing_selector_fails_the_check(origin):
    source = add_source(origin.serve("/", law()), include_selector="main")
    origin.serve("/", law().replace("main>", "section>"))
    assert sync(source).checks.get().problem == "STRUCTURE"
    update_source(source, None, include_selector="section")
    assert sync(source).status == "NO_CHANGES"


def test_editing_a_rule_alerts_no_one(source, origin):
    origin.serve("/a", law().replace("</main>", "<p>Lote 1</p></main>"))
    sync(source)
    source = update_source(source, None, ignore_patterns=r"Lote \d+")
    origin.serve("/a", law().replace("</main>", "<p>Lote 2</p></main>"))
    assert sync(source).status == "NO_CHANGES"
    assert (
        "Lote" not in reading_of(Version.objects.filter(document__url=origin.url("/a"))[0].snapshot, source.rules).text
    )


def test_link_uncovered_by_a_rule_edit_is_no_news(origin):
    origin.serve("/a", law())
    root = origin.serve("/", page('<p>Normas deste órgão.</p><div id="mais"><a href="/a">Lei A</a></div>'))
    source = add_source(root, exclude_selector="#mais")
    update_source(source, None, exclude_selector="")
    assert outcomes(sync(source)) == {"/": "UNCHANGED", "/a": "NEW"}
    assert news() == []


def test_304_from_where_a_new_redirect_leads_proves_nothing(origin):
    dated = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}

    def answer(body):
        return lambda request: (
            Response(status=304) if "If-Modified-Since" in request.headers else Response(body, headers=dated)
        )

    origin.handle("/v1", answer(law()))
    origin.handle("/v2", answer(law(days=15)))
    source = add_source(origin.serve("/atual", "", status=302, headers={"Location": "/v1"}))
    origin.serve("/atual", "", status=302, headers={"Location": "/v2"})
    assert sync(source).documents_changed == 1


@pytest.mark.parametrize("modified", [NOON, "Mon, 01 Jan 2024 15:00:00 GMT"])
def test_date_that_is_not_in_the_past_is_no_validator(origin, modified):
    source = add_source(origin.serve("/", law(), headers={"Last-Modified": modified, "Date": NOON}, validators=False))
    origin.log.clear()
    sync(source)
    assert [request.headers["If-Modified-Since"] for request in origin.log] == [None]


def test_file_fetched_in_the_second_it_was_written_is_fetched_again_for_its_date(origin):
    dates = chain([NOON], repeat("Mon, 01 Jan 2024 12:00:01 GMT"))
    origin.handle("/", lambda request: Response(law(), headers={"Last-Modified": NOON, "Date": next(dates)}))
    sync(add_source(origin.url("/")))
    assert origin.log[-1].headers["If-Modified-Since"] == NOON


def test_server_that_refuses_conditions_is_asked_without_them(source, origin):
    origin.handle("/a", lambda request: Response(status=412) if request.headers["If-None-Match"] else Response(law(1)))
    assert outcomes(sync(source))["/a"] == "MODIFIED"


def test_page_cut_short_with_no_declared_length_is_no_version(source, origin):
    cut = b"HTTP/1.0 200 OK\r\n\r\n" + law().encode().split(b"Art. 4")[0]
    origin.handle("/a", lambda request: request.connection.sendall(cut))
    assert (sync(source).status, news()) == ("PARTIAL", [])


def test_change_read_under_a_rule_that_was_dropped_meanwhile_is_not_lost(origin, monkeypatch):
    source = add_source(origin.serve("/", page("<p>Lote 1</p>")), ignore_patterns=r"Lote \d+")
    origin.serve("/", page("<p>Lote 2</p>"))
    write = worker._write
    with monkeypatch.context() as patch:
        patch.setattr(worker, "_write", lambda *a: (update_source(source, None, ignore_patterns=""), write(*a)))
        sync(source)
    assert sync(source).documents_changed == 1


def test_page_whose_reader_crashed_is_kept_in_the_end_and_read_when_the_reader_recovers(origin, monkeypatch):
    origin.serve("/a", law())
    with monkeypatch.context() as patch:
        patch.setattr(
            "monitor.collectors.site.parsing.read", lambda *a, **k: Reading(unreadable="caiu", reader_crashed=True)
        )
        source = add_source(origin.serve("/", index("/a")))
        assert [sync(source).status for _ in range(2)] == ["FAILED", "COMPLETED"]
    assert outcomes(sync(source)) == {"/": "UNCHANGED", "/a": "NEW"}


def test_control_characters_do_not_stop_a_change_from_being_stored(source, origin):
    origin.serve("/a", law(days="1\x005 &#0; &#xD800;", title="Lei\x00"))
    assert outcomes(sync(source))["/a"] == "MODIFIED"
