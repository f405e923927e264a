"""Stamping the head. Each stamp is itself an audit event, so it is never altered and is in every backup."""

import base64
import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User

from audit import log
from monitor.accounts.request_origin import recent_events
from monitor.common.clients import redis_client
from monitor.proof.timestamps import authority

logger = logging.getLogger(__name__)

STAMPED = "AUDIT.TIMESTAMPED"
INTERVAL = timedelta(days=1)
RETRY_KEY, RETRY_SECONDS = "datta:timestamps:tried", 600
HEAD_NAME, ANSWER_NAME, ROOTS_NAME = "auditoria.txt", "auditoria.tsr", "autoridade.pem"


@dataclass(frozen=True)
class Stamp:
    head: str
    answer: bytes
    at: datetime

    def files(self) -> dict[str, bytes]:
        """All that `openssl ts -verify` needs."""
        return {HEAD_NAME: head_file(self.head), ANSWER_NAME: self.answer, ROOTS_NAME: authority.trusted_pem()}


def head_file(head: str) -> bytes:
    """The bytes that are stamped. Only their hash leaves the machine."""
    return f"{head}\n".encode()


def stamp_head(actor: User | None) -> Stamp:
    """Raises TimestampError."""
    head = log.head()
    answer, at = authority.stamp(head_file(head))
    log.record(STAMPED, actor, head=head, stamped_at=at, answer=base64.b64encode(answer).decode())
    logger.info("The audit chain's head %s was timestamped at %s", head, at.isoformat())  # a copy outside the database
    return Stamp(head, answer, at)


def stamp_if_due() -> None:
    is_due = settings.DATTA_TIMESTAMP_URL and not recent_events(STAMPED, INTERVAL).exists()
    if is_due and redis_client().set(RETRY_KEY, 1, nx=True, ex=RETRY_SECONDS):
        try:
            stamp_head(None)
        except authority.TimestampError as error:
            logger.error("The audit chain was not timestamped: %s", error)
