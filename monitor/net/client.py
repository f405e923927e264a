"""The HTTP client. It is thread-safe: make one per process and share it."""

import os
import socket
from collections.abc import Callable, Mapping
from contextlib import closing
from time import monotonic

from monitor.net import issuers
from monitor.net.cookies import Visit
from monitor.net.curl import (
    Exchange,
    Handle,
    IdleHandles,
    MalformedHeadError,
    Route,
    StaleConnectionError,
    WrongLengthError,
)
from monitor.net.dialling import ConnectSocket, Dialler, time_left
from monitor.net.errors import CertificateError, DeadlineError, FetchError, UnknownIssuerError
from monitor.net.guard import AddressGuard
from monitor.net.messages import REDIRECT_STATUSES, Credentials, Request, Response, check_headers
from monitor.net.reply import Reply
from monitor.net.tls import inspecting_context
from monitor.net.urls import Origin

MAX_REMEMBERED_CHAINS = 1024
ISSUER_SECONDS = 20.0  # for one download of a certificate


class Client:
    def __init__(
        self,
        guard: AddressGuard,
        user_agent: str,
        timeout: float,
        max_bytes: int,
        *,
        environ: Mapping[str, str] = os.environ,
        connector: ConnectSocket = socket.socket.connect,
    ) -> None:
        self._default_headers = {"User-Agent": user_agent, "Accept": "*/*", "Accept-Encoding": "gzip"}
        check_headers(self._default_headers)
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._dialler = Dialler(guard, environ, connector)
        self._idle = IdleHandles()
        self._intermediates: dict[tuple[Origin, str], str] = {}  # by origin and extra authority

    def request(
        self,
        url: str,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        credentials: Credentials | None = None,
        cookies: Visit | None = None,
        extra_ca: str = "",
        old_tls: bool = False,
        fetch_issuers: bool = True,
        before_hop: Callable[[str], None] | None = None,
        after_connecting: Callable[[], None] | None = None,
        follow_redirects: bool = True,
        timeout: float | None = None,
        max_bytes: int | None = None,
    ) -> Response:
        """Any HTTP status is a Response; having no whole response is a FetchError.

        `timeout` covers every hop together. `before_hop` runs before each request sent, off that clock;
        `after_connecting`, when a request had to wait for a new connection. Without `cookies`, those that a
        redirect sets last for this call.
        """
        request = Request(method, url, headers or {}, body, credentials)
        allowed = remaining = self._timeout if timeout is None else timeout
        cap = self._max_bytes if max_bytes is None else max_bytes
        cookies = cookies or Visit()
        route, failures = None, list[type[FetchError]]()
        while True:
            origin = request.origin
            route = route or Route(origin, extra_ca, old_tls, self._intermediates.get((origin, extra_ca)))
            if before_hop:
                before_hop(request.url)
            fields = self._default_headers | request.headers(cookies.jar.header_for(request.url))
            reply, deadline = Reply(cap), monotonic() + remaining
            exchange = Exchange(request.method, request.target, fields, request.body, reply, deadline, after_connecting)
            try:
                try:
                    status = self._perform(route, exchange, reuse=not failures)
                except FetchError as error:
                    if type(error) in failures or (isinstance(error, UnknownIssuerError) and not fetch_issuers):
                        raise
                    failures.append(type(error))
                    route = self._another_way(route, exchange, error)
                    continue
            except TimeoutError:
                raise DeadlineError(f"{origin.authority} não concluiu a resposta em {allowed:g} s.") from None
            finally:
                remaining = deadline - monotonic()
                if reply.has_head:
                    cookies.receive(request.url, reply.fields)
            if not (follow_redirects and status in REDIRECT_STATUSES and reply.fields.get("location")):
                return Response(status, request.url, request.permanent_url, reply.fields, reply.body, cookies.jar)
            request.follow(status, reply.fields)
            route, failures = None, []

    def close(self) -> None:
        """Close the idle connections. The client stays usable."""
        self._idle.close()

    def _perform(self, route: Route, exchange: Exchange, *, reuse: bool) -> int:
        handle = (self._idle.take(route) if reuse else None) or Handle(route, self._dialler)
        try:
            status = handle.perform(exchange)
        except BaseException:
            handle.close()
            raise
        self._idle.keep(handle)
        return status

    def _another_way(self, route: Route, exchange: Exchange, error: FetchError) -> Route:
        """The route on which to ask once more. Raises the error if none can help."""
        if isinstance(error, StaleConnectionError):
            return route
        if isinstance(error, UnknownIssuerError):
            return self._with_intermediates(route, exchange.deadline)
        if exchange.method == "GET":  # the server has already acted on the request, so only a GET is safe to repeat
            if isinstance(error, MalformedHeadError):
                return route._replace(mend_head=True)
            if isinstance(error, WrongLengthError):
                return route._replace(ignore_length=True)
        raise error

    def _with_intermediates(self, route: Route, deadline: float) -> Route:
        def download(url: str) -> bytes:
            seconds = min(ISSUER_SECONDS, time_left(deadline))
            response = self.request(url, fetch_issuers=False, timeout=seconds, max_bytes=issuers.MAX_BYTES)
            if response.status != 200:
                raise FetchError(f"HTTP {response.status}.", transient=response.status >= 500)
            return response.body

        with closing(self._dialler.dial_tls(route.origin, inspecting_context(), deadline)) as connection:
            leaf = connection.getpeercert(binary_form=True) or b""
        trusted = self._dialler.trust.context(route.extra_ca).get_ca_certs(binary_form=True)
        try:
            found = issuers.missing_intermediates(leaf, trusted, download)
        except FetchError as error:
            raise CertificateError(
                f"O certificado de {route.origin.authority} foi emitido por uma autoridade desconhecida, e não foi "
                f"possível baixar o certificado dela; se confia nela, cadastre-o na fonte. {error}",
                transient=error.transient,
            ) from error
        if len(self._intermediates) >= MAX_REMEMBERED_CHAINS:
            self._intermediates.clear()
        self._intermediates[route.origin, route.extra_ca] = found
        return route._replace(intermediates=found)
