"""Every test runs against a throwaway home, whose Postgres and Valkey start when the first test asks for them."""

import os
from pathlib import Path

import django
import pytest
import redis
from django.test import TransactionTestCase

from datta import config
from tests.support import services as throwaway
from tests.support.origin import Origin
from tests.support.stack import Stack

_USES_SERVICES = {"db", "transactional_db", "live_server", "redis_client"}
# Whole syncs, a real `datta up` and the real pages all take long. Other slow tests carry the mark themselves.
_SLOW_FIXTURES = {"transactional_db", "live_server", "stack", "shared"}
_SLOW_FOLDERS = {"acceptance", "chaos", "operating"}


def pytest_configure(config):
    if config.getoption("dist") != "no":
        return  # This process only hands tests out. Its workers would inherit its home.
    home = throwaway.isolate_process()
    config.add_cleanup(lambda: throwaway.discard(home))
    django.setup()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _SLOW_FIXTURES & set(item.fixturenames) or item.path.parent.name in _SLOW_FOLDERS:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def services():
    """The Config of this run, with its Postgres and Valkey running."""
    with throwaway.running_services(config.load()) as settings:
        yield settings


@pytest.fixture(scope="session")
def django_db_modify_db_settings(services):
    """pytest-django asks for this just before it creates the test database."""


@pytest.fixture(scope="session", autouse=True)
def _quick_flush():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", lambda case: throwaway.delete_all_rows())
        yield


@pytest.fixture(scope="session")
def redis_client(services):
    with redis.Redis.from_url(services.redis_url) as client:
        yield client


@pytest.fixture(autouse=True)
def _empty_redis(request):
    if _USES_SERVICES & set(request.fixturenames) or request.node.get_closest_marker("django_db"):
        request.getfixturevalue("redis_client").flushall()


@pytest.fixture(scope="session")
def shared():
    """The folder of real captured pages, which is not part of the repository."""
    if not (folder := os.environ.get("DATTA_TEST_SHARED")):
        pytest.skip("DATTA_TEST_SHARED is not set")
    return Path(folder)


@pytest.fixture
def origin():
    with Origin() as server:
        yield server


@pytest.fixture(scope="session")
def stack():
    """One real `datta up` for the whole run. A test that stops or breaks things starts a Stack of its own."""
    with Stack(DATTA_MANUAL_SYNCS_PER_HOUR="10000") as running:
        yield running
