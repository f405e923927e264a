"""Sharing background work among workers: claiming rows, backing off after a failure, and containing a fault.

Jobs and deliveries choose their rows with queries of their own, and take `backoff` and the rate of lease renewals from
here. A new background pass needs a table with `attempts` (default 0) and a nullable `not_before`,
whose primary key is that of the rows to work on, and then:

    CLAIMS = Claims(Progress, waiting=Document.objects.filter(indexed=False))

    def run_batch() -> bool:
        claims = CLAIMS.take(48)
        for claim in claims:
            try:
                ...  # In one transaction: store the result, stop the row waiting, reset `attempts` and `not_before`.
            except Exception:
                log_fault("Document %d failed", claim.pk)  # It is tried again when its claim runs out.
        return bool(claims) or CLAIMS.has_work()

Give `CLAIMS.has_work` and `run_batch` to `monitor.engine.queue.background.BackgroundPass`, which says when they run.
"""

import logging
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from django.db import InterfaceError, connection
from django.db.models import F, Model, QuerySet

logger = logging.getLogger(__name__)

Row = TypeVar("Row", bound=Model)

RENEWALS_PER_LEASE = 4
LONGEST_BACKOFF = 3600

_DUE = """
FROM ({waiting}) waiting (id) LEFT JOIN {table} held ON held.{key} = waiting.id
WHERE held.not_before IS NULL OR held.not_before <= now()
"""
# A claim is also the wait before the next attempt: 30 s, doubling up to about an hour.
_TAKE = f"""
INSERT INTO {{table}} AS held ({{key}}, attempts, not_before)
SELECT waiting.id, 1, now() + interval '30 s' {_DUE} ORDER BY waiting.id LIMIT %s
ON CONFLICT ({{key}}) DO UPDATE
SET attempts = held.attempts + 1, not_before = now() + interval '30 s' * 2 ^ least(held.attempts, 7)
WHERE held.not_before IS NULL OR held.not_before <= now()
RETURNING *
"""


class Claims(Generic[Row]):
    """Claims, kept in `model`, on the rows of `waiting`. The other columns of `model` need database defaults."""

    def __init__(self, model: type[Row], waiting: QuerySet[Any]) -> None:
        self._model, self._waiting = model, waiting

    def has_work(self) -> bool:
        with connection.cursor() as cursor:
            cursor.execute(*self._query(f"SELECT EXISTS (SELECT {_DUE})"))
            return bool(cursor.fetchone()[0])

    def take(self, most: int) -> list[Row]:
        """A row that failed before comes alone, so that one which kills its worker delays no other."""
        claims = sorted(self._model._default_manager.raw(*self._query(_TAKE, most)), key=lambda claim: claim.pk)
        if retried := [claim for claim in claims if claim.serializable_value("attempts") > 1][:1]:
            self.give_back([claim for claim in claims if claim not in retried])
        return retried or claims

    def give_back(self, claims: Sequence[Row]) -> None:
        """Release rows that were not tried, with no attempt counted against them."""
        untried = self._model._default_manager.filter(pk__in=[claim.pk for claim in claims], attempts__gt=0)
        untried.update(attempts=F("attempts") - 1, not_before=None)

    def _query(self, template: str, *values: object) -> tuple[str, list[Any]]:
        waiting, parameters = self._waiting.order_by().values("pk").query.sql_with_params()
        meta = self._model._meta
        return template.format(waiting=waiting, table=meta.db_table, key=meta.pk.column), [*parameters, *values]


def backoff(first_seconds: float, failures: int) -> float:
    """The seconds to wait after this many failures in a row. Each failure doubles the wait."""
    return min(first_seconds * 2.0 ** min(failures - 1, 30), LONGEST_BACKOFF)


def log_fault(message: str, *values: object) -> None:
    """Log the exception being handled, so that other work can go on. If the database was lost, none can: raise."""
    if not connection.is_usable():
        raise InterfaceError("The database connection was lost")
    logger.exception(message, *values, stacklevel=2)
