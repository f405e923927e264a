"""When two registrations are one source: the same address, strategy, context and selectors.

A source that was registered with no selector keeps the bare fingerprint when a curator gives it one, so that the
program that registered it still finds it. So does every source from before selectors were part of the fingerprint.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from ingestion.reading.addresses import clean_address
from monitor.models import Connection


def address_identity(url: str) -> tuple[str, list[str]]:
    """The URL in a form that does not depend on the order of its query parameters."""
    address, _mark, query = clean_address(url).partition("?")
    return address, sorted(query.split("&"))


def selection_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """One API serves many selections (cities, sections), so a connector's options tell its sources apart."""
    return {name: value for name, value in options.items() if name != "start_date"}


def fingerprint_of(source: Connection) -> str:
    return _with_selectors(source) if any(_selectors(source)) else _bare(source)


def registered(wanted: Sequence[Connection]) -> dict[str, Connection]:
    """The sources that these ones would repeat, by the fingerprints of `wanted`."""
    candidates = [(each, _with_selectors(each), _bare(each)) for each in wanted]
    fingerprints = [fingerprint for _each, *both in candidates for fingerprint in both]
    stored = Connection.objects.select_related("monitoring").in_bulk(fingerprints, field_name="fingerprint")
    found = {}
    for each, exact, bare in candidates:
        if exact in stored:
            found[each.fingerprint] = stored[exact]
        elif bare in stored and (each.fingerprint == bare or _selectors(stored[bare]) == _selectors(each)):
            found[each.fingerprint] = stored[bare]
    return found


def twin_of(source: Connection) -> Connection | None:
    """Another source that reads the same part of the same address."""
    alike = Connection.objects.filter(fingerprint__in=[_with_selectors(source), _bare(source)]).exclude(pk=source.pk)
    return next((other for other in alike if _selectors(other) == _selectors(source)), None)


def has_bare_fingerprint(source: Connection) -> bool:
    return source.fingerprint == _bare(source)


def settle_fingerprint(source: Connection, *, keep_bare: bool = False) -> None:
    """For a source whose selectors were stated, even as blank: one that reads other parts is not taken for it."""
    if keep_bare or has_bare_fingerprint(source):
        holder = Connection.objects.filter(fingerprint=_bare(source)).exclude(pk=source.pk).first()
        is_taken = holder and _selectors(holder) != _selectors(source)
        source.fingerprint = _with_selectors(source) if is_taken else _bare(source)


def _selectors(source: Connection) -> list[str]:
    """A connector sets its own."""
    return [] if source.connector else [" ".join(s.split()) for s in (source.include_selector, source.exclude_selector)]


def _bare(source: Connection) -> str:
    return _digest(source)


def _with_selectors(source: Connection) -> str:
    return _digest(source, *_selectors(source))


def _digest(source: Connection, *selectors: str) -> str:
    parts = [*address_identity(source.url), source.strategy, source.context_id, source.connector]
    described = json.dumps([*parts, selection_of(source.options), *selectors], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()
