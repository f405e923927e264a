"""Parsing a fetched page and comparing it with what is stored. Nothing is written here."""

import logging
from dataclasses import dataclass, field

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

from ingestion.models import Document, Snapshot
from ingestion.reading import Reading, SelectorMissedError, is_empty_shell, read
from ingestion.reading.addresses import lasting_address
from ingestion.versions.moves import refresh_of
from ingestion.versions.recording import History, histories, history_of_key
from ingestion.versions.snapshots import fingerprint_of, release_provisions
from monitor.collectors import collector_for
from monitor.collectors.protocol import CollectorError, ParsedDocument, ParsedPage
from monitor.engine.fetch.refresh import LARGEST_PAGE, refresh_by_header
from monitor.engine.ingest import block_pages, impostors
from monitor.engine.ingest.comparing import PageComparer
from monitor.engine.ingest.minor.comparing import AsideCheck
from monitor.engine.queue.leases import MOST_CRASHES
from monitor.engine.runs import results
from monitor.engine.runs.results import JobResult
from monitor.models import BlockPage, Job, Problem, Wait

logger = logging.getLogger(__name__)

SYNCS_TO_TRY_READING = 2
SERVED_INSTEAD = (Problem.IMPOSTOR, Problem.EMPTY_SHELL, Problem.LANDING)
KEY_SUFFIX = "#"  # with a target's id after it, tells apart two documents whose addresses suggest one key


@dataclass
class ComparedPage:
    job: Job
    parsed: ParsedPage = field(default_factory=ParsedPage)
    snapshot: Snapshot | None = None  # of the parsed document
    impostor: str = ""  # why it looks like a block or error page and not like the document
    result: JobResult | None = None  # set when it could not be read
    history: History | None = None  # of the target's document, as it was when the page was read
    reader_crashed: bool = False  # so the same bytes are worth reading again
    is_provisional: bool = False  # a changed link was taken for a token without proof, so it must be read again
    comparer: PageComparer | None = None
    block_page: BlockPage | None = None  # what came in the document's place
    was_a_redirect: bool = False  # an earlier release stored the meta refresh page that leads here
    aside_check: AsideCheck | None = None  # set for a known page, whose asides are compared too

    @property
    def reading(self) -> Reading | None:
        return self.parsed.document.reading if self.parsed.document else None

    @property
    def is_baseline(self) -> bool:
        found, target = self.parsed.document, self.job.target
        return target.baseline and not (found and found.replaces_a_page) and not target.old_revision_id

    def failure(self) -> JobResult | None:
        """The result, unless the page was read whole and is the document."""
        if self.impostor and not self.result:
            problem = Problem.EMPTY_SHELL if self.reading and is_empty_shell(self.reading) else Problem.IMPOSTOR
            return results.failed(self.job, problem, block_pages.quoting(self.impostor, self.block_page))
        return self.result or (results.partly_read(self.job, self.parsed.errors) if self.parsed.errors else None)


def interpret(job: Job, history: History | None) -> ComparedPage:
    page = ComparedPage(job, history=history)
    try:
        if job.crashes >= MOST_CRASHES:
            page.result = results.crashed(job)
        elif not job.is_missing and not job.target.replaced_by_id:
            _read(page)
            _compare(page)
    except CollectorError as error:
        if error.problem in SERVED_INSTEAD:
            served = read(job.body, job.final_url, content_type=job.content_type)
            page.block_page = block_pages.block_page(job, served)
        page.result = results.failed(job, error.problem, block_pages.quoting(str(error), page.block_page))
    except SelectorMissedError:
        text = _("O seletor “%(css)s” não encontra nada na página.") % {"css": job.connection.include_selector}
        page.result = results.failed(job, Problem.STRUCTURE, text)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        logger.exception("Reading %s failed", job.target.url, extra=job.run.log_context)
        page.result = results.internal_error(job, error)
    if page.result:
        page.aside_check = None
    # The rest of the batch is read before this page is stored.
    job.release_body()
    if page.snapshot and page.reading:
        release_provisions(page.reading, page.snapshot)
    return page


def _read(page: ComparedPage) -> None:
    job = page.job
    parsed = collector_for(job.connection).read(job)
    page.reader_crashed = bool(parsed.document and parsed.document.reading.reader_crashed)
    document = parsed.document
    if document and document.predecessor:
        page.history = histories([document.predecessor.target.document_id or 0]).popitem()[1]
    elif document and (_is_already_shown(document, page.history, job) or _is_still_the_old_revision(document, job)):
        parsed.document = None  # nothing to store, as after a 304
    if found := parsed.document:
        # A crash may be passing, so fail at first. A file that keeps crashing is then versioned by its bytes.
        if page.reader_crashed and job.target.failures < SYNCS_TO_TRY_READING:
            raise CollectorError(found.reading.unreadable, Problem.CRASH)
        page.comparer = PageComparer(found.reading, job.connection.rules, job.final_url)
        history = page.history or _continued_history(found, job)
        page.was_a_redirect = _was_a_redirect(history, job, page.comparer)
        page.impostor = impostors.suspicion(found, None if page.was_a_redirect else history, job, page.comparer)
        page.block_page = block_pages.block_page(job, found.reading) if page.impostor else None
        page.snapshot = found.snapshot_of(job)
    # The links and records of a block page are discarded.
    page.parsed = ParsedPage(found) if page.impostor else parsed
    page.aside_check = _aside_check(page, document) if document else None


def _aside_check(page: ComparedPage, found: ParsedDocument) -> AsideCheck | None:
    job, history = page.job, page.history
    if page.impostor or page.was_a_redirect or found.reading.unreadable or job.run.is_reconciliation:
        return None
    return AsideCheck(job, history, found, page.comparer) if history and history.shown else None


def _compare(page: ComparedPage) -> None:
    """Compute the diffs now: Postgres would end a transaction left idle during a long one."""
    comparer, history = page.comparer, page.history
    if comparer is None or page.impostor:
        return
    # A new document that waits for approval has no version yet, and its links change their tokens all the same.
    if history and (history.latest or history.shown) and not comparer.is_same_as(history.shown):
        _overlook_tokens(page, comparer, history)
    if history and history.latest:
        if not comparer.is_same_as(history.shown):
            comparer.difference_from(history.latest.snapshot)
    elif not page.is_baseline:
        comparer.difference_from(None)


def _overlook_tokens(page: ComparedPage, comparer: PageComparer, history: History) -> None:
    found = page.parsed.document
    if not found or not found.rotated_links:
        return
    stored = filter(None, {history.shown, history.latest.snapshot if history.latest else None})
    rotated = found.rotated_links([link for snapshot in stored for link in comparer.difference_from(snapshot).links])
    if rotated is None:
        page.parsed.waits_for = Wait.RUN
    else:
        comparer.overlook(rotated.addresses)
        page.is_provisional = rotated.is_provisional


def has_key(document: Document, key: str) -> bool:
    return document.key == key or document.key.rpartition(KEY_SUFFIX)[0] == key


def _is_already_shown(found: ParsedDocument, history: History | None, job: Job) -> bool:
    if not history or history.unapplied or job.run.is_reconciliation or not has_key(history.document, found.key):
        return False
    if found.key_is_a_guess and lasting_address(history.document.url) != lasting_address(job.permanent_url):
        return False
    accepted = history.accepted
    return accepted is not None and (
        accepted.original_id == job.sha256
        or fingerprint_of(accepted, job.connection.rules) == found.reading.fingerprint
    )


def _is_still_the_old_revision(found: ParsedDocument, job: Job) -> bool:
    old = job.target.old_revision
    return old is not None and PageComparer(found.reading, job.connection.rules, job.final_url).is_same_as(old)


def _was_a_redirect(history: History | None, job: Job, comparer: PageComparer) -> bool:
    stored = history.accepted if history else None
    if stored is None or job.final_url == stored.url or job.final_url == job.target.address:
        return False
    onward = refresh_of(comparer.stored_reading(stored)) or refresh_by_header(stored.headers, stored.url)
    return bool(onward) and stored.original.size <= LARGEST_PAGE


def _continued_history(found: ParsedDocument, job: Job) -> History | None:
    """A connector may list a known document at a new address."""
    return None if job.target.baseline or found.key_is_a_guess else history_of_key(job.connection, found.key)
