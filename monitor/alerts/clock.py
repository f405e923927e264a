"""After the system clock is set back, bring forward the deliveries and reminders that it had put in the future."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, Value
from django.db.models.functions import Least

from ingestion.db.claims import LONGEST_BACKOFF
from monitor.alerts.routing.router import digest_time
from monitor.alerts.sending.retries import pending
from monitor.engine.runs.clock import TOLERANCE
from monitor.models.alerts import Delivery, Incident, Subscription

LONGEST_RETRY_WAIT = timedelta(seconds=LONGEST_BACKOFF)
LONGEST_REMINDER_WAIT = timedelta(days=7)


def resume(now: datetime, **_: Any) -> None:
    ahead = now + TOLERANCE
    gathering = Q(kind=Delivery.Kind.DIGEST, attempts=0)
    put_off = Q(created_at__gt=ahead) | Q(attempted_at__gt=ahead) | Q(next_attempt_at__gt=ahead + LONGEST_RETRY_WAIT)
    pending().filter(put_off & ~gathering).update(
        next_attempt_at=now, quiet_until=None, created_at=Least("created_at", Value(now))
    )
    pending().filter(attempted_at__gt=ahead).update(attempted_at=now)
    put_off = Q(created_at__gt=ahead) | Q(next_attempt_at__gt=digest_time(Subscription.Frequency.WEEKLY, ahead))
    pending().filter(put_off & gathering).update(
        next_attempt_at=digest_time(Subscription.Frequency.DAILY, now), created_at=Least("created_at", Value(now))
    )
    put_off = Q(seen_at__gt=ahead) | Q(remind_at__gt=ahead + LONGEST_REMINDER_WAIT)
    Incident.objects.filter(put_off, remind_at__gt=now + timedelta(days=1)).update(remind_at=now + timedelta(days=1))
    for name in ("opened_at", "seen_at", "resolved_at"):
        Incident.objects.filter(**{f"{name}__gt": ahead}).update(**{name: now})
