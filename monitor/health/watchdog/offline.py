"""Sending the alert that the database is down, without reading the recipients or the deliveries from it."""

import json
import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import datetime

from django.conf import settings
from redis import RedisError

from monitor.alerts.routing.reach import Audience
from monitor.alerts.sending.composing import destination_of, message_of
from monitor.alerts.sending.sender import SENDS_PER_CHANNEL
from monitor.alerts.transports import attempt
from monitor.alerts.transports.protocol import Destination
from monitor.common.clients import redis_client
from monitor.common.secrets import WrongSecretError, decrypt, encrypt
from monitor.health.watchdog.symptoms import DATABASE, outage
from monitor.models.alerts import Delivery, Incident

logger = logging.getLogger(__name__)

SENDER_KEY = "datta:alerts:watchdog-sender"
SENDER_SECONDS = 90
RETRY_SECONDS = 30


class KnownRecipients:
    """The last known recipients, also kept in an encrypted file for a watchdog that starts during the outage."""

    def __init__(self) -> None:
        self._path = settings.DATTA_WATCHDOG_FILE
        try:
            self.destinations = [Destination(**fields) for fields in json.loads(decrypt(self._path.read_text()))]
        except (OSError, WrongSecretError):
            self.destinations = []

    def refresh(self) -> None:
        destinations = []
        for recipient in Audience().of(Incident(kind=Incident.Kind.MONITOR_DOWN)):
            try:
                destinations.append(destination_of(recipient.delivery(Delivery.Kind.OPENED)))
            except WrongSecretError as error:
                logger.warning("%s: %s", recipient.channel, error)
        if destinations != self.destinations:
            self.destinations = destinations
            self._write()

    def _write(self) -> None:
        draft = self._path.with_suffix(f".{os.getpid()}")
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_text(encrypt(json.dumps([asdict(destination) for destination in self.destinations])))
            draft.replace(self._path)
        except OSError as error:
            logger.warning("The watchdog's recipients are kept in memory only: %s", error)


class Alarm:
    """One outage of the database."""

    def __init__(self, since: datetime, destinations: list[Destination]) -> None:
        self.incident = outage(DATABASE, since)
        self.has_sent = False
        self._waiting = {
            destination: message_of([Delivery(kind=Delivery.Kind.OPENED, incident=self.incident)], destination.kind)
            for destination in destinations
        }
        self._next_try = 0.0

    def send(self) -> None:
        """Send it to whoever has not been reached yet, unless another watchdog is doing so."""
        if not self._is_chosen_to_send() or time.monotonic() < self._next_try:
            return
        self.has_sent = True
        with ThreadPoolExecutor(SENDS_PER_CHANNEL) as pool:
            errors = dict(zip(self._waiting, pool.map(attempt, self._waiting, self._waiting.values()), strict=True))
        for destination, error in errors.items():
            if error:
                logger.warning("The watchdog's alert by %s failed: %s", destination.kind, error)
            else:
                del self._waiting[destination]
        self._next_try = time.monotonic() + RETRY_SECONDS

    def _is_chosen_to_send(self) -> bool:
        """Redis picks one watchdog to send. If Redis is down too, all send: twice is better than never."""
        try:
            if not self.has_sent:
                return bool(redis_client().set(SENDER_KEY, 1, nx=True, ex=SENDER_SECONDS))
            redis_client().set(SENDER_KEY, 1, ex=SENDER_SECONDS)
        except RedisError:
            pass
        return True
