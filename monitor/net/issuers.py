"""Fetching the intermediate certificates that a server fails to send, from the addresses in its certificate."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

from monitor.net.errors import FetchError

MAX_DOWNLOADS = 4
MAX_BYTES = 256 * 1024
MAX_INTERMEDIATES = 4

_READERS: tuple[Callable[[bytes], list[x509.Certificate]], ...] = (
    lambda data: [x509.load_der_x509_certificate(data)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
    pkcs7.load_pem_pkcs7_certificates,
)


def missing_intermediates(leaf: bytes, trusted: Iterable[bytes], download: Callable[[str], bytes]) -> str:
    """The PEM certificates between `leaf` and a `trusted` authority, or none if they reach no such authority.

    Each is signed by the next and the last by that authority, so a download adds no trust of its own.
    Raises the FetchError of a download that might have helped.
    """
    anchors = [certificate for data in trusted for certificate in _read(data)]
    chain, offered = _read(leaf)[:1], list[x509.Certificate]()
    asked: list[str] = []
    failure = None
    while 0 < len(chain) <= MAX_INTERMEDIATES + 1:
        if _issuer(chain[-1], anchors):
            return "".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in chain[1:])
        if issuer := _issuer(chain[-1], [each for each in offered if each not in chain]):
            chain.append(issuer)
            failure = None
            continue
        address = next((each for each in _issuer_addresses(chain[-1]) if each not in asked), None)
        if not address or len(asked) == MAX_DOWNLOADS:
            break
        asked.append(address)
        try:
            offered += _read(download(address))
        except FetchError as error:
            failure = error
    if failure:
        raise failure
    return ""


def _issuer(certificate: x509.Certificate, candidates: Iterable[x509.Certificate]) -> x509.Certificate | None:
    for candidate in candidates:
        with suppress(ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
            certificate.verify_directly_issued_by(candidate)
            return candidate
    return None


def _issuer_addresses(certificate: x509.Certificate) -> list[str]:
    try:
        ways = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    except (ValueError, x509.ExtensionNotFound, x509.DuplicateExtension, x509.UnsupportedGeneralNameType):
        return []
    places = [
        way.access_location.value for way in ways if way.access_method == AuthorityInformationAccessOID.CA_ISSUERS
    ]
    return [place for place in places if isinstance(place, str) and place.lower().startswith("http")]


def _read(data: bytes) -> list[x509.Certificate]:
    """Authorities publish one certificate or a PKCS #7 bundle, in DER or in PEM."""
    for reader in _READERS:
        # Some trusted roots have oddities, such as a serial number of zero, that draw a warning.
        with suppress(ValueError, UnsupportedAlgorithm, x509.InvalidVersion), warnings.catch_warnings(action="ignore"):
            return reader(data)
    return []
