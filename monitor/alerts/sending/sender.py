"""Sending what is due: one message at a time to each recipient, all recipients side by side."""

import logging
import math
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

from ingestion.db.claims import RENEWALS_PER_LEASE
from monitor.accounts.visibility import Hidden, hiding
from monitor.alerts.incidents.channels import FAILURES_TO_REPORT, review_channels
from monitor.alerts.routing import reach
from monitor.alerts.sending import disabling, retries
from monitor.alerts.sending.composing import destination_of, message_of
from monitor.alerts.sending.repeats import drop_repeats
from monitor.alerts.sending.retries import DUE, OLDEST_FIRST, pending
from monitor.alerts.sending.webhook_bodies import smaller_limit
from monitor.alerts.sending.withholding import withhold
from monitor.alerts.service.accounts import readdress_messages
from monitor.alerts.transports import attempt
from monitor.alerts.transports.protocol import Cause, Message, SendError
from monitor.alerts.transports.webhook import time_allowed
from monitor.alerts.wording import notices
from monitor.common.secrets import WrongSecretError
from monitor.models.alerts import Channel, Delivery

logger = logging.getLogger(__name__)

SENDS_PER_CHANNEL = 8
NOTICES_TO_GROUP = 5
# Some receivers refuse a large body with 400 or 500, or by closing the connection.
LARGE_BODY, REFUSALS_TO_SHRINK = 32_000, 2
EVERYTHING = Q()


@dataclass(eq=False)
class Send:
    """One message being sent. Its deliveries are as they were before being claimed."""

    deliveries: list[Delivery]
    is_early: bool
    message: Message | None = None
    gives_up_at: float = math.inf
    hidden: Hidden = frozenset()  # from its recipient

    @property
    def head(self) -> Delivery:
        return self.deliveries[0]

    @property
    def rows(self) -> QuerySet[Delivery]:
        return Delivery.objects.filter(pk__in=[delivery.pk for delivery in self.deliveries])


class Sender:
    """Threads only wait on the network; every query is made by the caller's thread, in `dispatch` and `collect`."""

    def __init__(self, scope: Q = EVERYTHING) -> None:
        self.in_progress: dict[str, Send] = {}
        self.takes_more = True
        self._scope = scope
        self._holder = uuid4()
        self._lease = timedelta(seconds=settings.DATTA_LEASE_SECONDS)
        self._renewal_seconds = settings.DATTA_LEASE_SECONDS / RENEWALS_PER_LEASE
        self._renewed_at = time.monotonic()
        self._results: queue.SimpleQueue[tuple[Send, SendError | None]] = queue.SimpleQueue()

    def dispatch(self) -> None:
        """Start the next message of each recipient that is free and has one due.

        Composing many large messages can outlast a lease, so it stops early for `collect` to renew those it holds.
        """
        ends_at = time.monotonic() + self._renewal_seconds
        held = pending().filter(holder__isnull=False, next_attempt_at__gt=Now()).values("lane")
        heads = pending().filter(DUE, self._scope).exclude(lane__in=held).order_by("lane", *OLDEST_FIRST)
        busy = Counter(send.head.channel_id for send in self.in_progress.values())
        for _pk, lane, channel_id in sorted(heads.distinct("lane").values_list("pk", "lane", "channel_id")):
            if busy[channel_id] < SENDS_PER_CHANNEL and lane not in self.in_progress:
                self._start(lane)
                busy[channel_id] += lane in self.in_progress
            if self.in_progress and time.monotonic() > ends_at:
                return

    def collect(self, seconds: float) -> None:
        """Record results for that long, or until nothing is being sent."""
        ends_at = time.monotonic() + seconds
        while self.in_progress and (left := ends_at - time.monotonic()) > 0:
            try:
                self._finish(*self._results.get(timeout=left))
            except queue.Empty:
                break
        now = time.monotonic()
        for send in [send for send in self.in_progress.values() if send.gives_up_at < now]:
            self._finish(send, SendError(_("O destino não concluiu a resposta a tempo.")))
        if self.in_progress and now - self._renewed_at > self._renewal_seconds:
            pending().filter(holder=self._holder).update(next_attempt_at=Now() + self._lease)
            self._renewed_at = now

    def _queue(self, lane: str) -> QuerySet[Delivery]:
        return pending().filter(self._scope, lane=lane)

    def _start(self, lane: str) -> None:
        if not self.takes_more or not (send := self._claim_allowed(lane)):
            return
        channel, user = send.head.channel, send.head.user
        if user and not reach.of_user(user):
            readdress_messages(user)
            return
        if channel and channel.disabled_at:
            send.rows.update(holder=None, attempts=F("attempts") - 1, next_attempt_at=Now())
            disabling.set_aside(channel)
            return
        try:
            destination = destination_of(send.head)
            with hiding(send.hidden):
                message = send.message = message_of(send.deliveries, destination.kind)
        except (OperationalError, InterfaceError):
            raise
        except WrongSecretError as error:
            self._results.put((send, SendError(str(error))))
        except Exception as error:
            logger.exception("Composing delivery %d failed", send.head.pk)
            text = _("Erro interno (%(name)s).") % {"name": type(error).__name__}
            self._results.put((send, SendError(text, Cause.REFUSED)))
        else:
            # A server that drips its answer defeats the libraries' timeouts, which are for each read.
            send.gives_up_at = time.monotonic() + 2 * time_allowed(message)
            Thread(target=lambda: self._results.put((send, attempt(destination, message))), daemon=True).start()
        self.in_progress[lane] = send

    def _claim_allowed(self, lane: str) -> Send | None:
        """The next message that has something that its recipient may see now, and has not been told."""
        while send := self._claim(lane):
            send.hidden = reach.hidden_from_recipient(send.head)
            send.deliveries = withhold(send.deliveries, send.hidden)
            if send.deliveries and drop_repeats(send.head):
                break
        return send

    @transaction.atomic
    def _claim(self, lane: str) -> Send | None:
        first, is_early = retries.next_of(self._queue(lane))
        if first is None:
            return None
        send = Send([first, *self._grouped_with(first)], is_early)
        send.rows.update(
            holder=self._holder, attempts=F("attempts") + 1, attempted_at=Now(), next_attempt_at=Now() + self._lease
        )
        return send

    def _grouped_with(self, first: Delivery) -> list[Delivery]:
        """When the network fails, so does every source: people get that as one message."""
        is_webhook = first.channel and first.channel.kind == Channel.Kind.WEBHOOK
        if first.incident_id is None or is_webhook or first.failure == Delivery.Failure.REFUSED:
            return []
        due = self._queue(first.lane).filter(DUE, incident__isnull=False).exclude(pk=first.pk)
        due = due.exclude(failure=Delivery.Failure.REFUSED).select_related("incident__connection")
        locked = due.select_for_update(skip_locked=True, of=["self"]).order_by(*OLDEST_FIRST)
        others = list(locked[: notices.MOST_SECTIONS - 1])
        return others if 1 + len(others) >= NOTICES_TO_GROUP else []

    def _finish(self, send: Send, error: SendError | None) -> None:
        head = send.head
        if self.in_progress.get(head.lane) is not send:
            return  # given up on
        del self.in_progress[head.lane]
        if error is None:
            self._record_success(send)
            is_news = bool(head.error)
        elif error.cause is Cause.GONE and head.channel:
            disabling.disable(head.channel)
            is_news = True
        else:
            is_news = self._record_failure(send, error) >= FAILURES_TO_REPORT
        if is_news:
            review_channels()
        self._start(head.lane)

    def _record_success(self, send: Send) -> None:
        sent = {"status": Delivery.Status.SENT, "sent_at": Now(), "address": send.head.current_address}
        send.rows.update(**sent, holder=None, error="", failure="", failures=0, quiet_until=None)
        retries.after_success(send.head)

    @transaction.atomic
    def _record_failure(self, send: Send, error: SendError) -> int:
        """Returns how many failures now count against the message."""
        head, rows = send.head, send.rows.filter(holder=self._holder)
        logger.warning("Delivery %d to %s failed: %s", head.pk, head.recipient, error)
        if not rows.update(error=str(error), address=head.current_address):
            return 0  # it was cancelled, corrected or taken over meanwhile
        smaller = send.message and smaller_limit(head, send.message)
        if smaller and error.cause is Cause.TOO_LARGE:
            rows.update(max_bytes=smaller, holder=None, failure="", next_attempt_at=Now())
            return 0
        if error.cause in (Cause.UNAVAILABLE, Cause.UNCLEAR) and head.failure != Delivery.Failure.REFUSED:
            return retries.after_outage(head, rows, self._queue(head.lane), error, is_early=send.is_early)
        if smaller and 2 * smaller > LARGE_BODY and head.failures >= REFUSALS_TO_SHRINK:
            rows.update(max_bytes=smaller)
        return retries.after_refusal(head, rows, error.wait)
