"""Whom to trust. Verification is always on; a source can only add authorities, for itself."""

import re
import ssl
from base64 import b64decode
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from threading import Lock

import certifi

from monitor.net.errors import CertificateError, ConnectionFailedError, UnknownIssuerError

# Python's own default: forward secrecy, and no SHA-1.
CIPHERS = "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:!aNULL:!eNULL:!aDSS:!SHA1:!AESCCM"
_OLD_CIPHERS = "DEFAULT:!aNULL:!eNULL:@SECLEVEL=0"
_LEGACY_SERVER_CONNECT = 0x4  # `ssl` names it from Python 3.12 on
WRONG_NAME = 62
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----")
_UNKNOWN_ISSUER = "foi emitido por uma autoridade desconhecida; se confia nela, cadastre o certificado dela na fonte"
_UNKNOWN_ISSUER_CODES = (2, 19, 20, 21)
# By OpenSSL's verification code.
_REASONS = {
    **dict.fromkeys(_UNKNOWN_ISSUER_CODES, _UNKNOWN_ISSUER),
    9: "ainda não é válido",
    10: "expirou",
    18: "é autoassinado; se confia nele, cadastre-o na fonte",
    WRONG_NAME: "foi emitido para outro nome",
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

    def authorities(self, extra_ca: str, *, every: bool) -> tuple[bytes, str]:
        """libcurl parses `pem` for each connection, and reads from a folder only the one certificate that it needs.

        So Mozilla's long list is left out where the system has a folder, unless `every` is asked for.
        """
        with _building:
            return _authorities(self._bundles, extra_ca.strip(), every)

    def context(self, extra_ca: str = "", intermediates: str = "", *, old_tls: bool = False) -> ssl.SSLContext:
        with _building:  # Building one takes tens of milliseconds; threads starting together share it.
            return _context(self._bundles, extra_ca.strip(), intermediates, old_tls)


def inspecting_context() -> ssl.SSLContext:
    """For looking at a certificate that failed. Nothing may be sent over a connection made with it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    _allow_old_tls(context)
    return context


def certificate_error(host: str, code: int, detail: str) -> CertificateError:
    reason = _REASONS.get(code, f"não pôde ser verificado ({detail})")
    kind = UnknownIssuerError if code in _UNKNOWN_ISSUER_CODES else CertificateError
    return kind(f"O certificado de {host} {reason}.")


def handshake_error(host: str, detail: str, *, may_be_old: bool) -> ConnectionFailedError:
    advice = " Se o servidor só fala TLS antigo, ligue “aceitar TLS antigo” (allow_old_tls) na fonte."
    return ConnectionFailedError(f"A conexão segura (TLS) com {host} falhou: {detail}.{advice if may_be_old else ''}")


@lru_cache(maxsize=64)
def _authorities(bundles: tuple[str, ...], extra_ca: str, every: bool) -> tuple[bytes, str]:
    context = _context(bundles, extra_ca, "", False)  # also refuses a bundle or a certificate that is damaged
    system = ssl.get_default_verify_paths().capath
    folders = [path for path in (system, *bundles) if path and any(Path(path).glob("*.0"))]
    certificates = _blocks(extra_ca)
    for path in filter(Path.is_file, map(Path, bundles)):
        certificates += _blocks(path.read_text("latin-1"))
    if every or system not in folders:
        certificates += context.get_ca_certs(binary_form=True)
    return "".join(map(ssl.DER_cert_to_PEM_cert, dict.fromkeys(certificates))).encode(), ":".join(folders)


@lru_cache(maxsize=64)
def _context(bundles: tuple[str, ...], extra_ca: str, intermediates: str, old_tls: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    for bundle in (certifi.where(), *bundles):
        _add_bundle(context, bundle)
    if extra_ca:
        try:
            _add_certificates(context, extra_ca)
        except ValueError as error:
            raise CertificateError(str(error)) from error
    if intermediates:
        _add_certificates(context, intermediates)
    else:
        # A chain may end at an intermediate certificate that a curator added, but never at one that was fetched.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if old_tls:
        _allow_old_tls(context)
    return context


def _allow_old_tls(context: ssl.SSLContext) -> None:
    context.options |= _LEGACY_SERVER_CONNECT
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.set_ciphers(_OLD_CIPHERS)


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
    try:
        blocks = _blocks(pem)
        if len(blocks) != pem.count("BEGIN CERTIFICATE"):
            raise ValueError("unfinished block")
        context.load_verify_locations(cadata=b"".join(blocks))
    except (ValueError, ssl.SSLError) as error:
        raise ValueError(
            "O certificado da autoridade deve estar completo, em formato PEM (-----BEGIN CERTIFICATE-----)."
        ) from error


def _blocks(pem: str) -> list[bytes]:
    # Exported files put accented comments around the blocks, and pasting rewraps their lines.
    return [b64decode("".join(block.split())) for block in _CERTIFICATE.findall(pem)]
