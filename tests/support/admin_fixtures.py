import pytest


def visitor(name, role):
    from tests.support.screens import Visitor  # pytest may load this file before Django is set up

    return Visitor(name, role)


@pytest.fixture
def viewer(db):
    return visitor("vera", "viewer")


@pytest.fixture
def curator(db):
    return visitor("carla", "curator")


@pytest.fixture
def administrator(db):
    return visitor("gestao", "admin")


@pytest.fixture
def source(transactional_db, origin):
    """One law, whose changes wait for a curator."""
    from tests.support.engine import add_source
    from tests.support.pages import law

    return add_source(
        origin.serve("/lei", law()), name="Lei de tarifas", monitoring={"change_policy": "APENAS_NOTIFICAR"}
    )


@pytest.fixture
def pending(source, origin):
    from tests.support.engine import sync
    from tests.support.pages import law

    origin.serve("/lei", law(days=15))
    return sync(source).detections.get().change
