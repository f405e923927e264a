"""Which addresses may be dialled: public ones, plus the networks that the operator allows."""

import socket
from collections.abc import Callable, Iterable, Sequence
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Any

from monitor.net.errors import ForbiddenAddressError, NameNotFoundError
from monitor.net.urls import split_url

Resolver = Callable[..., Sequence[tuple[Any, ...]]]

# Spelt out because `ipaddress.is_global` differs between Python releases and passes multicast and tunnels.
_NOT_PUBLIC = [
    ip_network(network)
    for network in (
        "0.0.0.0/8",  # this network
        "10.0.0.0/8",
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host services
        "169.254.0.0/16",  # link-local, with cloud metadata
        "172.16.0.0/12",
        "192.0.0.0/24",  # protocol assignments
        "192.0.2.0/24",  # documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",
        "198.18.0.0/15",  # benchmarking
        "198.51.100.0/24",  # documentation
        "203.0.113.0/24",  # documentation
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "::/3",  # loopback, IPv4-mapped, IPv4-compatible and NAT64
        "2001::/23",  # protocol assignments, with Teredo
        "2001:db8::/32",  # documentation
        "2002::/16",  # 6to4
        "3fff::/20",  # documentation
        "4000::/2",  # unassigned
        "8000::/1",  # unique local, link-local and multicast
    )
]
_INTERNAL_SUFFIXES = (".local", ".localdomain", ".internal", ".home.arpa")


class AddressGuard:
    def __init__(
        self, allowed_networks: Iterable[str | IPv4Network | IPv6Network] = (), resolver: Resolver = socket.getaddrinfo
    ) -> None:
        self._allowed = [ip_network(network, strict=False) for network in allowed_networks]
        self._resolver = resolver

    def check_url(self, url: str) -> None:
        """Refuse, on save, what is already known to be unreachable by rule. Dialling checks again."""
        origin, _ = split_url(url)
        self.check_host(origin.host, origin.port)

    def check_host(self, host: str, port: int) -> None:
        """A name that does not resolve passes, unless it could only ever be an internal one."""
        try:
            self.addresses(host, port)
        except NameNotFoundError:
            if not self._allowed and ("." not in host or host.endswith(_INTERNAL_SUFFIXES)):
                raise _refusal(host) from None

    def addresses(self, host: str, port: int) -> list[str]:
        """The addresses of `host` that may be dialled. Connect to these, never to the name."""
        permitted = [address for address in self.resolve(host, port) if self.permits(address)]
        if not permitted:
            raise _refusal(host)
        return permitted

    def permits(self, address: str) -> bool:
        parsed = ip_address(address)
        return any(parsed in network for network in self._allowed) or not any(parsed in net for net in _NOT_PUBLIC)

    def resolve(self, host: str, port: int) -> list[str]:
        """Every address of `host`, unchecked."""
        if host == "localhost" or host.endswith(".localhost"):
            return ["127.0.0.1", "::1"]
        try:
            return [str(ip_address(host))]
        except ValueError:
            return self._look_up(host, port)

    def _look_up(self, host: str, port: int) -> list[str]:
        try:
            answers = self._resolver(host, port, type=socket.SOCK_STREAM)
        except OSError as error:
            raise NameNotFoundError(
                f"O nome {host} não foi encontrado no DNS.", transient=error.errno != socket.EAI_NONAME
            ) from error
        return list(dict.fromkeys(answer[4][0] for answer in answers))


def _refusal(host: str) -> ForbiddenAddressError:
    return ForbiddenAddressError(
        f"{host} não é um endereço público da internet. "
        "Para alcançar uma rede interna, o operador deve incluí-la em DATTA_ALLOWED_NETWORKS."
    )
