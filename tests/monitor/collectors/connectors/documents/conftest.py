from importlib import import_module

import pytest
from django.apps import apps


def _serving(origin, module, name):
    # Imported late: this file may load before Django does.
    mock = getattr(import_module(f"tests.monitor.collectors.connectors.mocks.{module}"), name)(origin)
    yield mock
    assert mock.refused == []


@pytest.fixture
def ons(transactional_db, origin):
    yield from _serving(origin, "ons", "OnsMock")


@pytest.fixture
def dou(transactional_db, origin):
    yield from _serving(origin, "dou", "DouMock")


@pytest.fixture
def inlabs(transactional_db, origin):
    yield from _serving(origin, "inlabs", "InlabsMock")


@pytest.fixture
def gazettes(transactional_db, origin):
    yield from _serving(origin, "querido_diario", "QueridoDiarioMock")


@pytest.fixture(params=["ons", "dou", "gazettes"])
def publisher(request, transactional_db):
    """Each service in turn, with two documents."""
    mock = request.getfixturevalue(request.param)
    mock.publish("a")
    mock.publish("b")
    return mock


@pytest.fixture
def news():
    """The changes that are no part of a first capture, oldest first."""
    return lambda: list(apps.get_model("ingestion.Change").objects.filter(baseline=False).order_by("pk"))
