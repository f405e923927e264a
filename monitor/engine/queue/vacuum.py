"""Freeing the space of ended jobs. Autovacuum runs once a minute, which is too seldom for a busy queue."""

from django.db import connection

from monitor.models import Job

LEAST_DEAD_ROWS = 2000

# While a transaction from before the last vacuum lasts (a backup, say), another vacuum would free nothing.
_IS_NEEDED = """
SELECT pg_stat_get_dead_tuples(jobs) > %s + pg_stat_get_live_tuples(jobs) AND NOT EXISTS (
    SELECT FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'
        AND backend_xmin IS NOT NULL AND xact_start < pg_stat_get_last_vacuum_time(jobs))
FROM CAST('monitor_job' AS regclass) jobs
"""


def is_needed() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(_IS_NEEDED, [LEAST_DEAD_ROWS])
        return bool(cursor.fetchone()[0])


def vacuum_jobs() -> None:
    """Call it outside a transaction."""
    if is_needed():  # asked again, since calls can pile up behind a long ingestion
        shrink = not Job.objects.exists()  # that needs the table to itself
        with connection.cursor() as cursor:
            cursor.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE {shrink}) monitor_job")
