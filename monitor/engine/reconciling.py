"""Comparing an answer fetched without validators with what is stored. It changes no document: the next sync does."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from ingestion.models import Original, Snapshot
from ingestion.snapshots import is_intact
from ingestion.versioning import Comparer, History, history_of_key
from monitor.engine import verdicts
from monitor.engine.answers import Answer
from monitor.engine.storing import save_links
from monitor.engine.verdicts import Verdict
from monitor.models import Connection, Finding, Job, Outcome


def reconcile(answer: Answer) -> Verdict:
    job = answer.job
    if answer.verdict:
        return answer.verdict
    if answer.impostor:
        return verdicts.failed(job, answer.impostor_problem, answer.impostor)
    findings = list(answer.harvest.findings)
    if answer.harvest.document or verdicts.is_missing(job):
        history = _history(answer)
        findings += [*_drift(answer, history), *_damaged_originals(job, history)]
    if answer.harvest.load:
        answer.harvest.load()
    for finding in findings:
        finding.run = job.run
    Finding.objects.bulk_create(findings)
    if findings or _links_differ(answer):
        _stop_trusting(job)
    save_links([answer])
    if answer.harvest.errors:
        return verdicts.partly_read(job, answer.harvest.errors)
    return verdicts.verified(job, Outcome.DRIFTED if findings else Outcome.UNCHANGED)


def _history(answer: Answer) -> History | None:
    if answer.history or not answer.harvest.document:
        return answer.history
    return history_of_key(answer.job.run.connection, answer.harvest.document.key)


def _drift(answer: Answer, history: History | None) -> Iterator[Finding]:
    url, rules = answer.job.target.url, answer.job.run.connection.rules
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


def _damaged_originals(job: Job, history: History | None) -> Iterator[Finding]:
    if history is None:
        return
    snapshots = Snapshot.objects.filter(pk__in=history.document.changes.values("snapshot")) | Snapshot.objects.filter(
        pk__in=history.document.versions.values("snapshot")
    )
    for original in Original.objects.filter(pk__in=snapshots.values("original")).iterator(chunk_size=1):
        if not is_intact(original):
            detail = _("O original guardado %(hash)s não confere com seu hash. Restaure-o de um backup.")
            yield Finding(kind=Finding.Kind.DAMAGED, subject=job.target.url, detail=detail % {"hash": original.pk})


def _links_differ(answer: Answer) -> bool:
    links, known = answer.harvest.links, answer.job.target.links
    return links is not None and known is not None and [list(link) for link in links] != known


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
