"""Two incidents: a text that differs from what its amending act says, and changes that the pass has not read."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta

from django.db.models import Q
from django.utils.translation import gettext as _

from ingestion.diff.summary import shorten
from ingestion.models import Change
from monitor.alerts.incidents.batch import IncidentBatch, incident_batch
from monitor.alerts.norms.wording import CLAUSE_CHARS, MOST_LINES, place_of
from monitor.models.alerts import Incident, NormFollowUp
from monitor.models.norms import AmendmentState, Comparison

Kind = Incident.Kind

UNREAD_AFTER = timedelta(minutes=10)
UNREAD_TOPIC = "norms:unread"


def report_divergences(batch: IncidentBatch, change_ids: Collection[int]) -> None:
    """One incident for each change that brought some, whether it is the page's or, coming later, the act's."""
    by_change: defaultdict[int | None, list[Comparison]] = defaultdict(list)
    brought = Q(change__in=change_ids) | Q(change=None, amendment__announced_by__in=change_ids)
    found = Comparison.objects.filter(brought, state=AmendmentState.DIVERGENT, amendment__withdrawn=False)
    for each in found.select_related("document", "amendment__norm", "amendment__act_norm").order_by("amendment"):
        by_change[each.change_id or each.amendment.announced_by_id].append(each)
    if by_change:
        reported = Incident.objects.filter(kind=Kind.DIVERGENT, change__in=by_change).values_list("change", flat=True)
        for change_id in by_change.keys() - set(reported):
            batch.report(_divergence(change_id, by_change[change_id]))


def review_norm_incidents() -> None:
    with incident_batch() as batch:
        for incident in batch.load(kind=Kind.DIVERGENT):
            standing = Comparison.objects.filter(pk__in=incident.state["comparisons"], amendment__withdrawn=False)
            if Change.objects.filter(pk=incident.change_id or 0, reviewed_at__gte=incident.opened_at).exists():
                batch.resolve(incident.topic, tell=False)
            elif not standing.filter(state=AmendmentState.DIVERGENT).exists():
                batch.resolve(incident.topic)
        batch.load(topic=UNREAD_TOPIC)
        late = NormFollowUp.objects.unread().filter(created_at__lt=batch.now - UNREAD_AFTER).order_by("pk")
        if rows := list(late.values_list("change", "change__url")[:MOST_LINES]):
            batch.report(_unread(rows))
        else:
            batch.resolve(UNREAD_TOPIC)


def _divergence(change_id: int | None, comparisons: Sequence[Comparison]) -> Incident:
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
        topic=f"divergent:{change_id}",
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
        },
    )


def _unread(rows: Sequence[tuple[int, str]]) -> Incident:
    lead = _("Ainda não se sabe se estes documentos alteram alguma norma. Quem acompanha as normas não foi avisado.")
    return Incident(
        topic=UNREAD_TOPIC,
        kind=Kind.NORMS_UNREAD,
        title=str(Kind.NORMS_UNREAD.label),
        detail="\n".join([lead, *dict.fromkeys(url for _pk, url in rows)]),
        advice=_("Leia-os à mão, e peça ao operador que veja o log e os workers. O DATTA continua tentando."),
        change_id=rows[0][0],
    )
