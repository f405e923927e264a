"""Asking the timestamp authority, and checking its answers. The operator named it, so no address guard applies."""

from datetime import datetime
from http import HTTPStatus
from typing import TYPE_CHECKING

import requests
from django.conf import settings
from django.utils.translation import gettext as _

from monitor.common.clients import user_agent

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

TIMEOUT = 10
LARGEST_ANSWER = 2**16


class TimestampError(Exception):
    """Its text never holds the authority's address, which may carry a password."""


def stamp(data: bytes) -> tuple[bytes, datetime]:
    """The authority's whole answer, as `openssl ts -verify -in` takes it, and the time that it states."""
    from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

    _roots()  # an authority may charge for an answer that could not be checked
    query = TimestampRequestBuilder(data, HashAlgorithm.SHA256).build()
    answer = _post(query.as_bytes())
    return answer, stamped_at(data, answer, query.nonce)


def stamped_at(data: bytes, answer: bytes, nonce: int | None = None) -> datetime:
    """When a trusted authority saw these very bytes. Its certificate need only have been valid then."""
    from rfc3161_client import VerificationError, VerifierBuilder, decode_timestamp_response

    verifier = VerifierBuilder(roots=_roots(), nonce=nonce).build()
    try:
        response = decode_timestamp_response(answer)
        if response.status:
            raise TimestampError(_("a autoridade recusou o pedido, com o código %d") % response.status)
        verifier.verify_message(response, data)
        return response.tst_info.gen_time
    except (ValueError, VerificationError) as error:
        raise TimestampError(_("o carimbo não confere: %s") % " ".join(str(error).split())[:200]) from error


def trusted_pem() -> bytes:
    """Only the certificates, whatever else their file holds."""
    from cryptography.hazmat.primitives.serialization import Encoding

    return b"".join(root.public_bytes(Encoding.PEM) for root in _roots())


def _roots() -> list["Certificate"]:
    from cryptography.x509 import load_pem_x509_certificates

    if not settings.DATTA_TIMESTAMP_CA:
        raise TimestampError(_("falta DATTA_TIMESTAMP_CA, com o certificado raiz da autoridade"))
    try:
        return load_pem_x509_certificates(settings.DATTA_TIMESTAMP_CA.read_bytes())
    except (OSError, ValueError) as error:
        raise TimestampError(_("DATTA_TIMESTAMP_CA não é um arquivo legível de certificados em PEM")) from error


def _post(query: bytes) -> bytes:
    headers = {"Content-Type": "application/timestamp-query", "User-Agent": user_agent()}
    url, answer = settings.DATTA_TIMESTAMP_URL, b""
    try:
        with requests.post(url, query, headers=headers, timeout=TIMEOUT, stream=True, allow_redirects=False) as reply:
            if reply.status_code != HTTPStatus.OK:
                raise TimestampError(_("a autoridade respondeu HTTP %d") % reply.status_code)
            for chunk in reply.iter_content(LARGEST_ANSWER):
                if len(answer := answer + chunk) > LARGEST_ANSWER:
                    raise TimestampError(_("a resposta da autoridade é grande demais para um carimbo"))
    except requests.RequestException as error:
        raise TimestampError(_("a autoridade não respondeu (%s)") % type(error).__name__) from None
    return answer
