"""What an alert says of norms: the amendments with their redline and dates, bills, impact and confirmations."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion import norms
from ingestion.diff.summary import shorten
from ingestion.models import Change, Document
from ingestion.reading.structure import address_of
from monitor.alerts.norms.held import HeldTexts
from monitor.alerts.norms.reasons import Reasons
from monitor.models.norms import Amendment, AmendmentState, Bill, Comparison

MOST_LINES = 10
CLAUSE_CHARS = 600


class Quotation(NamedTuple):
    heading: str
    old: str
    new: str
    new_label: str


@dataclass
class NormWording:
    lines: list[str] = field(default_factory=list)  # the first sums it up
    quotations: list[Quotation] = field(default_factory=list)
    omitted: int = 0


def day(on: date) -> str:
    return f"{on:%d/%m/%Y}"


def amending_or_consolidating(change_ids: Collection[int]) -> set[int]:
    """Of the other changes, `wording_of` has nothing to say but the reader's own reasons."""
    amending = Amendment.with_withdrawn.filter(announced_by__in=change_ids).values_list("announced_by", flat=True)
    consolidating = Comparison.objects.filter(change__in=change_ids).values_list("change", flat=True)
    return {*amending.order_by().distinct(), *consolidating.order_by().distinct()}


def wording_of(change: Change, matches: Sequence[int] | None, reasons: Reasons, most: int) -> NormWording:
    """With at most `most` quotations. Whoever follows the change itself hears of all its amendments."""
    made = Amendment.with_withdrawn.filter(announced_by=change).select_related("norm", "act_norm")
    told = [each for each in made if each.pk in reasons.amendments or (reasons.is_direct and not each.withdrawn)]
    told.sort(key=lambda each: (each.pk not in reasons.amendments, each.position))
    wording = NormWording()
    if told:
        is_filtered = matches is not None
        quoted = [each for each in told if each.pk in reasons.amendments or not is_filtered]
        texts = HeldTexts(change.detected_at, reasons.documents)
        has_stages = len({each.effective_on for each in told}) > 1
        wording.lines += _about_amendments(told)
        wording.quotations = [_quotation(each, texts, is_dated=has_stages) for each in quoted[:most]]
        wording.omitted = len(quoted) - len(wording.quotations)
        unheld = [each.norm.name for each in quoted[:most] if not texts.text_of(each.norm_id)]
        wording.lines += [_("O DATTA não guarda o texto para comparar: %s.") % name for name in dict.fromkeys(unheld)]
    wording.lines += _about_bills(reasons)
    wording.lines += _about_impact(reasons)
    if reasons.is_direct:
        wording.lines += _about_consolidation(change, matches)
    return wording


def _about_amendments(amendments: Sequence[Amendment]) -> Iterator[str]:
    act = amendments[0].act_norm
    yield norms.summarise([each.value for each in amendments])
    if any(each.is_provisional for each in amendments):
        yield _("Alteração provisória: uma medida provisória perde a eficácia se não for convertida em lei.")
    dates = {each.effective_on for each in amendments}
    if known := sorted(filter(None, dates)):
        yield _("Em vigor a partir de %s.") % "; ".join(map(day, known))
    if None in dates and act.effect_clause:
        yield _("O texto não permite fixar a data de vigência: “%s”") % shorten(act.effect_clause, CLAUSE_CHARS)
    elif None in dates:
        yield _("O ato não diz quando entra em vigor.")
    if any(each.withdrawn for each in amendments):
        yield _("Depois deste aviso, o ato deixou de trazer alguma destas alterações.")


def _quotation(amendment: Amendment, texts: HeldTexts, *, is_dated: bool) -> Quotation:
    notes = [amendment.get_kind_display().lower()]
    old = "" if amendment.kind == Amendment.Kind.OTHER else texts.wording_before(amendment)
    if amendment.kind == Amendment.Kind.RENUMBERED:
        notes, old = [_("passa a ser %s") % amendment.new_target], ""
    elif amendment.kind == Amendment.Kind.WORDED and not old and texts.text_of(amendment.norm_id):
        notes = [_("incluído")]
    elif old and old == amendment.text:
        notes, old = [*notes, _("que o texto guardado já traz")], ""
    if amendment.is_provisional:
        notes.append(_("provisória"))
    if is_dated:
        on = amendment.effective_on
        notes.append(_("a partir de %s") % day(on) if on else _("sem data certa"))
    heading = f"{place_of(amendment)} ({', '.join(notes)})"
    if amendment.kind == Amendment.Kind.OTHER:
        return Quotation(heading, "", f"“{amendment.text}”", _("O ato diz"))
    return Quotation(heading, old, amendment.text, _("Pelo ato"))


def place_of(amendment: Amendment) -> str:
    return ", ".join(filter(None, [amendment.norm.name, shorten(amendment.target)]))


def _about_bills(reasons: Reasons) -> Iterator[str]:
    if bills := list(Bill.objects.filter(pk__in=reasons.bills).select_related("norm").order_by("pk")):
        yield _("Proposição que alteraria: %s") % "; ".join(bill.norm.name for bill in bills)
        yield _("Ainda não é lei. Ementa: %s") % shorten(bills[0].ementa, CLAUSE_CHARS)


def _about_impact(reasons: Reasons) -> Iterator[str]:
    seen = set(Document.objects.filter(pk__in={each[0] for each in reasons.citing}).values_list("pk", flat=True))
    citing = sorted(each for each in reasons.citing if each[0] in seen)
    shown = citing[:MOST_LINES]
    documents = Document.objects.in_bulk({pk for pk, _path, _cited in shown})
    for pk, path, cited in shown:
        names = {"place": f"{shorten(str(documents[pk]), 80)}, {shorten(path)}", "cited": cited}
        yield _("Impacto: %(place)s cita o que mudou (%(cited)s).") % names
    if more := len(citing) - len(shown):
        yield _("E mais %d citação(ões).") % more


def _about_consolidation(change: Change, matches: Sequence[int] | None) -> Iterator[str]:
    brought = Comparison.objects.filter(change=change, amendment__withdrawn=False).order_by("amendment")
    comparisons = list(brought.select_related("amendment__act_norm"))
    if comparisons and matches is not None:
        provisions = change.told_rows.values_list("provisions", flat=True).get()
        paths = [provisions[at]["path"] for at in matches if at < len(provisions)]
        comparisons = [each for each in comparisons if _is_among(each.amendment, paths)]
    groups: defaultdict[tuple[str, str, int | None], list[str]] = defaultdict(list)
    for each in comparisons:
        groups[each.state, each.amendment.act_norm.name, each.amendment.announced_by_id].append(each.amendment.target)
    announcing = Change.objects.filter(pk__in=[pk for _state, _act, pk in groups if pk], pk__lt=change.pk)
    announced_at = dict(announcing.values_list("pk", "detected_at"))
    for (state, act, announced_by), targets in list(groups.items())[:MOST_LINES]:
        names = {"act": act, "places": shorten("; ".join(filter(None, targets)), CLAUSE_CHARS)}
        if state == AmendmentState.DIVERGENT:
            yield _("Atenção: a fonte diverge do que diz o ato (%(act)s) em: %(places)s.") % names
        elif state == AmendmentState.CONSOLIDATED and announced_by in announced_at:
            names["day"] = day(timezone.localdate(announced_at[announced_by]))
            yield _("Confirma o aviso de %(day)s: a fonte consolidou a alteração (%(act)s).") % names
        elif state == AmendmentState.CONSOLIDATED:
            yield _("Confirma o que diz o ato: a fonte consolidou a alteração (%(act)s).") % names


def _is_among(amendment: Amendment, paths: Sequence[str]) -> bool:
    targets = [address_of(each) for each in (amendment.target, amendment.new_target) if each]
    return not targets or any(target.covers(path) for target in targets for path in paths)
