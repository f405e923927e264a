"""Minor changes on screen and in the API."""

import pytest

from ingestion.models import Change, Document, RegionRule
from tests.support.engine import add_source, sync
from tests.support.pages import index, law
from tests.support.screens import at


def publish(origin, day):
    for path, markup in (("/lei", law()), ("/", index("/lei"))):
        url = origin.serve(path, markup.replace("</main>", f"</main><aside><p>Inscrições até {day} &lt;b></p></aside>"))
    return url


@pytest.fixture
def notice(transactional_db, origin):
    source = add_source(publish(origin, "30/06"))
    publish(origin, "15/07")
    sync(source)
    return Change.with_minor.get(minor=True)


def test_it_shows_on_the_source_and_on_each_page_and_in_no_queue(viewer, notice):
    address = at("ingestion_change_change", notice)
    pages = [at("ingestion_document_change", document) for document in Document.objects.all()]
    assert len(pages) == 2
    for page in (at("monitor_connection_change", notice.document.source_id), *pages):
        assert address in viewer.open(page).links()
    for page in ("/admin/", "/admin/ingestion/change/?show=all", "/admin/ingestion/change/?show=to-review"):
        assert address not in viewer.open(page).links()
    screen = viewer.open(address)
    assert ("<b>" in screen.text, screen.texts(".dt-region button")) == (True, [])
    assert b"15/07" in viewer.get(at("ingestion_change_original", notice)).content
    assert viewer.post(at("ingestion_change_ignore-region", notice)).status_code == 403


@pytest.mark.parametrize(("view", "kind"), [("make-content", "CONTENT"), ("ignore-region", "IGNORED")])
def test_one_click_decides_on_a_region_and_another_undoes_it(curator, notice, view, kind):
    values = curator.open(at("ingestion_change_change", notice)).values("Ignorar esta região")
    assert "não tem trecho nesta região" in curator.submit(at(f"ingestion_change_{view}", notice), region="body").html
    curator.submit(at(f"ingestion_change_{view}", notice), **values)
    assert RegionRule.objects.get().kind == kind
    source_id = notice.document.source_id
    screen = curator.open(at("monitor_connection_change", source_id))
    screen = curator.submit(at("monitor_connection_undo-region", source_id), **screen.values("Desfazer"))
    assert screen.texts("#region-rules") == []
    assert curator.post(at("ingestion_change_approve", notice)).status_code == 404


def test_the_api_lists_it_only_on_request(curator, notice):
    def listed(path):
        return [each["id"] for each in curator.get(f"/api/v1/{path}").json()["results"]]

    for path in ("changes/", "changes/?minor=false", "changes/feed/"):
        assert notice.pk not in listed(path)
    assert listed("changes/?minor=true") == [notice.pk]
    assert listed(f"changes/?minor=true&document={notice.shared.get().document_id}") == [notice.pk]
    shown = curator.get(f"/api/v1/changes/{notice.pk}/").json()
    assert (shown["minor"], shown["new_version"], shown["aside"][0]["new"]) == (True, None, "Inscrições até 15/07 <b>")

    asked = {"change": notice.pk, "region": shown["aside"][0]["region"], "decision": "CONTENT"}
    rule = curator.post("/api/v1/region-rules/", asked, content_type="application/json").json()
    source = f"/api/v1/connections/{rule['connection']}/"
    assert curator.get(source).json()["content_selector"] == asked["region"]
    assert curator.post(f"/api/v1/region-rules/{rule['id']}/undo/", content_type="application/json").json()["undone_at"]
    assert (curator.get(source).json()["content_selector"], listed("region-rules/?undone=false")) == ("", [])
