"""A worker's hold on jobs. It writes for a job only while the job still names it as holder."""

import logging
import threading
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from types import TracebackType
from typing import Any, Self

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from ingestion.db.claims import RENEWALS_PER_LEASE
from monitor.common import heartbeat
from monitor.engine.queue.claims import LEAST_BYTES_SHARED, LEAST_JOBS_SHARED, Claim
from monitor.engine.queue.waking import answer_call, wake_stage
from monitor.models import Job, Run

logger = logging.getLogger(__name__)

MOST_CRASHES = 4

# A job whose worker died is a suspect. Only one is claimed at a time, so that the next crash shows which is at fault.
_CLAIM = """
WITH chosen AS MATERIALIZED ({}), taken AS (
    UPDATE monitor_job SET holder = %(holder)s, lease_until = now() + %(lease)s
    WHERE id = ANY(
        ARRAY(SELECT id FROM chosen WHERE crashes = 0) || ARRAY(SELECT id FROM chosen WHERE crashes > 0 LIMIT 1))
    RETURNING id
)
SELECT ARRAY(SELECT id FROM taken), clock_timestamp()
"""


class Lease:
    """Holds the jobs that it claims until they end, or until its `with` block does."""

    def __init__(self, stage: Job.Stage) -> None:
        self.stage = stage
        self.holder = uuid.uuid4()
        self.length = timedelta(seconds=settings.DATTA_LEASE_SECONDS)
        self._left = threading.Event()
        self._claimed = False
        self._clock_lag = timedelta(0)

    def __enter__(self) -> Self:
        heartbeat.beat(self.stage)
        answer_call(self.stage)
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._left.set()
        if self._claimed:
            with suppress(Error):  # without a database, the lease runs out by itself
                if heartbeat.is_full_disk(error):  # the URLs are not at fault, and an immediate retry would fail too
                    self.held.update(holder=None, lease_until=None, not_before=Now() + self.length)
                else:
                    self.give_back(self.held, blame=error is not None)

    @property
    def held(self) -> QuerySet[Job]:
        return Job.objects.filter(holder=self.holder)

    def claim(self, choice: Claim) -> list[Job]:
        """The jobs chosen, with their targets, runs and connections."""
        values: dict[str, Any] = {**choice.values, "holder": self.holder, "lease": self.length}
        with connection.cursor() as cursor:
            cursor.execute(_CLAIM.format(choice.query), values)
            ids, now = cursor.fetchone()
        self._clock_lag = now - timezone.now()
        if ids and not self._claimed:
            self._claimed = True
            threading.Thread(target=self._renew, daemon=True).start()
        jobs = self.load(ids) if ids else []
        if len(jobs) >= LEAST_JOBS_SHARED or sum(job.size for job in jobs) >= LEAST_BYTES_SHARED:
            wake_stage(self.stage)
        return jobs

    def load(self, ids: Collection[int]) -> list[Job]:
        found = self.held.filter(pk__in=ids).select_related("target").order_by("priority", "position", "id")
        jobs = list(found.defer("target__links", "target__packed_reading") if self.stage == Job.Stage.FETCH else found)
        runs = Run.objects.select_related("connection").in_bulk({job.run_id for job in jobs})
        for job in jobs:
            job.run, job.clock_lag = runs[job.run_id], self._clock_lag
            job.target.remember_state()
        return jobs

    @contextmanager
    def writing(self, jobs: Sequence[Job]) -> Iterator[set[int]]:
        """A transaction, and the ids of the jobs that are still ours: nobody can take those before it ends."""
        with transaction.atomic():
            ours = self.held.filter(pk__in=[job.pk for job in jobs]).order_by("pk").select_for_update()
            yield set(ours.values_list("pk", flat=True))

    def give_back(self, jobs: QuerySet[Job], *, blame: bool = False) -> None:
        if jobs.update(holder=None, lease_until=None, crashes=F("crashes") + int(blame)):
            wake_stage(self.stage)

    def _renew(self) -> None:
        while not self._left.wait(self.length.total_seconds() / RENEWALS_PER_LEASE):
            heartbeat.beat(self.stage)
            try:
                with transaction.atomic():
                    unlocked(self.held).update(lease_until=Now() + self.length)
            except Error as error:
                logger.warning("Could not renew a lease: %s", error)
                connection.close()
        connection.close()


@transaction.atomic
def free_expired() -> None:
    expired = unlocked(Job.objects.filter(holder__isnull=False, lease_until__lt=Now()))
    if freed := expired.update(holder=None, lease_until=None, crashes=F("crashes") + 1):
        logger.warning("Freed %d jobs whose worker went silent", freed)


def unlocked(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Leave out the jobs that are being written right now."""
    return Job.objects.filter(pk__in=jobs.select_for_update(skip_locked=True, no_key=True).values("pk"))
