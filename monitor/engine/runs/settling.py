"""Ending jobs: the check, the URL's new state and the job's removal are written together."""

import logging
from collections.abc import Sequence

from django.db import connection
from django.utils import timezone

from ingestion.db.rows import update_rows
from monitor.engine.runs.verdicts import Verdict
from monitor.models import Outcome, Run, Target

logger = logging.getLogger(__name__)

_SETTLE = """
WITH ended AS (
    SELECT * FROM unnest(%s::bigint[], %s::timestamptz[], %s::int[], %s::text[], %s::text[], %s::text[], %s::bigint[])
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


def settle(verdicts: Sequence[Verdict]) -> None:
    """Call it inside `Lease.writing`, for jobs that are still ours."""
    if not verdicts:
        return
    with connection.cursor() as cursor:
        cursor.execute(_SETTLE, [list(column) for column in zip(*map(_row, verdicts), strict=True)])
    targets = [verdict.job.target for verdict in verdicts]
    update_rows([target for target in targets if target.has_new_state()], Target.STATE_FIELDS)
    for verdict in verdicts:
        if verdict.is_unverified:
            logger.warning("%s: %s", verdict.job.target.url, verdict.error, extra=verdict.job.run.log_context)
        if verdict.aborts_run:
            error = f"{verdict.job.target.url}: {verdict.error}"
            Run.objects.filter(pk=verdict.job.run_id, aborted=False).update(aborted=True, error=error)


def _row(verdict: Verdict) -> tuple[object, ...]:
    job = verdict.job
    unchanged_document = job.target.document_id if verdict.outcome == Outcome.UNCHANGED else None
    checked_at = job.fetched_at or timezone.now()
    return (
        job.pk,
        checked_at,
        job.http_status,
        str(verdict.outcome),
        str(verdict.problem),
        verdict.error,
        unchanged_document,
    )
