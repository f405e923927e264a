"""What a site's robots.txt allows (RFC 9309). The file is fetched once for all workers."""

import re
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Lock
from time import monotonic, sleep

from protego import Protego
from redis import Redis
from redis.exceptions import LockError

from ingestion.reading.decoding import decode
from monitor.net.errors import FetchError, RedirectError, RobotsDisallowedError, RobotsUnavailableError
from monitor.net.messages import Response
from monitor.net.urls import Origin, split_url

AGENT = "DATTA"
MAX_ROBOTS_BYTES = 5 * 1024 * 1024
MAX_PARSED_BYTES = 512 * 1024
MAX_CRAWL_DELAY = 24 * 3600.0
FRESH_SECONDS = 3600
FRESH_IN_PROCESS_SECONDS = 5.0
LAST_GOOD_SECONDS = 30 * 24 * 3600
RETRY_SECONDS = 60
# How long others wait for a worker that may have died while fetching.
_LOCK_SECONDS = 15
_MAX_ORIGINS_IN_PROCESS = 2048
_AGENT_LINE = re.compile(r"(?<![^\r\n])[^\S\r\n]*user[- ]?agent(?:[ \t]*:|[ \t])[ \t]*([\w*-]*)[^\r\n]*", re.IGNORECASE)

Fetch = Callable[[str], Response]


class RobotsRules:
    def __init__(self, text: str = "") -> None:
        self.text = text
        self._parsed = Protego.parse(_AGENT_LINE.sub(_whole_token, text))
        delay = self._parsed.crawl_delay(AGENT) or 0.0
        self.crawl_delay: float = min(delay, MAX_CRAWL_DELAY) if delay > 0 else 0.0

    def allows(self, url: str) -> bool:
        return self._parsed.can_fetch(url, AGENT)


class Robots:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._known: dict[Origin, tuple[RobotsRules, float]] = {}
        self._loading: dict[Origin, Future[RobotsRules | None]] = {}
        self._lock = Lock()

    def check(self, url: str, fetch: Fetch, *, is_root: bool) -> float:
        """Raise unless robots.txt allows the URL. Returns the Crawl-delay."""
        rules = self.rules_for(url, fetch)
        if not rules.allows(url):
            if is_root:
                self.forget(url)  # so that the curator's next try sees a corrected file
            raise RobotsDisallowedError("O robots.txt do site proíbe este endereço.")
        return rules.crawl_delay

    def rules_for(self, url: str, fetch: Fetch) -> RobotsRules:
        """The rules of the URL's origin. `fetch` gets the address of robots.txt, and must not call back in here."""
        origin, _ = split_url(url)
        while True:
            known = self._known.get(origin)
            if known and known[1] > monotonic():
                return known[0]
            mine: Future[RobotsRules | None] = Future()
            loading = self._loading.setdefault(origin, mine)
            rules = self._load(origin, fetch, mine) if loading is mine else loading.result()
            if rules:
                return rules

    def forget(self, url: str) -> None:
        """Have robots.txt fetched again on next use. The last good copy stays, for outages."""
        origin, _ = split_url(url)
        self._redis.delete(_key("robots", origin))
        with self._lock:
            self._known.pop(origin, None)

    def _load(self, origin: Origin, fetch: Fetch, loading: Future[RobotsRules | None]) -> RobotsRules:
        """Load the rules on behalf of this process's threads."""
        rules = outage = None
        try:
            rules = self._remember(origin, self._shared_text(origin, fetch))
        except FetchError as error:
            # Anything but an outage may be peculiar to this caller (its CA, say): the others try for themselves.
            outage = error if error.transient else None
            raise
        finally:
            del self._loading[origin]
            if outage:
                loading.set_exception(outage)
            else:
                loading.set_result(rules)
        return rules

    def _remember(self, origin: Origin, text: str) -> RobotsRules:
        known = self._known.get(origin)
        rules = known[0] if known and known[0].text == text else RobotsRules(text)
        with self._lock:
            self._known.pop(origin, None)
            self._known[origin] = rules, monotonic() + FRESH_IN_PROCESS_SECONDS
            if len(self._known) > _MAX_ORIGINS_IN_PROCESS:
                del self._known[next(iter(self._known))]
        return rules

    def _shared_text(self, origin: Origin, fetch: Fetch) -> str:
        while (text := self._stored("robots", origin)) is None:
            lock = self._redis.lock(_key("robots-lock", origin), timeout=_LOCK_SECONDS)
            if not lock.acquire(blocking=False):
                sleep(0.05)
                continue
            try:
                text = self._stored("robots", origin)
                return self._refresh(origin, fetch) if text is None else text
            finally:
                with suppress(LockError):
                    lock.release()
        return text

    def _refresh(self, origin: Origin, fetch: Fetch) -> str:
        try:
            text = _download(origin, fetch)
        except FetchError:
            last_good = self._stored("robots-last-good", origin)
            if last_good is None:
                raise
            self._redis.set(_key("robots", origin), last_good, ex=RETRY_SECONDS)
            return last_good
        self._redis.set(_key("robots-last-good", origin), text, ex=LAST_GOOD_SECONDS)
        self._redis.set(_key("robots", origin), text, ex=FRESH_SECONDS)
        return text

    def _stored(self, kind: str, origin: Origin) -> str | None:
        value = self._redis.get(_key(kind, origin))
        return value.decode() if isinstance(value, bytes) else value


def _whole_token(line: re.Match[str]) -> str:
    """Protego gives us any group whose name begins ours, such as "Da". RFC 9309 matches the whole product token."""
    return f"User-agent: {line[1] if line[1].upper() in (AGENT, '*') else 'other'}"


def _download(origin: Origin, fetch: Fetch) -> str:
    """The text of the rules; empty when the site has none."""
    try:
        response = fetch(f"{origin}/robots.txt")
    except RedirectError:
        return ""
    if response.status == 429 or response.status >= 500:
        raise RobotsUnavailableError(
            f"O robots.txt de {origin.authority} está indisponível (HTTP {response.status}).",
            response.status,
            response.retry_after,
        )
    body = response.body
    if len(body) > MAX_PARSED_BYTES:
        body = body[:MAX_PARSED_BYTES].rpartition(b"\n")[0]  # a rule cut short would forbid more
    text, _ = decode(body)
    return "" if response.status >= 300 or text.lstrip().startswith("<") else text


def _key(kind: str, origin: Origin) -> str:
    return f"datta:hosts:{kind}:{origin}"
