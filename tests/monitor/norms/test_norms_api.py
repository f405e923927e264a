import pytest

from audit.models import AuditEvent
from tests.support.api import API, api_as, registered
from tests.support.norm_pass import LAW_URN, act, analysed, law, run_pass, wording
from tests.support.pages import paragraphs

POLICY = paragraphs("Art. 1º Seguimos o art. 2º da Lei nº 7.001/2010.", "Art. 2º Seguimos o art. 3º da Lei dos Prazos.")


@pytest.fixture
def viewer(db):
    return api_as("viewer")


@pytest.fixture
def curator(db):
    return api_as("curator")


@pytest.fixture
def ids(db):
    source = registered()
    pages = {"law": law(), "act": act({2: 20}, effect="em 1º de abril de 2026"), "policy": POLICY}
    return {key: analysed(source, key, html).document_id for key, html in pages.items()}


def results(client, path, **query):
    answer = client.get(API + path, query)
    assert answer.status_code == 200, answer.content
    return answer.json()["results"]


@pytest.mark.parametrize("typed", [LAW_URN, "urn:lex:br:federal:lei:2010;7001", "Lei 7.001/2010"])
def test_a_norm_is_found_by_any_of_its_names(viewer, ids, typed):
    [norm] = results(viewer, "norms/", urn=typed)
    assert (norm["urn"], norm["status"], norm["documents"]) == (LAW_URN, "IN_FORCE", [ids["law"]])


def test_documents_amendments_and_citations(viewer, ids):
    named = {each["id"]: each["norm"] for each in results(viewer, "documents/")}
    assert (named[ids["law"]], named[ids["policy"]]) == (LAW_URN, None)

    [amendment] = results(viewer, "amendments/", document=ids["law"])
    expected = {"act": ids["act"], "target": "Art. 2º", "kind": "WORDED", "text": wording(2, 20)}
    assert amendment.items() >= (expected | {"effective_on": "2026-04-01", "state": "ANNOUNCED"}).items()
    assert results(viewer, "amendments/", act=ids["act"], article="art. 2º") == [amendment]
    assert results(viewer, "amendments/", document=ids["act"]) == results(viewer, "amendments/", document=0) == []

    citing = results(viewer, "citations/", document=ids["law"], article=2)
    assert (ids["policy"], "Art. 1º") in [(each["document"], each["path"]) for each in citing]
    assert results(viewer, "citations/", document=ids["law"], article=3) == []


@pytest.mark.parametrize(("path", "name"), [("norms/", "urn"), ("citations/", "article"), ("amendments/", "state")])
def test_a_bad_filter_is_named(viewer, path, name):
    answer = viewer.get(API + path, {name: "qualquer coisa"})
    assert answer.status_code == 400
    assert name in answer.json()


def test_a_curator_names_a_norm(curator, viewer, ids):
    path = f"{API}norms/{results(viewer, 'norms/', urn=LAW_URN)[0]['id']}/names/"
    assert viewer.post(path, {"name": "Lei dos Prazos"}, format="json").status_code == 403
    for refused in ("CLT", "Lei 8.078/1990", "x", "***"):
        assert curator.post(path, {"name": refused}, format="json").status_code == 400
    assert curator.post(path, {"name": "Lei dos Prazos"}, format="json").json()["popular_names"] == ["Lei dos Prazos"]
    run_pass()

    assert [each["document"] for each in results(viewer, "citations/", urn="lei dos prazos", article=3)] == [
        ids["policy"]
    ]
    assert AuditEvent.objects.get(action="NORM.NAME_ADDED").actor == "curator"


def test_a_curator_corrects_an_identity_and_undoes_it(curator, viewer, ids):
    path, town = f"{API}identities/{ids['law']}/correction/", "urn:lex:br;sao.paulo;campinas:municipal:lei:2010;7001"
    assert viewer.post(path, {"norm": town}, format="json").status_code == 403
    assert curator.post(path, {"norm": "Lei 7.001"}, format="json").status_code == 400
    assert curator.post(path, {"norm": town}, format="json").status_code == 202
    run_pass()
    assert results(viewer, "norms/", document=ids["law"])[0]["urn"] == town
    assert results(viewer, "amendments/", document=ids["law"]) == []
    assert results(viewer, "norms/", urn=LAW_URN)[0]["status"] == "UNKNOWN"
    assert AuditEvent.objects.get(action="NORM.IDENTITY_CORRECTED").details["before"] == LAW_URN

    assert curator.delete(path).status_code == 202
    run_pass()
    assert len(results(viewer, "amendments/", document=ids["law"])) == 1
