"""How a job ended, and what its target must remember of that. Nothing changes until `settling.settle` saves it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils.http import parse_http_date_safe
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ingestion.reading import reader_signature
from monitor.models import Job, Need, Outcome, Problem, Target
from monitor.models.work import DEAD_AFTER

BLOCKS = (Problem.REFUSED, Problem.ROBOTS, Problem.IMPOSTOR, Problem.EMPTY_SHELL)
SIGNS_OF_ABSENCE = (Problem.NOT_FOUND, Problem.IMPOSTOR, Problem.LANDING)
LONGEST_ERROR = 1000


@dataclass(frozen=True, slots=True)
class JobResult:
    job: Job
    outcome: Outcome
    problem: str = ""
    error: str = ""
    target_changes: dict[str, Any] = field(default_factory=dict)  # new values of the target's fields
    partial: bool = False  # some records were bad, and the others were stored

    @property
    def aborts_run(self) -> bool:
        return self.job.need == Need.VITAL and bool(self.problem) and not self.partial


def verified(job: Job, outcome: Outcome, *, keep_validators: bool = True, masked: str | None = None) -> JobResult:
    """The page was read or confirmed unchanged, so the next sync may send its validators.

    `masked` is the masked hash of a page that was read. One that was not keeps the hash that it had.
    """
    learnt = {} if masked is None else {"masked_sha256": masked}
    validators = _validators(job) | learnt if keep_validators else Target.NO_VALIDATORS
    changes = {} if job.run.is_reconciliation else {"worked": True, **Target.NO_FAILURES, **validators}
    return JobResult(job, outcome, target_changes=changes)


def failed(job: Job, problem: Problem, error: str) -> JobResult:
    outcome = Outcome.BROKEN if _is_dead(job) else Outcome.BLOCKED if problem in BLOCKS else Outcome.FAILED
    error = error[:LONGEST_ERROR].replace("\0", "").encode(errors="replace").decode()
    changes = {} if job.run.is_reconciliation else _failure_counted(job, outcome, problem, error)
    if problem == Problem.LANDING:  # the place is kept, to notice when other addresses redirect there too
        changes |= Target.NO_VALIDATORS | {"final_url": job.final_url}
    return JobResult(job, outcome, problem, error, changes)


def crashed(job: Job) -> JobResult:
    error = _("O processamento deste endereço foi interrompido %(count)d vezes seguidas.") % {"count": job.crashes}
    return failed(job, Problem.CRASH, error)


def internal_error(job: Job, error: Exception) -> JobResult:
    return failed(job, Problem.INTERNAL, _("Erro interno (%(name)s). Veja o log.") % {"name": type(error).__name__})


def not_found(job: Job) -> JobResult:
    return failed(job, Problem.NOT_FOUND, _("Não encontrado (HTTP %(status)d).") % {"status": job.http_status})


def confirmed_missing(job: Job, outcome: Outcome) -> JobResult:
    """A 404 for a document already known to be gone is no failure, unless the run cannot do without that URL."""
    missing = not_found(job)
    changes = missing.target_changes | {"dead": not missing.aborts_run}
    shown = missing if missing.aborts_run else JobResult(job, outcome)
    return replace(shown, outcome=outcome, target_changes=changes)


def partly_read(job: Job, errors: Sequence[str]) -> JobResult:
    text = ngettext("%d registro não pôde ser lido: ", "%d registros não puderam ser lidos: ", len(errors))
    return replace(failed(job, Problem.STRUCTURE, text % len(errors) + "; ".join(errors)), partial=True)


def _validators(job: Job) -> dict[str, str]:
    if not job.sha256:  # a 304 keeps the stored ones
        return {}
    etag, last_modified = job.header("etag"), job.header("last-modified")
    return {
        "etag": etag,
        "last_modified": last_modified if etag or _is_in_the_past(last_modified, job) else "",
        "sha256": job.sha256,
        "final_url": job.final_url,
        "reader": reader_signature(job.connection.rules),
    }


def _is_in_the_past(last_modified: str, job: Job) -> bool:
    """A page edited again before its stated date, or within that second, would seem unmodified."""
    modified = parse_http_date_safe(last_modified) if last_modified else None
    return modified is None or modified < (parse_http_date_safe(job.header("date")) or int(time.time()))


def _is_dead(job: Job) -> bool:
    """Whether a 404 is to be expected here. A link that is new, or used to work, has a week to come up."""
    target = job.target
    if not job.is_missing or job.need == Need.VITAL:
        return False
    if job.need == Need.NEEDED:
        return not target.worked
    never_existed = target.baseline and not target.worked and target.problem in ("", Problem.NOT_FOUND)
    since = target.problem_since if target.problem == Problem.NOT_FOUND else None
    return target.dead or never_existed or (since is not None and job.checked_at - since >= DEAD_AFTER)


def _failure_counted(job: Job, outcome: Outcome, problem: Problem, error: str) -> dict[str, Any]:
    target, now = job.target, job.checked_at
    changes = {"problem": problem, "error": error, "failed_at": now, "failures": target.failures + 1}
    changes["misses"] = target.misses + 1 if job.is_missing else 0
    changes["dead"] = target.dead or outcome == Outcome.BROKEN
    # After one passing failure a page still belongs to the first capture. If it seemed absent, its arrival is news.
    is_empty = job.http_status == 204 or (job.sha256 and not job.size)
    if target.failures or is_empty or problem in SIGNS_OF_ABSENCE:
        changes["baseline"] = target.baseline and job.need != Need.LINK and outcome != Outcome.BROKEN
    if problem != target.problem or not target.problem_since:
        changes["problem_since"] = now
    if problem not in (Problem.IMPOSTOR, Problem.EMPTY_SHELL):
        changes |= {"impostor": "", "impostor_syncs": 0}
    return changes
