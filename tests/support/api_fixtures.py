import pytest


@pytest.fixture
def curator(db):
    return _client("curator")


@pytest.fixture
def viewer(db):
    return _client("viewer")


def _client(role):
    from tests.support.api import api_as  # this file may be loaded before Django is set up

    return api_as(role)
