"""The proxy variables, read once."""

from base64 import b64encode
from collections.abc import Mapping
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from monitor.net.errors import ConnectionFailedError, InvalidUrlError
from monitor.net.urls import Origin, split_url


class Proxy(NamedTuple):
    origin: Origin
    headers: dict[str, str]


class Proxies:
    def __init__(self, environ: Mapping[str, str]) -> None:
        def setting(name: str) -> str:
            return environ.get(name, environ.get(name.upper(), "")).strip()

        self._addresses = {scheme: setting(f"{scheme}_proxy") for scheme in ("http", "https")}
        self._exceptions = setting("no_proxy").lower().replace(",", " ").split()

    def for_origin(self, origin: Origin) -> Proxy | None:
        address = self._addresses[origin.scheme]
        if not address or any(_covers(exception, origin) for exception in self._exceptions):
            return None
        try:
            return _parse(address)
        except InvalidUrlError:
            raise ConnectionFailedError(
                f"{origin.scheme.upper()}_PROXY deve ser um endereço http:// ou https:// válido.", transient=False
            ) from None


def proxy_refusal(status: int) -> ConnectionFailedError:
    return ConnectionFailedError(f"O proxy recusou a conexão (HTTP {status}).")


def _parse(address: str) -> Proxy:
    scheme, _, rest = address.partition("://") if "://" in address else ("http", "", address)
    login, _, authority = rest.rpartition("@")
    headers = {"Proxy-Authorization": f"Basic {b64encode(unquote_to_bytes(login)).decode()}"} if login else {}
    return Proxy(split_url(f"{scheme}://{authority}")[0], headers)


def _covers(exception: str, origin: Origin) -> bool:
    """Whether a NO_PROXY entry (`*`, a network, or a domain with an optional port) applies."""
    try:
        return exception == "*" or ip_address(origin.host) in ip_network(exception.strip("[]"), strict=False)
    except ValueError:
        suffix = "." + exception.lstrip("*.")
        return any(
            f".{name}".endswith(suffix) for name in (origin.host, origin.authority, f"{origin.host}:{origin.port}")
        )
