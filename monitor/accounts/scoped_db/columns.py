"""Columns that sum up several documents. Where one of those is hidden, they are summed up again from the others.

A replaced column cannot use its index, so one that rows are looked up by does not belong here.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from ingestion.legislative.models import Projected
from ingestion.models import Document
from monitor.accounts.scoped_db.rules import Conditions
from monitor.models.norms import Amendment, Comparison, DocumentNorm, Norm

# Given the row's alias and the stored column, the SQL of the value to show.
Replacement = Callable[[Conditions, str, str], str]

# The orders of `monitor.norms.facts` and of `monitor.norms.comparing`.
_GAZETTE_FIRST = "@.facts ->> 'is_from_gazette' DESC NULLS LAST"
_LATEST_EFFECT = "@.facts ->> 'effective_on' DESC NULLS LAST, @.facts ->> 'clause' <> '' DESC NULLS LAST"
_LEADING = "array_position(ARRAY['DIVERGENT', 'OVERTAKEN', 'CONSOLIDATED'], @.state::text), @.change_id NULLS FIRST"


def replacement_of(field: Any) -> Replacement | None:
    model = getattr(field, "model", None)
    if model and issubclass(model, Projected) and field.name == "document":
        return _document_of_record
    return _REPLACEMENTS.get((model, field.name))


def _fact(value: str, order: str, otherwise: str, sql: Conditions, row: str, stored: str) -> str:
    its = f"@.norm_id = {row}.id"
    stated = sql.select(DocumentNorm, value.replace("STORED", stored), its, f"ORDER BY {order}, @.document_id LIMIT 1")
    has_hidden = sql.exists(DocumentNorm, its, seen=False)
    return f"CASE WHEN {has_hidden} THEN COALESCE(({stated}), {otherwise}) ELSE {stored} END"


def _first(name: str) -> str:
    return f"NULLIF(@.facts ->> '{name}', '') IS NULL, {_GAZETTE_FIRST}"


def _revocation(column: str, sql: Conditions, row: str, stored: str) -> str:
    revokes = f"@.norm_id = {row}.id AND @.kind = 'REVOKED' AND @.target = '' AND @.in_force AND NOT @.withdrawn"
    order = f"ORDER BY @.act_norm_id <> {row}.revoked_by_id, @.effective_on, @.id LIMIT 1"
    return f"CASE WHEN {row}.revoked_by_id IS NOT NULL THEN ({sql.select(Amendment, column, revokes, order)}) END"


def _compared(value: str, otherwise: str, sql: Conditions, row: str, stored: str) -> str:
    its = f"@.amendment_id = {row}.id"
    leading = sql.select(Comparison, value, its, f"ORDER BY {_LEADING} LIMIT 1")
    return (
        f"CASE WHEN {sql.exists(Comparison, its, seen=False)} THEN COALESCE(({leading}), {otherwise}) ELSE {stored} END"
    )


def _document_of_record(sql: Conditions, row: str, stored: str) -> str:
    twin = sql.twins(row, "@.id", "ORDER BY @.id LIMIT 1")
    return f"CASE WHEN {sql.refers(Document, stored)} THEN {stored} ELSE ({twin}) END"


_STATUS = """COALESCE(NULLIF(@.facts ->> 'revocation', ''),
    CASE WHEN STORED = 'IN_FORCE' OR @.facts ->> 'effective_on' IS NOT NULL THEN 'IN_FORCE' END)"""
_REPLACEMENTS: dict[tuple[Any, str], Replacement] = {
    (Norm, "ementa"): partial(_fact, "@.facts ->> 'ementa'", _first("ementa"), "''"),
    (Norm, "published_on"): partial(_fact, "(@.facts ->> 'published_on')::date", _first("published_on"), "NULL"),
    (Norm, "effective_on"): partial(_fact, "(@.facts ->> 'effective_on')::date", _LATEST_EFFECT, "NULL"),
    (Norm, "effect_clause"): partial(_fact, "@.facts ->> 'clause'", _LATEST_EFFECT, "''"),
    (Norm, "stages"): partial(_fact, "@.facts -> 'stages'", _LATEST_EFFECT, "'[]'"),
    (Norm, "stated_status"): partial(_fact, _STATUS, _first("revocation"), "'UNKNOWN'"),
    (Norm, "revoked_by"): partial(_revocation, "@.act_norm_id"),
    (Norm, "revoked_on"): partial(_revocation, "@.effective_on"),
    (Amendment, "state"): partial(_compared, "@.state", "'ANNOUNCED'"),
    (Amendment, "found"): partial(_compared, "CASE WHEN @.state = 'DIVERGENT' THEN @.found END", "''"),
    (Amendment, "confirmed_by"): partial(
        _compared, "CASE WHEN @.state IN ('DIVERGENT', 'CONSOLIDATED') THEN @.change_id END", "NULL"
    ),
}
