"""Requests to a source: with its credentials, at its host's pace, and where robots.txt allows."""

from collections.abc import Mapping
from functools import cache, partial

from django.conf import settings

from monitor.collectors import collector_for
from monitor.collectors.connectors import CONNECTORS
from monitor.collectors.logins import login_of
from monitor.collectors.session import Session
from monitor.common.clients import http_client, redis_client
from monitor.models import Connection
from monitor.net.cookies import Visit
from monitor.net.messages import Credentials, Response
from monitor.net.pace import Pace
from monitor.net.robots import MAX_ROBOTS_BYTES, Robots
from monitor.net.urls import host_of

PATIENCE = 5.0
# Seconds to wait for a host in the middle of a redirect chain: giving up would restart the chain for ever.
PATIENCE_MIDWAY = 120.0
MOST_REFUSALS = 6
PAGE = {"Accept": "text/html,*/*;q=0.8"}

_refusing_hosts: set[str] = set()  # they refuse every request, so no thread waits out their pauses


@cache
def _shared(rate: float) -> tuple[Pace, Robots]:
    return Pace(redis_client(), rate), Robots(redis_client())


def is_awaited(host: str) -> bool:
    pace, _robots = _shared(settings.DATTA_HOST_RATE)
    return pace.is_awaited(host)


class SourceClient:
    """Raises FetchError, CollectorError for a failed login, or HostBusyError when the host cannot be asked soon."""

    def __init__(
        self,
        connection: Connection,
        patience: float = PATIENCE,
        cookies: Visit | None = None,
        run_id: int | None = None,
    ) -> None:
        """Without `cookies` and `run_id`, the source's cookies and its login last as long as this client."""
        collector = collector_for(connection)
        self.connection = connection
        self.patience = patience
        self._under_way = False
        self.cookies = cookies or Visit()
        self.headers = {**collector.headers, **({"User-Agent": connection.user_agent} if connection.user_agent else {})}
        self.obeys_robots = collector.obeys_robots and not connection.ignore_robots
        account = CONNECTORS[connection.connector].account_form if connection.connector else None
        form, secret = login_of(connection, account), connection.credential_headers
        self.session = form and Session(form, self.cookies.jar, self._send_login, run_id)
        if account:
            secret.pop("Authorization", None)
        self.credentials = Credentials(connection.url, secret) if secret else None
        self.client = http_client()
        self.pace, self.robots = _shared(settings.DATTA_HOST_RATE)

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Response:
        if self.session and self.session.form.covers(url):
            return self.session.fetch(url, partial(self._get, url, headers))
        return self._get(url, headers)

    def _get(self, url: str, headers: Mapping[str, str] | None) -> Response:
        known = len(self.cookies.news)
        response = self.request(url, headers=headers, cookies=self.cookies)
        if response.status in (401, 403) and len(self.cookies.news) > known:
            # Some sites refuse a first visit and give the cookie that admits the second.
            return self.request(url, headers=headers, cookies=self.cookies)
        return response

    def request(
        self,
        url: str,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        cookies: Visit | None = None,
        follow_redirects: bool = True,
        robots_file: bool = False,
        is_login: bool = False,
    ) -> Response:
        hops: list[tuple[str, int]] = []

        def before_hop(hop: str) -> None:
            # Sites keep crawlers off their login page, but the curator has asked for it by name.
            is_exempt = robots_file or is_login or (self.session and self.session.form.is_at(hop))
            delay = self._crawl_delay(hop) if self.obeys_robots and not is_exempt else 0.0
            host = host_of(hop)
            patience = 0.0 if host in _refusing_hosts else self.patience
            patience = PATIENCE_MIDWAY + delay if self._under_way else patience
            hops.append((host, self.pace.wait(host, min_interval=delay, patience=patience)))
            self._under_way = self._under_way or not robots_file

        response = self.client.request(
            url,
            method=method,
            headers={**self.headers, **(headers or {})},
            body=body,
            credentials=self.credentials,
            cookies=cookies,
            extra_ca=self.connection.extra_ca,
            old_tls=self.connection.allow_old_tls,
            before_hop=before_hop,
            after_connecting=lambda: self.pace.count_from_now(hops[-1][0]),
            follow_redirects=follow_redirects,
            max_bytes=MAX_ROBOTS_BYTES if robots_file else None,
        )
        self._note_refusal(response, *hops[-1])
        return response

    def _send_login(self, url: str, cookies: Visit, body: bytes | None = None) -> Response:
        if body is None:
            return self.request(url, headers=PAGE, cookies=cookies, is_login=True)
        assert self.session
        headers = {**PAGE, "Content-Type": "application/x-www-form-urlencoded", "Referer": self.session.form.url}
        return self.request(url, method="POST", headers=headers, body=body, cookies=cookies, is_login=True)

    def _crawl_delay(self, url: str) -> float:
        return self.robots.check(url, partial(self.request, robots_file=True), is_root=url == self.connection.url)

    def _note_refusal(self, response: Response, host: str, refusals: int) -> None:
        if asks_to_wait(response):
            self.pace.pause(host, response.retry_after or settings.DATTA_RETRY_DELAY * 2 ** min(refusals, 5))
            if refusals + 1 >= MOST_REFUSALS:
                _refusing_hosts.add(host)
            return
        _refusing_hosts.discard(host)
        if refusals:
            self.pace.reset_refusals(host)


def asks_to_wait(response: Response) -> bool:
    # Some services send Retry-After with every answer, so the status comes first.
    return response.status == 429 or (response.status == 503 and response.retry_after is not None)
