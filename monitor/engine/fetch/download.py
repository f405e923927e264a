"""Fetching one job's URL and saying what comes next. It runs on threads, so it never touches the database."""

import logging
from dataclasses import dataclass

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from redis import RedisError

from ingestion.db.compression import pack
from ingestion.reading import reader_signature
from ingestion.reading.addresses import lasting_address
from ingestion.reading.html.masking import masked_sha256
from ingestion.versions.moves import differing_parts
from ingestion.versions.snapshots import digest
from monitor.collectors.browser import as_shown
from monitor.collectors.protocol import CollectorError
from monitor.collectors.source_client import SourceClient
from monitor.common.secrets import WrongSecretError
from monitor.engine.fetch.refresh import follow_refresh
from monitor.engine.fetch.retries import Retry, after_busy_host, after_error, after_status
from monitor.engine.queue.leases import MOST_CRASHES
from monitor.engine.runs import results
from monitor.engine.runs.cookies import withheld_cookies
from monitor.engine.runs.results import JobResult
from monitor.models import Job, Outcome, Problem, Target
from monitor.net import errors
from monitor.net.messages import Response

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ToIngest:
    job: Job


Step = JobResult | Retry | ToIngest


def download(job: Job) -> Step:
    if job.crashes >= MOST_CRASHES:
        return results.crashed(job)
    try:
        return _after_response(job, as_shown(job.connection, _fetch(job)))
    except errors.HostBusyError as busy:
        return after_busy_host(job, busy)
    except errors.FetchError as error:
        return after_error(job, error)
    except RedisError:
        return Retry(job, settings.DATTA_RETRY_DELAY, whole_host=True)  # without Redis the host's pace is unknown
    except WrongSecretError as error:
        return results.failed(job, Problem.CREDENTIAL, str(error))
    except CollectorError as error:
        return results.failed(job, error.problem, str(error))
    except Exception as error:
        logger.exception("Fetching %s failed", job.target.url, extra=job.run.log_context)
        return results.internal_error(job, error)


def _may_skip_reading(job: Job) -> bool:
    if job.always_read or job.run.is_reconciliation:
        return False
    return job.target.reader == reader_signature(job.connection.rules)


def _fetch(job: Job) -> Response:
    connection, target = job.connection, job.target
    client = SourceClient(connection, cookies=job.cookies, run_id=job.run_id)
    # With a new token the address may name another file, so the stored date would prove nothing.
    last_modified = target.last_modified if target.address == target.url else ""
    validators = {"If-None-Match": target.etag, "If-Modified-Since": last_modified}
    conditions = {name: value for name, value in validators.items() if value}
    if conditions and connection.trusts_validators and _may_skip_reading(job):
        response = client.get(target.address, conditions)
        # A 304 cannot be trusted after a new redirect, or when it leaves out a cookie that the links need.
        misleading = response.status == 304 and (not _is_where_it_was(response.url, target) or withheld_cookies(job))
        if not misleading and response.status != 412:
            return follow_refresh(client, response)
    response = client.get(target.address)
    if response.status == 304:
        raise CollectorError(_("A fonte respondeu 304 a um pedido incondicional."), Problem.HTTP)
    return follow_refresh(client, response)


def _is_where_it_was(url: str, target: Target) -> bool:
    """A new token in the query is the same place. One in the path is not: relative links depend on it."""
    if url == target.final_url or lasting_address(url) == lasting_address(target.final_url):
        return True
    return target.varies.startswith("?") and differing_parts(url, target.final_url) == target.varies


def _after_response(job: Job, response: Response) -> Step:
    job.http_status, job.fetched_at = response.status, timezone.now() + job.clock_lag
    if response.status == 304:
        return results.verified(job, Outcome.UNCHANGED)
    if response.status in (200, 203) or job.is_expectedly_missing:
        return _received(job, response)
    if job.is_missing:
        return ToIngest(job) if job.target.document_id else results.not_found(job)
    return after_status(job, response)


def _received(job: Job, response: Response) -> Step:
    job.final_url, job.permanent_url = response.url, response.permanent_url
    job.headers = [
        (name, value.replace("\0", "")) for name, value in response.headers.items() if name.lower() != "set-cookie"
    ]
    if _is_still_being_written(job):
        job.attempts += 1
        return Retry(job, 1)
    job.sha256, job.size = digest(response.body), len(response.body)
    if _may_skip_reading(job) and _reads_the_same(job, response.body) and _is_where_it_was(job.final_url, job.target):
        return results.verified(job, Outcome.UNCHANGED)
    job.packed = pack(response.body)
    return ToIngest(job)


def _reads_the_same(job: Job, body: bytes) -> bool:
    known = job.target
    return job.sha256 == known.sha256 or (known.masked_sha256 != "" and known.masked_sha256 == masked_sha256(body))


def _is_still_being_written(job: Job) -> bool:
    """A Last-Modified of this very second is unusable, but for a static file one retry gives a usable one."""
    seems_a_file = not job.target.worked or bool(job.target.last_modified)
    dated_now = not job.header("etag") and job.header("last-modified") == job.header("date") != ""
    return seems_a_file and dated_now and not job.attempts
