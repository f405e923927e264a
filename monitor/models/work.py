"""What the workers know of each URL, and the queue that they take URLs from."""

from datetime import datetime, timedelta
from functools import cached_property
from operator import attrgetter
from typing import Any

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from ingestion.db.compression import unpack
from ingestion.db.loading import QuickLoadingModel
from ingestion.models import Document, Original, Snapshot
from monitor.models.connections import Connection
from monitor.models.runs import Problem, Run
from monitor.net.cookies import Visit

MISSES_TO_REMOVE = 2
DEAD_AFTER = timedelta(days=7)
ADDRESS = "address"  # in a target's hint: the URL to fetch, when the link has had a new token since it was first seen
READ_IF_MISSING = "read_if_missing"  # in a target's hint: a 404 is no failure, and is given to the collector to read
SEEMS_EXPIRED = "seems_expired"  # in a target's hint: a 404 or a block page says nothing about its document
NOT_THERE = (404, 410)


class Need(models.TextChoices):
    """What it means for a run when a URL fails."""

    VITAL = "VITAL"  # the run fails
    NEEDED = "NEEDED"  # the run is partial, unless the URL never existed
    LINK = "LINK"  # the run is partial, unless the link is dead


class Wait(models.IntegerChoices):
    """What must end before a fetched page can be judged."""

    NOTHING = 0
    WAVE = 1  # the requests sent along with it
    RUN = 2  # every other request of its run


class Target(QuickLoadingModel):
    """One URL of a source, as remembered from sync to sync."""

    NO_VALIDATORS = dict.fromkeys(("etag", "last_modified", "sha256", "masked_sha256", "final_url", "reader"), "")
    NO_FAILURES: dict[str, Any] = {
        **dict.fromkeys(("failures", "misses", "impostor_syncs"), 0),
        **dict.fromkeys(("impostor", "problem", "error"), ""),
        **dict.fromkeys(("problem_since", "failed_at"), None),
        **dict.fromkeys(("dead", "drifted"), False),
    }
    STATE_FIELDS = (*NO_VALIDATORS, *NO_FAILURES, "document", "baseline", "worked", "varies", "old_revision")

    connection = models.ForeignKey(Connection, models.PROTECT, related_name="targets", db_index=False)
    url = models.TextField()
    role = models.CharField(max_length=40, blank=True)  # the collector's own
    hint = models.JSONField(default=dict)  # the collector's own
    baseline = models.BooleanField(default=False)  # listed by the source's first capture
    last_run_id = models.BigIntegerField(default=0)
    document = models.ForeignKey(Document, models.PROTECT, null=True, related_name="targets")

    etag = models.TextField(db_default="")
    last_modified = models.TextField(db_default="")
    sha256 = models.CharField(max_length=64, db_default="")
    masked_sha256 = models.CharField(max_length=64, db_default="")  # see `ingestion.reading.html.masking`
    final_url = models.TextField(db_default="")  # after redirects; the validators belong to this URL
    reader = models.CharField(max_length=64, db_default="")  # under other rules, the same bytes must be read again
    links = models.JSONField(null=True)  # the collector's own; a 304 keeps them
    cookie_keys = models.TextField(db_default="")  # of the cookies that its last whole answer gave
    packed_reading = models.BinaryField(null=True)  # kept for a page that is no document, to recognise a block page

    worked = models.BooleanField(db_default=False)
    failures = models.PositiveIntegerField(db_default=0)  # syncs in a row
    misses = models.PositiveIntegerField(db_default=0)  # syncs in a row with 404 or 410
    impostor = models.CharField(max_length=64, db_default="")  # a hash of the block page last served in its place
    impostor_syncs = models.PositiveIntegerField(db_default=0)
    # Why the last sync that tried it failed, if it did.
    problem = models.CharField(max_length=12, choices=Problem, db_default="")
    problem_since = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    error = models.TextField(db_default="")
    dead = models.BooleanField(db_default=False)  # a 404 from it is expected, until it is read
    drifted = models.BooleanField(db_default=False)  # a reconciliation found it to differ from what is stored

    # The parts of the address that are a token: they changed while the link's label and content stayed the same.
    varies = models.TextField(db_default="")
    replaced_by = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)
    # What it last showed, if it is an older revision that the source still lists beside the document's current one.
    old_revision = models.ForeignKey(Snapshot, models.PROTECT, null=True, related_name="+", db_index=False)
    parts = models.JSONField(null=True)  # like `links`, but the frames and list pages, which cost no depth

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "url"], name="target_url")]

    def __str__(self) -> str:
        return self.url

    @property
    def address(self) -> str:
        return str(self.hint.get(ADDRESS, self.url))

    def forget_validators(self) -> None:
        vars(self).update(self.NO_VALIDATORS)

    def start_afresh(self, *, baseline: bool) -> None:
        """For an address that was replaced, and that the source uses again."""
        forgotten = self.NO_VALIDATORS | self.NO_FAILURES | {"links": None, "parts": None, "packed_reading": None}
        Target.objects.filter(pk=self.pk).update(replaced_by=None, worked=False, baseline=baseline, **forgotten)

    def remember_state(self) -> None:
        self._remembered = _state_of(self)

    def has_new_state(self) -> bool:
        return _state_of(self) != self._remembered


_state_of = attrgetter(
    *(f"{name}_id" if name in ("document", "old_revision") else name for name in Target.STATE_FIELDS)
)


class Job(QuickLoadingModel):
    """One URL that a run has yet to finish. It is deleted in the transaction that writes its check."""

    class Stage(models.TextChoices):
        FETCH = "fetch"
        INGEST = "ingest"

    WAITING = "waiting"  # a stage that no worker serves: see `waits_for`
    ANSWER_FIELDS = ("http_status", "final_url", "permanent_url", "headers", "sha256", "size", "packed", "fetched_at")

    run = models.ForeignKey(Run, models.PROTECT, related_name="jobs")
    target = models.ForeignKey(Target, models.PROTECT, related_name="+", db_index=False)
    host = models.TextField()
    need = models.CharField(max_length=10, choices=Need)
    always_read = models.BooleanField()
    priority = models.SmallIntegerField()
    position = models.IntegerField()  # within its wave, so ordering by it alternates among sources

    stage = models.CharField(max_length=10, choices=Stage, db_default=Stage.FETCH)
    not_before = models.DateTimeField(db_default=Now())
    holder = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    attempts = models.SmallIntegerField(db_default=0)
    crashes = models.SmallIntegerField(db_default=0)
    waits_for = models.SmallIntegerField(choices=Wait, db_default=Wait.NOTHING)  # stays set once the wait is over

    http_status = models.SmallIntegerField(null=True)
    final_url = models.TextField(db_default="")
    permanent_url = models.TextField(db_default="")
    headers = models.JSONField(null=True)
    sha256 = models.CharField(max_length=64, db_default="")
    size = models.BigIntegerField(db_default=0)
    packed = models.BinaryField(null=True)
    fetched_at = models.DateTimeField(null=True)

    clock_lag = timedelta(0)  # how far the worker's clock is behind the database's
    cookies: Visit | None = None  # while it is held for fetching
    awaited_cookies: frozenset[str] = frozenset()

    class Meta:
        indexes = [
            models.Index(
                fields=["host", "priority", "position", "id", "not_before"],
                condition=Q(stage="fetch", holder=None),
                name="job_to_fetch",
            ),
            models.Index(
                fields=["priority", "position", "id"], condition=Q(stage="ingest", holder=None), name="job_to_ingest"
            ),
            models.Index(fields=["holder"], condition=Q(holder__isnull=False), name="job_held"),
        ]

    def __str__(self) -> str:
        return f"{self.stage} {self.target_id}"

    @property
    def connection(self) -> Connection:
        return self.run.connection

    @property
    def checked_at(self) -> datetime:
        return self.fetched_at or timezone.now()

    @cached_property
    def body(self) -> bytes:
        return unpack(self.packed or b"")

    def release_body(self) -> None:
        """It is unpacked again if it is asked for."""
        vars(self).pop("body", None)

    @property
    def content_type(self) -> str:
        return self.header("content-type")

    @property
    def is_missing(self) -> bool:
        return self.http_status in NOT_THERE and not self.target.hint.get(READ_IF_MISSING)

    @property
    def is_expectedly_missing(self) -> bool:
        return self.http_status in NOT_THERE and not self.is_missing

    def as_original(self) -> Original:
        return Original(sha256=self.sha256, size=self.size, packed=self.packed or b"")

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers or () if key.lower() == name), "")
