"""A cookie jar that can tell what changed in it, so that several copies can be kept alike."""

import re
import time
from collections.abc import Iterable, Mapping
from http.cookiejar import Cookie as JarCookie
from http.cookiejar import CookieJar, DefaultCookiePolicy
from threading import Lock
from typing import Any, NamedTuple, cast
from urllib.request import Request

from requests.cookies import create_cookie
from urllib3 import HTTPHeaderDict

MAX_COOKIES = 300
MAX_COOKIE_BYTES = 4096
_SENDABLE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")


class Cookie(NamedTuple):
    domain: str  # with a leading dot if it also goes to subdomains
    path: str
    name: str
    value: str | None
    secure: bool = False
    expires: int | None = None
    http_only: bool = False

    @property
    def host_or_domain(self) -> str:
        """`domain`, without what `host_in_jar` adds."""
        return re.sub(r"^([^.]+)\.local$", r"\1", self.domain)

    @property
    def key(self) -> str:
        """Cookies with the same key replace each other."""
        return f"{self.domain} {self.path} {self.name}"


Changes = dict[str, Cookie | None]  # by key; None deletes


class Cookies:
    """Thread-safe. The rules of domain, path and expiry are `http.cookiejar`'s."""

    def __init__(self) -> None:
        self._held: dict[str, Cookie] = {}
        self._changes: Changes = {}
        self._jar: CookieJar | None = None  # built from `_held` when needed
        self._lock = Lock()

    def all(self) -> list[Cookie]:
        with self._lock:
            return [cookie for cookie in self._held.values() if cookie.expires is None or cookie.expires > time.time()]

    def header_for(self, url: str) -> str:
        if not self._held:
            return ""
        request = Request(url)
        with self._lock:
            self._jar = self._jar or _jar_of(self._held.values())
            self._jar.add_cookie_header(request)
        return request.get_header("Cookie", "")

    def change(self, changes: Mapping[str, Cookie | None]) -> set[str]:
        """Returns the keys that got a new value."""
        news = set()
        with self._lock:
            for key, cookie in changes.items():
                held = self._held.get(key)
                if cookie and not _SENDABLE.fullmatch(f"{cookie.name}={cookie.value}"):
                    continue
                if cookie and (not held or held.value != cookie.value):
                    news.add(key)
                if cookie is None or cookie != held:  # another copy may hold what this one is told to delete
                    self._put(key, cookie)
            while len(self._held) > MAX_COOKIES:
                self._put(next(iter(self._held)), None)
        return news

    def take_changes(self) -> Changes:
        """What this copy has changed since the last call."""
        with self._lock:
            changes, self._changes = self._changes, {}
            return changes

    def adopt(self, cookies: Iterable[Cookie]) -> None:
        """Replace the cookies with another copy's, keeping the changes that have not been taken yet."""
        with self._lock:
            merged: Changes = {cookie.key: cookie for cookie in cookies}
            self._held = {key: cookie for key, cookie in (merged | self._changes).items() if cookie}
            self._jar = None

    def _put(self, key: str, cookie: Cookie | None) -> None:
        self._held.pop(key, None)
        if cookie:
            self._held[key] = cookie
        self._changes[key], self._jar = cookie, None


def set_by(url: str, headers: HTTPHeaderDict) -> Changes:
    """What a reply's Set-Cookie headers ask for, as far as its address entitles it."""
    changes: Changes = {}
    for line in headers.getlist("set-cookie"):
        if len(line) > MAX_COOKIE_BYTES:
            continue
        request, jar = Request(url), _Receiver(_POLICY)
        jar.extract_cookies(cast(Any, _SetCookie(line)), request)
        changes |= {cookie.key: cookie for cookie in map(_plain, jar)}
        if jar.cleared and f".{host_in_jar(request.host)}".endswith("." + jar.cleared.domain.lstrip(".")):
            changes[jar.cleared.key] = None
    return changes


_POLICY = DefaultCookiePolicy(strict_domain=True, strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)


class _SetCookie(NamedTuple):
    """One header, in the shape of the response that `http.cookiejar` reads."""

    line: str

    def info(self) -> "_SetCookie":
        return self

    def get_all(self, name: str, default: list[str]) -> list[str]:
        return [self.line] if name == "Set-Cookie" else default


class _Receiver(CookieJar):
    """`http.cookiejar` obeys an expired cookie by calling `clear`, without asking whose domain it names."""

    cleared: Cookie | None = None

    def clear(self, domain: str | None = None, path: str | None = None, name: str | None = None) -> None:
        self.cleared = Cookie(domain or "", path or "", name or "", None)


def host_in_jar(host: str) -> str:
    """`http.cookiejar` drops the port, and files a name with no dot under ".local"."""
    host = re.sub(r":\d+$", "", host)
    return host if "." in host else f"{host}.local"


def _plain(cookie: JarCookie) -> Cookie:
    http_only = any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly", "HTTPOnly")))
    return Cookie(cookie.domain, cookie.path, cookie.name, cookie.value, cookie.secure, cookie.expires, http_only)


def _jar_of(cookies: Iterable[Cookie]) -> CookieJar:
    jar = CookieJar(_POLICY)
    for domain, path, name, value, secure, expires, _http_only in cookies:
        scope = {"domain": domain, "path": path, "secure": secure, "expires": expires}
        cookie = create_cookie(name, value, **scope)  # type: ignore[no-untyped-call]
        cookie.domain_specified = domain.startswith(".")
        jar.set_cookie(cookie)
    return jar


class Visit:
    """The use of a jar for one address, with its redirects. It notes the cookies that the address gave."""

    def __init__(self, jar: Cookies | None = None) -> None:
        self.jar = jar or Cookies()
        self.given: set[str] = set()  # keys
        self.news: set[str] = set()  # those that the jar lacked, or had with another value

    def receive(self, url: str, headers: HTTPHeaderDict) -> None:
        if changes := set_by(url, headers):
            self.given |= changes.keys()
            self.news |= self.jar.change(changes)
