"""One spelling for each URL. Everything that is checked, stored or dialled goes through this parser."""

import re
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple
from urllib.parse import quote, unquote

import idna

from monitor.net.errors import InvalidUrlError

__all__ = ["InvalidUrlError", "Origin", "host_of", "normalise_url", "split_url"]

MAX_URL_LENGTH = 2000
_DEFAULT_PORTS = {"http": 80, "https": 443}
_URL = re.compile(r"(https?)://([^/?]*)(.*)", re.ASCII | re.IGNORECASE | re.DOTALL)
_AUTHORITY = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[^:\[\]]+)(?::([0-9]{0,5}))?")
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f-\x9f\\\ud800-\udfff]")
_ESCAPE_OR_UNSAFE = re.compile(r"[^A-Za-z0-9._~!$&'()*+,;=:@/?\[\]-](?:(?<=%)[0-9A-Fa-f]{2})?")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")


class Origin(NamedTuple):
    scheme: str
    host: str  # An IPv6 address has no brackets here.
    port: int
    authority: str  # As written in a URL, without a default port.

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}"


def normalise_url(url: str) -> str:
    """The canonical spelling of an http(s) address; InvalidUrlError for anything else."""
    origin, target = split_url(url)
    return f"{origin}{target}"


def host_of(url: str) -> str:
    """The host name, with its port unless that is the default. Rate limits are kept by it."""
    return split_url(url)[0].authority


def split_url(url: str) -> tuple[Origin, str]:
    """Where to connect, and the canonical path and query to ask for."""
    url = url.partition("#")[0].strip()
    _check_length(len(url))
    match = _URL.match(url)
    if not match:
        raise InvalidUrlError("O endereço deve começar com http:// ou https://.")
    if _FORBIDDEN.search(url):
        raise InvalidUrlError("O endereço contém barra invertida ou caractere de controle.")
    origin = _origin(match[1], match[2])
    path, mark, query = _ESCAPE_OR_UNSAFE.sub(_canonical_escape, match[3]).partition("?")
    target = (_without_dot_segments(path) if "/." in path else path or "/") + mark + query
    _check_length(len(origin.scheme) + len("://") + len(origin.authority) + len(target))
    return origin, target


def _check_length(length: int) -> None:
    if length > MAX_URL_LENGTH:
        raise InvalidUrlError(f"O endereço passa de {MAX_URL_LENGTH} caracteres.")


@lru_cache(maxsize=4096)
def _origin(scheme: str, authority: str) -> Origin:
    if "@" in authority:
        raise InvalidUrlError("O endereço não pode conter usuário ou senha; informe-os nas credenciais.")
    match = _AUTHORITY.fullmatch(authority)
    if not match:
        raise InvalidUrlError("O endereço não tem um servidor ou uma porta válidos.")
    scheme = scheme.lower()
    port = int(match[2] or _DEFAULT_PORTS[scheme])
    if not 0 < port < 65536:
        raise InvalidUrlError("A porta do endereço deve estar entre 1 e 65535.")
    try:
        host = _canonical_host(match[1])
    except ValueError:
        raise InvalidUrlError("O nome ou o IP do servidor no endereço não é válido.") from None
    return Origin(scheme, host.strip("[]"), port, host if port == _DEFAULT_PORTS[scheme] else f"{host}:{port}")


def _canonical_host(host: str) -> str:
    if host.startswith("["):
        return f"[{IPv6Address(host[1:-1])}]"
    host = unquote(host, errors="strict")
    if not host.isascii():
        host = idna.encode(host, uts46=True).decode()
    host = host.lower().removesuffix(".")
    if len(host) > 253 or not _HOST_NAME.fullmatch(host):
        raise ValueError(host)
    # Resolvers read 2130706433, 0x7f.1 and 0177.0.0.1 as addresses: only the plain dotted form passes.
    return str(IPv4Address(host)) if _NUMBER.fullmatch(host.rpartition(".")[2]) else host


def _canonical_escape(match: re.Match[str]) -> str:
    text = match[0]
    if len(text) == 1:
        return quote(text, safe="")
    character = chr(int(text[1:], 16))
    # Other escapes stay: %2F is not a slash, and %E7 may be a Latin-1 file name.
    return character if _UNRESERVED.match(character) else text.upper()


def _without_dot_segments(path: str) -> str:
    segments = path.split("/")[1:]
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)
