import subprocess

import psycopg
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from audit import log
from ingestion.legislative.models import Matter, Vote
from ingestion.legislative.searching import mentioning
from ingestion.models import Change
from monitor.engine.runs.starting import request_run
from monitor.models import Monitoring, Run
from tests.monitor.collectors.connectors.contract import load
from tests.monitor.collectors.connectors.mocks.senado import SenadoMock
from tests.support.engine import sync, work
from tests.support.services import environment
from tests.support.stack import DATTA

APPS = ("audit", "ingestion", "legislative", "search", "monitor", "alerts")


def columns():
    """Those of every table of DATTA's, as SQL."""
    query = """SELECT table_name, string_agg(quote_ident(column_name), ', ') FROM information_schema.columns
        WHERE table_schema = current_schema AND split_part(table_name, '_', 1) = ANY(%s) GROUP BY table_name"""
    with connection.cursor() as cursor:
        return dict(cursor.execute(query, [list(APPS)]))


def rows(tables):
    with connection.cursor() as cursor:
        return {table: set(cursor.execute(f"SELECT ({names})::text FROM {table}")) for table, names in tables.items()}


def test_what_the_first_release_stored_comes_through_whole_and_its_running_sync_ends(transactional_db, origin):
    mock = SenadoMock(origin)
    source = load(mock)
    Monitoring.objects.update(change_policy=Monitoring.Policy.APENAS_NOTIFICAR)
    mock.amend()
    sync(source)
    running = request_run(source, None)

    with transaction.atomic():  # a failure leaves the other tests the latest schema
        MigrationExecutor(connection).migrate([(app, "0001_initial") for app in APPS])
        released = columns()
        stored = rows(released)
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())

    assert released != columns()
    assert all(stored[table] for table in ("ingestion_version", "legislative_ballot", "monitor_job"))
    assert rows(released) == stored
    assert Matter.objects.get(mentioning("dispoe SOBRE")).source_id == "8"
    assert Vote.objects.filter(mentioning("votacao")).count() == 1
    work()
    assert Run.objects.get(pk=running.pk).status == Run.Status.NO_CHANGES
    assert Change.objects.get(baseline=False).status == Change.Status.PENDING
    assert list(log.broken_links()) == []


def test_a_database_that_refuses_an_extension_is_explained_in_one_line(services, tmp_path):
    with psycopg.connect(services.database_url, autocommit=True) as server:
        server.execute("CREATE ROLE guest LOGIN")
        server.execute("CREATE DATABASE datta_lent")
    with psycopg.connect(f"{services.database_url}_lent", autocommit=True) as database:
        database.execute("GRANT ALL ON SCHEMA public TO guest")
    url = f"{services.database_url}_lent".replace("//datta@", "//guest@")
    env = environment(tmp_path, DATABASE_URL=url, REDIS_URL=services.redis_url)
    result = subprocess.run([*DATTA, "prepare"], env=env, capture_output=True, text=True)
    [line] = result.stderr.splitlines()
    assert result.returncode
    assert 'create extension "unaccent"' in line
    assert "DATABASE_URL" in line
