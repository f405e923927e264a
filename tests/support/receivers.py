"""Real servers on loopback that play the recipients of alerts."""

import email
import email.policy
import json
import logging
import socket

from aiosmtpd.controller import Controller
from standardwebhooks import Webhook

from tests.support.origin import Response

logging.getLogger("mail.log").setLevel(logging.CRITICAL)  # the SMTP server narrates every command

SECRET = "whsec_" + "c2VncmVkbyBkZSB0ZXN0ZSBjb20gMzIgYnl0ZXMuLi4="


class Mailbox:
    """An SMTP server. It turns away the addresses in `refused`."""

    def __init__(self):
        self.messages = []
        self.refused = set()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"smtp://127.0.0.1:{port}"
        self._server = Controller(self, hostname="127.0.0.1", port=port, server_hostname="mailbox.test")
        self._server.start()

    def close(self):
        self._server.stop()

    def to(self, address):
        return [message for message in self.messages if message["To"] == address]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        # A long subject starts on the next line. Mail readers drop that indent, and Python's parser keeps it.
        content = envelope.content.replace(b"\nSubject: \r\n ", b"\nSubject: ", 1)
        self.messages.append(email.message_from_bytes(content, policy=email.policy.default))
        return "250 OK"


def text_of(message, form="plain"):
    return message.get_body((form,)).get_content()


class Hook:
    """A path of an origin that answers `status`."""

    def __init__(self, origin, path="/hook"):
        self.status = 200
        self._origin, self._path = origin, path
        self.url = origin.handle(path, lambda request: Response("{}", self.status, "application/json"))

    @property
    def requests(self):
        return self._origin.requests(self._path)

    def bodies(self):
        return [json.loads(request.body) for request in self.requests if request.status == 200]

    def events(self, type=None):
        """What was accepted, each verified by the reference implementation of Standard Webhooks."""
        accepted = [request for request in self.requests if request.status == 200]
        events = [Webhook(SECRET).verify(request.body, dict(request.headers)) for request in accepted]
        return [event for event in events if type in (None, event["type"])]

    def types(self):
        return [event["type"] for event in self.events()]
