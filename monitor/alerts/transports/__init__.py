"""The ways of sending. Each module has `check(url)` and `send(destination, message)`, and touches no database."""

import logging
from typing import Protocol

from django.utils.translation import gettext as _

from monitor.alerts.transports import chat, mail, webhook
from monitor.alerts.transports.protocol import Destination, Message, SendError
from monitor.models.alerts import Channel
from monitor.net.errors import FetchError

logger = logging.getLogger(__name__)


class Transport(Protocol):
    def check(self, url: str) -> None:
        """Raises SendError or FetchError, saying what is wrong with the address."""

    def send(self, destination: Destination, message: Message) -> None:
        """Raises SendError or FetchError."""


TRANSPORTS: dict[str, Transport] = {Channel.Kind.EMAIL: mail, Channel.Kind.WEBHOOK: webhook, Channel.Kind.APPRISE: chat}


def attempt(destination: Destination, message: Message) -> SendError | None:
    """Send once. What went wrong is returned, and never quotes the address, which is a secret."""
    try:
        TRANSPORTS[destination.kind].send(destination, message)
    except SendError as error:
        return error
    except FetchError as error:
        return SendError(str(error))
    except Exception as error:
        # No traceback: a library's own message may quote the address.
        logger.error("Sending by %s raised %s", destination.kind, type(error).__name__)
        return SendError(_("Erro interno (%(name)s).") % {"name": type(error).__name__})
    return None
