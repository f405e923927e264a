"""Whom to trust. Verification is always on; a source can only add authorities, for itself."""

import re
import ssl
from base64 import b64decode
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from threading import Lock

import certifi

from monitor.net.deadline import DeadlineTlsSocket
from monitor.net.errors import CertificateError

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----")
_UNKNOWN_ISSUER = "foi emitido por uma autoridade desconhecida; se confia nela, cadastre o certificado dela na fonte"
# By OpenSSL's verification code.
_REASONS = {
    2: _UNKNOWN_ISSUER,
    9: "ainda não é válido",
    10: "expirou",
    18: "é autoassinado; se confia nele, cadastre-o na fonte",
    19: _UNKNOWN_ISSUER,
    20: _UNKNOWN_ISSUER,
    21: _UNKNOWN_ISSUER,
    62: "foi emitido para outro nome",
    64: "foi emitido para outro endereço",
}
_building = Lock()


def check_extra_ca(pem: str) -> None:
    """Raise ValueError unless `pem` is blank or holds certificates and no private key."""
    if pem.strip():
        _add_certificates(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), pem)


class Trust:
    """The system's and Mozilla's authorities, plus the bundles that the environment names."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._bundles = tuple(filter(None, map(environ.get, ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"))))

    def context(self, extra_ca: str) -> ssl.SSLContext:
        with _building:  # Building one takes tens of milliseconds; threads starting together share it.
            return _context(self._bundles, extra_ca.strip())


def certificate_error(host: str, error: ssl.SSLCertVerificationError) -> CertificateError:
    reason = _REASONS.get(error.verify_code, f"não pôde ser verificado ({error.verify_message})")
    return CertificateError(f"O certificado de {host} {reason}.")


@lru_cache(maxsize=64)
def _context(bundles: tuple[str, ...], extra_ca: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.sslsocket_class = DeadlineTlsSocket
    # Portals often omit their intermediate certificate; adding that one alone must be enough.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_default_certs()
    for bundle in (certifi.where(), *bundles):
        _add_bundle(context, bundle)
    if extra_ca:
        try:
            _add_certificates(context, extra_ca)
        except ValueError as error:
            raise CertificateError(str(error)) from error
    return context


def _add_bundle(context: ssl.SSLContext, path: str) -> None:
    try:
        if Path(path).is_dir():
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
    except OSError as error:
        raise CertificateError(
            "Não foi possível ler os certificados indicados em SSL_CERT_FILE ou REQUESTS_CA_BUNDLE."
        ) from error


def _add_certificates(context: ssl.SSLContext, pem: str) -> None:
    if "PRIVATE KEY-----" in pem:
        raise ValueError("O texto contém uma chave privada. Informe apenas o certificado da autoridade.")
    # Exported files put accented comments around the blocks, and pasting rewraps their lines.
    blocks = ["".join(block.split()) for block in _CERTIFICATE.findall(pem)]
    try:
        if len(blocks) != pem.count("BEGIN CERTIFICATE"):
            raise ValueError("unfinished block")
        context.load_verify_locations(cadata=b"".join(map(b64decode, blocks)))
    except (ValueError, ssl.SSLError) as error:
        raise ValueError(
            "O certificado da autoridade deve estar completo, em formato PEM (-----BEGIN CERTIFICATE-----)."
        ) from error
