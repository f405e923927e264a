"""One request and its reply, through libcurl. A handle serves one route, and keeps its connection alive."""

import os
import re
import socket
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil
from threading import Lock
from time import monotonic
from typing import NamedTuple

import pycurl

from monitor.net.bridge import bridge
from monitor.net.dialling import Dialler, time_left
from monitor.net.errors import ConnectionFailedError
from monitor.net.proxies import Proxy, proxy_refusal
from monitor.net.reply import Reply
from monitor.net.tls import CIPHERS, WRONG_NAME, certificate_error, handshake_error
from monitor.net.urls import Origin

MAX_IDLE_CONNECTIONS = 200
MAX_IDLE_SECONDS = 30
SILENCE_SECONDS = 2.0  # after a whole compressed stream whose length is not known, this much silence ends the reply

_STOP = -1
_CLOSED_EARLY = "{} encerrou a conexão antes de concluir a resposta."
_INCOMPLETE = "A resposta de {} chegou incompleta."
_CORRUPT = "A resposta de {} está corrompida ou não é HTTP."
_ABRUPT_END = re.compile(r"unexpected (TLS )?EOF", re.IGNORECASE)  # libcurl has no code for it


class Route(NamedTuple):
    """A connection verified under one source's settings must not serve another source."""

    origin: Origin
    extra_ca: str = ""
    old_tls: bool = False
    intermediates: str | None = None  # not None once the usual authorities have failed
    mend_head: bool = False
    ignore_length: bool = False


@dataclass(slots=True)
class Exchange:
    method: str
    target: str
    headers: Mapping[str, str]
    body: bytes | None
    reply: Reply
    deadline: float
    after_connecting: Callable[[], None] | None


class StaleConnectionError(ConnectionFailedError):
    """A kept connection died under the request."""


class MalformedHeadError(ConnectionFailedError):
    """Worth asking again with `mend_head`."""


class WrongLengthError(ConnectionFailedError):
    """The compressed stream and Content-Length end apart. Worth asking again with `ignore_length`."""


class Handle:
    def __init__(self, route: Route, dialler: Dialler) -> None:
        self.route, self._dialler = route, dialler
        origin = route.origin
        self._bridges_tls = origin.scheme == "https" and (route.old_tls or route.mend_head)
        self._base = f"http://{origin.authority}" if self._bridges_tls else str(origin)
        self._bridge_failed = False
        self._socket: socket.socket | None = None
        self._curl = pycurl.Curl()
        proxy = None if self._bridges_tls else dialler.proxies.for_origin(origin)
        self._set(self._http_options() | self._peer_options(proxy))
        if self._base.startswith("https"):
            self._set(self._tls_options())

    def perform(self, exchange: Exchange) -> int:
        """Fill the exchange's reply and return its status. Raises FetchError or TimeoutError."""
        curl, reply = self._curl, exchange.reply
        self._exchange, self._heard_at = exchange, 0.0
        self._failure: BaseException | None = None
        self._dialled = self._sent = self._stopped_at_end = False
        fields = [f"{name}: {value}" if value.strip() else f"{name};" for name, value in exchange.headers.items()]
        if exchange.method != "GET" or exchange.body:
            self._set(_method_options(exchange))
            fields += ["Expect:"] if "Content-Type" in exchange.headers else ["Expect:", "Content-Type:"]
        curl.setopt(pycurl.URL, self._base + exchange.target)
        curl.setopt(pycurl.HTTPHEADER, [field.encode("latin-1") for field in fields])
        curl.setopt(pycurl.HEADERFUNCTION, reply.lines.append)
        curl.setopt(pycurl.TIMEOUT_MS, ceil(time_left(exchange.deadline) * 1000))
        try:
            curl.perform()
        except pycurl.error as error:
            if self._sent:
                reply.read_head()
            self._judge_failure(*error.args)
        finally:
            self._release_socket()
            del self._exchange
            curl.unsetopt(pycurl.HEADERFUNCTION)
        status: int = curl.getinfo(pycurl.RESPONSE_CODE)
        reply.read_head()
        self._check_whole(reply, status, has_body=exchange.method != "HEAD" and status not in (204, 304))
        if exchange.method != "GET" or exchange.body:
            self._set({pycurl.HTTPGET: True, pycurl.CUSTOMREQUEST: "GET"})
        return status

    def close(self) -> None:
        self._curl.close()

    def _set(self, options: Mapping[int, object]) -> None:
        for option, value in options.items():
            self._curl.setopt(option, value)

    def _http_options(self) -> dict[int, object]:
        options: dict[int, object] = {
            pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
            pycurl.PATH_AS_IS: True,
            pycurl.NOSIGNAL: True,
            pycurl.MAXCONNECTS: 1,
            pycurl.MAXAGE_CONN: MAX_IDLE_SECONDS,
            pycurl.BUFFERSIZE: 64 * 1024,
            pycurl.HTTP_CONTENT_DECODING: False,
            pycurl.FORBID_REUSE: self.route.mend_head or self.route.ignore_length,
            pycurl.OPENSOCKETFUNCTION: self._open_socket,
            pycurl.SOCKOPTFUNCTION: lambda *_: pycurl.SOCKOPT_ALREADY_CONNECTED,
            pycurl.PREREQFUNCTION: self._before_sending,
            pycurl.WRITEFUNCTION: self._write,
        }
        if self.route.ignore_length:
            options |= {pycurl.IGNORE_CONTENT_LENGTH: 1, pycurl.NOPROGRESS: 0, pycurl.XFERINFOFUNCTION: self._watch}
        return options

    def _peer_options(self, proxy: Proxy | None) -> dict[int, object]:
        options: dict[int, object] = {pycurl.PROXY: "", pycurl.NOPROXY: ""}  # so that libcurl reads no variable
        peer = proxy.origin if proxy else self.route.origin
        if ":" not in peer.host:
            # `_open_socket` resolves and dials. This placeholder only keeps libcurl from a look-up of its own.
            options[pycurl.RESOLVE] = [f"{peer.host}:{port}:0.0.0.0" for port in {peer.port, 80}]
        if proxy:
            options[pycurl.PROXY] = f"{peer.scheme}://{f'[{peer.host}]' if ':' in peer.host else peer.host}:{peer.port}"
            options[pycurl.PROXYHEADER] = [f"{name}: {value}" for name, value in proxy.headers.items()]
        if proxy and peer.scheme == "https":
            pem, folders = self._dialler.trust.authorities("", every=True)
            options |= {pycurl.PROXY_CAINFO_BLOB: pem, pycurl.PROXY_CAPATH: folders or None}
        return options

    def _tls_options(self) -> dict[int, object]:
        intermediates = self.route.intermediates
        pem, folders = self._dialler.trust.authorities(self.route.extra_ca, every=intermediates is not None)
        pem += (intermediates or "").encode()
        return {
            pycurl.SSLVERSION: pycurl.SSLVERSION_TLSv1_2,
            pycurl.SSL_CIPHER_LIST: CIPHERS,
            pycurl.CAINFO: None,
            pycurl.CAINFO_BLOB: pem or None,
            pycurl.CAPATH: folders or None,
            # A chain may not end at a certificate that was fetched.
            pycurl.SSL_OPTIONS: pycurl.SSLOPT_NO_PARTIALCHAIN if intermediates else 0,
        }

    def _open_socket(self, _purpose: int, _address: object) -> socket.socket | int:
        try:
            if self._sent:  # libcurl would send the request again at once, ignoring the host's pace
                raise StaleConnectionError(_CLOSED_EARLY.format(self.route.origin.authority))
            self._socket = self._connect()
        except BaseException as error:  # an exception cannot pass through libcurl
            self._failure = error
            return pycurl.SOCKET_BAD
        self._socket.setblocking(False)
        self._dialled = True
        return self._socket

    def _connect(self) -> socket.socket:
        route, deadline = self.route, self._exchange.deadline
        sock: socket.socket
        if self._bridges_tls:
            context = self._dialler.trust.context(route.extra_ca, route.intermediates or "", old_tls=route.old_tls)
            sock = self._dialler.dial_tls(route.origin, context, deadline)
        else:
            sock = self._dialler.dial(route.origin, deadline)
        if not (self._bridges_tls or route.mend_head):
            return sock
        self._bridge_failed = False
        return bridge(sock, lambda: setattr(self, "_bridge_failed", True), mend_head=route.mend_head)

    def _release_socket(self) -> None:
        if self._socket:  # libcurl works on a duplicate
            self._socket.close()
            self._socket = None

    def _before_sending(self, *_addresses: object) -> int:
        self._sent = True
        self._exchange.reply.lines.clear()  # a proxy's answer to CONNECT
        try:
            if self._dialled and self._exchange.after_connecting:
                self._exchange.after_connecting()
        except BaseException as error:
            self._failure = error
            return pycurl.PREREQFUNC_ABORT
        return pycurl.PREREQFUNC_OK

    def _write(self, block: bytes) -> int | None:
        reply = self._exchange.reply
        try:
            time_left(self._exchange.deadline)
            is_first = not reply.received
            reply.add(block)
            if is_first:
                reply.check_declared_size()
        except BaseException as error:
            self._failure = error
            return _STOP
        self._heard_at = monotonic()
        if self.route.ignore_length or not reply.stream_has_ended:
            return None
        # The server may never send the rest that it declared, nor close.
        return _STOP if reply.received < (reply.declared or 0) else None

    def _watch(self, *_sizes: int) -> bool:
        is_silent = monotonic() - self._heard_at > SILENCE_SECONDS
        self._stopped_at_end = is_silent and self._exchange.reply.stream_has_ended
        return self._stopped_at_end

    def _judge_failure(self, code: int, detail: str) -> None:
        """Raise the failure's cause, unless the reply is whole all the same."""
        reply, host = self._exchange.reply, self.route.origin.authority
        if isinstance(self._failure, zlib.error):
            raise ConnectionFailedError(_CORRUPT.format(host)) from self._failure
        if self._failure:
            raise self._failure
        if self._stopped_at_end:
            return
        if code == pycurl.E_OPERATION_TIMEDOUT:
            raise TimeoutError
        if code == pycurl.E_WRITE_ERROR and reply.stream_has_ended:
            if reply.size == reply.declared:  # the commonest mistake: the length before compression
                return
            raise WrongLengthError(_INCOMPLETE.format(host))
        # Many servers close without TLS's close_notify. As in browsers, that ends a reply with no declared length.
        is_abrupt_end = code == pycurl.E_RECV_ERROR and _ABRUPT_END.search(detail)
        if is_abrupt_end and not reply.is_chunked and (reply.declared is None or self.route.ignore_length):
            return
        reply.check_declared_size()
        raise self._explain(code, detail)

    def _explain(self, code: int, detail: str) -> Exception:
        host = self.route.origin.authority
        if (status := self._curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
            return proxy_refusal(status)
        if code == pycurl.E_PEER_FAILED_VERIFICATION:
            reason = WRONG_NAME if "subject name" in detail else self._curl.getinfo(pycurl.SSL_VERIFYRESULT)
            return certificate_error(host, reason, detail)
        if code == pycurl.E_SSL_CONNECT_ERROR or (not self._sent and self._base.startswith("https")):
            return handshake_error(host, detail.rpartition("::")[2], may_be_old=True)
        if code == pycurl.E_PARTIAL_FILE:
            return ConnectionFailedError(_INCOMPLETE.format(host))
        if code in (pycurl.E_GOT_NOTHING, pycurl.E_RECV_ERROR, pycurl.E_SEND_ERROR):
            return ConnectionFailedError(_CLOSED_EARLY.format(host))
        if code == pycurl.E_FTP_WEIRD_SERVER_REPLY and ("colon" in detail or "Nul byte" in detail):
            return MalformedHeadError(_CORRUPT.format(host))
        return ConnectionFailedError(_CORRUPT.format(host))

    def _check_whole(self, reply: Reply, status: int, *, has_body: bool) -> None:
        host = self.route.origin.authority
        if not reply.has_head:
            raise ConnectionFailedError(_CLOSED_EARLY.format(host))
        if not has_body or reply.stream_has_ended:
            return
        if (reply.received or status < 300) and reply.codings:
            raise (ConnectionFailedError if reply.declared is None else WrongLengthError)(_INCOMPLETE.format(host))
        if reply.declared is None:
            is_cut = self._bridge_failed and not reply.is_chunked
        else:
            is_cut = reply.received < reply.declared
        if is_cut:
            raise ConnectionFailedError(_INCOMPLETE.format(host))


class IdleHandles:
    """A handle serves one thread at a time, and threads come and go: between requests it waits here."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._idle: list[tuple[Handle, float]] = []  # oldest first, each with its expiry
        self._process = os.getpid()
        self._inherited: list[object] = []

    def take(self, route: Route) -> Handle | None:
        with self._lock:
            if self._process != os.getpid():
                # After a fork these connections are the parent's, and even closing them would write to its sockets.
                self._inherited.append(self._idle)
                self._process, self._idle = os.getpid(), []
            self._trim(MAX_IDLE_CONNECTIONS)
            for place in reversed(range(len(self._idle))):
                if self._idle[place][0].route == route:
                    return self._idle.pop(place)[0]
        return None

    def keep(self, handle: Handle) -> None:
        with self._lock:
            self._idle.append((handle, monotonic() + MAX_IDLE_SECONDS))

    def close(self) -> None:
        with self._lock:
            self._trim(0)

    def _trim(self, size: int) -> None:
        while self._idle and (len(self._idle) > size or self._idle[0][1] < monotonic()):
            self._idle.pop(0)[0].close()


def _method_options(exchange: Exchange) -> dict[int, object]:
    if exchange.method == "HEAD":
        return {pycurl.NOBODY: True, pycurl.CUSTOMREQUEST: "HEAD"}
    body = exchange.body or b""
    has_body = body or exchange.method in ("POST", "PUT", "PATCH")
    return {pycurl.CUSTOMREQUEST: exchange.method, **({pycurl.POSTFIELDS: body} if has_body else {})}
