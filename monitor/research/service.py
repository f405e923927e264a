"""Searching and comparing versions from a query string, for both the pages and the API."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.http import Http404
from django.utils.translation import gettext as _

from ingestion.diff import Difference, compare
from ingestion.models import Document, Source, Version
from ingestion.search.finding import Results, search
from ingestion.search.hits import Hit, hits
from ingestion.search.lookup import Scope
from ingestion.search.query import Query
from ingestion.versions.history import parse_moment
from ingestion.versions.snapshots import reading_of
from monitor.accounts.visibility import hidden_now
from monitor.api.filters import FlagField
from monitor.common.typed_values import about
from monitor.models import Monitoring
from monitor.models.norms import DocumentNorm
from monitor.norms.searching import law_name, norms_of, read_query

_known_zones = cache(available_timezones)
_NUMBER = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)


@dataclass(frozen=True)
class Search:
    query: Query
    scope: Scope
    results: Results

    def hits(self, ids: list[int]) -> list[Hit]:
        found = hits(ids, self.query, self.scope, self.results.roots)
        identities = norms_of({hit.passage.document_id for hit in found})
        return [_with_norm(hit, identities.get(hit.passage.document_id)) for hit in found]

    @property
    def norm_name(self) -> str:
        """The norm that the search was narrowed to, if any."""
        identities = norms_of(self.query.documents) if self.query.is_narrowed else {}
        return "; ".join(dict.fromkeys(map(law_name, identities.values())))

    @property
    def notices(self) -> dict[str, object]:
        """What a program must know of the results, beside the results themselves."""
        names = ("truncated", "unindexed", "uncaptured", "approximate")
        return {name: getattr(self.results, name) for name in names} | {"narrowed_to": self.norm_name}


@dataclass(frozen=True)
class Comparison:
    old: Version
    new: Version
    difference: Difference


def number_in(asked: Mapping[str, str], parameter: str) -> int | None:
    with about(parameter):
        number: int | None = _NUMBER.clean(asked.get(parameter))
    return number


def run_search(asked: Mapping[str, str]) -> Search:
    """Reads `q`, `at`, `context`, `connection` and `strict`."""
    sources = _sources(number_in(asked, "context"), number_in(asked, "connection"))
    with about("at"):
        at = asked.get("at", "").strip()
        scope = Scope(sources, parse_moment(at, settings.TIME_ZONE), _other_moments(at)) if at else Scope(sources)
    scope = replace(scope, hidden=hidden_now())
    with about("strict"):
        strict = bool(FlagField(required=False).clean(asked.get("strict")))
    with about("q"):
        documents = Document.objects.all() if sources is None else Document.objects.filter(source__in=sources)
        query = read_query(asked.get("q", ""), documents)
        return Search(query, scope, search(query, scope, strict=strict))


def version_numbered(document: Document, number: int | None) -> Version:
    """The latest, if no number is given."""
    versions = document.versions.select_related("snapshot").order_by("-number")
    if version := (versions if number is None else versions.filter(number=number)).first():
        return version
    raise Http404(_("Este documento não tem essa versão."))


def compare_versions(document: Document, asked: Mapping[str, str]) -> Comparison:
    """Reads `old` and `new`, which are the last two versions by default."""
    new = version_numbered(document, number_in(asked, "new"))
    number = number_in(asked, "old")
    old = version_numbered(document, max(new.number - 1, 1) if number is None else number)
    rules = document.source.rules
    return Comparison(old, new, compare(reading_of(old.snapshot, rules), reading_of(new.snapshot, rules)))


def _with_norm(hit: Hit, identity: DocumentNorm | None) -> Hit:
    if not identity:
        return hit
    return hit._replace(norm=identity.norm.urn if identity.norm else None, norm_name=law_name(identity))


def _sources(context: int | None, connection: int | None) -> list[int] | None:
    filters = {name: value for name, value in (("context", context), ("pk", connection)) if value is not None}
    return list(Source.objects.filter(**filters).values_list("pk", flat=True)) if filters else None


def _other_moments(at: str) -> dict[int, datetime]:
    """The instant that `at` means for each source in another time zone."""
    zones = dict(Monitoring.objects.exclude(timezone=settings.TIME_ZONE).values_list("pk", "timezone"))
    moments = {zone: parse_moment(at, zone) for zone in set(zones.values()) if zone in _known_zones()}
    return {pk: moments[zone] for pk, zone in zones.items() if zone in moments}
