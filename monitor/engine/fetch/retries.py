"""Whether a fetch that failed is tried again in the same run, and after how long."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.db.claims import backoff
from monitor.collectors.source_client import MOST_REFUSALS, PATIENCE, asks_to_wait
from monitor.engine.runs import results
from monitor.engine.runs.results import JobResult
from monitor.models import Job, Problem
from monitor.net import errors
from monitor.net.messages import Response

MOST_ATTEMPTS = 3
LONGEST_PAUSE = 15 * 60

PROBLEMS: dict[type[Exception], Problem] = {
    errors.RobotsDisallowedError: Problem.ROBOTS,
    errors.CertificateError: Problem.CERTIFICATE,
    errors.ForbiddenAddressError: Problem.ADDRESS,
    errors.InvalidUrlError: Problem.ADDRESS,
    errors.TooLargeError: Problem.TOO_LARGE,
}


@dataclass(frozen=True, slots=True)
class Retry:
    job: Job
    seconds: float
    whole_host: bool = False


def after_status(job: Job, response: Response) -> JobResult | Retry:
    status = {"status": response.status}
    if asks_to_wait(response):
        error = _("A fonte insiste em pedir que esperemos (HTTP %(status)d).") % status
        return _retry(job, MOST_REFUSALS, seconds=0) or results.failed(job, Problem.REFUSED, error)
    if response.status == 401 or (response.status == 403 and job.connection.has_credentials):
        error = _("A fonte exige uma credencial ou recusou a cadastrada (HTTP %(status)d).") % status
        return results.failed(job, Problem.CREDENTIAL, error)
    if response.status in (403, 451):
        return results.failed(job, Problem.REFUSED, _("A fonte recusou o acesso (HTTP %(status)d).") % status)
    retry = _retry(job) if response.status >= 500 or response.status == 408 else None
    return retry or results.failed(job, Problem.HTTP, _("A fonte respondeu com HTTP %(status)d.") % status)


def after_error(job: Job, error: errors.FetchError) -> JobResult | Retry:
    # A download that ran out of time would probably do so again.
    if error.transient and not isinstance(error, errors.DeadlineError) and (retry := _retry(job)):
        return retry
    job.http_status = getattr(error, "status", None)
    problem = next((problem for kind, problem in PROBLEMS.items() if isinstance(error, kind)), Problem.NETWORK)
    return results.failed(job, problem, str(error))


def after_busy_host(job: Job, busy: errors.HostBusyError) -> JobResult | Retry:
    if busy.seconds > LONGEST_PAUSE or (busy.paused and busy.refusals >= MOST_REFUSALS):
        until = timezone.localtime() + timedelta(seconds=busy.seconds)
        error = _("A fonte pediu para não ser consultada até %(time)s.") % {"time": f"{until:%d/%m/%Y %H:%M}"}
        return results.failed(job, Problem.REFUSED, error)
    # A short wait behind other workers is not worth postponing all the host's jobs.
    return Retry(job, busy.seconds, whole_host=busy.paused or busy.seconds >= PATIENCE)


def _retry(job: Job, most: int = MOST_ATTEMPTS, seconds: float | None = None) -> Retry | None:
    job.attempts += 1
    if job.attempts >= most:
        return None
    return Retry(job, backoff(settings.DATTA_RETRY_DELAY, job.attempts) if seconds is None else seconds)
