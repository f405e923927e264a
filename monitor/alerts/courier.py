"""Sending what is due: one message at a time to each recipient, all recipients side by side."""

import logging
import queue
import time
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from threading import Thread
from uuid import uuid4

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from monitor.alerts import letters
from monitor.alerts.composing import destination_of, message_of
from monitor.alerts.incidents.sweeps import ATTEMPTS_TO_REPORT, review_channels
from monitor.alerts.models import Channel, Delivery
from monitor.alerts.transports import attempt
from monitor.alerts.transports.protocol import SendError
from monitor.alerts.transports.webhook import time_allowed
from monitor.secrets import WrongSecretError

logger = logging.getLogger(__name__)

LONGEST_BACKOFF = 3600
REST_AFTER_FAILURE = 1.0
SENDS_PER_CHANNEL = 8
NOTICES_TO_GROUP = 5
EVERYTHING = Q()


@dataclass(eq=False)
class Flight:
    deliveries: list[Delivery]
    gives_up_at: float = 0

    @property
    def head(self) -> Delivery:
        return self.deliveries[0]

    @property
    def rows(self) -> QuerySet[Delivery]:
        return Delivery.objects.filter(pk__in=[delivery.pk for delivery in self.deliveries])


def pending() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Delivery.Status.PENDING)


def due() -> QuerySet[Delivery]:
    return pending().filter(next_attempt_at__lte=Now())


def hurry(deliveries: QuerySet[Delivery]) -> None:
    """Cut short the back-off of those that have one."""
    deliveries.filter(status=Delivery.Status.PENDING, holder=None, attempts__gt=0).update(next_attempt_at=Now())


class Courier:
    """Threads only wait on the network; every query is made by the caller's thread, in `dispatch` and `collect`."""

    def __init__(self, scope: Q = EVERYTHING) -> None:
        self.flights: dict[str, Flight] = {}
        self.takes_more = True
        self.retries_failed_lanes = True
        self._scope = scope
        self._holder = uuid4()
        self._lease = timedelta(seconds=settings.DATTA_LEASE_SECONDS)
        self._renewed_at = time.monotonic()
        self._failed_at: dict[str, float] = {}
        self._working: set[str] = set()
        self._results: queue.SimpleQueue[tuple[Flight, SendError | None]] = queue.SimpleQueue()

    def dispatch(self) -> None:
        """Start the oldest due message of each recipient that is free."""
        held = pending().filter(holder__isnull=False, next_attempt_at__gt=Now()).values("lane")
        heads = due().filter(self._scope).exclude(lane__in=held).order_by("lane", "pk").distinct("lane")
        busy = Counter(flight.head.channel_id for flight in self.flights.values())
        for _pk, lane, channel_id in sorted(heads.values_list("pk", "lane", "channel_id")):
            is_wanted = self.retries_failed_lanes or lane not in self._failed_at
            if is_wanted and busy[channel_id] < SENDS_PER_CHANNEL and lane not in self.flights:
                self._start(lane)
                busy[channel_id] += lane in self.flights

    def collect(self, seconds: float) -> None:
        """Record results for that long, or until nothing is in flight."""
        ends_at = time.monotonic() + seconds
        while self.flights and (left := ends_at - time.monotonic()) > 0:
            try:
                self._land(*self._results.get(timeout=left))
            except queue.Empty:
                break
        now = time.monotonic()
        for flight in [flight for flight in self.flights.values() if flight.gives_up_at < now]:
            self._land(flight, SendError(_("O destino não concluiu a resposta a tempo.")))
        if self.flights and now - self._renewed_at > self._lease.total_seconds() / 4:
            pending().filter(holder=self._holder).update(next_attempt_at=Now() + self._lease)
            self._renewed_at = now

    def _start(self, lane: str) -> None:
        if not self.takes_more or not (deliveries := self._claim(lane)):
            return
        flight = self.flights[lane] = Flight(deliveries)
        try:
            destination = destination_of(flight.head)
            message = message_of(deliveries, destination.kind)
        except (OperationalError, InterfaceError):
            raise
        except WrongSecretError as error:
            self._land(flight, SendError(str(error)))
        except Exception as error:
            logger.exception("Composing delivery %d failed", flight.head.pk)
            self._land(flight, SendError(_("Erro interno (%(name)s).") % {"name": type(error).__name__}))
        else:
            # A server that drips its answer defeats the libraries' timeouts, which are for each read.
            flight.gives_up_at = time.monotonic() + 2 * time_allowed(message)
            Thread(target=lambda: self._results.put((flight, attempt(destination, message))), daemon=True).start()

    @transaction.atomic
    def _claim(self, lane: str) -> list[Delivery]:
        if lane not in self._failed_at and lane not in self._working:
            # Its oldest message goes first, so that a receiver back from an outage gets them all in order.
            hurry(Delivery.objects.filter(pk__in=pending().filter(self._scope, lane=lane).order_by("pk")[:1]))
        waiting = due().filter(self._scope, lane=lane).select_for_update(skip_locked=True, of=["self"]).order_by("pk")
        if lane in self._failed_at and time.monotonic() - self._failed_at[lane] < REST_AFTER_FAILURE:
            waiting = waiting.filter(attempts=0)  # the fault may be one message's: the others get their chance
        deliveries = list(waiting.select_related("channel", "user")[:1])
        if deliveries and _may_be_grouped(deliveries[0]):
            notices = waiting.filter(incident__isnull=False)
            if notices[:NOTICES_TO_GROUP].count() == NOTICES_TO_GROUP:
                whole = notices.select_related("channel", "user", "incident__connection")
                deliveries = list(whole[: letters.MOST_STORIES])
        Flight(deliveries).rows.update(
            holder=self._holder, attempts=F("attempts") + 1, next_attempt_at=Now() + self._lease
        )
        return deliveries

    def _land(self, flight: Flight, error: SendError | None) -> None:
        lane, attempts = flight.head.lane, flight.head.attempts + 1
        if self.flights.get(lane) is not flight:
            return  # given up on
        del self.flights[lane]
        if error:
            self._record_failure(flight, error, attempts)
        else:
            flight.rows.update(status=Delivery.Status.SENT, sent_at=Now(), holder=None, error="")
            self._failed_at.pop(lane, None)
            if lane not in self._working:
                self._working.add(lane)
                hurry(Delivery.objects.filter(lane=lane))
        if attempts >= ATTEMPTS_TO_REPORT:
            review_channels()
        if not error:
            self._start(lane)

    def _record_failure(self, flight: Flight, error: SendError, attempts: int) -> None:
        lane = flight.head.lane
        logger.warning("Delivery %d to %s failed: %s", flight.head.pk, flight.head.recipient, error)
        self._failed_at[lane] = time.monotonic()
        self._working.discard(lane)
        backoff = settings.DATTA_RETRY_DELAY * 2 ** min(attempts - 1, 30)
        retry_at = Now() + timedelta(seconds=min(max(backoff, error.wait), LONGEST_BACKOFF))
        flight.rows.filter(holder=self._holder).update(holder=None, error=str(error), next_attempt_at=retry_at)
        if error.wait:
            due().filter(lane=lane, holder=None).update(next_attempt_at=retry_at)


def _may_be_grouped(delivery: Delivery) -> bool:
    """When the network fails, so does every source: people get that as one message."""
    return delivery.incident_id is not None and not (delivery.channel and delivery.channel.kind == Channel.Kind.WEBHOOK)
