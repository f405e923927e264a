"""The address guard, for libraries that open their own sockets."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from django.utils.translation import gettext as _

from monitor.alerts.transports.protocol import SendError
from monitor.common.clients import address_guard

_refused: ContextVar[list[str] | None] = ContextVar("refused", default=None)


@contextmanager
def guarded() -> Iterator[None]:
    """Check the address that this thread really dials, whatever redirect, option or DNS answer led there."""
    _install()
    refused: list[str] = []
    token = _refused.set(refused)
    try:
        yield
    except Exception:
        if refused:
            text = _("%(host)s não é um endereço público. Para alcançá-lo, inclua-o em DATTA_ALLOWED_NETWORKS.")
            raise SendError(text % {"host": refused[0]}) from None
        raise
    finally:
        _refused.reset(token)


@cache
def _install() -> None:
    sys.addaudithook(_inspect)


def _inspect(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("socket.connect", "socket.sendto") or (refused := _refused.get()) is None:
        return
    dialling, address = arguments
    guard = address_guard()
    is_internet = dialling.family in (socket.AF_INET, socket.AF_INET6)
    if not is_internet or not all(map(guard.permits, guard.resolve(*address[:2]))):
        refused.append(str(address[0] if is_internet else address))
        raise PermissionError("address refused")
