"""Fetching one job's URL and saying what comes next. It runs on threads, so it never touches the database."""

import logging
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from redis import RedisError

from ingestion.db.claims import backoff
from ingestion.db.compression import pack
from ingestion.reading import reader_signature
from ingestion.reading.addresses import lasting_address
from ingestion.versions.moves import differing_parts
from ingestion.versions.snapshots import digest
from monitor.collectors.browser import as_shown
from monitor.collectors.protocol import CollectorError
from monitor.collectors.source_client import MOST_REFUSALS, PATIENCE, DisallowedError, SourceClient, asks_to_wait
from monitor.common.secrets import WrongSecretError
from monitor.engine.fetch.refresh import follow_refresh
from monitor.engine.queue.leases import MOST_CRASHES
from monitor.engine.runs import verdicts
from monitor.engine.runs.cookies import withheld_cookies
from monitor.engine.runs.verdicts import Verdict
from monitor.models import Job, Outcome, Problem, Target
from monitor.net import errors
from monitor.net.messages import Response

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
LONGEST_PAUSE = 15 * 60

PROBLEMS: dict[type[Exception], Problem] = {
    DisallowedError: Problem.ROBOTS,
    errors.CertificateError: Problem.CERTIFICATE,
    errors.ForbiddenAddressError: Problem.ADDRESS,
    errors.InvalidUrlError: Problem.ADDRESS,
    errors.TooLargeError: Problem.TOO_LARGE,
}


@dataclass(frozen=True, slots=True)
class Later:
    job: Job
    seconds: float
    whole_host: bool = False


@dataclass(frozen=True, slots=True)
class ToIngest:
    job: Job


Step = Verdict | Later | ToIngest


def download(job: Job) -> Step:
    if job.crashes >= MOST_CRASHES:
        return verdicts.crashed(job)
    try:
        return _answered(job, as_shown(job.run.connection, _fetch(job)))
    except errors.HostBusyError as busy:
        return _host_busy(job, busy)
    except errors.FetchError as error:
        return _unanswered(job, error)
    except RedisError:
        return Later(job, settings.DATTA_RETRY_DELAY, whole_host=True)  # no pace, no request
    except WrongSecretError as error:
        return verdicts.failed(job, Problem.CREDENTIAL, str(error))
    except CollectorError as error:
        return verdicts.failed(job, error.problem, str(error))
    except Exception as error:
        logger.exception("Fetching %s failed", job.target.url, extra=job.run.log_context)
        return verdicts.internal_error(job, error)


def _may_skip_reading(job: Job) -> bool:
    if job.always_read or job.run.is_reconciliation:
        return False
    return job.target.reader == reader_signature(job.run.connection.rules)


def _fetch(job: Job) -> Response:
    connection, target = job.run.connection, job.target
    client = SourceClient(connection, cookies=job.cookies)
    # Under a new token the address may name another file, whose date says nothing of this one.
    last_modified = target.last_modified if target.address == target.url else ""
    validators = {"If-None-Match": target.etag, "If-Modified-Since": last_modified}
    conditions = {name: value for name, value in validators.items() if value}
    if conditions and connection.trusts_validators and _may_skip_reading(job):
        response = client.get(target.address, conditions)
        # After a new redirect, a 304 speaks of another resource.
        misleading = response.status == 304 and (not _is_where_it_was(response.url, target) or withheld_cookies(job))
        if not misleading and response.status != 412:
            return follow_refresh(client, response)
    response = client.get(target.address)
    if response.status == 304:
        raise CollectorError(_("A fonte respondeu 304 a um pedido incondicional."), Problem.HTTP)
    return follow_refresh(client, response)


def _is_where_it_was(url: str, target: Target) -> bool:
    """A new token in the query does not make it another place. One in the path may move the page's own links."""
    if url == target.final_url or lasting_address(url) == lasting_address(target.final_url):
        return True
    return target.varies.startswith("?") and differing_parts(url, target.final_url) == target.varies


def _answered(job: Job, response: Response) -> Step:
    job.http_status, job.fetched_at = response.status, timezone.now() + job.clock_lag
    if response.status == 304:
        return verdicts.verified(job, Outcome.UNCHANGED)
    if response.status in (200, 203) or verdicts.is_expectedly_missing(job):
        return _received(job, response)
    if verdicts.is_missing(job):
        return ToIngest(job) if job.target.document_id else verdicts.not_found(job)
    return _refused(job, response)


def _received(job: Job, response: Response) -> Step:
    job.final_url, job.permanent_url = response.url, response.permanent_url
    job.headers = [
        (name, value.replace("\0", "")) for name, value in response.headers.items() if name.lower() != "set-cookie"
    ]
    if _is_still_being_written(job):
        job.attempts += 1
        return Later(job, 1)
    job.sha256, job.size = digest(response.body), len(response.body)
    if _may_skip_reading(job) and job.sha256 == job.target.sha256 and _is_where_it_was(job.final_url, job.target):
        return verdicts.verified(job, Outcome.UNCHANGED)
    job.packed = pack(response.body)
    return ToIngest(job)


def _is_still_being_written(job: Job) -> bool:
    """A file dated this very second gives a usable validator a second later. A generated page never does."""
    seems_a_file = not job.target.worked or bool(job.target.last_modified)
    dated_now = not job.header("etag") and job.header("last-modified") == job.header("date") != ""
    return seems_a_file and dated_now and not job.attempts


def _refused(job: Job, response: Response) -> Step:
    status = {"status": response.status}
    if asks_to_wait(response):
        error = _("A fonte insiste em pedir que esperemos (HTTP %(status)d).") % status
        return _retry(job, MOST_REFUSALS, seconds=0) or verdicts.failed(job, Problem.REFUSED, error)
    if response.status == 401 or (response.status == 403 and job.run.connection.encrypted_credentials):
        error = _("A fonte exige uma credencial ou recusou a cadastrada (HTTP %(status)d).") % status
        return verdicts.failed(job, Problem.CREDENTIAL, error)
    if response.status in (403, 451):
        return verdicts.failed(job, Problem.REFUSED, _("A fonte recusou o acesso (HTTP %(status)d).") % status)
    later = _retry(job) if response.status >= 500 or response.status == 408 else None
    return later or verdicts.failed(job, Problem.HTTP, _("A fonte respondeu com HTTP %(status)d.") % status)


def _unanswered(job: Job, error: errors.FetchError) -> Step:
    # A download that used up its deadline has had its chance.
    if error.transient and not isinstance(error, errors.DeadlineError) and (later := _retry(job)):
        return later
    job.http_status = getattr(error, "status", None)
    problem = next((problem for kind, problem in PROBLEMS.items() if isinstance(error, kind)), Problem.NETWORK)
    return verdicts.failed(job, problem, str(error))


def _host_busy(job: Job, busy: errors.HostBusyError) -> Step:
    if busy.seconds > LONGEST_PAUSE or (busy.paused and busy.refusals >= MOST_REFUSALS):
        until = timezone.localtime() + timedelta(seconds=busy.seconds)
        error = _("A fonte pediu para não ser consultada até %(time)s.") % {"time": f"{until:%d/%m/%Y %H:%M}"}
        return verdicts.failed(job, Problem.REFUSED, error)
    # Having only lost its turns to other workers is no reason to rewrite the host's whole queue.
    return Later(job, busy.seconds, whole_host=busy.paused or busy.seconds >= PATIENCE)


def _retry(job: Job, most: int = MOST_ATTEMPTS, seconds: float | None = None) -> Later | None:
    job.attempts += 1
    if job.attempts >= most:
        return None
    return Later(job, backoff(settings.DATTA_RETRY_DELAY, job.attempts) if seconds is None else seconds)
