import pytest

from ingestion.models import Document, Version
from monitor.collectors.connectors.ons import _code
from tests.support.engine import reconcile, sync

FIRST, SECOND = "Submódulo 6.7-RS_2024.07", "Submódulo 6.7-RS_2026.04"


def test_a_new_revision_is_one_change_that_names_the_item(ons, news):
    ons.publish("a", 30, FIRST)
    source = ons.add_source(f"{ons.url}/garproxy/_api/web/lists/getbytitle('ecm-documents')/items?$top=1")
    ons.publish("a", 45, SECOND)
    ons.rows["a"]["vigenciaFim"] = "2027-12-31T03:00:00Z"
    sync(source)
    (change,) = news()
    assert (change.kind, change.document.key) == ("MODIFIED", "Submódulo 6.7-RS")
    assert [("2.1" in item["path"], "45 dias" in item["new"]) for item in change.provisions] == [(True, True)]
    stated = Version.objects.order_by("number").values_list("snapshot__metadata", flat=True)
    assert [(item["revisao"], item["vigenciaInicio"], item["vigenciaFim"]) for item in stated] == [
        ("2024.07", "2026-04-15T03:00:00Z", None),
        ("2026.04", "2026-04-15T03:00:00Z", "2027-12-31T03:00:00Z"),
    ]


def test_a_corrected_file_wins_over_its_original_until_it_leaves_the_list(ons, news):
    ons.publish("original", 30, SECOND)
    source = ons.add_source()
    ons.publish("corrected", 31, f"{SECOND}_Retificado")
    ons.rows = dict(reversed(ons.rows.items()))
    assert [sync(source).status, sync(source).status] == ["COMPLETED", "NO_CHANGES"]
    ons.withdraw("corrected")
    sync(source)
    assert ["31 dias" in change.provisions[0]["new"] for change in news()] == [True, False]
    assert Document.objects.get().listed


def test_a_revision_that_reconciliation_saw_never_undoes_a_later_one(ons):
    ons.publish("a", 30, FIRST)
    source = ons.add_source()
    ons.publish("a", 45, SECOND)
    assert reconcile(source).different == 1
    ons.publish("later", 60, "Submódulo 6.7-RS_2026.11")
    sync(source)
    assert Version.objects.get(in_force=True).snapshot.metadata["revisao"] == "2026.11"


def test_dates_restated_for_the_same_file_are_kept_and_are_no_change(ons):
    ons.publish("a")
    source = ons.add_source()
    ons.rows["a"]["vigenciaFim"] = "2027-06-30T03:00:00Z"
    assert sync(source).status == "NO_CHANGES"
    assert Version.objects.get().snapshot.metadata["vigenciaFim"] == "2027-06-30T03:00:00Z"


def test_a_document_leaves_the_list_and_returns_but_an_empty_or_cut_list_is_a_failure(ons):
    ons.publish("a")
    ons.publish("b")
    source = ons.add_source()
    ons.withdraw("a")
    sync(source)
    assert Document.objects.get(listed=False).key == "Submódulo 6.1-RS"
    ons.publish("a")
    assert sync(source).status == "NO_CHANGES"
    ons.envelope = {"odata.nextLink": ons.url}
    assert "incompleta" in sync(source).error
    ons.envelope = {"value": []}
    assert sync(source).status == "FAILED"
    assert Document.objects.filter(listed=True).count() == 2


def test_only_the_chosen_modules_are_collected(ons):
    ons.publish("a", 30, "Submódulo 2.10-RQ_2025.02")
    ons.publish("b", 30, "Submódulo 4.2-RS_2024.07")
    ons.add_source(modules="2, 6")
    assert Document.objects.get().title == "Submódulo 2.10-RQ · Intervenções a"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Submódulo 6.7-RS_2026.04_Retificado", "Submódulo 6.7-RS"),
        ("SUBMODULO  6.7 - rs_2026.04", "Submódulo 6.7-RS"),
        ("Submo\u0301dulo 6.7-RS_2026.04", "Submódulo 6.7-RS"),
        ("Submódulo 6.7-OP_2026.04", "Submódulo 6.7-OP"),
        ("Submódulo 6.7-RS_2026.04_Anexo A", "Submódulo 6.7-RS_Anexo A"),
        ("IO-ON.NE.2SO_Rev.146", "IO-ON.NE.2SO"),
    ],
)
def test_a_file_name_gives_the_code_of_its_document(name, code):
    assert _code(name, "2026.04", "")[0] == code
