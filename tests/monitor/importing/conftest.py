import pytest

from tests.support.alert_fixtures import *  # noqa: F403


@pytest.fixture
def admin(db, django_user_model):
    return django_user_model.objects.create_superuser("chefe", "chefe@example.org")


@pytest.fixture
def run(admin):
    from monitor.importing.service import import_sources  # Django is set up after this file is read

    def run(files, actor=admin, **options):
        return import_sources(files.encode() if isinstance(files, str) else files, actor, limit=100, **options)

    return run
