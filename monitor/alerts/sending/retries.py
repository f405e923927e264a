"""Which of a recipient's messages goes next, and when one that failed is tried again.

A refused message backs off alone. While a receiver is unavailable its messages back off together: each round tries
the oldest, which keeps their order, and then one other, in case the oldest is what makes the receiver fail.
When the answer leaves that likely, the round tries them all.
All of this is kept in the deliveries' own rows, so a restart changes nothing.
"""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.functions import Greatest, Now

from ingestion.db import claims
from monitor.alerts.transports.protocol import Cause, SendError
from monitor.models.alerts import Delivery

OLDEST_FIRST = ("created_at", "pk")  # the parts of a split message share its `created_at`

DUE = Q(next_attempt_at__lte=Now())
UNAVAILABLE = Q(failure=Delivery.Failure.UNAVAILABLE)


def pending() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Delivery.Status.PENDING)


def backoff(failures: int) -> timedelta:
    return timedelta(seconds=claims.backoff(settings.DATTA_RETRY_DELAY, failures))


def hurry(deliveries: QuerySet[Delivery]) -> None:
    """Cut short the wait of those that have one. A digest that is still gathering has none."""
    waiting = deliveries.filter(~Q(error="") | Q(quiet_until__isnull=False), status=Delivery.Status.PENDING)
    waiting.filter(holder=None).update(next_attempt_at=Now(), quiet_until=None)


def start_over(deliveries: QuerySet[Delivery]) -> None:
    """Their destination was corrected, so earlier failures no longer count, nor does a try that is under way."""
    begun = Q(attempts__gt=0) | Q(quiet_until__isnull=False)
    deliveries.filter(begun, status=Delivery.Status.PENDING).update(
        next_attempt_at=Now(), quiet_until=None, holder=None, failure="", failures=0, max_bytes=None
    )


def next_of(queue: QuerySet[Delivery]) -> tuple[Delivery | None, bool]:
    """The message to try now, locked, and whether that is ahead of its time. `queue` is one recipient's."""
    free = queue.select_for_update(skip_locked=True, of=["self"]).select_related("channel", "user")
    free = free.order_by(*OLDEST_FIRST)
    first = free.filter(DUE | UNAVAILABLE).annotate(now=Now()).first()
    if first is None or first.next_attempt_at <= first.now:
        return first, False
    if first.holder:
        return None, False
    if first.quiet_until and first.quiet_until > first.now:
        queue.filter(DUE).update(next_attempt_at=first.quiet_until, quiet_until=first.quiet_until)
        return None, False
    # A new message brings the oldest forward once, so that a receiver that is back gets them in order.
    if first.attempted_at and queue.filter(DUE, attempts=0, next_attempt_at__gt=first.attempted_at).exists():
        return first, True
    return free.filter(DUE).first(), False


def after_success(sent: Delivery) -> None:
    """The receiver works: what waited for it goes now, and what failed before this one is to blame itself."""
    pending().filter(UNAVAILABLE, lane=sent.lane, holder=None).update(
        next_attempt_at=Now(),
        quiet_until=None,
        failure=Case(When(_older_than(sent), then=Value(Delivery.Failure.REFUSED)), default=F("failure")),
    )


def after_refusal(tried: Delivery, rows: QuerySet[Delivery], wait: float) -> int:
    """Returns how many failures now count against it. `rows` are the deliveries that were in the message."""
    failures = tried.failures + 1
    retry_at = Now() + max(backoff(failures), _asked(wait))
    rows.update(failure=Delivery.Failure.REFUSED, failures=failures, next_attempt_at=retry_at, holder=None)
    return failures


def after_outage(
    tried: Delivery, rows: QuerySet[Delivery], queue: QuerySet[Delivery], error: SendError, *, is_early: bool
) -> int:
    """As `after_refusal`. The receiver's Retry-After holds for all its messages."""
    oldest = queue.filter(UNAVAILABLE, _older_than(tried)).order_by(*OLDEST_FIRST).first()
    begins_round = oldest is None and not is_early
    leader = oldest or tried
    failures = leader.failures + begins_round
    retry_at: Any = Now() + backoff(failures) if begins_round else Value(leader.next_attempt_at)
    others = queue.filter(UNAVAILABLE, holder=None).order_by("attempted_at", "pk")
    followers = list(others.values_list("pk", flat=True)) if begins_round else []
    rows.update(failure=Delivery.Failure.UNAVAILABLE, failures=failures, next_attempt_at=retry_at, holder=None)
    if followers:
        queue.filter(pk__in=followers).update(failures=failures, next_attempt_at=retry_at)
        tried_next = followers if error.cause is Cause.UNCLEAR else followers[:1]
        queue.filter(pk__in=tried_next).update(next_attempt_at=Now())
    if error.wait:
        until = Now() + _asked(error.wait)
        resume_at = Greatest(retry_at, until)
        held_back = queue.filter(UNAVAILABLE | Q(next_attempt_at__lt=until), holder=None)
        held_back.update(next_attempt_at=resume_at, quiet_until=until)
    return failures


def _asked(wait: float) -> timedelta:
    return timedelta(seconds=min(wait, claims.LONGEST_BACKOFF))


def _older_than(delivery: Delivery) -> Q:
    return Q(created_at__lt=delivery.created_at) | Q(created_at=delivery.created_at, pk__lt=delivery.pk)
