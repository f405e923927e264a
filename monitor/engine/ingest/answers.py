"""What one fetched answer means, before anything is stored."""

import logging
from dataclasses import dataclass, field
from functools import partial

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

from ingestion.db.compression import unpack
from ingestion.models import Document, Original, Snapshot
from ingestion.reading import Reading, SelectorMissedError, is_empty_shell, read
from ingestion.reading.addresses import lasting_address
from ingestion.versions.moves import refresh_of
from ingestion.versions.recording import History, histories, history_of_key
from ingestion.versions.snapshots import fingerprint_of, new_snapshot
from monitor.collectors import collector_for
from monitor.collectors.protocol import CollectorError, Found, Harvest, Item
from monitor.engine.fetch.refresh import LARGEST_PAGE, refresh_by_header
from monitor.engine.ingest import block_pages, impostors
from monitor.engine.ingest.comparing import PageComparer
from monitor.engine.ingest.minor.comparing import Visit
from monitor.engine.queue.leases import MOST_CRASHES
from monitor.engine.runs import verdicts
from monitor.engine.runs.verdicts import Verdict
from monitor.models import BlockPage, Job, Problem, Wait

logger = logging.getLogger(__name__)

SYNCS_TO_TRY_READING = 2
SERVED_INSTEAD = (Problem.IMPOSTOR, Problem.EMPTY_SHELL, Problem.LANDING)
KEY_SUFFIX = "#"  # with a target's id after it, tells apart two documents whose addresses suggest one key


@dataclass
class Answer:
    job: Job
    harvest: Harvest = field(default_factory=Harvest)
    snapshot: Snapshot | None = None  # of the harvest's document
    impostor: str = ""  # why that does not look like the document
    verdict: Verdict | None = None  # set when it could not be read
    history: History | None = None  # of the target's document, when the answer was read
    reader_crashed: bool = False  # so the same bytes are worth reading again
    comparer: PageComparer | None = None
    block_page: BlockPage | None = None  # what came in the document's place
    was_a_redirect: bool = False  # the stored text is a meta refresh to this one, which an earlier release kept
    visit: Visit | None = None  # of a known page, whose asides are compared too

    @property
    def reading(self) -> Reading | None:
        return self.harvest.document.reading if self.harvest.document else None

    @property
    def is_baseline(self) -> bool:
        found = self.harvest.document
        return (
            self.job.target.baseline and not (found and found.replaces_a_page) and not self.job.target.old_revision_id
        )

    @property
    def impostor_mark(self) -> str:
        return impostors.mark(self.reading) if self.reading else ""

    def impostor_verdict(self) -> Verdict:
        problem = Problem.EMPTY_SHELL if self.reading and is_empty_shell(self.reading) else Problem.IMPOSTOR
        return verdicts.failed(self.job, problem, block_pages.quoting(self.impostor, self.block_page))


def interpret(job: Job, history: History | None) -> Answer:
    answer = Answer(job, history=history)
    try:
        if job.crashes >= MOST_CRASHES:
            answer.verdict = verdicts.crashed(job)
        elif not verdicts.is_missing(job) and not job.target.replaced_by_id:
            _read(answer)
            _compare(answer)
    except CollectorError as error:
        if error.problem in SERVED_INSTEAD:
            served = read(unpack(job.packed or b""), job.final_url, content_type=job.header("content-type"))
            answer.block_page = block_pages.block_page(job, served)
        answer.verdict = verdicts.failed(job, error.problem, block_pages.quoting(str(error), answer.block_page))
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
        waited=Wait(job.waits_for),
    )
    harvest = collector_for(item.connection).read(item)
    answer.reader_crashed = bool(harvest.document and harvest.document.reading.reader_crashed)
    page = harvest.document
    if page and page.predecessor:
        answer.history = histories([page.predecessor.target.document_id or 0]).popitem()[1]
    elif page and (_is_already_shown(page, answer.history, job) or _is_still_the_old_revision(page, item)):
        harvest.document = None  # nothing to store, as after a 304
    if found := harvest.document:
        # The next try may read it. A file that always breaks its reader is in the end versioned by its bytes.
        if answer.reader_crashed and job.target.failures < SYNCS_TO_TRY_READING:
            raise CollectorError(found.reading.unreadable, Problem.CRASH)
        answer.comparer = PageComparer(found.reading, item.connection.rules, item.url)
        history = answer.history or _continued_history(found, job)
        answer.was_a_redirect = _was_a_redirect(history, item, answer.comparer)
        answer.impostor = impostors.suspicion(found, None if answer.was_a_redirect else history, item, answer.comparer)
        answer.block_page = block_pages.block_page(job, found.reading) if answer.impostor else None
        answer.snapshot = _snapshot(found, item, Original(sha256=job.sha256, size=job.size, packed=job.packed))
    # Nothing that an impostor says is believed: not its links, nor what it would load.
    answer.harvest = Harvest(found) if answer.impostor else harvest
    answer.visit = _visit(answer, page, item) if page and not (answer.impostor or answer.was_a_redirect) else None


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
            _overlook_tokens(answer, comparer, history)
        if not comparer.is_same_as(history.shown):
            comparer.difference_from(history.latest.snapshot)
    elif not answer.is_baseline:
        comparer.difference_from(None)


def _overlook_tokens(answer: Answer, comparer: PageComparer, history: History) -> None:
    found = answer.harvest.document
    if not found or not found.rotated_links:
        return
    stored = filter(None, {history.shown, history.latest.snapshot if history.latest else None})
    rotated = found.rotated_links([link for snapshot in stored for link in comparer.difference_from(snapshot).links])
    if rotated is None:
        answer.harvest.waits_for = Wait.RUN
    else:
        comparer.overlook(rotated)


def has_key(document: Document, key: str) -> bool:
    return document.key == key or document.key.rpartition(KEY_SUFFIX)[0] == key


def _is_already_shown(found: Found, history: History | None, job: Job) -> bool:
    if not history or history.unapplied or job.run.is_reconciliation or not has_key(history.document, found.key):
        return False
    if found.key_is_a_guess and lasting_address(history.document.url) != lasting_address(job.permanent_url):
        return False
    accepted = history.accepted
    return accepted is not None and (
        accepted.original_id == job.sha256
        or fingerprint_of(accepted, job.run.connection.rules) == found.reading.fingerprint
    )


def _is_still_the_old_revision(found: Found, item: Item) -> bool:
    old = item.target.old_revision
    return old is not None and PageComparer(found.reading, item.connection.rules, item.url).is_same_as(old)


def _was_a_redirect(history: History | None, item: Item, comparer: PageComparer) -> bool:
    stored = history.accepted if history else None
    if stored is None or item.url == stored.url or item.url == item.target.address:
        return False
    onward = refresh_of(comparer.stored_reading(stored)) or refresh_by_header(stored.headers, stored.url)
    return bool(onward) and stored.original.size <= LARGEST_PAGE


def _continued_history(found: Found, job: Job) -> History | None:
    """A connector may list a known document at a new address."""
    return None if job.target.baseline or found.key_is_a_guess else history_of_key(job.run.connection, found.key)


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
