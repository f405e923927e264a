"""The SQL conditions that hold for the rows that may be seen. Most rows are seen when their owners are."""

from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

from django.apps import apps
from django.db.models import ForeignKey

from audit.models import AuditEvent
from ingestion.legislative.models import Projected
from ingestion.models import Context, Document, Source
from monitor.accounts.scoped_db.owners import Table, owners, target_of
from monitor.accounts.visibility import Scope
from monitor.models.alerts import Delivery, DeliveryItem, Incident, Subscription
from monitor.models.norms import Amendment, Bill, Citation, CitingDocument, DocumentNorm, Norm, PopularName

# How a document makes a norm known.
_MENTIONS: tuple[tuple[Table, str], ...] = (
    (CitingDocument, "norm"),
    (DocumentNorm, "norm"),
    (Amendment, "norm"),
    (Amendment, "act_norm"),
    (Bill, "norm"),
)


class Conditions:
    """Writes them for one scope. `row` is always a table's alias in the enclosing query."""

    def __init__(self, scope: Scope) -> None:
        self.viewer_id = scope.viewer_id
        self._hidden = ",".join(f"{pk:d}" for pk in sorted(scope.hidden))
        self._aliases = (f"seen{number}" for number in count())

    def seen(self, model: Table, row: str) -> str:
        rule = _own_rule(model)
        return f"({rule(self, model, row)})" if rule else self.owned(model, row)

    def owned(self, model: Table, row: str) -> str:
        conditions = []
        for key in owners(model):
            column = f'{row}."{key.column}"'
            seen = self.refers(target_of(key), column)
            conditions.append(f"({column} IS NULL OR {seen})" if key.null else seen)
        return " AND ".join(conditions)

    def refers(self, model: Table, value: str) -> str:
        """That `value` is the key of a row that is seen."""
        if model is Context:
            return f"{value} <> ALL('{{{self._hidden}}}'::bigint[])"
        key: Any = model._meta.pk
        if owners(model) == [key] and not _own_rule(model):  # it shares its owner's id
            return self.refers(target_of(key), value)
        return self.exists(model, f'@."{key.column}" = {value}')

    def exists(self, model: Table, where: str, *, seen: bool = True) -> str:
        return f"EXISTS ({self.select(model, '', where, seen=seen)})"

    def select(self, model: Table, value: str, where: str, rest: str = "", *, seen: bool = True) -> str:
        """From the rows that are seen, or else from the hidden ones. "@." names their columns."""
        row = next(self._aliases)
        value, where, rest = (part.replace("@.", f"{row}.") for part in (value, where, rest))
        rule = self.seen(model, row) if seen else f"NOT ({self.seen(model, row)})"
        return f'SELECT {value} FROM "{model._meta.db_table}" {row} WHERE {where} AND {rule} {rest}'

    def twins(self, row: str, value: str = "", rest: str = "") -> str:
        """From the documents that are seen of a record of Congress, which has one row for all connections."""
        house = f"SELECT source_ptr_id FROM monitor_connection WHERE connector = {row}.source"
        key = f"SELECT key FROM ingestion_document WHERE id = {row}.document_id"
        return self.select(Document, value, f"@.source_id IN ({house}) AND @.key = ({key})", rest)


class Lookups(Conditions):
    """Conditions that Postgres checks by index, row by row. OFFSET 0 keeps it from weighing joins for each of them.

    They suit a value worked out for a few rows, where planning would take many times as long as running.
    """

    def exists(self, model: Table, where: str, *, seen: bool = True) -> str:
        return f"EXISTS ({self.select(model, '', where, 'OFFSET 0', seen=seen)})"


@cache
def ruled_tables() -> dict[str, Table]:
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    return {model._meta.db_table: model for model in models if _own_rule(model) or owners(model)}


def is_implied(join: Any) -> bool:
    """Whether a join from a row that is seen can reach only rows that are seen."""
    if isinstance(join, ForeignKey):
        naming = (*_MENTIONS, (Citation, "norm"), (PopularName, "norm"))
        return join in owners(join.model) or (join.model, join.name) in naming
    key = getattr(join, "field", None)
    return key is not None and owners(key.model) == [key] and not _own_rule(key.model)


def _context(sql: Conditions, model: Table, row: str) -> str:
    return sql.refers(Context, f"{row}.id")


def _event(sql: Conditions, model: Table, row: str) -> str:
    return f"{row}.source_id IS NULL OR {sql.refers(Source, f'{row}.source_id')}"


def _incident(sql: Conditions, model: Table, row: str) -> str:
    """One that is about no single source lists those that its text quotes."""
    quoted = f"COALESCE({row}.state -> 'quoted', {row}.state -> 'sources')"
    hidden = sql.exists(Source, f"@.id IN (SELECT jsonb_array_elements({quoted})::bigint)", seen=False)
    return f"{sql.owned(model, row)} AND ({quoted} IS NULL OR NOT {hidden})"


def _delivery(sql: Conditions, model: Table, row: str) -> str:
    """A message is seen when some of what it tells is."""
    has_items = f"EXISTS (SELECT FROM alerts_deliveryitem WHERE delivery_id = {row}.id)"
    items = sql.exists(DeliveryItem, f"@.delivery_id = {row}.id")
    dates = _names_a_seen_source(sql, f"{row}.calendar", "$[*].sources[*]")
    covered = _names_a_seen_source(sql, f"{row}.clipping", "$.sources[*][0]")
    return f"{sql.owned(model, row)} AND CASE WHEN {has_items} THEN {items} ELSE {dates} AND {covered} END"


def _names_a_seen_source(sql: Conditions, column: str, path: str) -> str:
    """True also when the JSON names none."""
    named = f"SELECT jsonb_path_query({column}, '{path}')::bigint"
    return f"({column} IS NULL OR NOT EXISTS ({named}) OR {sql.exists(Source, f'@.id IN ({named})')})"


def _item(sql: Conditions, model: Table, row: str) -> str:
    return sql.refers(target_of(model._meta.get_field("change")), f"{row}.change_id")


def _norm(sql: Conditions, model: Table, row: str) -> str:
    """A norm is seen through a document that mentions it, or because the viewer or a shared channel follows it."""
    mentions = [sql.exists(table, f"@.{key}_id = {row}.id") for table, key in _MENTIONS]
    theirs = f"(@.channel_id IS NOT NULL OR @.owner_id = {sql.viewer_id or 0:d})"
    return " OR ".join([*mentions, sql.exists(Subscription, f"@.norm_id = {row}.id AND {theirs}")])


def _record(sql: Conditions, model: Table, row: str) -> str:
    return f"{sql.owned(model, row)} OR EXISTS ({sql.twins(row)})"


Rule = Callable[[Conditions, Table, str], str]
_RULES: dict[Table, Rule] = {
    Context: _context,
    AuditEvent: _event,
    Incident: _incident,
    Delivery: _delivery,
    DeliveryItem: _item,
    Norm: _norm,
}


def _own_rule(model: Table) -> Rule | None:
    return _record if issubclass(model, Projected) else _RULES.get(model)
