import pytest


@pytest.fixture
def provider(db, settings):
    from tests.support.identity_provider import running_provider

    with running_provider(settings) as running:
        yield running


@pytest.fixture
def policies(db):
    from ingestion.models import Context

    return Context.objects.create(name="Políticas internas", restricted=True)
