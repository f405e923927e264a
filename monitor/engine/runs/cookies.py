"""The cookies of a run, shared among workers through Postgres.

They are read when jobs are claimed, and written in the transaction that records the answers which set them. So what
an index links is never fetched without the index's cookies, whichever worker dies and even if Redis is lost.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from weakref import WeakValueDictionary

from ingestion.db.rows import update_rows
from monitor.common.secrets import WrongSecretError, decrypt, encrypt
from monitor.models import Job, Run, RunCookie, Target
from monitor.net.cookies import Cookie, Cookies, Visit


class RunJars:
    """One worker's copies of the jars of the runs whose jobs it holds."""

    def __init__(self) -> None:
        self._jars: WeakValueDictionary[int, Cookies] = WeakValueDictionary()

    def hand_out(self, jobs: Sequence[Job]) -> None:
        if not jobs:
            return
        lists = _lists_that_gave_cookies(jobs)
        for job in jobs:
            job.cookies = Visit(self._jars.get(job.run_id) or self._jars.setdefault(job.run_id, Cookies()))
            job.awaited_cookies = frozenset(job.target.cookie_keys.split() if job.target_id in lists else ())
        jars = dict(self._jars)
        stored = defaultdict[int, list[Cookie]](list)
        rows = RunCookie.objects.filter(run_id__in=jars).exclude(encrypted="").order_by("pk")
        for run_id, encrypted in rows.values_list("run_id", "encrypted"):
            with suppress(WrongSecretError):  # the key was changed in mid-run: as if the cookie had expired
                stored[run_id].append(Cookie(*json.loads(decrypt(encrypted))))
        for run_id, jar in jars.items():
            jar.adopt(stored[run_id])


def save_cookies(jobs: Sequence[Job]) -> None:
    """Call it last in the transaction that holds the jobs. A row for each cookie lets workers write side by side."""
    _note_who_gave_them(jobs)
    jars = {job.run_id: job.cookies.jar for job in jobs if job.cookies}
    rows = [
        RunCookie(run_id=run_id, key=_digest(key), encrypted=encrypt(json.dumps(cookie)) if cookie else "")
        for run_id, jar in jars.items()
        for key, cookie in jar.take_changes().items()
    ]
    rows.sort(key=lambda row: (row.run_id, row.key))  # in this order, two workers cannot deadlock
    RunCookie.objects.bulk_create(
        rows, update_conflicts=True, update_fields=["encrypted"], unique_fields=["run", "key"]
    )


def withheld_cookies(job: Job) -> bool:
    """Whether the answer lacks a cookie that this list gave when it was last downloaded. A 304 often does."""
    given = job.cookies.given if job.cookies else ()
    return bool(job.awaited_cookies and job.awaited_cookies.difference(map(_digest, given)))


def forget_cookies(runs: Sequence[Run]) -> None:
    RunCookie.objects.filter(run__in=runs).delete()
    # The failures may be for want of a cookie that the root gives only with a 200, so ask for it whole next time.
    for run in runs:
        if run.pages_failed and not run.aborted:
            Target.objects.filter(connection=run.connection_id, url=run.connection.url).update(
                etag="", last_modified=""
            )


def _lists_that_gave_cookies(jobs: Sequence[Job]) -> set[int]:
    givers = [job.target_id for job in jobs if job.target.cookie_keys]
    if not givers:
        return set()
    listed = Target.objects.filter(pk__in=givers).values_list("pk", "links__0", "parts__0")
    return {pk for pk, link, part in listed if link or part}


def _note_who_gave_them(jobs: Sequence[Job]) -> None:
    changed = []
    for job in jobs:
        if job.cookies and job.http_status in (200, 203):
            keys = " ".join(sorted(map(_digest, job.cookies.news)))
            if keys != job.target.cookie_keys:
                changed.append(Target(pk=job.target_id, cookie_keys=keys))
    update_rows(changed, ["cookie_keys"])


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:16]
