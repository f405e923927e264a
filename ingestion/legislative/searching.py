"""Finding records by a piece of their text, whatever its case and accents."""

from collections.abc import Iterable

from django.contrib.postgres.indexes import GinIndex
from django.db import connection, models
from django.db.models import Q, Value
from django.db.models.functions import Concat

# Millions of ballots bear a few thousand names, so this skips through their index from one name to the next.
_VOTERS = """
WITH RECURSIVE voter (name) AS (
    SELECT min(name) FROM legislative_ballot
    UNION ALL
    SELECT (SELECT min(name) FROM legislative_ballot WHERE name > voter.name) FROM voter WHERE name IS NOT NULL
)
SELECT name FROM voter WHERE strpos(legislative_folded(name), legislative_folded(%s)) > 0
"""


class Folded(models.Func):
    """`upper(unaccent(text))`, through a function that Postgres accepts in a generated column."""

    function = "legislative_folded"
    output_field = models.TextField()


def searched_column(*fields: str) -> models.GeneratedField:
    lines = [part for field in fields for part in (Value("\n"), field)][1:]
    text = Folded(Concat(*lines, output_field=models.TextField()))
    return models.GeneratedField(expression=text, output_field=models.TextField(), db_persist=True)


def searched_index(name: str) -> GinIndex:
    return GinIndex(fields=["searched"], opclasses=["gin_trgm_ops"], name=name)


def any_containing(fields: Iterable[str], text: str) -> Q:
    """For a small table: this reads every row."""
    return Q(*[(f"{field}__unaccent__icontains", text) for field in fields], _connector=Q.OR)


def mentioning(text: str) -> Q:
    """For a table that has a searched column."""
    return Q(searched__contains=Folded(Value(text)))


def voters_called(text: str) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(_VOTERS, [text])
        return [name for (name,) in cursor]
