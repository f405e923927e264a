"""The watchdog's loop: look at each part, open or resolve its incident, and send the alerts."""

import logging
import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, connection
from django.db.models import Q
from django.utils import timezone
from redis import RedisError

from monitor.alerts.incidents.batch import incident_batch
from monitor.alerts.routing.reach import is_cut_off
from monitor.alerts.sending.sender import Sender
from monitor.alerts.transports.protocol import TIMEOUT
from monitor.common.clients import http_client, redis_client
from monitor.health.watchdog.offline import SENDER_KEY, Alarm, KnownRecipients
from monitor.health.watchdog.symptoms import DATABASE, observe, outage, topic_of
from monitor.models.alerts import Incident
from monitor.net.errors import FetchError

logger = logging.getLogger(__name__)

ROUNDS_PER_TIMEOUT = 12
ROUNDS_TO_RECOVER = 3
START_UP_SECONDS = 60
PING_SECONDS = 60
STUCK_SECONDS = 45
SENDING_POLL = 0.2


class Watchdog:
    """A part must stay down for a whole heartbeat timeout, so that a restart or a flush of Redis is no alarm."""

    def __init__(self) -> None:
        self.patience = timedelta(seconds=settings.DATTA_HEARTBEAT_TIMEOUT)
        self.interval = settings.DATTA_HEARTBEAT_TIMEOUT / ROUNDS_PER_TIMEOUT
        self.down_since: dict[str, datetime] = {}
        self._starting_until = timezone.now() + timedelta(seconds=START_UP_SECONDS)
        self._recipients = KnownRecipients()
        self._alarm: Alarm | None = None
        self._sender = Sender(Q(incident__kind=Incident.Kind.MONITOR_DOWN))
        self._next_ping = 0.0
        self._unserved_since: datetime | None = None  # since when the database has hung, or refused writes

    def run(self, stop: threading.Event) -> None:
        """The database is queried in another thread, so that this one can still send the alert if it hangs."""
        threading.Thread(target=self._keep_watch, args=[stop], daemon=True).start()
        while not stop.wait(self.interval):
            self.alert_if_database_is_down()

    def round(self) -> None:
        now, alive = timezone.now(), observe()
        if all(alive.values()):
            self._starting_until = now
        # The clock may have gone back since these were noted.
        self._starting_until = min(self._starting_until, now + timedelta(seconds=START_UP_SECONDS))
        self.down_since = {part: min(self.down_since.get(part, now), now) for part in alive if not alive[part]}
        if alive[DATABASE]:
            self._recipients.refresh()
            self._record(alive, now)
            self._sender.dispatch()
            self._clear_outage()
        if all(alive.values()):
            self._ping()

    def alert_if_database_is_down(self) -> None:
        now, since, unserved_since = timezone.now(), self.down_since.get(DATABASE), self._unserved_since
        if unserved_since and now - unserved_since > timedelta(seconds=STUCK_SECONDS):
            since = since or unserved_since
        if since and self._is_confirmed(since, now):
            alarm = self._alarm = self._alarm or Alarm(since, self._recipients.destinations)
            alarm.send()

    def run_once(self) -> None:
        self._unserved_since = self._unserved_since or timezone.now()
        try:
            self._sender.collect(self.interval)
            self.round()
        except Error as error:
            logger.warning("The watchdog lost the database: %s", error)
            connection.close()
        except Exception:
            logger.exception("A round of the watchdog failed")
            self._unserved_since = None

    def _keep_watch(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.run_once()
            stop.wait(SENDING_POLL if self._sender.in_progress else self.interval)
        connection.close()

    def _is_confirmed(self, since: datetime, now: datetime) -> bool:
        return now - since >= self.patience and now >= self._starting_until

    def _record(self, alive: dict[str, bool], now: datetime) -> None:
        down = {part: since for part, since in self.down_since.items() if self._is_confirmed(since, now)}
        if not (down or self._alarm or Incident.objects.filter(topic__in=map(topic_of, alive), resolved_at=None)):
            return
        # Another watchdog, which sees the part from elsewhere, may still be reporting it.
        unconfirmed_since = now - timedelta(seconds=ROUNDS_TO_RECOVER * self.interval)
        alarm = self._alarm
        with incident_batch() as batch:
            batch.load(kind=Incident.Kind.MONITOR_DOWN)
            if alarm and alarm.has_sent:
                batch.report(outage(DATABASE, alarm.incident.opened_at), tell=False)
            for part, since in down.items():
                batch.report(outage(part, since))
            for part in alive:
                incident = batch.open.get(topic_of(part))
                if alive[part] and incident and incident.seen_at < unconfirmed_since:
                    batch.resolve(incident.topic)

    def _clear_outage(self) -> None:
        """The database answered every query of this round, so forget any outage of it."""
        self._unserved_since = None
        if self._alarm:
            self._alarm = None
            with suppress(RedisError):
                redis_client().delete(SENDER_KEY)

    def _ping(self) -> None:
        """The service at DATTA_PING_URL raises its own alarm when pings stop, so stop if no one else can be told."""
        if not settings.DATTA_PING_URL or time.monotonic() < self._next_ping or is_cut_off():
            return
        self._next_ping = time.monotonic() + min(PING_SECONDS, self.patience.total_seconds())
        try:
            status = http_client().request(settings.DATTA_PING_URL, timeout=TIMEOUT, max_bytes=100_000).status
        except FetchError as error:
            logger.warning("DATTA_PING_URL failed: %s", error)
        else:
            if status >= 400:
                logger.warning("DATTA_PING_URL answered HTTP %d", status)
