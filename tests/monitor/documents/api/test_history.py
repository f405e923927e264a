import hashlib

from ingestion.models import Document
from tests.support.api import API, api_as, march, registered, show
from tests.support.engine import add_source, sync, work
from tests.support.pages import law


def results(client, path):
    return client.get(API + path).json()["results"]


def test_every_check_is_logged_and_every_original_can_be_verified(transactional_db, origin):
    client = api_as("viewer")
    source = add_source(origin.serve("/lei", law(30)), max_depth=0)
    for days in (30, 20, 20, None, 20, 10, 10, 5, 5):
        origin.serve("/lei", law(days), status=200 if days else 403)
        sync(source)
    syncs = results(client, f"connections/{source.pk}/syncs/")[::-1]
    checks = [check for row in syncs for check in results(client, f"syncs/{row['id']}/checks/")]
    assert [row["status"] for row in syncs].count("FAILED") == 1
    assert [check["outcome"] for check in checks].count("MODIFIED") == 3
    assert [check["http_status"] for check in checks] == [200, 304, 200, 304, 403, 304, 200, 304, 200, 304]
    assert {check["url"] for check in checks} == {origin.url("/lei")}

    (document,) = results(client, f"documents/?connection={source.pk}")
    versions = results(client, f"documents/{document['id']}/versions/")
    assert [(row["number"], row["in_force"]) for row in versions] == [(4, True), (3, False), (2, False), (1, False)]
    for version, days in zip(versions, (5, 10, 20, 30), strict=True):
        original = client.get(f"{API}versions/{version['id']}/original/").content
        assert (original, hashlib.sha256(original).hexdigest()) == (law(days).encode(), version["sha256"])


def test_a_reconciliation_shows_what_it_checked_and_found(transactional_db, origin):
    client, constant = api_as("curator"), {"ETag": '"sempre"'}
    source = add_source(origin.serve("/lei", law(30), headers=constant), max_depth=0)
    origin.serve("/lei", law(15), headers=constant)
    started = client.post(f"{API}connections/{source.pk}/reconcile/").json()["id"]
    work()
    report = client.get(f"{API}reconciliations/{started}/").json()
    assert (report["status"], report["different"], report["pages_checked"]) == ("DRIFTED", 1, 1)
    assert [row["kind"] for row in results(client, f"reconciliations/{started}/findings/")] == ["DIFFERENT"]
    assert client.get(f"{API}syncs/{started}/").status_code == 404


def test_an_original_is_only_ever_a_download(viewer):
    change = show(registered(), law() + "<script>alert(1)</script>", march(1), key='a"%0d%0a<b>.php')
    response = viewer.get(f"{API}versions/{change.new_version_id}/original/", HTTP_ACCEPT="text/html")
    assert response["Content-Disposition"] == 'attachment; filename="a_b.html"'
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == ("application/octet-stream", "nosniff")
    assert "sandbox" in response["Content-Security-Policy"]


def test_a_pending_change_waits_for_its_approval(curator):
    source = registered()
    text = f"{API}documents/{show(source, law(30), march(1)).document_id}/text/"
    show(source, law(15), march(2), hold=True)
    (pending,) = results(curator, f"changes/?connection={source.pk}&status=PENDING&kind=MODIFIED")
    assert [(row["article"], row["kind"]) for row in pending["provisions"]] == [("2", "MODIFIED")]
    before = curator.get(text).json()
    assert "30 dias" in before["text"]
    assert before["unapplied_changes"] == [pending]
    assert curator.get(f"{API}changes/{pending['id']}/original/").content == law(15).encode()

    approved = curator.post(f"{API}changes/{pending['id']}/approve/").json()
    after = curator.get(text).json()
    assert (approved["status"], approved["decided_by"]) == ("APPLIED", "curator")
    assert (after["version"], after["number"], after["unapplied_changes"]) == (approved["new_version"], 2, [])
    assert curator.post(f"{API}changes/{pending['id']}/reject/").status_code == 409


def test_a_new_document_is_not_listed_until_approved(curator):
    change = show(registered(), law(), march(1), hold=True)
    assert results(curator, "documents/") == []
    text = curator.get(f"{API}documents/{change.document_id}/text/")
    assert (text.status_code, text.json()["text"], len(text.json()["unapplied_changes"])) == (404, None, 1)
    assert curator.post(f"{API}changes/{change.pk}/reject/").json()["status"] == "REJECTED"
    assert results(curator, "documents/") == []


def test_changes_are_reviewed_and_filtered(curator):
    source = registered()
    first, second = show(source, law(30), march(1)), show(source, law(15), march(5))
    assert curator.post(f"{API}changes/{first.pk}/review/", {"note": "Visto"}).json()["review_note"] == "Visto"
    expected = {
        "reviewed=true": [first.pk],
        "reviewed=false": [second.pk],
        "baseline=true": [],
        "since=2026-03-05": [second.pk],
        "until=2026-03-01": [first.pk],
        f"context={source.context_id}": [second.pk, first.pk],
        f"connection={source.pk + 1}": [],
    }
    assert {query: [row["id"] for row in results(curator, f"changes/?{query}")] for query in expected} == expected


def test_a_date_is_read_in_the_time_zone_of_the_source(viewer):
    for zone, number in (("America/Sao_Paulo", 2), ("Asia/Tokyo", 1)):
        source = registered(f"/{zone}", monitoring={"timezone": zone})
        show(source, law(30), march(1))
        show(source, law(15), march(4, hour=1))
        path = f"{API}documents/{Document.objects.get(source=source).pk}/text/"
        assert viewer.get(f"{path}?at=2026-03-03").json()["number"] == number
    assert viewer.get(f"{path}?at=2026-03-04T01:00:00+00:00").json()["number"] == 2
    assert viewer.get(f"{path}?at=2026-02-01").status_code == 404
    assert list(viewer.get(f"{path}?at=ontem").json()) == ["at"]


def test_the_feed_resumes_from_its_cursor(viewer):
    source = registered()
    changes = [show(source, law(day), march(day)).pk for day in (1, 2, 3)]
    first = viewer.get(f"{API}changes/feed/?page_size=2").json()
    second = viewer.get(f"{API}changes/feed/", {"after": first["cursor"]}).json()
    assert [row["id"] for row in first["results"] + second["results"]] == changes
    end = viewer.get(f"{API}changes/feed/", {"after": second["cursor"]}).json()
    assert end == {"results": [], "cursor": second["cursor"]}


def test_only_admins_read_events_that_have_no_source(viewer):
    registered()
    assert {row["action"] for row in results(viewer, "audit-events/")} == {"DISCOVERY.ENSURE_SOURCE"}
    issued = results(api_as("admin"), "audit-events/?action=TOKEN.ISSUED")
    assert len(issued) == 2
    assert viewer.get(f"{API}audit-events/{issued[0]['id']}/").status_code == 404


def test_a_long_change_comes_whole_abridged_or_page_by_page(curator):
    source = registered()
    show(source, law(30), march(1))
    change = show(source, law(15), march(2), hold=True)
    provisions = [{"path": f"Art. {n}", "new": 'Ação “x” \\ "y"\n\u2028😀', "article": None} for n in range(45)]
    change.provisions = provisions
    change.save()
    address = f"{API}changes/{change.pk}/"
    assert curator.post(f"{address}approve/?max_provisions=-1").status_code == 400
    assert curator.post(f"{address}approve/?max_provisions=1").json()["provisions"] == provisions[:1]
    for query, shown in (("", 45), ("max_provisions=0", 0), ("max_provisions=7", 7), ("max_provisions=99", 45)):
        answers = [results(curator, f"changes/?{query}")[0], results(curator, f"changes/feed/?{query}")[-1]]
        for answer in (*answers, curator.get(f"{address}?{query}").json()):
            assert (answer["provisions"], answer["provisions_total"]) == (provisions[:shown], 45)
    last = curator.get(f"{address}provisions/?page=3").json()
    assert (last["count"], last["next"], last["results"]) == (45, None, provisions[40:])
    change.provisions = []
    change.save()
    assert results(curator, f"changes/{change.pk}/provisions/") == []
    assert curator.get(f"{API}changes/{change.pk + 1}/provisions/").status_code == 404
