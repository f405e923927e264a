"""Comparing an answer fetched without validators with what is stored. It changes no document: the next sync does."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from ingestion.versions.recording import Comparer, History, history_of_key
from ingestion.versions.snapshots import damaged_originals
from monitor.engine.ingest import block_pages
from monitor.engine.ingest.interpreting import ComparedPage
from monitor.engine.ingest.storing import save_links
from monitor.engine.runs import results
from monitor.engine.runs.results import JobResult
from monitor.engine.runs.settling import settle
from monitor.models import Connection, Finding, Job, Outcome


def examine(pages: Sequence[ComparedPage]) -> None:
    """Add to each page's findings. It only reads, and is slow, so call it before the transaction."""
    comparable = [page for page in pages if _is_believed(page) and (page.parsed.document or page.job.is_missing)]
    compared = [(page, _history(page)) for page in comparable]
    damaged = damaged_originals([history.document.pk for _answer, history in compared if history])
    for page, history in compared:
        page.parsed.findings += _drift(page, history)
        if history:
            page.parsed.findings += (_damage(page.job, sha256) for sha256 in damaged[history.document.pk])


def reconcile(pages: Sequence[ComparedPage]) -> None:
    """Record what `examine` found."""
    believed = [page for page in pages if _is_believed(page)]
    for page in believed:
        page.parsed.save()
        for finding in page.parsed.findings:
            finding.run = page.job.run
        if page.parsed.findings or _links_differ(page):
            _stop_trusting(page.job)
        page.job.target.drifted |= bool(page.parsed.findings)
    Finding.objects.bulk_create(finding for page in believed for finding in page.parsed.findings)
    save_links(believed)
    block_pages.keep(page.block_page for page in pages if page.block_page)
    settle([_result(page) for page in pages])


def _is_believed(page: ComparedPage) -> bool:
    return not page.result and not page.impostor


def _result(page: ComparedPage) -> JobResult:
    outcome = Outcome.DRIFTED if page.parsed.findings else Outcome.UNCHANGED
    return page.failure() or results.verified(page.job, outcome)


def _history(page: ComparedPage) -> History | None:
    found = page.parsed.document
    if page.history or not found:
        return page.history
    return history_of_key(page.job.connection, found.key)


def _drift(page: ComparedPage, history: History | None) -> Iterator[Finding]:
    url, rules = page.job.target.address, page.job.connection.rules
    stored = history.shown if history else None
    comparer = page.comparer or Comparer(page.reading, rules)
    if comparer.is_same_as(stored):
        return
    if page.reading is None:
        yield Finding(kind=Finding.Kind.EXTRA, subject=url, detail=f"HTTP {page.job.http_status}")
    elif stored is None:
        yield Finding(kind=Finding.Kind.MISSING, subject=url, detail=page.reading.title)
    else:
        yield Finding(kind=Finding.Kind.DIFFERENT, subject=url, detail=comparer.difference_from(stored).summary)


def _damage(job: Job, sha256: str) -> Finding:
    detail = _("O original guardado %(hash)s não confere com seu hash. Restaure-o de um backup.")
    return Finding(kind=Finding.Kind.DAMAGED, subject=job.target.url, detail=detail % {"hash": sha256})


def _links_differ(page: ComparedPage) -> bool:
    parsed, target = page.parsed, page.job.target
    if parsed.links is None or target.links is None:
        return False
    return [list(link) for link in (*parsed.links, *(parsed.parts or ()))] != [*target.links, *(target.parts or ())]


def _stop_trusting(job: Job) -> None:
    """Make the next sync download this URL, or every URL if the server gave new bytes the old validator."""
    target = job.target
    if target.etag:
        claimed_unchanged = target.etag == job.header("etag")
    else:
        claimed_unchanged = bool(target.last_modified) and target.last_modified == job.header("last-modified")
    if claimed_unchanged and target.sha256 != job.sha256:
        Connection.objects.filter(pk=job.run.connection_id).update(trusts_validators=False)
    target.forget_validators()
