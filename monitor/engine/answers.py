"""What one fetched answer means, before anything is stored."""

import logging
from dataclasses import dataclass, field
from functools import partial

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

from ingestion.compression import unpack
from ingestion.models import Original, Snapshot
from ingestion.reading import Reading, SelectorMissedError, is_empty_shell
from ingestion.snapshots import fingerprint_of, new_snapshot
from ingestion.versioning import Comparer, History, history_of_key
from monitor.collectors import collector_for
from monitor.collectors.protocol import CollectorError, Found, Harvest, Item
from monitor.engine import impostors, verdicts
from monitor.engine.leases import MOST_CRASHES
from monitor.engine.verdicts import Verdict
from monitor.minor.comparing import Visit
from monitor.models import Job, Problem

logger = logging.getLogger(__name__)

SYNCS_TO_TRY_READING = 2


@dataclass
class Answer:
    job: Job
    harvest: Harvest = field(default_factory=Harvest)
    snapshot: Snapshot | None = None  # of the harvest's document
    impostor: str = ""  # why that does not look like the document
    verdict: Verdict | None = None  # set when it could not be read
    history: History | None = None  # of the target's document, when the answer was read
    reader_crashed: bool = False  # so the same bytes are worth reading again
    comparer: Comparer | None = None
    visit: Visit | None = None  # of a known page, whose asides are compared too

    @property
    def reading(self) -> Reading | None:
        return self.harvest.document.reading if self.harvest.document else None

    @property
    def impostor_problem(self) -> Problem:
        return Problem.EMPTY_SHELL if self.reading and is_empty_shell(self.reading) else Problem.IMPOSTOR

    @property
    def impostor_mark(self) -> str:
        return impostors.mark(self.reading) if self.reading else ""


def interpret(job: Job, history: History | None) -> Answer:
    answer = Answer(job, history=history)
    try:
        if job.crashes >= MOST_CRASHES:
            answer.verdict = verdicts.crashed(job)
        elif not verdicts.is_missing(job):
            _read(answer)
            _compare(answer)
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
    answer.reader_crashed = bool(harvest.document and harvest.document.reading.reader_crashed)
    page = harvest.document
    if harvest.document and _is_already_shown(harvest.document, answer.history, job):
        harvest.document = None  # nothing to store, as after a 304
    if found := harvest.document:
        # The next try may read it. A file that always breaks its reader is in the end versioned by its bytes.
        if answer.reader_crashed and job.target.failures < SYNCS_TO_TRY_READING:
            raise CollectorError(found.reading.unreadable, Problem.CRASH)
        answer.comparer = Comparer(found.reading, item.connection.rules)
        history = answer.history or _continued_history(found, job)
        answer.impostor = impostors.suspicion(found, history, item, answer.comparer)
        answer.snapshot = _snapshot(found, item, Original(sha256=job.sha256, size=job.size, packed=job.packed))
    # Nothing that an impostor says is believed: not its links, nor what it would load.
    answer.harvest = Harvest(found) if answer.impostor else harvest
    answer.visit = _visit(answer, page, item) if page and not answer.impostor else None


def _visit(answer: Answer, found: Found, item: Item) -> Visit | None:
    job, history = answer.job, answer.history
    if not (history and history.shown) or found.reading.unreadable or job.run.is_reconciliation:
        return None
    assert job.packed is not None
    snapshot = partial(_snapshot, found, item, Original(sha256=job.sha256, size=job.size, packed=job.packed))
    return Visit(job.run, history, item, found.reading, snapshot, answer.comparer)


def _compare(answer: Answer) -> None:
    """Ahead of the transaction, which Postgres would end during the diff of a huge text."""
    comparer, history = answer.comparer, answer.history
    if comparer is None or answer.impostor:
        return
    if history and history.latest:
        if not comparer.is_same_as(history.shown):
            comparer.difference_from(history.latest.snapshot)
    elif not answer.job.target.baseline:
        comparer.difference_from(None)


def _is_already_shown(found: Found, history: History | None, job: Job) -> bool:
    if not history or history.unapplied or job.run.is_reconciliation or history.document.key != found.key:
        return False
    accepted = history.accepted
    return accepted is not None and (
        accepted.original_id == job.sha256
        or fingerprint_of(accepted, job.run.connection.rules) == found.reading.fingerprint
    )


def _continued_history(found: Found, job: Job) -> History | None:
    """A new address may be a known document's next revision."""
    return None if job.target.baseline else history_of_key(job.run.connection, found.key)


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
