"""The Postgres and Valkey of one pytest run, on a throwaway home."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from django.db import connection, transaction

from datta import config
from datta.embedded import valkey
from datta.embedded.postgres import Postgres
from datta.embedded.supervisor import Supervisor

TEST_SETTINGS = {"DATTA_ALLOWED_NETWORKS": "127.0.0.0/8", "DATTA_HOST_RATE": "1000", "DATTA_RETRY_DELAY": "0.05"}
_FILLED_BY_MIGRATING = {"django_migrations", "django_content_type", "auth_permission"}
_KEPT = {"DATTA_SERVERS_DIR"}


def environment(home: Path, **settings: str) -> dict[str, str]:
    """This process's environment, with the tests' DATTA settings in place of the developer's own."""
    ours = {variable.name for variable in config.VARIABLES.values()} - _KEPT
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    return inherited | TEST_SETTINGS | {"DATTA_HOME": str(home)} | settings


def isolate_process() -> Path:
    """Point this process at a new home, so that no test can reach a real database. Returns that home."""
    home = Path(tempfile.mkdtemp(prefix="datta-test-"))
    isolated = environment(home, DJANGO_SETTINGS_MODULE="datta.settings")
    for name in os.environ.keys() - isolated.keys():
        del os.environ[name]
    os.environ.update(isolated)
    return home


def discard(home: Path) -> None:
    shutil.rmtree(home, ignore_errors=True)


@contextmanager
def running_services(settings: config.Config):
    with Supervisor(settings.home) as supervisor:
        valkey.start(supervisor, settings.servers_dir)
        Postgres(supervisor, settings.servers_dir, durable=False).start()
        yield settings


def delete_all_rows():
    """Django would truncate every table and create the permissions again, which takes longer than most tests."""
    tables = set(connection.introspection.table_names()) - _FILLED_BY_MIGRATING
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # no foreign key or trigger objects
        cursor.execute("; ".join(f'DELETE FROM "{table}"' for table in tables))
