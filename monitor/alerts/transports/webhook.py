"""JSON, signed as Standard Webhooks specifies."""

import base64
import binascii
import hmac
import secrets
import time

from django.utils.translation import gettext as _

from monitor.alerts.transports.protocol import TIMEOUT, Cause, Destination, Message, SendError
from monitor.common.clients import address_guard, http_client

PREFIX = "whsec_"
KEY_BYTES = range(24, 65)
SLOWEST_UPLOAD = 250_000  # bytes a second
CAUSES = {
    **dict.fromkeys((400, 406, 409, 412, 415, 422, 451), Cause.REFUSED),
    **dict.fromkeys((403, 500), Cause.UNCLEAR),  # a firewall's rule, or a bug that one body sets off
    410: Cause.GONE,
    413: Cause.TOO_LARGE,
}


def new_secret() -> str:
    return PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def key_of(secret: str) -> bytes:
    try:
        key = base64.b64decode(secret.removeprefix(PREFIX), validate=True)
    except (binascii.Error, ValueError):
        key = b""
    if len(key) not in KEY_BYTES:
        raise SendError(_("O segredo deve ser whsec_ seguido de 24 a 64 bytes em base64. Em branco, o DATTA gera um."))
    return key


def check(url: str) -> None:
    address_guard().check_url(url)


def time_allowed(message: Message) -> float:
    return TIMEOUT + len(message.body) // SLOWEST_UPLOAD


def send(destination: Destination, message: Message) -> None:
    timestamp = str(int(time.time()))
    signature = hmac.digest(key_of(destination.secret), f"{message.id}.{timestamp}.".encode() + message.body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    response = http_client().request(
        destination.url,
        method="POST",
        headers=headers,
        body=message.body,
        follow_redirects=False,
        timeout=time_allowed(message),
    )
    if not 200 <= response.status < 300:
        text = _("O destino respondeu HTTP %(status)d.") % {"status": response.status}
        if 300 <= response.status < 400:
            text += " " + _("Redirecionamentos não são seguidos: cadastre o endereço final.")
        raise SendError(text, CAUSES.get(response.status, Cause.UNAVAILABLE), response.retry_after or 0)
