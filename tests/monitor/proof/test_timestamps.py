import io
import re
import subprocess
import zipfile
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from audit import log
from audit.models import AuditEvent
from monitor.proof.tasks import timestamp
from monitor.proof.timestamps.authority import TimestampError
from monitor.proof.timestamps.service import RETRY_KEY, STAMPED, stamp_head
from tests.support.api import API, api_as, registered
from tests.support.origin import Response
from tests.support.timestamp_authority import TimestampAuthority


@pytest.fixture(scope="module")
def authorities(tmp_path_factory):
    return [TimestampAuthority(tmp_path_factory.mktemp("authority")) for _ in range(2)]


@pytest.fixture(autouse=True)
def authority(db, authorities, origin, settings):
    settings.DATTA_TIMESTAMP_URL = origin.handle("/", authorities[0].answer).replace("//", "//datta:senha-secreta@")
    settings.DATTA_TIMESTAMP_CA = authorities[0].root
    return authorities[0]


def verify(*arguments):
    said = io.StringIO()
    try:
        call_command("verify", *arguments, stdout=said)
    except CommandError:
        return False, said.getvalue()
    return True, said.getvalue()


def rewrite_chain(edit):
    """As the database's owner could: `edit` returns the events to keep, and every hash is computed again."""
    events, previous = edit(list(AuditEvent.objects.order_by("pk"))), log.GENESIS
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica; DELETE FROM audit_auditevent")
    for event in events:
        event.previous_hash = previous
        event.hash = previous = event.computed_hash()
    AuditEvent.objects.bulk_create(events)
    assert not list(log.broken_links())


def test_openssl_accepts_a_packages_stamp_by_the_command_in_its_readme(tmp_path):
    answer = api_as("viewer").get(f"{API}connections/{registered().pk}/evidence/")
    zipfile.ZipFile(io.BytesIO(answer.getvalue())).extractall(tmp_path)
    command = re.search("openssl ts -verify .*", (tmp_path / "LEIA-ME.txt").read_text())[0]

    def accepts(command):
        return subprocess.run(command.split(), cwd=tmp_path, capture_output=True).returncode == 0

    assert (accepts(command), accepts("sha256sum -c SHA256SUMS")) == (True, True)
    head, copy = (tmp_path / "auditoria.txt").read_text(), tmp_path / "auditoria.tsr"
    assert verify("--head", head, "--timestamp", copy)[0]
    assert not verify("--head", log.head(), "--timestamp", copy)[0]
    (tmp_path / "auditoria.txt").write_text(f"{log.head()}\n")
    assert not accepts(command)


def test_the_head_is_stamped_once_a_day_and_a_failure_is_tried_again(origin, authority, redis_client, monkeypatch):
    def stamps_after(**period):
        later = timezone.now() + timedelta(**period)
        monkeypatch.setattr(timezone, "now", lambda: later)
        redis_client.delete(RETRY_KEY)
        timestamp(), timestamp()
        return len(origin.log), AuditEvent.objects.filter(action=STAMPED).count()

    assert [stamps_after(hours=0), stamps_after(hours=23)] == [(1, 1), (1, 1)]
    origin.serve("/", "", status=503)
    assert stamps_after(hours=2) == (2, 1)
    origin.handle("/", authority.answer)
    assert stamps_after(minutes=10) == (3, 2)
    assert origin.log[0].headers["Authorization"].startswith("Basic ")
    assert "conferidos: 2" in verify()[1]


def test_a_rewritten_chain_is_revealed_with_or_without_its_stamps(tmp_path, monkeypatch, settings):
    with monkeypatch.context() as clock:
        last_month = timezone.now() - timedelta(days=30)
        clock.setattr(timezone, "now", lambda: last_month)
        log.record("USER.CREATED", None)
    log.record("CHANGE.REJECTED", None)
    call_command("timestamp", "-o", tmp_path / "copy")
    assert verify()[0]
    rewrite_chain(lambda events: [events[0], events[2]])
    assert "reescrita" in verify()[1]
    rewrite_chain(lambda events: [events[1].details.update(head=events[0].hash) or events[0], events[1]])
    assert (verify()[0], "não confere" in verify()[1]) == (False, True)
    rewrite_chain(lambda events: events[:1])
    assert "não têm carimbo" in verify()[1]
    stamp_head(None)
    assert "só foram carimbados" in verify()[1]
    kept = ("--head", (tmp_path / "copy/auditoria.txt").read_text(), "--timestamp", tmp_path / "copy/auditoria.tsr")
    assert not verify(*kept)[0]
    settings.DATTA_TIMESTAMP_CA = None
    assert "não foi conferida" in verify()[1]


def test_no_wrong_answer_is_taken_for_a_stamp(origin, authorities, monkeypatch):
    monkeypatch.setattr(log, "head", lambda: log.GENESIS)
    earlier = stamp_head(None).answer
    refusal, granted_with_no_token = bytes.fromhex("30053003020102"), bytes.fromhex("30053003020100")
    bodies = (earlier, earlier[:-1], refusal, granted_with_no_token, b"", b"<html>", b"0" * 100_000)
    for answer in (authorities[1].answer, lambda request: None, *(lambda _, b=body: Response(b) for body in bodies)):
        origin.handle("/", answer)
        with pytest.raises(TimestampError) as refused:
            stamp_head(None)
        assert "senha-secreta" not in str(refused.value)
    assert AuditEvent.objects.count() == 1


def test_a_package_that_could_not_be_stamped_says_so(origin, tmp_path):
    origin.serve("/", "", status=503)
    source = registered()
    answer = api_as("viewer").get(f"{API}connections/{source.pk}/evidence/")
    package = zipfile.ZipFile(io.BytesIO(answer.getvalue()))
    assert ("sem-carimbo" in answer["Content-Disposition"], "auditoria.tsr" in package.namelist()) == (True, False)
    assert "HTTP 503" in package.read("LEIA-ME.txt").decode()
    with pytest.raises(CommandError, match="HTTP 503"):
        call_command("evidence", source.pk, "-o", tmp_path / "pacote.zip")
