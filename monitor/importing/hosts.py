"""Checking the hosts of a whole file, whose DNS look-ups would otherwise take longer than all the rest."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache

from django.conf import settings

from monitor.net.errors import FetchError
from monitor.net.guard import AddressGuard
from monitor.net.urls import normalise_url, split_url

LOOK_UPS_AT_ONCE = 16


class _SharedGuard(AddressGuard):
    def __init__(self, pool: Executor) -> None:
        super().__init__(settings.DATTA_ALLOWED_NETWORKS)
        judge = super().check_host
        self.verdict = cache(lambda host, port: pool.submit(judge, host, port))

    def check_host(self, host: str, port: int) -> None:
        self.verdict(host, port).result()


@contextmanager
def guard_for(urls: Iterable[str]) -> Iterator[AddressGuard]:
    """An address guard that checks each host once, and starts the look-ups for `urls` at once."""
    pool = ThreadPoolExecutor(LOOK_UPS_AT_ONCE)
    try:
        guard = _SharedGuard(pool)
        for url in urls:
            with suppress(FetchError, ValueError):  # the error is reported when its row is checked
                origin, _target = split_url(normalise_url(url.strip()))
                guard.verdict(origin.host, origin.port)
        yield guard
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
