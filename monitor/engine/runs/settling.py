"""Ending jobs: the check, the URL's new state and the job's removal are written together."""

import logging
from collections.abc import Sequence

from ingestion.db.rows import execute_with_arrays, update_rows
from monitor.engine.runs.results import JobResult
from monitor.models import Outcome, Run, Target
from monitor.models.runs import UNVERIFIED

logger = logging.getLogger(__name__)

# One statement for the whole batch, because every URL of every sync passes through here.
_SETTLE = """
WITH ended AS (
    SELECT * FROM unnest(%b::bigint[], %b::timestamptz[], %b::int[], %b::text[], %b::text[], %b::text[], %b::bigint[])
        AS ended (id, checked_at, http_status, outcome, problem, error, unchanged_document)
), removed AS (
    DELETE FROM monitor_job job USING ended WHERE job.id = ended.id RETURNING job.id, run_id, target_id
), seen AS (
    UPDATE ingestion_document document SET verified_at = checked_at FROM ended
    WHERE document.id = unchanged_document AND verified_at < checked_at
)
INSERT INTO monitor_check (run_id, target_id, checked_at, http_status, outcome, problem, error)
SELECT run_id, target_id, checked_at, http_status, outcome, problem, error FROM removed JOIN ended USING (id)
"""


def settle(results: Sequence[JobResult]) -> None:
    """Call it inside `Lease.writing`, for jobs that are still ours."""
    if not results:
        return
    execute_with_arrays(_SETTLE, [list(column) for column in zip(*map(_row, results), strict=True)])
    for result in results:
        vars(result.job.target).update(result.target_changes)
        if result.outcome in UNVERIFIED:
            logger.warning("%s: %s", result.job.target.url, result.error, extra=result.job.run.log_context)
        if result.aborts_run:
            error = f"{result.job.target.url}: {result.error}"
            Run.objects.filter(pk=result.job.run_id, aborted=False).update(aborted=True, error=error)
    update_rows([result.job.target for result in results if result.job.target.has_new_state()], Target.STATE_FIELDS)


def _row(result: JobResult) -> tuple[object, ...]:
    job = result.job
    unchanged = job.target.document_id if result.outcome == Outcome.UNCHANGED else None
    return job.pk, job.checked_at, job.http_status, str(result.outcome), str(result.problem), result.error, unchanged
