"""Comparing an answer fetched without validators with what is stored. It changes no document: the next sync does."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from ingestion.versions.recording import Comparer, History, history_of_key
from ingestion.versions.snapshots import damaged_originals
from monitor.engine.ingest import block_pages
from monitor.engine.ingest.answers import Answer
from monitor.engine.ingest.storing import save_links
from monitor.engine.runs import verdicts
from monitor.engine.runs.settling import settle
from monitor.engine.runs.verdicts import Verdict
from monitor.models import Connection, Finding, Job, Outcome


def examine(answers: Sequence[Answer]) -> None:
    """Add to each harvest's findings. It only reads, and is slow, so call it ahead of the transaction."""
    compared = [(answer, _history(answer)) for answer in answers if _is_comparable(answer)]
    damaged = damaged_originals([history.document.pk for _answer, history in compared if history])
    for answer, history in compared:
        answer.harvest.findings += _drift(answer, history)
        if history:
            answer.harvest.findings += (_damage(answer.job, sha256) for sha256 in damaged[history.document.pk])


def reconcile(answers: Sequence[Answer]) -> None:
    """Record what `examine` found."""
    believed = [answer for answer in answers if _is_believed(answer)]
    for answer in believed:
        if answer.harvest.load:
            answer.harvest.load()
        for finding in answer.harvest.findings:
            finding.run = answer.job.run
        if answer.harvest.findings or _links_differ(answer):
            _stop_trusting(answer.job)
        answer.job.target.drifted |= bool(answer.harvest.findings)
    Finding.objects.bulk_create(finding for answer in believed for finding in answer.harvest.findings)
    save_links(believed)
    block_pages.keep(answer.block_page for answer in answers if answer.block_page)
    settle([_verdict(answer) for answer in answers])


def _is_believed(answer: Answer) -> bool:
    return not answer.verdict and not answer.impostor


def _is_comparable(answer: Answer) -> bool:
    return _is_believed(answer) and bool(answer.harvest.document or verdicts.is_missing(answer.job))


def _verdict(answer: Answer) -> Verdict:
    job = answer.job
    if answer.verdict:
        return answer.verdict
    if answer.impostor:
        return answer.impostor_verdict()
    if answer.harvest.errors:
        return verdicts.partly_read(job, answer.harvest.errors)
    return verdicts.verified(job, Outcome.DRIFTED if answer.harvest.findings else Outcome.UNCHANGED)


def _history(answer: Answer) -> History | None:
    found = answer.harvest.document
    if answer.history or not found:
        return answer.history
    return history_of_key(answer.job.run.connection, found.key)


def _drift(answer: Answer, history: History | None) -> Iterator[Finding]:
    url, rules = answer.job.target.address, answer.job.run.connection.rules
    stored = history.shown if history else None
    comparer = answer.comparer or Comparer(answer.reading, rules)
    if comparer.is_same_as(stored):
        return
    if answer.reading is None:
        yield Finding(kind=Finding.Kind.EXTRA, subject=url, detail=f"HTTP {answer.job.http_status}")
    elif stored is None:
        yield Finding(kind=Finding.Kind.MISSING, subject=url, detail=answer.reading.title)
    else:
        yield Finding(kind=Finding.Kind.DIFFERENT, subject=url, detail=comparer.difference_from(stored).summary)


def _damage(job: Job, sha256: str) -> Finding:
    detail = _("O original guardado %(hash)s não confere com seu hash. Restaure-o de um backup.")
    return Finding(kind=Finding.Kind.DAMAGED, subject=job.target.url, detail=detail % {"hash": sha256})


def _links_differ(answer: Answer) -> bool:
    harvest, target = answer.harvest, answer.job.target
    if harvest.links is None or target.links is None:
        return False
    return [list(link) for link in (*harvest.links, *(harvest.parts or ()))] != [*target.links, *(target.parts or ())]


def _stop_trusting(job: Job) -> None:
    """Make the next sync read this URL, and every URL of a server that passed new bytes off as the old."""
    target = job.target
    if target.etag:
        claimed_unchanged = target.etag == job.header("etag")
    else:
        claimed_unchanged = bool(target.last_modified) and target.last_modified == job.header("last-modified")
    if claimed_unchanged and target.sha256 != job.sha256:
        Connection.objects.filter(pk=job.run.connection_id).update(trusts_validators=False)
    target.forget_validators()
