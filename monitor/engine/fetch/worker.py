"""The fetch task: claim due URLs, download them on threads, and record what comes back."""

import math
import time
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.db.models.functions import Now

from ingestion.db.rows import update_rows
from monitor.engine.fetch.download import Step, ToIngest
from monitor.engine.fetch.host_threads import HostThreads
from monitor.engine.fetch.retries import Retry
from monitor.engine.queue import claims
from monitor.engine.queue.leases import Lease, unlocked
from monitor.engine.queue.waking import is_stopping, wake_stage
from monitor.engine.runs.cookies import RunJars, save_cookies
from monitor.engine.runs.planning import advance
from monitor.engine.runs.results import JobResult
from monitor.engine.runs.settling import settle
from monitor.models import Job

CLAIM_SIZE = 200
MOST_THREADS = 256
ROUND_SECONDS = 0.1
TASK_SECONDS = 300  # long, because starting a new task leaves the hosts idle for about a second
STUCK_SECONDS = 5
DRAIN_SECONDS = 5
LINGER_SECONDS = 1  # a retry due this soon is not left to the next tick


def fetch_due() -> None:
    with Lease(Job.Stage.FETCH) as lease:
        fetcher = Fetcher(lease)
        try:
            fetcher.work()
        finally:
            fetcher.threads.withdraw()


class Fetcher:
    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        self.threads = HostThreads()
        self.jars = RunJars()
        self.ends_at = time.monotonic() + TASK_SECONDS
        self.linger_until = 0.0
        self.suspect: int | None = None
        # About a second's worth: enough to keep the pace, and little enough to leave other workers their share.
        self.per_host = min(max(math.ceil(settings.DATTA_HOST_RATE), 2), CLAIM_SIZE)

    def work(self) -> None:
        while not is_stopping():
            # When its time is up it stops claiming, unless a stuck download holds the process anyway.
            ages = self.threads.ages()
            may_claim = time.monotonic() < self.ends_at or max(ages, default=0) > STUCK_SECONDS
            lingering = time.monotonic() < self.linger_until
            self.threads.add(self._claim() if may_claim and len(ages) < MOST_THREADS else ())
            if not self.threads.is_idle:
                self._record(self.threads.collect(ROUND_SECONDS))
            elif not may_claim:
                return wake_stage(Job.Stage.FETCH)
            elif lingering:
                time.sleep(ROUND_SECONDS / 2)
            else:
                return None
        self.threads.withdraw()
        return self._record(self.threads.collect(DRAIN_SECONDS))

    def _claim(self) -> list[Job]:
        busy_hosts = self.threads.hosts_with_waiting(self.per_host // 2 + 1)
        claim = claims.to_fetch(CLAIM_SIZE, per_host=self.per_host, busy_hosts=busy_hosts, suspect=not self.suspect)
        jobs = self.lease.claim(claim)
        self.jars.hand_out(jobs)
        self.suspect = next((job.pk for job in jobs if job.crashes), self.suspect)
        return jobs

    def _record(self, steps: list[Step]) -> None:
        if not steps:
            return
        for step in [step for step in steps if isinstance(step, Retry) and step.whole_host]:
            steps += [Retry(job, step.seconds) for job in self.threads.withdraw(step.job.host)]
        if any(step.job.pk == self.suspect for step in steps):
            self.suspect = None
        with self.lease.writing([step.job for step in steps]) as ours:
            steps = [step for step in steps if step.job.pk in ours]
            ended = [step for step in steps if isinstance(step, JobResult)]
            settle(ended)
            self._pass_to_ingest([step.job for step in steps if isinstance(step, ToIngest)])
            self._postpone([step for step in steps if isinstance(step, Retry)])
            save_cookies([step.job for step in steps])
        advance({result.job.run_id for result in ended})

    def _pass_to_ingest(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            job.stage, job.holder, job.lease_until, job.crashes = Job.Stage.INGEST, None, None, 0
        update_rows(jobs, ["stage", "holder", "lease_until", "crashes", *Job.ANSWER_FIELDS])
        if jobs:
            wake_stage(Job.Stage.INGEST)

    def _postpone(self, postponed: Sequence[Retry]) -> None:
        for retry in postponed:
            due = Now() + timedelta(seconds=retry.seconds)
            Job.objects.filter(pk=retry.job.pk).update(
                holder=None, lease_until=None, attempts=retry.job.attempts, not_before=due
            )
            if retry.whole_host:
                waiting = Job.objects.filter(stage=Job.Stage.FETCH, host=retry.job.host, holder=None)
                unlocked(waiting.filter(not_before__lte=Now())).update(not_before=due)
            if retry.seconds <= LINGER_SECONDS:
                self.linger_until = max(self.linger_until, time.monotonic() + retry.seconds + ROUND_SECONDS)
