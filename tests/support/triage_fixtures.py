import pytest

from tests.support.admin_fixtures import *  # noqa: F403
from tests.support.alert_fixtures import mailbox  # noqa: F401


@pytest.fixture
def portal(db):
    from tests.support.triage import source_in

    return source_in("Consumo")


@pytest.fixture
def change(portal):
    from tests.support.triage import changed

    return changed(portal, fee=12)
