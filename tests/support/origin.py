"""A real HTTP/1.1 server on loopback that plays the monitored source."""

import contextlib
import hashlib
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.certificates import Authority

HTML = "text/html; charset=utf-8"


@dataclass
class Request:
    """One line of the origin's log. `body` is what the client sent; `status` is None until it is answered."""

    time: float  # time.monotonic() on arrival
    method: str
    path: str  # as sent, query included
    headers: Message  # case-insensitive
    body: bytes
    connection: socket.socket = field(repr=False)
    client_port: int = 0  # equal on requests that shared a connection
    status: int | None = None

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))


@dataclass
class Response:
    """An iterable body is streamed: in chunks, or raw and then closed when `headers` declares a Content-Length."""

    body: bytes | str | Iterable[bytes] = b""
    status: int = 200
    content_type: str | None = HTML
    headers: dict[str, str] = field(default_factory=dict)


# Returning None closes the connection, after whatever the handler wrote to `request.connection` itself.
Handler = Callable[[Request], Response | None]


class Origin:
    """Serves from construction until `close()`. With `tls`, clients must trust `ca_pem` (or the file `ca_file`)."""

    def __init__(self, host: str = "127.0.0.1", *, tls: bool = False, port: int = 0):
        self.log: list[Request] = []
        self.closing = threading.Event()  # slow handlers wait on this instead of sleeping
        self._routes: dict[str, Handler] = {}
        self._authority = Authority() if tls else None
        self._server = _Server(self, (host, port), self._authority.server_context(host) if tls else None)
        self.host, self.port = self._server.server_address
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def ca_pem(self) -> str:
        return self._authority.pem

    @property
    def ca_file(self) -> str:
        return str(self._authority.file)

    def url(self, path: str = "/") -> str:
        return f"{'https' if self._authority else 'http'}://{self.host}:{self.port}{path}"

    def serve(self, path, body, status=200, content_type=HTML, headers=None, validators=True) -> str:
        """Serve fixed bytes at `path`, with an ETag and 304s unless `validators` is off. Returns the URL."""
        content = body.encode() if isinstance(body, str) else body
        sent = dict(headers or {})
        validated = validators and status == 200
        if validated:
            sent.setdefault("ETag", f'"{hashlib.sha256(content).hexdigest()[:16]}"')

        def answer(request: Request) -> Response:
            if validated and _still_fresh(request.headers, sent):
                return Response(status=304, content_type=None, headers={"ETag": sent["ETag"]})
            return Response(content, status, content_type, sent)

        return self.handle(path, answer)

    def handle(self, path: str, handler: Handler) -> str:
        """Answer `path` with `handler`. A path with no query matches any query; "*" matches whatever is left."""
        self._routes[path] = handler
        return self.url(path)

    def remove(self, path: str) -> None:
        del self._routes[path]

    def requests(self, path: str) -> list[Request]:
        return [request for request in self.log if path in _spellings(request.path)]

    def close(self) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        if self._authority:
            self._authority.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def _answer(self, request: Request) -> Response | None:
        for key in (*_spellings(request.path), "*"):
            if handler := self._routes.get(key):
                return handler(request)
        return Response("Not found", 404, "text/plain")


def _spellings(path: str) -> tuple[str, ...]:
    bare = path.partition("?")[0]
    return path, unquote(path), bare, unquote(bare)


def _still_fresh(asked: Message, sent: dict[str, str]) -> bool:
    if "If-None-Match" in asked:
        return asked["If-None-Match"] == sent["ETag"]
    return "Last-Modified" in sent and asked["If-Modified-Since"] == sent["Last-Modified"]


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 256

    def __init__(self, origin, address, tls_context):
        self.origin = origin
        self.tls_context = tls_context
        self.connections = set()
        super().__init__(address, _Exchange)

    def get_request(self):
        connection, address = super().get_request()
        if self.tls_context:
            # The handshake happens on the connection's own thread, so a stalled client blocks no other.
            connection = self.tls_context.wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
        self.connections.add(connection)
        return connection, address

    def close_request(self, request):
        self.connections.discard(request)
        super().close_request(request)

    def server_close(self):
        super().server_close()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def handle_error(self, request, client_address):
        # Clients hang up and refuse certificates on purpose; anything else is a bug in a handler.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def exchange(self):
        arrived = time.monotonic()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(arrived, self.command, self.path, self.headers, body, self.connection, self.client_address[1])
        self.server.origin.log.append(request)
        response = self.server.origin._answer(request)
        if response is None:
            self.close_connection = True
            return
        request.status = response.status
        self.respond(response)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = exchange

    def respond(self, response):
        body = response.body.encode() if isinstance(response.body, str) else response.body
        headers = {"Content-Type": response.content_type} if response.content_type else {}
        headers |= response.headers
        bodiless = response.status in (204, 304)
        declared = "Content-Length" in headers
        if not declared and not bodiless:
            headers |= {"Content-Length": len(body)} if isinstance(body, bytes) else {"Transfer-Encoding": "chunked"}
        self.send_response_only(response.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if not bodiless and self.command != "HEAD":
            self.write_body([body] if isinstance(body, bytes) else body, "Transfer-Encoding" in headers)
        if declared:  # the length may be a lie, which only closing reveals
            self.close_connection = True

    def write_body(self, pieces, chunked):
        for piece in filter(None, pieces):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if chunked else piece)
        if chunked:
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *arguments):
        pass
