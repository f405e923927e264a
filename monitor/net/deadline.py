"""Sockets that share one deadline, so that a server dripping bytes cannot hold a thread beyond it.

A socket's own timeout restarts on every read. These shrink it to the time left before each call, with no timer thread.
"""

import socket
import ssl
from contextvars import ContextVar
from time import monotonic
from typing import Any

# When the exchange running on this thread must end, on the monotonic clock.
deadline: ContextVar[float] = ContextVar("deadline")


def time_left() -> float:
    left = deadline.get() - monotonic()
    if left <= 0:
        raise TimeoutError
    return left


class DeadlineSocket(socket.socket):
    def recv_into(self, *args: Any, **kwargs: Any) -> int:
        self.settimeout(time_left())
        return super().recv_into(*args, **kwargs)

    def sendall(self, *args: Any) -> None:
        self.settimeout(time_left())
        super().sendall(*args)


class DeadlineTlsSocket(ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        self.settimeout(time_left())
        super().do_handshake(block)

    def read(self, *args: Any, **kwargs: Any) -> bytes:
        self.settimeout(time_left())
        return super().read(*args, **kwargs)

    def send(self, *args: Any, **kwargs: Any) -> int:
        self.settimeout(time_left())
        return super().send(*args, **kwargs)
