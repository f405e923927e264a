"""Taking a backup and restoring one, whether or not DATTA is running."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from redis import RedisError

from audit import log
from datta import config
from datta.backup import archive, tools
from datta.backup.archive import Manifest
from datta.embedded import postgres
from datta.embedded.supervisor import HomeInUseError, Supervisor
from datta.errors import SetupError
from ingestion.models import Context, Source
from monitor.common.clients import redis_client
from monitor.models.alerts import Channel

# Tables are dropped one by one, so that an external database keeps its grants and extensions. A running worker may lock
# them in another order, and Postgres may then end this transaction to break the deadlock.
_CLEAR = """
DO $$ DECLARE statement text; BEGIN LOOP BEGIN
    FOR statement IN
        SELECT format('DROP %s IF EXISTS %s CASCADE', kind, name) FROM (
            SELECT oid, 'TABLE', oid::regclass::text, relnamespace FROM pg_class WHERE relkind IN ('r', 'p')
            UNION ALL SELECT oid, 'ROUTINE', oid::regprocedure::text, pronamespace FROM pg_proc
        ) AS object (id, kind, name, schema)
        WHERE schema = current_schema::regnamespace AND id NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
    LOOP EXECUTE statement; END LOOP;
    RETURN;
EXCEPTION WHEN deadlock_detected THEN NULL; END; END LOOP; END $$;
"""
# The workers that held jobs are not coming back, and no URL is to blame for that.
_RESUME = "UPDATE monitor_job SET holder = NULL, lease_until = NULL WHERE holder IS NOT NULL;"


def back_up(path: Path) -> None:
    place = config.load()
    if place.embedded_database and not postgres.data_dir(place.home).exists():
        raise SetupError(_("Não há dados do DATTA em %(home)s. Confira DATTA_HOME.") % {"home": place.home})
    with _database_running(place):
        migrations = [".".join(key) for key in MigrationRecorder(connection).applied_migrations()]
        if not any(name.startswith("monitor.") for name in migrations):
            raise SetupError(_("Este banco de dados não tem as tabelas do DATTA. Confira DATABASE_URL."))
        manifest = Manifest(settings.DATTA_VERSION, timezone.now().isoformat(), secret_mark(), migrations)
        with archive.writing(path, manifest) as output:
            tools.dump(output)
        with suppress(DatabaseError):  # a replica, or a database on a full disk, can still be copied
            log.record("SYSTEM.BACKUP_TAKEN", None, file=path.name)


def restore(path: Path, *, replace: bool = False) -> Manifest:
    place = config.load()
    with archive.reading(path) as (manifest, dump):
        _refuse_if_newer(manifest)
        with _database_running(place):
            if not replace and _holds_data():
                raise SetupError(
                    _("Este banco já tem dados. Restaure em um DATTA_HOME vazio, ou use --replace para apagá-los.")
                )
            postgres.prepared_stamp(place.home).unlink(missing_ok=True)
            tools.load(dump, before=_CLEAR, after=_RESUME)
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
            log.record("SYSTEM.BACKUP_RESTORED", None, file=path.name, taken_at=manifest.taken_at)
            _forget_the_former_data()
    return manifest


def secret_mark() -> str:
    """Tells two secrets apart and reveals neither."""
    return salted_hmac("datta.backup", "which secret", algorithm="sha256").hexdigest()[:16]


@contextmanager
def _database_running(place: config.Config) -> Iterator[None]:
    with ExitStack() as running:
        if place.embedded_database:
            with suppress(HomeInUseError):
                postgres.Postgres(running.enter_context(Supervisor(place.home)), place.servers_dir).start()
        running.callback(connection.close)
        yield


def _refuse_if_newer(manifest: Manifest) -> None:
    known = {".".join(key) for key in MigrationLoader(None).disk_migrations}
    if unknown := sorted(set(manifest.migrations) - known):
        message = _("O backup é do DATTA %(version)s e traz a migração %(name)s, que este não conhece. Atualize-o.")
        raise SetupError(message % {"version": manifest.version, "name": unknown[0]})


def _holds_data() -> bool:
    """Whether the database has anything beyond what a first start creates."""
    tables = set(connection.introspection.table_names())
    if tables - {*connection.introspection.django_table_names(), MigrationRecorder.Migration._meta.db_table}:
        return True
    allowed = {Source: 0, Context: 0, Channel: 0, User: 1}
    return any(model._meta.db_table in tables and model._base_manager.count() > most for model, most in allowed.items())


def _forget_the_former_data() -> None:
    """Refresh the planner's statistics, and clear the schedules and locks that Redis holds for the replaced data."""
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    with suppress(RedisError):  # they also expire by themselves
        for key in redis_client().scan_iter("datta:sources:*", count=1000):
            redis_client().delete(key)
