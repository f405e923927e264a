"""Making a page's requests through `SourceClient`, and judging which failures leave the page incomplete."""

import asyncio
import base64
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from django.conf import settings
from django.utils.translation import gettext as _

from ingestion.reading.decoding import decode
from ingestion.reading.files import sniff
from monitor.collectors.site.links import Scope
from monitor.collectors.source_client import SourceClient
from monitor.models import Connection
from monitor.net.errors import FetchError, HostBusyError, NotPermittedError, TooLargeError
from monitor.net.messages import Response

MOST_REQUESTS = 300
REQUESTS_AT_ONCE = 4
# Resource types, as the DevTools protocol names them. Workers load their scripts as "Other".
DATA = ("XHR", "Fetch")
ESSENTIAL = (*DATA, "Document", "Script", "Other")
WANTED = (*ESSENTIAL, "Stylesheet", "Preflight")
_NOT_SENT = {
    *("host", "connection", "content-length", "transfer-encoding", "accept-encoding", "user-agent"),
    *("if-none-match", "if-modified-since"),
}
_NOT_RETURNED = {"connection", "content-length", "transfer-encoding", "content-encoding", "alt-svc"}


@dataclass(frozen=True, slots=True)
class PageRequest:
    """One request of the page. Each hop of a redirect is one."""

    url: str
    kind: str
    frame: str
    method: str
    headers: dict[str, str]
    body: bytes | None

    @classmethod
    def of(cls, event: dict[str, Any]) -> Self:
        request = event["request"]
        headers = {name: value for name, value in request["headers"].items() if name.lower() not in _NOT_SENT}
        body = b"".join(base64.b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        return cls(request["url"], event["resourceType"], event["frameId"], request["method"], headers, body or None)

    @property
    def host(self) -> str:
        return _host(self.url)


class Relay:
    def __init__(self, connection: Connection, page: Response) -> None:
        self.connection, self.page = connection, page
        self.failure: Exception | None = None  # fails the page
        self.doubt: FetchError | None = None  # fails the page only if its scripts then drew nothing
        self._client = SourceClient(connection, patience=settings.DATTA_FETCH_TIMEOUT / 2)
        self._scope = Scope(connection)
        self._threads = ThreadPoolExecutor(REQUESTS_AT_ONCE)
        self._own_hosts = {_host(connection.url), _host(page.url)}
        self._main_frame = ""
        self._foreign_frames: set[str] = set()
        self._open = self._requests = self._bytes = 0
        self._active_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    @property
    def quiet_seconds(self) -> float:
        return 0.0 if self._open else time.monotonic() - self._active_at

    def fail(self, error: Exception) -> None:
        self.failure = self.failure or error

    async def command_for(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """The DevTools command that answers a `Fetch.requestPaused` event."""
        try:
            response = await self._answer(PageRequest.of(event))
        except Exception as error:  # raised here, it would be lost in the event loop
            self.fail(error)
            response = None
        if response is None:
            # Unlike other reasons, this one leaves no error page in a frame.
            return "Fetch.failRequest", {"requestId": event["requestId"], "errorReason": "Aborted"}
        headers = [pair for pair in response.headers.items() if pair[0].lower() not in _NOT_RETURNED]
        return "Fetch.fulfillRequest", {
            "requestId": event["requestId"],
            "responseCode": response.status,
            "responsePhrase": "-",
            "binaryResponseHeaders": _encoded("\0".join(map(": ".join, headers)).encode("latin-1", "replace")),
            "body": _encoded(response.body),
        }

    async def _answer(self, asked: PageRequest) -> Response | None:
        if not self._main_frame and asked.kind == "Document":
            self._main_frame, self._active_at = asked.frame, time.monotonic()
            return self._as_page(self.page)
        is_navigation = asked.kind == "Document" and asked.frame == self._main_frame
        if asked.kind == "Document" and not is_navigation and asked.host not in self._own_hosts:
            self._foreign_frames.add(asked.frame)
        if self.failure or asked.kind not in WANTED or _is_icon(asked) or self._scope.excludes(asked.url):
            return None
        response = await self._fetch(asked)
        if is_navigation and response and response.status == 200:
            return self._as_page(response) if sniff(response.body) == "html" else None
        return response

    async def _fetch(self, asked: PageRequest) -> Response | None:
        self._count(requests=1)
        request = partial(self._client.request, method=asked.method, headers=asked.headers, body=asked.body)
        self._open += 1
        try:
            # The browser follows redirects itself, and so knows whose content it is given.
            response = await asyncio.wrap_future(self._threads.submit(request, asked.url, follow_redirects=False))
        except (FetchError, HostBusyError) as error:
            self._failed(asked, error)
            return None
        finally:
            self._open -= 1
            self._active_at = time.monotonic()
        self._count(size=len(response.body))
        if response.status >= 400:
            transient = response.status >= 500 or response.status in (408, 429)
            self._failed(asked, FetchError(f"HTTP {response.status}.", transient=transient))
        elif response.status == 200 and asked.kind in DATA and b"<html" in response.body[:1024].lower():
            # HTML in place of data may be a firewall's page, and the script may hide the error.
            self.doubt = self.doubt or incomplete(asked.url, _("veio uma página no lugar dos dados"))
        return response

    def _count(self, *, requests: int = 0, size: int = 0) -> None:
        self._requests += requests
        self._bytes += size
        if self._requests > MOST_REQUESTS:
            raise TooLargeError(_("A página fez mais de %(most)d requisições.") % {"most": MOST_REQUESTS})
        if self._bytes > settings.DATTA_MAX_DOWNLOAD_BYTES:
            raise TooLargeError(_("O que a página carrega passa do limite de tamanho de um download."))

    def _failed(self, asked: PageRequest, cause: FetchError | HostBusyError) -> None:
        if asked.kind not in ESSENTIAL or asked.frame in self._foreign_frames:
            return
        error = incomplete(asked.url, str(cause), transient=getattr(cause, "transient", True))
        # What DATTA refuses, such as a tracker, is refused every time, so it cannot be why a list changed.
        is_refusal = isinstance(cause, NotPermittedError)
        if not is_refusal or asked.host in self._own_hosts:
            self.fail(error)
        elif asked.kind in DATA or asked.kind == "Document":
            self.doubt = self.doubt or error

    def _as_page(self, response: Response) -> Response:
        """Left to guess, the browser might choose another charset than DATTA's reader does."""
        charset = decode(response.body, self.connection.charset, response.headers.get("content-type", ""))[1]
        headers = response.headers.copy()
        headers["Content-Type"] = f"text/html; charset={charset}"
        headers.discard("Content-Disposition")
        return replace(response, headers=headers)


def incomplete(url: str, cause: str, *, transient: bool = False) -> FetchError:
    message = _(
        "A página pode estar incompleta: falhou o pedido dela a %(url)s (%(cause)s). "
        "Se ele não faz falta, inclua-o em “não seguir os endereços”."
    )
    shown = url.partition("?")[0][:200]  # a query may hold a secret
    return FetchError(message % {"url": shown, "cause": cause.rstrip(".")}, transient=transient)


def _is_icon(asked: PageRequest) -> bool:
    return asked.kind == "Other" and asked.headers.get("Accept", "").startswith("image/")


def _host(url: str) -> str:
    return url.partition("://")[2].partition("/")[0]


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()
