"""Asking the index for passages. No lookup reads more than a bounded number of those that it keeps."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import OperationalError, connection, transaction
from django.utils.translation import gettext as _
from psycopg.errors import QueryCanceled

from ingestion.search.entries import document_term, source_term
from ingestion.search.expression import Condition, all_of, one_of

TIME_LIMIT = "10s"
MOST_NARROWING_TERMS = 200  # beyond this, filtering the rows is cheaper than asking the index for each source
PAGES_SAMPLED = 400
SURE_SAMPLE = 12  # a root seen this often in the sample need not be counted
MOST_COUNTED = 1000

# Any other plan would build a tsvector for each row of the table, as would a bitmap that outgrew its memory.
_SETTINGS = {
    **{"enable_seqscan": "off", "jit": "off", "max_parallel_workers_per_gather": "0"},
    **{"work_mem": "96MB", "statement_timeout": TIME_LIMIT},
}
_HAS_TERMS = "array_to_tsvector(string_to_array(terms, ' ')) @@ {}::tsquery"
_IS_INDEXED = "document_id NOT IN (SELECT id FROM ingestion_document WHERE NOT indexed)"
_IS_VISIBLE = "source_id NOT IN (SELECT id FROM ingestion_source WHERE context_id = ANY (%s::bigint[]))"
_SHARE_SAMPLED = """
SELECT least(1, %s * current_setting('block_size')::float / greatest(pg_relation_size('search_passage'), 1))
"""
_SAMPLE = """
SELECT count(*), {counts} FROM (
    SELECT ' ' || terms || ' ' AS terms FROM search_passage TABLESAMPLE SYSTEM (%s) REPEATABLE (0)
    WHERE valid_to IS NULL AND {visible} OFFSET 0
) sample
"""
_COUNT = f"""
SELECT root, (
    SELECT count(*) FROM (
        SELECT FROM search_passage
        WHERE {_HAS_TERMS.format("quote_literal(root)")} AND (valid_to IS NULL AND {{visible}}) IS TRUE LIMIT %s
    ) counted
) FROM unnest(%s::text[]) root
"""


@dataclass(frozen=True)
class Scope:
    """Which sources to search (None: all), as of when (None: now). Some sources may have a moment of their own."""

    sources: Collection[int] | None = None
    at: datetime | None = None
    elsewhere: Mapping[int, datetime] | None = None
    hidden: Collection[int] = ()  # contexts that whoever asks may not see
    documents: Collection[int] | None = None

    def moment_of(self, source_id: int) -> datetime | None:
        return (self.elsewhere or {}).get(source_id, self.at)

    @property
    def other_moments(self) -> dict[datetime, list[int]]:
        """The sources that have each."""
        found: dict[datetime, list[int]] = {}
        for source_id, moment in (self.elsewhere or {}).items():
            found.setdefault(moment, []).append(source_id)
        return found


class Row(NamedTuple):
    id: int
    document_id: int
    path: str
    words: str
    surroundings: str


class Frequencies(NamedTuple):
    passages: float
    having: dict[str, float]  # how many passages have each root


class Index:
    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor

    def rows(self, scope: Scope, lookup: str, tests: Sequence[Condition], limit: int) -> list[Row]:
        """Passages in scope that the tsquery finds and that pass the tests, in no order."""
        conditions = [_valid_at_moment(scope), _visible(scope), (_IS_INDEXED, [])]
        narrowing = (("source_id", scope.sources, source_term), ("document_id", scope.documents, document_term))
        for column, chosen, term in narrowing:
            if chosen is not None:
                if not chosen:
                    return []
                conditions.append((f"{column} = ANY (%s::bigint[])", [list(chosen)]))
                lookup = all_of([lookup, one_of(map(term, chosen)) if len(chosen) <= MOST_NARROWING_TERMS else ""])
        conditions += tests
        # As one expression they run in this order, and no other index can be chosen for them.
        where = f"({' AND '.join(f'({sql})' for sql, _values in conditions)}) IS TRUE"
        values = [value for _sql, values in conditions for value in values]
        if lookup:
            where, values = f"{_HAS_TERMS.format('%s')} AND {where}", [lookup, *values]
        self._cursor.execute(
            f"SELECT {', '.join(Row._fields)} FROM search_passage WHERE {where} LIMIT %s", [*values, limit]
        )
        return list(map(Row._make, self._cursor.fetchall()))

    def documents(self, lookup: str, since: datetime) -> set[int]:
        """Those that have had, since a moment, a passage that the tsquery finds. For narrowing, never for showing."""
        valid = "(valid_to IS NULL OR valid_to >= %s) IS TRUE"
        statement = f"SELECT DISTINCT document_id FROM search_passage WHERE {_HAS_TERMS.format('%s')} AND {valid}"
        self._cursor.execute(statement, [lookup, since])
        return {pk for (pk,) in self._cursor}

    def frequencies(self, scope: Scope, roots: Sequence[str]) -> Frequencies:
        """Over all that may be seen. Common roots are estimated from a fixed sample, and rare ones are counted."""
        cursor, (visible, hidden) = self._cursor, _visible(scope)
        cursor.execute(_SHARE_SAMPLED, [PAGES_SAMPLED])
        (share,) = cursor.fetchone()
        counts = ", ".join(["count(*) FILTER (WHERE strpos(terms, %s) > 0)"] * len(roots))
        values = [*(f" {root} " for root in roots), 100 * share, *hidden]
        cursor.execute(_SAMPLE.format(counts=counts, visible=visible), values)
        total, *seen = cursor.fetchone()
        having = {root: times / share for root, times in zip(roots, seen, strict=True)}
        if share < 1 and (rare := [root for root, times in zip(roots, seen, strict=True) if times < SURE_SAMPLE]):
            cursor.execute(_COUNT.format(visible=visible), [*hidden, MOST_COUNTED, rare])
            having |= {root: max(count, having[root]) if count == MOST_COUNTED else count for root, count in cursor}
        return Frequencies(max(total / share, *having.values(), 1), having)


@contextmanager
def opened_index() -> Iterator[Index]:
    """Raises ValidationError if the database times out."""
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            settings = [item for pair in _SETTINGS.items() for item in pair]
            cursor.execute("SELECT " + ", ".join(["set_config(%s, %s, true)"] * len(_SETTINGS)), settings)
            yield Index(cursor)
            transaction.set_rollback(True)  # the settings must not outlive this block in a caller's transaction
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        raise ValidationError(_("A busca é ampla demais. Acrescente uma palavra ou escolha uma fonte.")) from None


def _visible(scope: Scope) -> Condition:
    return (_IS_VISIBLE, [list(scope.hidden)]) if scope.hidden else ("true", [])


def _valid_at_moment(scope: Scope) -> Condition:
    if scope.at is None:
        return "valid_to IS NULL", []
    others = scope.other_moments
    cases = "".join(["WHEN source_id = ANY (%s::bigint[]) THEN %s "] * len(others))
    values = [*(value for moment, sources in others.items() for value in (sources, moment)), scope.at]
    moment = f"(CASE {cases} ELSE %s END)::timestamptz" if cases else "%s::timestamptz"
    return f"valid_from <= {moment} AND (valid_to IS NULL OR valid_to > {moment})", values * 2
