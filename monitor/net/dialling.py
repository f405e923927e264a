"""Opening sockets, to checked addresses alone. libcurl is handed these and never dials by itself."""

import re
import socket
import ssl
from collections.abc import Callable, Mapping
from time import monotonic
from typing import cast

from urllib3.connection import HTTPSConnection, ProxyConfig
from urllib3.exceptions import HTTPError
from urllib3.util import Url

from monitor.net.errors import ConnectionFailedError, FetchError
from monitor.net.guard import AddressGuard
from monitor.net.proxies import Proxies, proxy_refusal
from monitor.net.tls import Trust, certificate_error, handshake_error
from monitor.net.urls import Origin

CONNECT_SECONDS = 15.0

# Connects a socket to an address and port; replaceable so that the guard can be tested without a network.
ConnectSocket = Callable[[socket.socket, tuple[str, int]], None]


def time_left(deadline: float) -> float:
    """Seconds until `deadline` on the monotonic clock. Raises TimeoutError when there are none."""
    left = deadline - monotonic()
    if left <= 0:
        raise TimeoutError
    return left


class Dialler:
    def __init__(self, guard: AddressGuard, environ: Mapping[str, str], connector: ConnectSocket) -> None:
        self.proxies = Proxies(environ)
        self.trust = Trust(environ)
        self._guard = guard
        self._connector = connector

    def dial(self, origin: Origin, deadline: float) -> socket.socket:
        """A TCP connection to the origin, or to its proxy."""
        if proxy := self.proxies.for_origin(origin):
            self._guard.check_host(origin.host, origin.port)
            peer, addresses = proxy.origin, self._guard.resolve(proxy.origin.host, proxy.origin.port)
        else:
            peer, addresses = origin, self._guard.addresses(origin.host, origin.port)
        failure = None
        for tried, address in enumerate(addresses):
            # A dead address must leave time for the ones after it.
            patience = min(CONNECT_SECONDS, time_left(deadline) / (len(addresses) - tried))
            try:
                return self._connect(address, peer.port, patience)
            except OSError as error:
                failure = error
        time_left(deadline)
        cause = "a conexão foi recusada" if isinstance(failure, ConnectionRefusedError) else "o servidor não atendeu"
        raise ConnectionFailedError(f"Não foi possível conectar a {peer.authority}: {cause}.") from failure

    def dial_tls(self, origin: Origin, context: ssl.SSLContext, deadline: float) -> ssl.SSLSocket:
        """A connection whose TLS is Python's, which has settings that libcurl lacks."""
        if proxy := self.proxies.for_origin(origin):
            scheme, host, port, _ = proxy.origin
            config = ProxyConfig(self.trust.context(), False, None, None)
            address = Url(scheme, host=host, port=port)
            connection = _Dialled(host, port, ssl_context=context, proxy=address, proxy_config=config)
            connection.set_tunnel(origin.host, origin.port, proxy.headers, scheme)
        else:
            connection = _Dialled(origin.host, origin.port, ssl_context=context)
        connection.dialled = self.dial(origin, deadline)
        try:
            connection.dialled.settimeout(time_left(deadline))
            connection.connect()
        except (OSError, ValueError, HTTPError) as error:
            connection.close()
            time_left(deadline)
            raise _explain(error, origin.authority) from error
        return cast(ssl.SSLSocket, connection.sock)

    def _connect(self, address: str, port: int, patience: float) -> socket.socket:
        sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.settimeout(patience)
            self._connector(sock, (address, port))
        except BaseException:
            sock.close()
            raise
        return sock


class _Dialled(HTTPSConnection):
    dialled: socket.socket

    def _new_conn(self) -> socket.socket:
        return self.dialled


def _explain(error: Exception, host: str) -> FetchError:
    if isinstance(error, ssl.SSLCertVerificationError):
        return certificate_error(host, error.verify_code, error.verify_message)
    # The standard library reports the proxy's status in the message alone.
    if refusal := re.match(r"Tunnel connection failed: (\d+)", str(error)):
        return proxy_refusal(int(refusal[1]))
    return handshake_error(host, getattr(error, "reason", None) or type(error).__name__, may_be_old=False)
