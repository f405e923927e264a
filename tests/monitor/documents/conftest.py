import pytest
from django.apps import apps

from tests.support.publishers.dou import DouMock
from tests.support.publishers.ons import OnsMock
from tests.support.publishers.querido_diario import QueridoDiarioMock


def _serving(mock):
    yield mock
    assert mock.refused == []


@pytest.fixture
def ons(transactional_db, origin):
    yield from _serving(OnsMock(origin))


@pytest.fixture
def dou(transactional_db, origin):
    yield from _serving(DouMock(origin))


@pytest.fixture
def gazettes(transactional_db, origin):
    yield from _serving(QueridoDiarioMock(origin))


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
