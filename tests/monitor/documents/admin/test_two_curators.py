"""Two curators have the same page open, and each acts on what she saw."""

import io
import zipfile
from importlib import import_module

import pytest
from django.db import connection
from django.utils import timezone

from audit.models import AuditEvent
from ingestion.models import Change, Note, Version
from monitor.proof.evidence import write_package
from monitor.proof.service import report_for
from tests.support.api import API, api_as
from tests.support.engine import sync
from tests.support.pages import law
from tests.support.screens import Visitor, at


@pytest.fixture
def other(db):
    return Visitor("bruno", "curator")


def opened(visitor, change):
    return visitor.open(at("ingestion_change_change", change))


def test_notes_add_up_whatever_button_carries_them(curator, other, viewer, pending):
    stale = opened(other, pending).values("Aprovar")
    curator.submit(at("ingestion_change_note", pending), note="Afeta o SAC.")
    assert Change.objects.get(pk=pending.pk).reviewed_at is None
    other.submit(at("ingestion_change_review", pending), **stale)
    for _ in range(2):
        curator.submit(at("ingestion_change_review", pending), note="Falei com o <b>jurídico</b>.")
    other.submit(at("ingestion_change_approve", pending), **stale | {"note": "De acordo."})

    screen = opened(viewer, pending)
    assert screen.texts(".dt-thread strong") == ["carla", "carla", "bruno"]
    assert screen.texts(".dt-thread p") == ["Afeta o SAC.", "Falei com o <b>jurídico</b>.", "De acordo."]
    assert "Revisada por bruno" in screen.text
    assert curator.submit(at("ingestion_change_note", pending), note=" ").texts(".dt-error")


def test_notes_in_the_api_and_in_the_evidence(pending, source):
    address = f"{API}changes/{pending.pk}/notes/"
    assert api_as("curator", "ana").post(address, {"text": "Primeira."}).status_code == 201
    api_as("curator", "rui").post(f"{API}changes/{pending.pk}/review/", {"note": "Segunda."})
    assert api_as("curator").post(address, {"text": " "}).status_code == 400
    notes = api_as("viewer").get(address).json()["results"]
    assert [(note["author"], note["text"]) for note in notes] == [("rui", "Segunda."), ("ana", "Primeira.")]
    assert AuditEvent.objects.get(action="CHANGE.NOTED").actor == "ana"

    write_package(report_for(source, "", ""), None, file := io.BytesIO())
    with zipfile.ZipFile(file) as package:
        noted = [
            name for name in package.namelist() if b"Primeira." in (data := package.read(name)) and b"Segunda." in data
        ]
    assert {name.rpartition(".")[2] for name in noted} >= {"html", "csv"}


def test_upgrade_starts_each_thread_with_the_note_already_written(curator, pending):
    written = {"review_note": "Antiga.", "reviewed_by": curator.user, "reviewed_at": timezone.now()}
    Change.objects.filter(pk=pending.pk).update(**written)
    with connection.cursor() as cursor:
        cursor.execute(import_module("ingestion.migrations.0008_keep_written_notes").START_THREADS)
    note = Note.objects.get()
    assert (note.change, note.text, note.author, note.created_at) == (pending, *written.values())


def test_rejection_is_undone_only_knowingly(curator, other, pending):
    stale = opened(other, pending).values("Aprovar")
    curator.submit(at("ingestion_change_reject", pending))
    late = other.submit(at("ingestion_change_approve", pending), **stale | {"note": "Pode entrar."})
    assert (Version.objects.count(), late.texts("textarea")) == (1, ["Pode entrar."])

    other.submit(at("ingestion_change_approve", pending), **late.values("desfazendo a rejeição"))
    assert Version.objects.get(in_force=True).valid_from == pending.detected_at
    assert AuditEvent.objects.get(action="CHANGE.APPROVED").details["undoes_rejection"]


def test_after_a_rejection_the_next_change_says_what_it_holds_and_since_when(curator, pending, source, origin):
    curator.submit(at("ingestion_change_reject", pending))
    sync(source)
    origin.serve("/lei", law(15).replace("15 dias", "15 dias úteis").replace("anual", "mensal"))
    following = sync(source).detections.get().change
    assert following.previously_seen_at == pending.previously_seen_at

    screen = opened(curator, following)
    assert "contém redação já rejeitada: Art. 2º." in screen.text
    assert at("ingestion_change_change", pending) in screen.links()
    since = curator.open(at("ingestion_change_change", following), as_told="true")
    assert "30" in screen.texts("del")
    assert "30" not in since.texts("del")

    assert "desfazendo" not in opened(curator, pending).text
    refusal = api_as("curator").post(f"{API}changes/{pending.pk}/approve/")
    assert (refusal.status_code, "já não exibe" in refusal.json()["detail"]) == (409, True)

    origin.serve("/lei", law(20))
    assert sync(source).detections.get().change.rejected_wording == []


def test_what_the_source_no_longer_shows_leaves_the_queue(curator, pending, source, origin):
    def queue():
        return curator.open(at("ingestion_change_changelist"), show="to-review").texts("#result_list tbody tr")

    for page, syncs in ((law(10), 1), ("<h1>Voltamos logo</h1>", 3)):
        origin.serve("/lei", page)
        for _ in range(syncs):
            sync(source)
        assert len(queue()) == 1
    origin.serve("/lei", law())
    withdrawal = sync(source).detections.get().change
    assert queue() == []
    assert "Nenhuma mudança espera revisão" in curator.open(at("index")).text
    assert "Recuo da fonte" in opened(curator, withdrawal).text
    assert not [change for change in Change.objects.all() if "A revisar" in opened(curator, change).texts(".dt-badge")]
