"""The citations that point at what a change alters: in its own text, or in the norms that it amends."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet

from ingestion.diff import Kind
from ingestion.models import Change
from ingestion.norms.citations import article_of
from ingestion.reading.structure import address_of
from monitor.models.norms import Amendment, Citation, DocumentNorm, Norm


class Alteration(NamedTuple):
    path: str
    takes_inside: bool  # a new wording of a caput leaves its incisos as they are, and a revocation does not

    def reaches(self, target: str) -> bool:
        return address_of(target).covers(self.path) or (self.takes_inside and address_of(self.path).covers(target))


def citations_reached(change: Change, norm: Norm | None, amendments: Sequence[Amendment]) -> QuerySet[Citation]:
    """`norm` is the changed document's own. A citation of a whole norm is reached only by the norm's revocation."""
    altered = defaultdict(list)
    reached = Q(pk__in=[])
    for each in amendments:
        if each.kind == Amendment.Kind.REVOKED and not each.target:
            reached |= Q(norm=each.norm_id, is_internal=False)
        for path in filter(None, (each.target, each.new_target)):
            altered[each.norm_id].append(Alteration(path, each.kind != Amendment.Kind.WORDED))
    if norm and change.kind == Change.Kind.MODIFIED:
        altered[norm.pk] += _own_alterations(change)
    for norm_id, alterations in altered.items():
        reached |= _citing(norm_id, alterations)
    # An act cites all that it amends.
    acts = {each.act_norm_id for each in amendments} | set(
        change.comparisons.values_list("amendment__act_norm", flat=True)
    )
    shown_by = list(DocumentNorm.objects.filter(norm__in=acts).values_list("pk", flat=True))
    return Citation.objects.filter(reached).exclude(document__in=shown_by, is_internal=False)


def _own_alterations(change: Change) -> Iterator[Alteration]:
    for each in Change.objects.values_list("provisions", flat=True).get(pk=change.pk):
        for path in filter(None, (each["path"], each.get("old_path"))):
            if each["kind"] != Kind.ANNOTATED:
                yield Alteration(path, each["kind"] in (Kind.REVOKED, Kind.REMOVED))


def _citing(norm_id: int, alterations: Iterable[Alteration]) -> Q:
    by_article = defaultdict(list)
    for each in alterations:
        if address := address_of(each.path):
            by_article[article_of(address) or ""].append(each)
    near = Citation.objects.filter(norm=norm_id, article__in=by_article).exclude(target="")
    cited = near.values_list("article", "target").distinct()
    targets = [target for article, target in cited if any(each.reaches(target) for each in by_article[article])]
    return Q(norm=norm_id, article__in=by_article, target__in=targets)
