"""What one fetched answer means, before anything is stored."""

import logging
import re
from dataclasses import dataclass, field

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

from ingestion.compression import unpack
from ingestion.models import Original, Snapshot
from ingestion.reading import Reading, SelectorMissedError, impostor_reason, is_empty_shell
from ingestion.snapshots import digest, fingerprint_of, new_snapshot, reading_of
from ingestion.versioning import History
from monitor.collectors import collector_for
from monitor.collectors.protocol import CollectorError, Found, Harvest, Item
from monitor.engine import verdicts
from monitor.engine.leases import MOST_CRASHES
from monitor.engine.verdicts import Verdict
from monitor.models import Job, Problem

logger = logging.getLogger(__name__)

SYNCS_TO_TRY_READING = 2

_WORD_WITH_DIGITS = re.compile(r"\b\w*\d\w*")


@dataclass
class Answer:
    job: Job
    harvest: Harvest = field(default_factory=Harvest)
    snapshot: Snapshot | None = None  # of the harvest's document
    impostor: str = ""  # why that does not look like the document
    verdict: Verdict | None = None  # set when it could not be read
    history: History | None = None  # of the target's document, when the answer was read

    @property
    def reading(self) -> Reading | None:
        return self.harvest.document.reading if self.harvest.document else None

    @property
    def impostor_problem(self) -> Problem:
        return Problem.EMPTY_SHELL if self.reading and is_empty_shell(self.reading) else Problem.IMPOSTOR

    @property
    def impostor_mark(self) -> str:
        return _mark(self.reading) if self.reading else ""


def interpret(job: Job, history: History | None) -> Answer:
    answer = Answer(job, history=history)
    try:
        if job.crashes >= MOST_CRASHES:
            answer.verdict = verdicts.crashed(job)
        elif not verdicts.is_missing(job):
            _read(answer)
    except CollectorError as error:
        answer.verdict = verdicts.failed(job, error.problem, str(error))
    except SelectorMissedError:
        error_text = _("O seletor “%(css)s” não encontra nada na página.") % {
            "css": job.run.connection.include_selector
        }
        answer.verdict = verdicts.failed(job, Problem.STRUCTURE, error_text)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        logger.exception("Reading %s failed", job.target.url, extra=job.run.log_context)
        answer.verdict = verdicts.internal_error(job, error)
    return answer


def _read(answer: Answer) -> None:
    job = answer.job
    assert job.packed is not None
    assert job.fetched_at is not None
    item = Item(
        run=job.run,
        target=job.target,
        url=job.final_url,
        permanent_url=job.permanent_url,
        headers=job.headers or (),
        content_type=job.header("content-type"),
        body=unpack(job.packed),
        fetched_at=job.fetched_at,
        missing=verdicts.is_expectedly_missing(job),
    )
    harvest = collector_for(item.connection).read(item)
    if harvest.document and _is_already_shown(harvest.document, answer.history, item):
        harvest.document = None  # nothing to store, as after a 304
    if found := harvest.document:
        # The next try may read it. A file that always breaks its reader is in the end versioned by its bytes.
        if found.reading.reader_crashed and job.target.failures < SYNCS_TO_TRY_READING:
            raise CollectorError(found.reading.unreadable, Problem.CRASH)
        answer.impostor = _impostor(found.reading, answer.history, item)
        answer.snapshot = _snapshot(found, item, Original(sha256=job.sha256, size=job.size, packed=job.packed))
    # Nothing that an impostor says is believed: not its links, nor what it would load.
    answer.harvest = Harvest(found) if answer.impostor else harvest


def _is_already_shown(found: Found, history: History | None, item: Item) -> bool:
    if not history or history.unapplied or not history.accepted or item.run.is_reconciliation:
        return False
    known = history.document.key, fingerprint_of(history.accepted, item.connection.rules)
    return known == (found.key, found.reading.fingerprint)


def _impostor(reading: Reading, history: History | None, item: Item) -> str:
    rules = item.connection.rules
    baseline = None
    if history and history.latest:
        if fingerprint_of(history.latest.snapshot, rules) == reading.fingerprint:
            return ""
        baseline = reading_of(history.latest.snapshot, rules)
    elif history and history.unapplied and history.unapplied.snapshot and not history.unapplied.doubt:
        baseline = reading_of(history.unapplied.snapshot, rules)
    reason = impostor_reason(reading, baseline, item.url)
    approved = reason and baseline and baseline.format == reading.format and _mark(baseline) == _mark(reading)
    return reason if reason and not approved else ""


def _mark(reading: Reading) -> str:
    """The same for two copies of one error page, though each has its own request id and clock."""
    return digest(_WORD_WITH_DIGITS.sub("", reading.text).encode())


def _snapshot(found: Found, item: Item, original: Original) -> Snapshot:
    snapshot = new_snapshot(
        original,
        found.reading,
        item.connection.rules,
        url=item.url,
        captured_at=item.fetched_at,
        content_type=item.content_type,
        headers=item.headers,
    )
    snapshot.metadata = dict(found.metadata)
    return snapshot
