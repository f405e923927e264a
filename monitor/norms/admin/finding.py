"""Which norms a person means by what she types in the list."""

import re

from django.db.models import Q, Value

from ingestion import norms
from ingestion.db.alphabet import folded
from ingestion.norms.norm import slug
from monitor.models.norms import Norm, PopularName
from monitor.norms import registry

_NUMBER = re.compile(r"(?:n[º°o.]* ?)?(?P<number>\d[\d.]*(?:-\w+)?)(?:(?:/|,? de )(?P<year>\d{4}|\d\d))?", re.I)


def matching(typed: str) -> Q:
    """A number finds the norms of every authority that has used it, since the list shows whose each one is."""
    typed = " ".join(typed.split())
    if bare := _NUMBER.fullmatch(typed):
        number = bare["number"].lower()
        return _numbered(bare["year"], number) | _numbered(bare["year"], number.replace(".", "").lstrip("0"))
    meant = norms.parse_norm(typed, registry.known_names())
    if meant and meant.key and typed.lower().startswith("urn:"):
        return Q(key=meant.key)
    if meant and meant.number in typed.replace(".", "").lower():
        return Q(key__contains=f":{meant.kind}:") & _numbered(meant.year, meant.number)
    return Q(key=meant.key) if meant and meant.key else _worded(typed)


def _numbered(year: int | str | None, number: str) -> Q:
    return Q(key__endswith=f"{year or ''};{number}")


def _worded(typed: str) -> Q:
    if not (words := slug(typed)):
        return Q(pk__in=[])
    shipped = [norm.key for name, norm in norms.POPULAR_NAMES.items() if words in slug(name)]
    named = PopularName.objects.filter(slug__contains=words).values("norm")
    described = Norm.objects.exclude(ementa="").alias(plain=folded("ementa"))
    described = described.filter(plain__contains=folded(Value(typed)))
    return Q(key__in=shipped) | Q(pk__in=named) | Q(pk__in=described.values("pk")) | Q(key__contains=words)
