"""Moving a run on when none of its jobs is open: to its next wave (a batch of requests), or to its end."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import orjson
from django.db import OperationalError, connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from ingestion.db.rows import update_rows
from monitor.collectors import collector_for
from monitor.collectors.protocol import CollectorError, Request
from monitor.engine.queue.waking import wake_stage
from monitor.engine.runs.closing import close
from monitor.models import Job, Run, Wait
from monitor.net.urls import host_of

logger = logging.getLogger(__name__)

PRIORITIES = {Run.Trigger.MANUAL.value: 0, Run.Trigger.ON_CREATE.value: 1, Run.Trigger.SCHEDULED.value: 2}
MOST_EMPTY_WAVES = 1000

# The ORM cannot say an upsert with a condition, which is what gives a URL only one job in a run.
_ENQUEUE = """
WITH wanted AS (
    SELECT * FROM json_to_recordset(%s) AS wanted (
        source bigint, run bigint, url text, role text, hint jsonb, baseline bool,
        host text, need text, always_read bool, priority int, position int)
), taken AS (
    INSERT INTO monitor_target AS target (connection_id, url, role, hint, baseline, last_run_id)
    SELECT source, url, role, hint, baseline, run FROM wanted ORDER BY source, position
    ON CONFLICT (connection_id, url) DO UPDATE
        SET last_run_id = excluded.last_run_id, role = excluded.role, hint = excluded.hint
        WHERE target.last_run_id <> excluded.last_run_id
    RETURNING id, connection_id AS source, url
)
INSERT INTO monitor_job (run_id, target_id, host, need, always_read, priority, position)
SELECT run, id, host, need, always_read, priority, position FROM taken JOIN wanted USING (source, url)
RETURNING run_id
"""


def idle_runs() -> QuerySet[Run]:
    open_jobs = Job.objects.filter(run=OuterRef("pk")).exclude(stage=Job.WAITING)
    return Run.objects.filter(~Exists(open_jobs), status=Run.Status.RUNNING)


def advance(run_ids: Collection[int]) -> None:
    """Safe to call at any time, from anywhere: runs with open jobs are left alone."""
    if not run_ids or not (idle := list(idle_runs().filter(pk__in=run_ids).values_list("pk", flat=True))):
        return
    with transaction.atomic():
        locked = Run.objects.filter(pk__in=idle).order_by("pk").select_for_update(no_key=True)
        # Asked again under the lock: whoever held it may have queued a wave.
        runs = list(idle_runs().filter(pk__in=list(locked.values_list("pk", flat=True))).select_related("connection"))
        waiting = set(Job.objects.filter(run__in=runs, stage=Job.WAITING).values_list("run", "waits_for"))
        ended = _queue_waves(_resume_jobs(runs, waiting, Wait.WAVE))
        close(_resume_jobs(ended, waiting, Wait.RUN))


def enqueue(waves: Iterable[tuple[Run, Sequence[Request]]]) -> Counter[int]:
    """Give each URL a job, unless its run has had one for it. Returns how many each run got."""
    rows = {
        (run.pk, request.url): _row(run, request, position)
        for run, requests in waves
        for position, request in enumerate(requests)
    }
    if not rows:
        return Counter()
    with connection.cursor() as cursor:
        cursor.execute(_ENQUEUE, [orjson.dumps(list(rows.values())).decode()])
        queued = Counter(run_id for (run_id,) in cursor.fetchall())
    if queued:
        wake_stage(Job.Stage.FETCH)
    return queued


def _resume_jobs(runs: list[Run], waiting: Collection[tuple[int, int]], awaited: Wait) -> list[Run]:
    """Queue again the jobs that waited for this. Returns the runs that had no such job."""
    if resumed := [run for run in runs if (run.pk, awaited) in waiting]:
        jobs = Job.objects.filter(run__in=resumed, stage=Job.WAITING, waits_for=awaited)
        jobs.update(stage=Job.Stage.INGEST)
        wake_stage(Job.Stage.INGEST)
    return [run for run in runs if (run.pk, awaited) not in waiting]


def _queue_waves(runs: list[Run]) -> list[Run]:
    """Returns the runs that have nothing more to ask for."""
    ended: list[Run] = []
    for _attempt in range(MOST_EMPTY_WAVES):
        waves = [(run, _plan(run)) for run in runs]
        queued = enqueue(waves)
        update_rows([run for run in runs if queued[run.pk]], Run.PROGRESS_FIELDS)
        ended += [run for run, requests in waves if not requests]
        if not (runs := [run for run, requests in waves if requests and not queued[run.pk]]):
            return ended
    for run in runs:
        run.abort(_("O coletor só pede endereços que já verificou."))
    return ended + runs


def _plan(run: Run) -> Sequence[Request]:
    try:
        with transaction.atomic():
            if not run.aborted:
                return collector_for(run.connection).plan(run)
            if run.cancelled:
                collector_for(run.connection).cancelled(run)
    except CollectorError as error:
        run.abort(str(error))
    except OperationalError:
        raise
    except Exception as error:
        logger.exception("Planning failed", extra=run.log_context)
        run.abort(_("Erro interno ao planejar a verificação (%(name)s).") % {"name": type(error).__name__})
    return ()


def _row(run: Run, request: Request, position: int) -> dict[str, object]:
    return {
        "source": run.connection_id,
        "run": run.pk,
        "url": request.url,
        "role": request.role,
        "hint": request.hint,
        "baseline": request.baseline,
        "host": host_of(request.url),
        "need": request.need,
        "always_read": request.always_read,
        "priority": PRIORITIES[run.trigger],
        "position": position,
    }
