"""Telling a document from an impostor: a block page, error page or cut copy served with status 200."""

import re

from django.utils.translation import gettext as _

from ingestion.models import Snapshot
from ingestion.reading import Reading, impostor_reason
from ingestion.reading.completeness import CLOSED
from ingestion.versions.recording import Comparer, History
from ingestion.versions.snapshots import digest, fingerprint_of
from monitor.collectors.protocol import ParsedDocument
from monitor.models import Job

MANY_LINES = 20

_FRAMING_HEADERS = ("content-length", "transfer-encoding", "content-encoding")
_LINE_ENDS = (b"\r", b"\n")
_WORD_WITH_DIGITS = re.compile(r"\b\w*\d\w*")


def suspicion(found: ParsedDocument, history: History | None, job: Job, comparer: Comparer) -> str:
    """Why the answer does not look like the document, or nothing."""
    reading = found.reading
    baseline = None
    if history and history.latest:
        if fingerprint_of(history.latest.snapshot, comparer.rules) == reading.fingerprint:
            return ""
        baseline = comparer.stored_reading(history.latest.snapshot)
        if not reading.incomplete and _lost_its_end(job, reading, baseline, history.latest.snapshot):
            return _("A página chegou sem o seu final. A conexão pode ter caído no meio da resposta.")
    elif history and history.unapplied and history.unapplied.snapshot and not history.unapplied.doubt:
        baseline = comparer.stored_reading(history.unapplied.snapshot)
    reason = reading.incomplete if found.vouched else impostor_reason(reading, baseline, job.final_url)
    approved = reason and baseline and baseline.format == reading.format and mark(baseline) == mark(reading)
    return reason if reason and not approved else ""


def _lost_its_end(job: Job, reading: Reading, baseline: Reading, known: Snapshot) -> bool:
    """Whether it is cut short in a way that only the last whole copy reveals."""
    # With no declared length, a dropped connection looks like a normal end.
    framed = any(name.lower() in _FRAMING_HEADERS for name, _value in job.headers or ())
    if reading.format in ("txt", "csv"):
        return _is_a_cut_copy(job.body, known.original.data, framed=framed)
    return not framed and reading.format == "html" and CLOSED in baseline.traits - reading.traits


def _is_a_cut_copy(text: bytes, whole: bytes, *, framed: bool) -> bool:
    """A publisher may well delete a few last lines, but an export that dies half-way also stops between two."""
    lost = whole[len(text) :] if whole.startswith(text) else b""
    lines = len(lost.strip().splitlines())
    if not (text.endswith(_LINE_ENDS) or lost.startswith(_LINE_ENDS)):
        return lines > 1
    return (lines > 0 and not framed) or (lines >= MANY_LINES and len(lost) > len(text))


def mark(reading: Reading) -> str:
    """The same for two copies of one error page, though each has its own request id and clock."""
    if reading.unreadable:
        return reading.fingerprint
    return digest((_WORD_WITH_DIGITS.sub("", reading.text) + "\0" * bool(reading.incomplete)).encode())
