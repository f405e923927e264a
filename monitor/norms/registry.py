"""The rows of norms, and the popular names that lead to them."""

import re
from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Case, F, TextField, Value, When

from ingestion import norms
from ingestion.norms.norm import BRAZIL, norm_of_urn, slug
from monitor.models.norms import Norm, PopularName

_SHIPPED = frozenset(map(slug, norms.POPULAR_NAMES))
# Every year, town or company has its own of these.
_COMMON = re.compile(r"orcament|\.(?:organica|social|conduta|etica|interno|federal|complementar|ordinaria)$")


def rows_of(values: Iterable[norms.Norm | None]) -> dict[str, Norm]:
    """The rows by key, created where missing. A norm whose authority or year is unsure has none.

    Everyone is shown the days of signing that are given here.
    """
    wanted: dict[str, norms.Norm] = {}
    for value in values:
        if value and (key := value.key) and not (key in wanted and wanted[key].signed_on):
            wanted[key] = value
    rows = Norm.objects.in_bulk(wanted, field_name="key")
    # Sorted, so that two workers that add the same norms never wait for each other in a circle.
    if missing := sorted(wanted.keys() - rows.keys()):
        urns = {key: wanted[key].urn or key for key in missing}
        created = [Norm(key=key, urn=urn, cited_urn=urn, name=wanted[key].name) for key, urn in urns.items()]
        Norm.objects.bulk_create(created, ignore_conflicts=True)
        rows |= Norm.objects.in_bulk(missing, field_name="key")
    for key, row in sorted(rows.items()):
        if row.cited_urn == key and wanted[key].signed_on:
            _add_day(row, wanted[key].urn or key)
    return rows


def _add_day(row: Norm, urn: str) -> None:
    unless_stated = Case(When(urn=row.key, then=Value(urn)), default=F("urn"), output_field=TextField())
    Norm.objects.filter(pk=row.pk, cited_urn=row.key).update(cited_urn=urn, urn=unless_stated)


def given_names() -> dict[str, norms.Norm]:
    """The curators' names, which the pass looks for in every text. A restricted context's own comes first."""
    named = PopularName.objects.filter(document=None).order_by(F("context").asc(nulls_first=True))
    by_slug = {key: (name, urn) for key, name, urn in named.values_list("slug", "name", "norm__urn")}
    return {name: value for name, urn in by_slug.values() if (value := norm_of_urn(urn))}


def known_names() -> dict[str, norms.Norm]:
    """The curators' names, and those that texts give to one national norm and to no other norm."""
    learnt: defaultdict[str, dict[str, str]] = defaultdict(dict)
    stated = PopularName.objects.exclude(document=None).values_list("slug", "name", "norm__urn")
    for key, name, urn in stated.order_by("name").distinct():
        if not _COMMON.search(key):
            learnt[key].setdefault(urn, name)
    given = given_names()
    taken = _SHIPPED | set(map(slug, given))
    sure = [next(iter(names.items())) for key, names in learnt.items() if len(names) == 1 and key not in taken]
    return {name: value for urn, name in sure if (value := norm_of_urn(urn)) and value.place == BRAZIL} | given
