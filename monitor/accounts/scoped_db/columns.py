"""Columns that sum up several documents. Where one of those is hidden, they are summed up again from the others.

A replaced column cannot use its index, so one that rows are looked up by does not belong here.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.utils import timezone

from ingestion.legislative.models import Projected
from ingestion.models import Document
from monitor.accounts.scoped_db.rules import Conditions
from monitor.models.norms import Amendment, Comparison, DocumentNorm, Norm
from monitor.models.norms.identities import LONGEST_VACANCY_YEARS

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
    has_hidden = sql.exists(DocumentNorm, its, seen=False)
    return f"CASE WHEN {has_hidden} THEN COALESCE({_stated(sql, row, value, order)}, {otherwise}) ELSE {stored} END"


def _stated(sql: Conditions, row: str, value: str, order: str) -> str:
    return f"({sql.select(DocumentNorm, value, f'@.norm_id = {row}.id', f'ORDER BY {order}, @.document_id LIMIT 1')})"


def _urn(sql: Conditions, row: str, stored: str) -> str:
    dated = f"NULLIF(@.facts ->> 'urn', {row}.key)"
    return _fact(dated, f"{dated} IS NULL, {_GAZETTE_FIRST}", f"{row}.cited_urn", sql, row, stored)


def _status(sql: Conditions, row: str, stored: str) -> str:
    year = f"substring({row}.key FROM ':([0-9]{{4}});')::int"
    has_begun = f"""@.facts ->> 'effective_on' IS NOT NULL OR @.facts ->> 'is_immediate' = 'true'
        OR @.facts ->> 'is_on_publication' = 'true' OR {timezone.localdate().year - LONGEST_VACANCY_YEARS:d} > {year}"""
    value = f"COALESCE(NULLIF(@.facts ->> 'revocation', ''), CASE WHEN {has_begun} THEN 'IN_FORCE' END)"
    stated = _stated(sql, row, value, f"{_first('revocation')}, {value} IS NULL")
    at_once = _act_says(sql, "is_immediate", "true")
    is_revoked = sql.exists(Amendment, f"{_revokes(sql, row)} AND @.effective_on IS NULL AND {at_once}")
    has_hidden = sql.exists(DocumentNorm, f"@.norm_id = {row}.id", seen=False)
    return f"""CASE WHEN {is_revoked} THEN 'REVOKED'
        WHEN {has_hidden} OR {stored} = 'REVOKED' THEN COALESCE({stated}, 'UNKNOWN') ELSE {stored} END"""


def _first(name: str) -> str:
    return f"NULLIF(@.facts ->> '{name}', '') IS NULL, {_GAZETTE_FIRST}"


def _revocation(column: str, sql: Conditions, row: str, stored: str) -> str:
    order = f"ORDER BY @.effective_on, @.act_norm_id <> {row}.revoked_by_id, @.id LIMIT 1"
    return f"({sql.select(Amendment, column, _revokes(sql, row), order)})"


def _revokes(sql: Conditions, row: str) -> str:
    whole = f"@.norm_id = {row}.id AND @.kind = 'REVOKED' AND @.target = '' AND @.in_force AND NOT @.withdrawn"
    return f"{whole} AND NOT {_act_says(sql, 'revocation', 'LAPSED')}"


def _act_says(sql: Conditions, fact: str, value: str) -> str:
    """That a document of the act says so. It is a condition on an amendment, whose alias is filled in later."""
    says = sql.exists(DocumentNorm, f"@.norm_id = ACT AND @.facts ->> '{fact}' = '{value}'")
    return says.replace("= ACT ", "= @.act_norm_id ")


def _compared(value: str, otherwise: str, sql: Conditions, row: str, stored: str) -> str:
    its = f"@.amendment_id = {row}.id"
    leading = sql.select(Comparison, value, its, f"ORDER BY {_LEADING} LIMIT 1")
    return (
        f"CASE WHEN {sql.exists(Comparison, its, seen=False)} THEN COALESCE(({leading}), {otherwise}) ELSE {stored} END"
    )


def _document_of_record(sql: Conditions, row: str, stored: str) -> str:
    twin = sql.twins(row, "@.id", "ORDER BY @.id LIMIT 1")
    return f"CASE WHEN {sql.refers(Document, stored)} THEN {stored} ELSE ({twin}) END"


_REPLACEMENTS: dict[tuple[Any, str], Replacement] = {
    (Norm, "urn"): _urn,
    (Norm, "ementa"): partial(_fact, "@.facts ->> 'ementa'", _first("ementa"), "''"),
    (Norm, "published_on"): partial(_fact, "(@.facts ->> 'published_on')::date", _first("published_on"), "NULL"),
    (Norm, "effective_on"): partial(_fact, "(@.facts ->> 'effective_on')::date", _LATEST_EFFECT, "NULL"),
    (Norm, "effect_clause"): partial(_fact, "@.facts ->> 'clause'", _LATEST_EFFECT, "''"),
    (Norm, "stages"): partial(_fact, "@.facts -> 'stages'", _LATEST_EFFECT, "'[]'"),
    (Norm, "stated_status"): _status,
    (Norm, "revoked_by"): partial(_revocation, "@.act_norm_id"),
    (Norm, "revoked_on"): partial(_revocation, "@.effective_on"),
    (Amendment, "state"): partial(_compared, "@.state", "'ANNOUNCED'"),
    (Amendment, "found"): partial(_compared, "CASE WHEN @.state = 'DIVERGENT' THEN @.found END", "''"),
    (Amendment, "confirmed_by"): partial(
        _compared, "CASE WHEN @.state IN ('DIVERGENT', 'CONSOLIDATED') THEN @.change_id END", "NULL"
    ),
}
