"""Models are imported inside the fixtures: pytest may load this file before Django is set up."""

import pytest

from tests.support.receivers import Hook, Mailbox


@pytest.fixture
def mailbox(settings):
    server = Mailbox()
    settings.DATTA_EMAIL_URL = server.url
    yield server
    server.close()


@pytest.fixture
def hook(transactional_db, origin):
    """A webhook subscribed to everything."""
    from tests.support.alerts import add_channel, subscribe

    receiver = Hook(origin)
    receiver.channel = add_channel("WEBHOOK", receiver.url)
    receiver.subscription = subscribe(receiver.channel)
    return receiver


@pytest.fixture
def source(transactional_db, origin):
    """A law at /lei, already captured."""
    from tests.support.alerts import deliver
    from tests.support.engine import add_source
    from tests.support.pages import law

    connection = add_source(origin.serve("/lei", law()), max_depth=0)
    deliver()
    return connection
