"""Giving back the room of ended jobs. Autovacuum looks once a minute, in which a busy queue turns over many times."""

from django.db import connection

from monitor.models import Job

LEAST_DEAD_ROWS = 2000

_IS_UNTIDY = """
SELECT pg_stat_get_dead_tuples(jobs) > %s + pg_stat_get_live_tuples(jobs) FROM CAST('monitor_job' AS regclass) jobs
"""


def is_untidy() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(_IS_UNTIDY, [LEAST_DEAD_ROWS])
        return bool(cursor.fetchone()[0])


def tidy() -> None:
    """Call it outside a transaction."""
    if is_untidy():  # asked again, since calls can pile up behind a long ingestion
        shrink = not Job.objects.exists()  # that needs the table to itself
        with connection.cursor() as cursor:
            cursor.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE {shrink}) monitor_job")
