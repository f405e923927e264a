"""Applied changes in an order that a reader can resume without missing any.

Ids cannot serve: a transaction may commit after one with a higher id, and a change may be approved weeks later.
So a change gets its position only once it is committed and applied, from one reader at a time.
"""

import re
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from audit.locks import advisory_lock
from ingestion.models import Change

BATCH_SIZE = 1000

# Positions follow the clock, in microseconds: after an older dump is restored, new ones still pass every cursor.
_FRONTIER = """
    SELECT greatest(max(feed_position), (extract(epoch FROM clock_timestamp()) * 1000000)::bigint)
    FROM ingestion_change
"""
_PLACE = f"""
    UPDATE ingestion_change AS change SET feed_position = ({_FRONTIER}) + waiting.place
    FROM (
        SELECT id, row_number() OVER (ORDER BY id) AS place
        FROM (SELECT id FROM ingestion_change WHERE feed_position IS NULL AND status = %s ORDER BY id LIMIT %s) AS batch
    ) AS waiting
    WHERE change.id = waiting.id
"""


class FeedPage(NamedTuple):
    changes: list[Change]
    cursor: str


def read_feed(changes: QuerySet[Change], after: str, limit: int) -> FeedPage:
    """The first of `changes` past a cursor; fewer than `limit` means that there are no more. Raises ValidationError."""
    position = _position_of(after)
    following = changes.filter(feed_position__gt=position).order_by("feed_position")
    while _place_batch() == BATCH_SIZE and following[:limit].count() < limit:
        pass
    page = list(following[:limit])
    return FeedPage(page, f"p{page[-1].feed_position if page else position:x}")


@transaction.atomic
def _place_batch() -> int:
    advisory_lock("change feed")
    with connection.cursor() as cursor:
        cursor.execute(_PLACE, [Change.Status.APPLIED.value, BATCH_SIZE])
        return int(cursor.rowcount)


def _position_of(after: str) -> int:
    if not after:
        return 0
    with connection.cursor() as cursor:
        cursor.execute(_FRONTIER)
        (frontier,) = cursor.fetchone()
    # A cursor from the future would hide every change until then.
    if not re.fullmatch("p[0-9a-f]{1,16}", after) or (position := int(after[1:], 16)) > frontier:
        raise ValidationError(
            {"after": _("Cursor inválido. Use o de uma resposta anterior, ou omita-o para recomeçar.")}
        )
    return position
