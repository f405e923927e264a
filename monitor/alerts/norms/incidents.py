"""Two incidents: a text that differs from what its amending act says, and changes that the pass has not read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta

from django.db.models import Q
from django.utils.translation import gettext as _

from ingestion.diff.summary import shorten
from ingestion.models import Change, Context, Source
from monitor.alerts.incidents.batch import IncidentBatch, incident_batch
from monitor.alerts.wording.norms import CLAUSE_CHARS, MOST_LINES, place_of
from monitor.models.alerts import Incident, NormFollowUp
from monitor.models.norms import AmendmentState, Comparison

Kind = Incident.Kind

UNREAD_AFTER = timedelta(minutes=10)
UNREAD_TOPIC = "norms:unread"


def report_divergences(batch: IncidentBatch, change_ids: Collection[int]) -> None:
    """One incident for each change that brought some, whether it is the page's or, coming later, the act's."""
    # Those that quote a restricted context stand apart, or they would hide the others from non-members.
    by_change: defaultdict[tuple[int | None, str], list[Comparison]] = defaultdict(list)
    brought = Q(change__in=change_ids) | Q(change=None, amendment__announced_by__in=change_ids)
    found = Comparison.objects.filter(brought, state=AmendmentState.DIVERGENT, amendment__withdrawn=False)
    related = ("document__source__context", "amendment__act__source__context", "amendment__norm", "amendment__act_norm")
    for each in found.select_related(*related).order_by("amendment"):
        change_id = each.change_id or each.amendment.announced_by_id
        audience = _audience(source.context for source in _quoted(each))
        by_change[change_id, f"divergent:{change_id}{audience}"].append(each)
    earlier = Incident.objects.filter(kind=Kind.DIVERGENT, change__in=[pk for pk, _topic in by_change if pk])
    for key in by_change.keys() - set(earlier.values_list("change", "topic")):
        batch.report(_divergence(*key, by_change[key]))


def review_norm_incidents() -> None:
    with incident_batch() as batch:
        for incident in batch.load(kind=Kind.DIVERGENT):
            standing = Comparison.objects.filter(pk__in=incident.state["comparisons"], amendment__withdrawn=False)
            if Change.objects.filter(pk=incident.change_id or 0, reviewed_at__gte=incident.opened_at).exists():
                batch.resolve(incident.topic, tell=False)
            elif not standing.filter(state=AmendmentState.DIVERGENT).exists():
                batch.resolve(incident.topic)
        _review_unread(batch)


def _review_unread(batch: IncidentBatch) -> None:
    late = NormFollowUp.objects.unread().filter(created_at__lt=batch.now - UNREAD_AFTER).order_by("pk")
    by_topic: defaultdict[str, list[Context]] = defaultdict(list)
    # Asked first, so that an idle sweep never depends on how Postgres plans the joins.
    affected = Context.objects.filter(pk__in=late.values("change__document__source__context")) if late.exists() else ()
    for context in affected:
        by_topic[UNREAD_TOPIC + _audience([context])].append(context)
    for incident in batch.load(kind=Kind.NORMS_UNREAD):
        if incident.topic not in by_topic:
            batch.resolve(incident.topic)
    for topic, contexts in by_topic.items():
        theirs = late.filter(change__document__source__context__in=contexts)
        if rows := list(theirs.values_list("change", "change__url", "change__document__source")[:MOST_LINES]):
            batch.report(_unread(topic, rows))


def _audience(contexts: Iterable[Context]) -> str:
    """The suffix of an incident's topic. It is empty when none of these contexts is restricted."""
    return "".join(f":{pk}" for pk in sorted({each.pk for each in contexts if each.restricted}))


def _quoted(comparison: Comparison) -> tuple[Source, Source]:
    return comparison.document.source, comparison.amendment.act.source


def _divergence(change_id: int | None, topic: str, comparisons: Sequence[Comparison]) -> Incident:
    lines = []
    for each in comparisons[:MOST_LINES]:
        amendment = each.amendment
        expected = shorten(amendment.text, CLAUSE_CHARS) or amendment.get_kind_display()
        lines += [
            f"{place_of(amendment)} ({each.document.url})",
            _("O ato (%(act)s) diz: %(text)s") % {"act": amendment.act_norm.name, "text": expected},
            _("A fonte exibe: %s") % (shorten(each.found, CLAUSE_CHARS) or _("nada")),
        ]
    if more := len(comparisons[MOST_LINES:]):
        lines.append(_("E mais %d, na página da norma.") % more)
    return Incident(
        topic=topic,
        kind=Kind.DIVERGENT,
        title=f"{Kind.DIVERGENT.label}: {comparisons[0].amendment.norm.name}",
        detail="\n".join(lines),
        advice=_(
            "Confira as duas redações no diário oficial e, se o erro for da fonte, avise o órgão. "
            "O incidente se encerra quando a fonte corrigir o texto, ou quando você marcar a mudança como revisada."
        ),
        change_id=change_id,
        state={
            "comparisons": [each.pk for each in comparisons],
            "sources": sorted({each.document.source_id for each in comparisons}),
            "quoted": sorted({source.pk for each in comparisons for source in _quoted(each)}),
        },
    )


def _unread(topic: str, rows: Sequence[tuple[int, str, int]]) -> Incident:
    lead = _("Ainda não se sabe se estes documentos alteram alguma norma. Quem acompanha as normas não foi avisado.")
    return Incident(
        topic=topic,
        kind=Kind.NORMS_UNREAD,
        title=str(Kind.NORMS_UNREAD.label),
        detail="\n".join([lead, *dict.fromkeys(url for _pk, url, _source in rows)]),
        advice=_("Leia-os à mão, e peça ao operador que veja o log e os workers. O DATTA continua tentando."),
        change_id=rows[0][0],
        state={"quoted": sorted({source for _pk, _url, source in rows})},
    )
