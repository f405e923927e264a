"""The queries that choose and lock a worker's next jobs: manual checks first, and fairly among sources."""

from collections.abc import Collection
from typing import Any, NamedTuple

# One worker does less than this sooner than two would.
LEAST_JOBS_SHARED = 16
LEAST_BYTES_SHARED = 1024 * 1024

# The recursive part skips from host to host in the index, so a long queue at one host does not slow the query.
_TO_FETCH = """
WITH RECURSIVE heads AS (
    (SELECT host, priority, position, id FROM monitor_job WHERE stage = 'fetch' AND holder IS NULL
        ORDER BY host, priority, position, id LIMIT 1)
    UNION ALL
    SELECT next.* FROM heads, LATERAL (
        SELECT host, priority, position, id FROM monitor_job WHERE stage = 'fetch' AND holder IS NULL
            AND host > heads.host
        ORDER BY host, priority, position, id LIMIT 1) next
)
SELECT due.*
FROM (SELECT host FROM heads WHERE host <> ALL(%(busy_hosts)s::text[]) ORDER BY priority, position, id) free,
    LATERAL (
        SELECT id, crashes FROM monitor_job WHERE stage = 'fetch' AND holder IS NULL AND host = free.host
            AND not_before <= now() AND (crashes = 0 OR %(suspect)s)
        ORDER BY priority, position, id LIMIT %(per_host)s FOR NO KEY UPDATE SKIP LOCKED) due
LIMIT %(most)s
"""
# A worker takes only half of a short queue, in jobs and in bytes, so that another can work beside it.
_TO_INGEST = """
WITH waiting AS (
    SELECT size FROM monitor_job WHERE stage = 'ingest' AND holder IS NULL
    ORDER BY priority, position, id LIMIT 2 * %(most)s
), due AS (
    SELECT id, crashes, size, priority, position FROM monitor_job
    WHERE stage = 'ingest' AND holder IS NULL AND not_before <= now() ORDER BY priority, position, id
    LIMIT (SELECT greatest(count(*) / 2, %(least)s) FROM waiting) FOR NO KEY UPDATE SKIP LOCKED
)
SELECT id, crashes FROM (
    SELECT id, crashes, sum(size) OVER (ORDER BY priority, position, id) - size AS bytes_before FROM due
) counted
WHERE bytes_before <= (SELECT least(greatest(sum(size) / 2, %(least_bytes)s), %(most_bytes)s) FROM waiting)
"""


class Claim(NamedTuple):
    query: str  # gives each job's id and crashes, in order
    values: dict[str, Any]


def to_fetch(most: int, *, per_host: int, busy_hosts: Collection[str] = (), suspect: bool = True) -> Claim:
    return Claim(_TO_FETCH, {"most": most, "per_host": per_host, "busy_hosts": list(busy_hosts), "suspect": suspect})


def to_ingest(most: int, *, most_bytes: int) -> Claim:
    least = {"least": min(most, LEAST_JOBS_SHARED), "least_bytes": LEAST_BYTES_SHARED}
    return Claim(_TO_INGEST, {"most": most, "most_bytes": most_bytes, **least})
