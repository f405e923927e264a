"""A thread between libcurl and a server that libcurl would refuse.

libcurl has no option for TLS without secure renegotiation, and rejects a reply over one header line with no colon,
which browsers skip. Through a bridge it sees plain, well-formed HTTP.
"""

import re
import select
import socket
import ssl
from collections.abc import Callable
from contextlib import closing, suppress
from threading import Thread

_BLOCK = 64 * 1024
_MAX_HEAD_BYTES = 256 * 1024
_SEND_SECONDS = 60
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_LINE_WITH_NO_COLON = re.compile(rb"\n[^\s:][^:\n]*(?=\n)")


def bridge(server: socket.socket, on_failure: Callable[[], None], *, mend_head: bool) -> socket.socket:
    """The socket to talk to in place of `server`. Closing either closes the other.

    `on_failure` runs before a close that is not the end of the server's bytes.
    """
    ours, theirs = socket.socketpair()

    def carry() -> None:
        with ours, closing(server), suppress(EOFError):
            try:
                _copy(ours, server, mend_head)
            except OSError:
                on_failure()

    Thread(target=carry, daemon=True).start()
    return theirs


def _copy(client: socket.socket, server: socket.socket, mend_head: bool) -> None:
    poller = select.poll()
    for sock in (client, server):
        poller.register(sock, select.POLLIN)
    head = b""
    while True:
        if client.fileno() in dict(poller.poll()):
            request = _received(client)
            server.settimeout(_SEND_SECONDS)
            server.sendall(request)
        server.settimeout(0)
        with suppress(ssl.SSLWantReadError, BlockingIOError):
            while block := _received(server):
                if mend_head:
                    head += block
                    if not (end := _END_OF_HEAD.search(head)) and len(head) < _MAX_HEAD_BYTES:
                        continue
                    size, mend_head = end.end() if end else 0, False
                    block = _LINE_WITH_NO_COLON.sub(b"", head[:size]).replace(b"\0", b" ") + head[size:]
                client.sendall(block)


def _received(sock: socket.socket) -> bytes:
    if block := sock.recv(_BLOCK):
        return block
    raise EOFError
