"""The lists that several pages show of amendments and citations."""

from typing import Any, NamedTuple

from django.core.paginator import Page
from django.db.models import Count, Max, Min, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse

from monitor.models.norms import Amendment, AmendmentState, Citation, Comparison, Norm
from monitor.ui.base import paginate

ROWS = 10
# Counting the citations of a code takes longer than a page may, so a list ends here and says so.
MOST_CITATIONS = 5000


class Group(NamedTuple):
    """All that one act does to one norm."""

    act: Norm
    norm: Norm
    total: int
    states: list[tuple[AmendmentState, int]]
    is_provisional: bool
    first_on: Any
    last_on: Any
    undated: int

    @property
    def url(self) -> str:
        return f"{reverse('admin:norms_norm_amendments', args=[self.norm.pk])}?act={self.act.pk}"


def grouped(request: HttpRequest, amendments: QuerySet[Amendment], parameter: str, state: str = "state") -> Page[Any]:
    """A page of `Group`, from the latest act. `state` names the column to count by."""
    counts = {f"{each}_count": Count("pk", filter=Q((state, each))) for each in AmendmentState.values}
    sums = amendments.values("act_norm", "norm").annotate(
        total=Count("pk"),
        provisional=Count("pk", filter=Q(is_provisional=True)),
        undated=Count("pk", filter=Q(effective_on=None)),
        first_on=Min("effective_on"),
        last_on=Max("effective_on"),
        latest=Max("pk"),
        **counts,
    )
    page = paginate(request, sums.order_by("-latest"), ROWS, parameter)
    named = Norm.objects.in_bulk({row[side] for row in page for side in ("act_norm", "norm")})
    page.object_list = [
        Group(
            named[row["act_norm"]],
            named[row["norm"]],
            row["total"],
            [(each, row[f"{each}_count"]) for each in AmendmentState if row[f"{each}_count"]],
            bool(row["provisional"]),
            row["first_on"],
            row["last_on"],
            row["undated"],
        )
        for row in page
    ]
    return page


def detailed(amendments: QuerySet[Amendment]) -> QuerySet[Any]:
    """Each with `held`: the wording that a document has while it lacks the amendment."""
    behind = Comparison.objects.filter(amendment=OuterRef("pk"), state=AmendmentState.ANNOUNCED).order_by("-pk")
    return amendments.select_related("norm", "act_norm").annotate(held=behind.values("found")[:1])


def citations_page(request: HttpRequest, citations: QuerySet[Citation]) -> dict[str, Any]:
    """What "norms/citation_rows.html" draws, from the latest read."""
    ids = list(citations.order_by("-pk").values_list("pk", flat=True)[: MOST_CITATIONS + 1])
    page = paginate(request, ids[:MOST_CITATIONS], 2 * ROWS, "citations")
    rows = Citation.objects.filter(pk__in=list(page)).select_related("document__source", "norm")
    page.object_list = list(rows.order_by("-document", "position", "start"))
    return {"citations": page, "cut_at": MOST_CITATIONS if len(ids) > MOST_CITATIONS else 0}
