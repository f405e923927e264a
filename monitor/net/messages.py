"""What goes out and what comes back, and what of a request survives a redirect."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from string import punctuation
from urllib.parse import quote, urljoin

from urllib3 import HTTPHeaderDict

from monitor.net.cookies import Cookies
from monitor.net.errors import InvalidHeaderError, InvalidUrlError, RedirectError
from monitor.net.urls import Origin, split_url

MAX_REDIRECTS = 10
MAX_RETRY_AFTER = 24 * 3600.0
REDIRECT_STATUSES = (301, 302, 303, 307, 308)
HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")
_SECONDS = re.compile(r"[0-9]+(?:\.[0-9]+)?")
SET_BY_THE_CLIENT = {"host", "content-length", "transfer-encoding"}
_SECRET_HEADERS = {"Authorization", "Cookie"}


@dataclass(frozen=True)
class Credentials:
    """Headers for one host and port alone."""

    origin_url: str
    headers: Mapping[str, str] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    url: str
    permanent_url: str
    headers: HTTPHeaderDict = field(repr=False)
    body: bytes = field(repr=False)
    cookies: Cookies = field(default_factory=Cookies, repr=False, compare=False)  # the jar that it was fetched with

    @property
    def retry_after(self) -> float | None:
        """Seconds that the server asks us to wait, at most a day."""
        asked = next(iter(self.headers.getlist("retry-after")), "")
        if _SECONDS.fullmatch(asked):
            return min(float(asked), MAX_RETRY_AFTER)
        until = _http_date(asked)
        if until is None:
            return None
        # Counted on the server's own clock, which may be off.
        now = _http_date(self.headers.get("date", "")) or datetime.now(UTC)
        return min(max((until - now).total_seconds(), 0.0), MAX_RETRY_AFTER)


def check_headers(headers: Mapping[str, str]) -> None:
    """Raise InvalidHeaderError for a header that cannot be sent as it is."""
    for name, value in headers.items():
        if not HEADER_NAME.fullmatch(name):
            raise InvalidHeaderError("Um nome de cabeçalho está vazio ou contém caracteres não permitidos.")
        if name.lower() in SET_BY_THE_CLIENT:
            raise InvalidHeaderError(f"O cabeçalho {name} é preenchido automaticamente e não pode ser definido.")
        if not _HEADER_VALUE.fullmatch(value):
            raise InvalidHeaderError(f"O valor do cabeçalho {name} contém caracteres não permitidos.")


class Request:
    """The request to send next; `follow` turns it into the one that a redirect asks for."""

    def __init__(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, credentials: Credentials | None
    ) -> None:
        self.method = method.upper()
        self.body = body
        self._aim_at(url)
        self.permanent_url = self._first_url = self.url
        self._headers = _by_title(headers)
        self._secrets = {name: self._headers.pop(name) for name in _SECRET_HEADERS & self._headers.keys()}
        if credentials and is_within(split_url(credentials.origin_url)[0], self.origin):
            self._secrets |= _by_title(credentials.headers)
        self._redirects = 0
        self._all_permanent = True

    def headers(self, cookies: str = "") -> dict[str, str]:
        headers = {"Host": self.origin.authority, **self._headers, **self._secrets}
        if cookies:
            headers["Cookie"] = "; ".join(filter(None, [headers.get("Cookie"), cookies]))
        return headers

    def follow(self, status: int, headers: HTTPHeaderDict) -> None:
        self._redirects += 1
        if self._redirects > MAX_REDIRECTS:
            raise RedirectError(f"{self.origin.authority} redirecionou mais de {MAX_REDIRECTS} vezes seguidas.")
        previous = self.origin
        self._aim_at_location(headers.getlist("location")[0])
        if not is_within(previous, self.origin):
            self._secrets = {}
        if (status == 303 and self.method != "HEAD") or (status in (301, 302) and self.method == "POST"):
            self.method, self.body = "GET", None
            self._headers.pop("Content-Type", None)
        if self.body and not is_within(previous, self.origin):  # it may hold a password
            raise RedirectError(
                f"{previous.authority} mandou reenviar o formulário a outro servidor, o que não é feito."
            )
        self._all_permanent &= status in (301, 308)
        # A chain that comes back to its start (a cookie check) has moved nothing.
        if self._all_permanent or self.url == self._first_url:
            self.permanent_url = self.url

    def _aim_at(self, url: str) -> None:
        self.origin, self.target = split_url(url)
        self.url = f"{self.origin}{self.target}"

    def _aim_at_location(self, location: str) -> None:
        # Raw bytes go back as they came, whichever charset the server had in mind.
        escaped = quote(location, safe=punctuation, encoding="latin-1")
        try:
            self._aim_at(urljoin(self.url, escaped))
        except (InvalidUrlError, ValueError):
            raise RedirectError(f"{self.origin.authority} redirecionou para um endereço inválido.") from None


def is_within(home: Origin, other: Origin) -> bool:
    """The same host and port, allowing for an upgrade to https and never the reverse."""
    return other.authority == home.authority and other.scheme in (home.scheme, "https")


def _by_title(headers: Mapping[str, str]) -> dict[str, str]:
    check_headers(headers)
    return {name.title(): value for name, value in headers.items()}


def _http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
