"""The one way out to the network. Thread-safe: make one per process and share it."""

import http.client
import os
import socket
import ssl
import zlib
from collections.abc import Callable, Mapping
from time import monotonic

from urllib3 import HTTPHeaderDict
from urllib3.exceptions import HTTPError

from monitor.net.connections import Connection, Connector, Dialler, IdleConnections, Route
from monitor.net.deadline import deadline
from monitor.net.errors import ConnectionFailedError, DeadlineError, FetchError
from monitor.net.guard import AddressGuard
from monitor.net.messages import REDIRECT_STATUSES, Credentials, Request, Response, check_headers
from monitor.net.reply import Reply
from monitor.net.tls import certificate_error, check_extra_ca

__all__ = ["Client", "Credentials", "Response", "check_extra_ca", "check_headers"]

_Answer = tuple[int, HTTPHeaderDict, bytes]


class Client:
    def __init__(
        self,
        guard: AddressGuard,
        user_agent: str,
        timeout: float,
        max_bytes: int,
        *,
        environ: Mapping[str, str] = os.environ,
        connector: Connector = socket.socket.connect,
    ) -> None:
        self._default_headers = {"User-Agent": user_agent, "Accept": "*/*", "Accept-Encoding": "gzip"}
        check_headers(self._default_headers)
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._dialler = Dialler(guard, environ, connector)
        self._idle = IdleConnections()

    def request(
        self,
        url: str,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        credentials: Credentials | None = None,
        extra_ca: str = "",
        before_hop: Callable[[str], None] | None = None,
        after_connecting: Callable[[], None] | None = None,
        follow_redirects: bool = True,
        timeout: float | None = None,
        max_bytes: int | None = None,
    ) -> Response:
        """Any HTTP status is a Response; having no whole response is a FetchError.

        `timeout` covers every hop together. `before_hop` runs before each request sent, off that clock;
        `after_connecting`, when a request had to wait for a new connection.
        """
        request = Request(method, url, headers or {}, body, credentials)
        allowed = remaining = self._timeout if timeout is None else timeout
        cap = self._max_bytes if max_bytes is None else max_bytes
        reuse = True
        while True:
            if before_hop:
                before_hop(request.url)
            ends_at = monotonic() + remaining
            deadline.set(ends_at)
            try:
                answer = self._exchange(request, extra_ca, cap, reuse, after_connecting)
            except (OSError, ValueError, http.client.HTTPException, HTTPError, zlib.error) as error:
                raise _explain(error, request.origin.authority, allowed) from error
            remaining = ends_at - monotonic()
            reuse = answer is not None
            if answer is None:
                continue
            status, fields, content = answer
            if not (follow_redirects and status in REDIRECT_STATUSES and fields.get("location")):
                return Response(status, request.url, request.permanent_url, fields, content)
            request.follow(status, fields)

    def close(self) -> None:
        """Close the idle connections. The client stays usable."""
        self._idle.close()

    def _exchange(
        self, request: Request, extra_ca: str, max_bytes: int, reuse: bool, after_connecting: Callable[[], None] | None
    ) -> _Answer | None:
        """One request and its reply; None if a kept connection turned out to be dead."""
        route = Route(request.origin, extra_ca)
        kept = self._idle.take(route) if reuse else None
        connection = kept or self._dialler.open(route)
        reply = None
        try:
            if after_connecting and not kept:
                after_connecting()
            with self._send(connection, request) as reply:
                body = reply.read_body(max_bytes)
        except BaseException as error:
            connection.close()
            if kept and reply is None and isinstance(error, ConnectionError | ssl.SSLError):
                return None
            raise
        if not reply.will_close:
            self._idle.keep(route, connection)
        return reply.status, reply.fields, body

    def _send(self, connection: Connection, request: Request) -> Reply:
        headers, target = self._default_headers | request.headers(), request.target
        if connection.forwarder:
            headers, target = headers | connection.forwarder.headers, request.url
        connection.request(request.method, target, request.body, headers)
        return connection.reply()


def _explain(error: Exception, host: str, timeout: float) -> FetchError:
    if isinstance(error, TimeoutError):
        return DeadlineError(f"{host} não concluiu a resposta em {timeout:g} s.")
    if isinstance(error, ssl.SSLCertVerificationError):
        return certificate_error(host, error)
    if isinstance(error, http.client.IncompleteRead):
        return ConnectionFailedError(f"A resposta de {host} chegou incompleta.")
    if isinstance(error, ConnectionError | ssl.SSLEOFError):
        return ConnectionFailedError(f"{host} encerrou a conexão antes de concluir a resposta.")
    if isinstance(error, ssl.SSLError):
        return ConnectionFailedError(f"A conexão segura (TLS) com {host} falhou: {error.reason}.")
    if isinstance(error, OSError):
        return ConnectionFailedError(f"A conexão com {host} falhou.")
    return ConnectionFailedError(f"A resposta de {host} está corrompida ou não é HTTP.")
