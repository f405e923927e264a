import csv
import gzip
import hashlib
import io
import random
import subprocess
import sys
import tracemalloc
import zipfile
from collections import Counter
from pathlib import Path

import lxml.html
import pytest
from django.core.management import CommandError, call_command
from django.db import connection as database
from django.db import transaction
from django.urls import reverse
from warcio.archiveiterator import ArchiveIterator

from audit import log
from audit.models import AuditEvent
from ingestion.models import Original, Snapshot
from ingestion.versions.decisions import reject
from ingestion.versions.snapshots import new_original
from monitor.proof.evidence import write_package
from monitor.proof.service import report_for
from monitor.proof.verification import is_sound, original_faults
from tests.support.api import API, api_as, browser_as, march, registered, show, user_as
from tests.support.engine import add_source, sync
from tests.support.pages import law


def tamper(statement, *values):
    """As someone who owns the database could, with its triggers off."""
    with transaction.atomic(), database.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        cursor.execute(statement, values)
        assert cursor.rowcount


def flip_a_byte(sha256):
    tamper(
        "UPDATE ingestion_original SET packed = set_byte(packed, 40, get_byte(packed, 40) # 1) WHERE sha256 = %s",
        sha256,
    )


def verify(*arguments):
    out = io.StringIO()
    try:
        call_command("verify", *arguments, stdout=out)
    except CommandError as error:
        return error.returncode, out.getvalue()
    return 0, out.getvalue()


def records(warc):
    return [(record, record.content_stream().read()) for record in ArchiveIterator(io.BytesIO(warc))][1:]


def index_of(package):
    return list(csv.DictReader(io.StringIO(package.read("originais.csv").decode("utf-8-sig")), delimiter=";"))


def sha256_of(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_outside_tools_accept_the_package(transactional_db, origin, tmp_path):
    headers = {"Content-Encoding": "gzip", "Content-Disposition": "inline; filename=resolução.htm"}
    source = add_source(origin.serve("/lei", gzip.compress(law().encode()), headers=headers))
    origin.serve("/lei", law(days="15 &lt;script&gt;"))
    change = sync(source).detections.get().change
    browser = browser_as("viewer")
    head = log.head()
    package = zipfile.ZipFile(io.BytesIO(browser.get(reverse("proof-evidence", args=[source.pk])).getvalue()))
    package.extractall(tmp_path)

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout

    warcio = Path(sys.executable).with_name("warcio")
    assert run("sha256sum", "--strict", "-c", "SHA256SUMS").count(b"\n") == len(package.namelist()) - 1
    assert run(warcio, "check", "-v", "originais.warc.gz").count(b"digest pass") == 3
    last = index_of(package)[-1]
    payload = run(warcio, "extract", "--payload", "originais.warc.gz", last["Posição no WARC"])
    assert hashlib.sha256(payload).hexdigest() == last["SHA-256"] == change.snapshot.original_id

    record, body = records(package.read("originais.warc.gz"))[0]
    received = dict(record.http_headers.headers)
    assert (body, received["Content-Length"]) == (law().encode(), str(len(body)))
    assert (received["X-Archive-Orig-Content-Encoding"], received.get("Content-Encoding")) == ("gzip", None)
    assert received["Content-Disposition"] == headers["Content-Disposition"]

    redline = lxml.html.fromstring(package.read(f"mudancas/{change.pk}.html"))
    assert "<script>" in "".join(redline.xpath("//ins/text()"))
    report = lxml.html.fromstring(package.read("cobertura.html"))
    assert f"mudancas/{change.pk}.html" in report.xpath("//a/@href")
    assert not any(page.xpath("//script | //*[@src] | //*[starts-with(@href, '/')]") for page in (redline, report))

    event = AuditEvent.objects.get(action="SOURCE.EVIDENCE_EXPORTED")
    assert (event.actor, event.details["checksums"]) == (
        "viewer",
        hashlib.sha256(package.read("SHA256SUMS")).hexdigest(),
    )
    assert package.read("auditoria.txt").decode().strip() == head
    assert head in package.read("LEIA-ME.txt").decode()


def test_the_package_holds_what_was_in_force_or_shown_in_the_period_and_nothing_else(db):
    source = registered()
    for day in (1, 2, 12, 25):
        show(source, law(days=day), march(day))
    show(source, law(days=100), march(1), key="outra")
    reject(show(source, law(days=101), march(3), key="outra", hold=True), user_as("curator"))
    show(source, law(days=102), march(15), key="outra", hold=True)
    show(source, law(days=200), march(1), key="extinta")
    show(source, None, march(11), key="extinta")
    Snapshot.objects.filter(original=sha256_of(law(days=200))).update(metadata={"backfilled_from": "velha.htm"})
    show(registered("/alheia"), law(days=300), march(12))
    answer = api_as("viewer").get(
        f"{API}connections/{source.pk}/evidence/", {"start": "2026-03-10", "end": "2026-03-20"}
    )
    package = zipfile.ZipFile(io.BytesIO(answer.getvalue()))
    kept = records(package.read("originais.warc.gz"))
    assert sorted(body for _, body in kept) == sorted(law(days=n).encode() for n in (2, 12, 100, 101, 102, 200))
    assert {record.rec_type for record, _ in kept} == {"resource"}
    assert Counter(row["Origem"] for row in index_of(package)) == {
        "Capturado pelo DATTA": 5,
        "Importado de velha.htm": 1,
    }
    standing = {row["SHA-256"]: row["Situação"] for row in index_of(package)}
    assert [standing[sha256_of(law(days=n))].split()[-1] for n in (2, 101, 102)] == ["2", "Rejeitada", "Pendente"]
    assert sum(name.startswith("mudancas/") for name in package.namelist()) == 4


def test_the_command_names_a_damaged_original_and_never_overwrites(db, tmp_path):
    source, path = registered(), tmp_path / "pacote.zip"
    show(source, law(), march(1))
    show(source, law(days=2), march(2))
    flip_a_byte(sha256_of(law()))
    arguments = ["evidence", str(source.pk), "--start", "2026-03-01", "-o", str(path)]
    with pytest.raises(CommandError, match="danificados"):
        call_command(*arguments, stdout=io.StringIO())
    with pytest.raises(CommandError, match="já existe"):
        call_command(*arguments)
    with zipfile.ZipFile(path) as package:
        assert sha256_of(law()) in package.read("LEIA-ME.txt").decode()
        assert [body for _, body in records(package.read("originais.warc.gz"))] == [law(days=2).encode()]


def test_memory_does_not_grow_with_the_originals(db, tmp_path, monkeypatch):
    monkeypatch.setattr("monitor.proof.verification.BATCH_BYTES", 2**20)
    source = registered()
    for number in range(16):
        original = new_original(random.Random(number).randbytes(2**19))
        original.save()
        Snapshot.objects.filter(pk=show(source, law(), march(1), key=str(number)).snapshot_id).update(original=original)
    with (tmp_path / "pacote.zip").open("wb") as file:
        write_package(report_for(source, "2026-02-01", "2026-02-02"), None, file)  # loads the templates
        tracemalloc.start()
        contents = write_package(report_for(source, "2026-03-01"), None, file)
        faults = list(original_faults())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (contents.originals, faults) == (16, [])
    assert peak < 6 * 2**20


@pytest.fixture
def events(db):
    show(registered(), law(), march(1))
    return [log.record("CHANGE.REVIEWED", None, 1, note=f"nota {number}") for number in range(3)]


def test_an_untouched_store_verifies(events):
    code, out = verify("--head", events[0].hash.upper())
    assert (code, events[-1].hash in out) == (0, True)
    assert verify("--head", "abc")[0] == 2


@pytest.mark.parametrize(
    "edit",
    [
        "action = 'CHANGE.APPROVED'",
        "actor = 'outro'",
        "occurred_at = occurred_at + interval '1 microsecond'",
        "source_id = 2",
        """details = '{"note": "nota"}'""",
        "hash = repeat('a', 64)",
        "previous_hash = repeat('a', 64)",
    ],
)
def test_an_altered_event_is_named(events, edit):
    tamper(f"UPDATE audit_auditevent SET {edit} WHERE id = %s", events[-1].pk)
    code, out = verify()
    assert (code, f"evento de auditoria {events[-1].pk} " in out, "alterado" in out) == (1, True, True)


def test_a_deleted_event_breaks_the_chain_and_a_cut_tail_needs_the_head(events):
    tamper("DELETE FROM audit_auditevent WHERE id = %s", events[1].pk)
    code, out = verify()
    assert (code, f"antes do evento de auditoria {events[2].pk} " in out) == (1, True)
    tamper("DELETE FROM audit_auditevent WHERE id = %s", events[2].pk)
    assert (verify()[0], verify("--head", events[2].hash)[0]) == (0, 1)


def test_an_altered_or_missing_original_is_named(events):
    sha256 = sha256_of(law())
    flip_a_byte(sha256)
    assert verify() == (1, f"O original {sha256} foi alterado ou está danificado (http://127.0.0.1:9/lei).\n")
    tamper("DELETE FROM ingestion_original")
    assert verify() == (1, f"O original {sha256} desapareceu (http://127.0.0.1:9/lei).\n")
    new_original(law().encode()).save()  # the test's own transaction checks the foreign key


def test_no_flipped_bit_that_changes_the_content_goes_unnoticed():
    sound = new_original(law().encode())
    for position in range(len(sound.packed) * 8):
        packed = bytearray(sound.packed)
        packed[position // 8] ^= 1 << position % 8
        altered = Original(sha256=sound.sha256, size=sound.size, packed=bytes(packed))
        assert not is_sound(altered) or altered.data == sound.data
    assert is_sound(sound)
    assert not is_sound(Original(sha256=sound.sha256, size=sound.size + 1, packed=sound.packed))
