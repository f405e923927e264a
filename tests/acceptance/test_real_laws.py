"""Captures of Planalto, served as it serves them (no charset), through real workers."""

import hashlib

import pytest

from tests.support.pages import index

CPP_AMENDED = {"300-A", "310", "310-A", "312", "350-A", "350-B"}


@pytest.fixture
def publish(shared, origin):
    def publish(capture):
        body = (shared / "corpus" / "planalto" / f"{capture}.htm").read_bytes()
        origin.serve("/lei.htm", body, content_type="text/html")
        return body

    return publish


def test_scheduled_sync_versions_an_amended_code_once_and_the_admin_shows_how(origin, publish, register, admin_page):
    old = publish("cpp-compilado_2025-10-27")
    source = register(origin.serve("/", index("/lei.htm")))
    assert (source.first_sync["trigger"], source.first_sync["status"]) == ("ON_CREATE", "COMPLETED")
    assert source.first_sync["documents_new"] == 2

    new = publish("cpp-compilado_2026-02-27")
    sync = source.check_on_schedule()

    assert (sync["status"], sync["documents_new"], sync["documents_changed"]) == ("COMPLETED", 0, 1)
    assert len(source.versions(origin.url("/"))) == 1
    second, first = source.versions(origin.url("/lei.htm"))
    assert [(each["number"], each["in_force"]) for each in (first, second)] == [(1, False), (2, True)]
    assert first["valid_to"] == second["valid_from"]
    for version, body in ((first, old), (second, new)):
        assert version["sha256"] == hashlib.sha256(body).hexdigest()
        assert source.api.get(f"versions/{version['id']}/original/").content == body

    [change] = source.changes(kind="MODIFIED")
    amended = [each for each in change["provisions"] if each["kind"] != "ANNOTATED"]
    assert {each["article"] or each["path"] for each in amended} == {*CPP_AMENDED, "Livro I, Título IX-A"}

    redline = f"/admin/ingestion/change/{change['id']}/change/"
    assert redline in admin_page(f"/admin/monitor/sync/{sync['id']}/change/").xpath("//a/@href")
    page = admin_page(redline)
    shown = " ".join(page.text_content().split())
    assert all(each["path"] in shown for each in amended)
    assert "audiência de custódia" in shown
    assert "perfil genético" in " ".join(" ".join(page.xpath("//ins//text()")).split())


def test_unchanged_recheck_gets_only_304s(origin, publish, register):
    publish("cpp-compilado_2025-10-27")
    source = register(origin.serve("/", index("/lei.htm")))
    origin.log.clear()

    sync = source.check_now()

    assert (sync["status"], sync["pages_checked"]) == ("NO_CHANGES", 2)
    assert [(request.path, request.status) for request in origin.log] == [("/", 304), ("/lei.htm", 304)]
    assert [check["http_status"] for check in source.api.results(f"syncs/{sync['id']}/checks/")] == [304, 304]


def test_two_captures_of_one_text_make_one_version(origin, publish, register):
    old = publish("ldb-compilado_2026-02-24")
    source = register(origin.serve("/", index("/lei.htm")))
    assert publish("ldb-compilado_2026-03-01") != old

    assert source.check_now()["status"] == "NO_CHANGES"

    assert [request.status for request in origin.requests("/lei.htm")] == [200, 200]
    assert len(source.versions(origin.url("/lei.htm"))) == 1
    assert source.changes(kind="MODIFIED") == []


def test_civil_code_is_read_and_watched_to_its_last_article(origin, publish, register):
    body = publish("codigo-civil-compilado_2025-10-27")
    url = origin.url("/lei.htm")
    source = register(url, max_depth=0)

    text = source.api.get(f"documents/{source.document(url)['id']}/text/").json()["text"]
    assert "Toda pessoa é capaz de direitos e deveres na ordem civil" in text
    assert "Art. 2.046. Todas as remissões, em diplomas legislativos" in text

    before, _word, after = body.rpartition(b"legislativos")
    origin.serve("/lei.htm", before + b"normativos" + after, content_type="text/html")
    assert source.check_now()["documents_changed"] == 1
    [change] = source.changes(kind="MODIFIED")
    assert [(each["article"], each["kind"]) for each in change["provisions"]] == [("2046", "MODIFIED")]
