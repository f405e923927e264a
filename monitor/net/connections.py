"""Opening connections to checked addresses, and keeping idle ones for the next request."""

import http.client
import os
import re
import socket
from collections.abc import Callable, Mapping
from threading import Lock
from time import monotonic
from typing import NamedTuple, cast

from urllib3.connection import HTTPConnection, HTTPSConnection, ProxyConfig
from urllib3.util import Url

from monitor.net.deadline import DeadlineSocket, time_left
from monitor.net.errors import ConnectionFailedError
from monitor.net.guard import AddressGuard
from monitor.net.proxies import Proxies, Proxy
from monitor.net.reply import Reply
from monitor.net.tls import Trust
from monitor.net.urls import Origin

CONNECT_SECONDS = 15.0
MAX_IDLE_CONNECTIONS = 400
MAX_IDLE_SECONDS = 30.0

# Connects a socket to an address and port; replaceable so that the guard can be tested without a network.
Connector = Callable[[socket.socket, tuple[str, int]], None]


class Route(NamedTuple):
    """A connection verified with one source's extra authority must not serve another source."""

    origin: Origin
    extra_ca: str


class Connection(HTTPConnection):
    response_class = Reply
    auto_open = 0
    dial: Callable[[], socket.socket]
    # Set when plain HTTP goes through a proxy, which wants whole URLs and its own headers.
    forwarder: Proxy | None = None

    def _new_conn(self) -> socket.socket:
        return self.dial()

    def reply(self) -> Reply:
        return cast(Reply, http.client.HTTPConnection.getresponse(self))


class TlsConnection(Connection, HTTPSConnection):
    def _tunnel(self) -> None:
        try:
            super()._tunnel()
        except OSError as error:
            # The standard library reports the proxy's status in the message alone.
            if refusal := re.match(r"Tunnel connection failed: (\d+)", str(error)):
                raise ConnectionFailedError(f"O proxy recusou a conexão (HTTP {refusal[1]}).") from error
            raise


class Dialler:
    def __init__(self, guard: AddressGuard, environ: Mapping[str, str], connector: Connector) -> None:
        self._guard = guard
        self._proxies = Proxies(environ)
        self._trust = Trust(environ)
        self._connector = connector

    def open(self, route: Route) -> Connection:
        origin = route.origin
        proxy = self._proxies.for_origin(origin)
        if proxy is None:
            peer, addresses = origin, self._guard.addresses(origin.host, origin.port)
            connection = self._direct(origin, route.extra_ca)
        else:
            self._guard.check_host(origin.host, origin.port)
            peer, addresses = proxy.origin, self._guard.resolve(proxy.origin.host, proxy.origin.port)
            connection = self._tunnel(route, proxy) if origin.scheme == "https" else self._forwarded(proxy)
        connection.dial = lambda: self._dial(addresses, peer)
        try:
            connection.connect()
        except BaseException:
            connection.close()
            raise
        return connection

    def _direct(self, origin: Origin, extra_ca: str) -> Connection:
        if origin.scheme == "http":
            return Connection(origin.host, origin.port, timeout=None)
        return TlsConnection(origin.host, origin.port, timeout=None, ssl_context=self._trust.context(extra_ca))

    def _forwarded(self, proxy: Proxy) -> Connection:
        connection = self._direct(proxy.origin, "")
        connection.forwarder = proxy
        return connection

    def _tunnel(self, route: Route, proxy: Proxy) -> Connection:
        scheme, host, port, _ = proxy.origin
        connection = TlsConnection(
            host,
            port,
            timeout=None,
            ssl_context=self._trust.context(route.extra_ca),
            proxy=Url(scheme, host=host, port=port),
            proxy_config=ProxyConfig(self._trust.context(""), False, None, None),
        )
        connection.set_tunnel(route.origin.host, route.origin.port, proxy.headers, scheme)
        return connection

    def _dial(self, addresses: list[str], peer: Origin) -> socket.socket:
        failure = None
        for tried, address in enumerate(addresses):
            # A dead address must leave time for the ones after it.
            patience = min(CONNECT_SECONDS, time_left() / (len(addresses) - tried))
            try:
                return self._connect(address, peer.port, patience)
            except OSError as error:
                failure = error
        time_left()
        cause = "a conexão foi recusada" if isinstance(failure, ConnectionRefusedError) else "o servidor não atendeu"
        raise ConnectionFailedError(f"Não foi possível conectar a {peer.authority}: {cause}.") from failure

    def _connect(self, address: str, port: int, patience: float) -> socket.socket:
        sock = DeadlineSocket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.settimeout(patience)
            self._connector(sock, (address, port))
        except BaseException:
            sock.close()
            raise
        return sock


class IdleConnections:
    """One bounded pool for all hosts: the connection idle for longest is the first to go."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._by_route: dict[Route, list[Connection]] = {}
        self._by_age: dict[Connection, tuple[Route, float]] = {}
        self._process = os.getpid()

    def take(self, route: Route) -> Connection | None:
        with self._lock:
            if self._process != os.getpid():  # A forked worker must not talk over its parent's sockets.
                self._process = os.getpid()
                self._trim(0)
            self._trim(MAX_IDLE_CONNECTIONS)
            if route not in self._by_route:
                return None
            connection = self._by_route[route][-1]
            self._remove(connection)
        if connection.is_connected:
            return connection
        connection.close()
        return self.take(route)

    def keep(self, route: Route, connection: Connection) -> None:
        with self._lock:
            self._by_route.setdefault(route, []).append(connection)
            self._by_age[connection] = route, monotonic() + MAX_IDLE_SECONDS

    def close(self) -> None:
        with self._lock:
            self._trim(0)

    def _trim(self, size: int) -> None:
        while self._by_age:
            oldest = next(iter(self._by_age))
            if len(self._by_age) <= size and self._by_age[oldest][1] > monotonic():
                return
            self._remove(oldest)
            oldest.close()

    def _remove(self, connection: Connection) -> None:
        route, _ = self._by_age.pop(connection)
        self._by_route[route].remove(connection)
        if not self._by_route[route]:
            del self._by_route[route]
