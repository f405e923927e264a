"""How a job ends, and what that teaches about its URL."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.utils import timezone
from django.utils.http import parse_http_date_safe
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ingestion.reading import reader_signature
from monitor.collectors.protocol import READ_IF_MISSING
from monitor.models import Job, Need, Outcome, Problem
from monitor.models.runs import UNVERIFIED
from monitor.models.work import DEAD_AFTER, MISSES_TO_REMOVE

BLOCKS = (Problem.REFUSED, Problem.ROBOTS, Problem.IMPOSTOR, Problem.EMPTY_SHELL)
SIGNS_OF_ABSENCE = (Problem.NOT_FOUND, Problem.IMPOSTOR, Problem.LANDING)
NOT_THERE = (404, 410)
LONGEST_ERROR = 1000


@dataclass(frozen=True, slots=True)
class Verdict:
    job: Job
    outcome: Outcome
    problem: str = ""
    error: str = ""
    partial: bool = False  # the rest of the answer was stored

    @property
    def aborts_run(self) -> bool:
        return self.job.need == Need.VITAL and bool(self.error) and not self.partial

    @property
    def is_unverified(self) -> bool:
        return self.outcome in UNVERIFIED


def verified(job: Job, outcome: Outcome) -> Verdict:
    """The answer is accounted for, so its validators may stand for it from now on."""
    target = job.target
    if not job.run.is_reconciliation:
        target.worked = True
        target.forget_failures()
        if job.sha256:
            target.sha256, target.final_url = job.sha256, job.final_url
            target.etag, target.last_modified = job.header("etag"), job.header("last-modified")
            target.reader = reader_signature(job.run.connection.rules)
            if not target.etag and not _is_in_the_past(target.last_modified, job):
                target.last_modified = ""
    return Verdict(job, outcome)


def failed(job: Job, problem: Problem, error: str) -> Verdict:
    outcome = Outcome.BROKEN if _is_dead(job) else Outcome.BLOCKED if problem in BLOCKS else Outcome.FAILED
    verdict = Verdict(job, outcome, problem, error[:LONGEST_ERROR].replace("\0", "").encode(errors="replace").decode())
    if problem == Problem.LANDING:  # other addresses that land there will count this one
        job.target.forget_validators()
        job.target.final_url = job.final_url
    if not job.run.is_reconciliation:
        _remember_failure(verdict)
    return verdict


def crashed(job: Job) -> Verdict:
    error = _("O processamento deste endereço foi interrompido %(count)d vezes seguidas.") % {"count": job.crashes}
    return failed(job, Problem.CRASH, error)


def internal_error(job: Job, error: Exception) -> Verdict:
    return failed(job, Problem.INTERNAL, _("Erro interno (%(name)s). Veja o log.") % {"name": type(error).__name__})


def not_found(job: Job) -> Verdict:
    return failed(job, Problem.NOT_FOUND, _("Não encontrado (HTTP %(status)d).") % {"status": job.http_status})


def confirmed(missing: Verdict, outcome: Outcome) -> Verdict:
    """A document known to be gone is verified by its absence; a run still cannot do without its root."""
    missing.job.target.dead = not missing.aborts_run
    return replace(missing, outcome=outcome) if missing.aborts_run else Verdict(missing.job, outcome)


def partly_read(job: Job, errors: Sequence[str]) -> Verdict:
    text = ngettext("%d registro não pôde ser lido: ", "%d registros não puderam ser lidos: ", len(errors))
    return replace(failed(job, Problem.STRUCTURE, text % len(errors) + "; ".join(errors)), partial=True)


def is_missing(job: Job) -> bool:
    return job.http_status in NOT_THERE and not is_expectedly_missing(job)


def is_confirmed_missing(job: Job) -> bool:
    return is_missing(job) and job.target.misses + 1 >= MISSES_TO_REMOVE and not job.run.is_reconciliation


def is_expectedly_missing(job: Job) -> bool:
    return job.http_status in NOT_THERE and bool(job.target.hint.get(READ_IF_MISSING))


def _is_in_the_past(last_modified: str, job: Job) -> bool:
    """A page edited again before its stated date, or within that second, would seem unmodified."""
    modified = parse_http_date_safe(last_modified)
    now = parse_http_date_safe(job.header("date")) or int(time.time())
    return modified is None or modified < now


def _is_dead(job: Job) -> bool:
    """Whether a 404 is to be expected here. A link that is new, or used to work, has a week to come up."""
    target = job.target
    if not is_missing(job) or job.need == Need.VITAL:
        return False
    if job.need == Need.NEEDED:
        return not target.worked
    never_existed = target.baseline and not target.worked and target.problem in ("", Problem.NOT_FOUND)
    since = target.problem_since if target.problem == Problem.NOT_FOUND else None
    return target.dead or never_existed or (since is not None and _now(job) - since >= DEAD_AFTER)


def _remember_failure(verdict: Verdict) -> None:
    job, target = verdict.job, verdict.job.target
    # A first capture that only stumbled is still one. Whatever is read after a longer absence is news.
    is_empty = job.http_status == 204 or (job.sha256 and not job.size)
    if target.failures or is_empty or verdict.problem in SIGNS_OF_ABSENCE:
        target.baseline = target.baseline and job.need != Need.LINK and verdict.outcome != Outcome.BROKEN
    target.failures += 1
    target.misses = target.misses + 1 if is_missing(job) else 0
    target.dead = target.dead or verdict.outcome == Outcome.BROKEN
    target.failed_at, target.error = _now(job), verdict.error
    if verdict.problem != target.problem or not target.problem_since:
        target.problem, target.problem_since = verdict.problem, target.failed_at
    if verdict.problem not in (Problem.IMPOSTOR, Problem.EMPTY_SHELL):
        target.impostor, target.impostor_syncs = "", 0


def _now(job: Job) -> datetime:
    return job.fetched_at or timezone.now()
