"""Comparing a norm's amendments with its documents. The result does not depend on the order of their arrival."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, time
from functools import cached_property
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from ingestion import norms
from ingestion.db.rows import insert_rows, update_rows
from ingestion.models import Change, Snapshot, Version
from ingestion.reading.model import Provision, Rules
from ingestion.reading.structure.address import address_of
from ingestion.versions.snapshots import is_current, reading_of
from monitor.accounts.visibility import Hidden, hidden_from, hiding
from monitor.models.norms import Amendment, AmendmentState, Comparison, DocumentNorm, Norm
from monitor.norms.texts import act_order

_STATES = {
    norms.Verdict.AGREES: AmendmentState.CONSOLIDATED,
    norms.Verdict.DIFFERS: AmendmentState.DIVERGENT,
    norms.Verdict.OVERTAKEN: AmendmentState.OVERTAKEN,
    norms.Verdict.BEHIND: AmendmentState.ANNOUNCED,
    norms.Verdict.UNCHECKABLE: AmendmentState.ANNOUNCED,
}
# An amendment takes the first of these that any document gives it. A gazette's page, for one, never catches up.
_PRECEDENCE = (
    AmendmentState.DIVERGENT,
    AmendmentState.OVERTAKEN,
    AmendmentState.CONSOLIDATED,
    AmendmentState.ANNOUNCED,
)

_Judged = tuple[Amendment, AmendmentState, str]  # with the wording that was found


class _Text:
    def __init__(self, snapshot_id: int, rules: Rules) -> None:
        snapshot = Snapshot.objects.get(pk=snapshot_id)
        self.provisions, self.is_revoked = reading_of(snapshot, rules).provisions, bool(snapshot.revocation)

    @cached_property
    def _by_article(self) -> dict[str, list[Provision]]:
        found = defaultdict(list)
        for each in self.provisions:
            found[address_of(each.path).article].append(each)
        return found

    def around(self, amendment: Amendment) -> Sequence[Provision]:
        """Its own article is enough for most, and a code may have thousands of amendments."""
        article = amendment.address.article
        is_within = article and not (amendment.new_target or amendment.runs_on)
        return self._by_article.get(article, []) if is_within else self.provisions


class _History:
    """One document's texts, each read at most once."""

    def __init__(self, identity: DocumentNorm, snapshot_id: int) -> None:
        self._rules = identity.document.source.rules
        self._texts: dict[int, _Text] = {}
        versions = Version.objects.filter(document=identity.pk).order_by("valid_from", "number")
        self._versions = list(versions.values_list("valid_from", "snapshot"))
        self.latest = self._text(snapshot_id)

    def before(self, act: Norm) -> _Text:
        return self._text(snapshot_id) if (snapshot_id := _shown_before(act, self._versions)) else self.latest

    def _text(self, snapshot_id: int) -> _Text:
        if snapshot_id not in self._texts:
            self._texts[snapshot_id] = _Text(snapshot_id, self._rules)
        return self._texts[snapshot_id]


def refresh_readings(norm_ids: Collection[int], document_id: int) -> None:
    """Read again, before any lock is taken, the texts that an older reader left and that may be compared."""
    amended = Amendment.objects.filter(norm__in=norm_ids).values("norm")
    shown = DocumentNorm.objects.filter(norm__in=norm_ids).exclude(document=document_id)
    for identity in shown.select_related("document__source"):
        snapshots = Snapshot.objects.filter(pk=identity.snapshot_id or 0)
        if amended.filter(norm=identity.norm_id).exists():
            snapshots |= Snapshot.objects.filter(pk__in=identity.document.versions.values("snapshot"))
        for snapshot in snapshots.defer("packed_reading"):
            if not is_current(snapshot, identity.document.source.rules):
                reading_of(snapshot, identity.document.source.rules)


def compare(norm: Norm, change: Change | None) -> list[Comparison]:
    """Bring its amendments' states up to date. Return the comparisons that `change` confirmed or made divergent."""
    amendments = list(_amendments_of(norm).annotate(context_id=F("act__source__context")))
    if not amendments:
        return []
    restricted = hidden_from(None)
    known = {(each.amendment_id, each.document_id): each for each in Comparison.objects.filter(amendment__norm=norm)}
    rows, altered, settled = [], [], []
    for identity in _documents_of(norm):
        its_change = change if change and change.document_id == identity.pk else None
        for amendment, state, found in _judge_apart(norm, amendments, identity, restricted):
            row = known.pop((amendment.pk, identity.pk), None)
            if row is None:
                row = Comparison(document_id=identity.pk, state=state, found=found)
            elif (row.state, row.found) != (state, found):
                if row.state != state or state == AmendmentState.DIVERGENT:
                    row.change = its_change
                    if its_change and state in (AmendmentState.CONSOLIDATED, AmendmentState.DIVERGENT):
                        settled.append(row)
                row.state, row.found = state, found
                altered.append(row)
            row.amendment = amendment
            rows.append(row)
    Comparison.objects.filter(pk__in=[each.pk for each in known.values()]).delete()
    update_rows(altered, ["state", "found", "change"])
    insert_rows([row for row in rows if not row.pk])
    _sum_up(amendments, rows)
    return settled


def _amendments_of(norm: Norm) -> QuerySet[Amendment]:
    return norm.amendments.select_related("act_norm")


def _documents_of(norm: Norm) -> QuerySet[DocumentNorm]:
    return norm.identities.exclude(snapshot=None).select_related("document__source").order_by("pk")


def _shown_before(act: Norm, versions: Sequence[tuple[datetime, int]]) -> int | None:
    """The text at the start of the act's day, or else the first that is held. What changed earlier is not its doing."""
    day = act.published_on or act.value.signed_on or date(act.value.year or 1900, 1, 1)
    start = datetime.combine(day, time.min, timezone.get_default_timezone())
    earlier = [snapshot_id for since, snapshot_id in versions if since < start]
    return earlier[-1] if earlier else versions[0][1] if versions else None


def _judge_apart(
    norm: Norm, amendments: Sequence[Any], identity: DocumentNorm, restricted: Hidden
) -> Iterator[_Judged]:
    """A comparison goes only by what all its readers see, so that its state tells nothing of a restricted text."""
    history = _History(identity, identity.snapshot_id or 0)
    by_hidden: defaultdict[Hidden, dict[int, Amendment]] = defaultdict(dict)
    for each in amendments:
        by_hidden[restricted - {each.context_id, identity.document.source.context_id}][each.pk] = each
    for hidden, judged in by_hidden.items():
        with hiding(hidden):
            seen = list(_amendments_of(norm)) if hidden else amendments
        yield from (
            (judged[each.pk], state, found) for each, state, found in _judge(seen, history) if each.pk in judged
        )


def _judge(amendments: Sequence[Amendment], history: _History) -> Iterator[_Judged]:
    acts = {each.act_norm_id: each.act_norm for each in amendments}
    values = {pk: act.value for pk, act in acts.items()}
    before = {pk: history.before(act) for pk, act in acts.items()}
    checked = {
        each: norms.check(
            each.value, history.latest.around(each), values[each.act_norm_id], before[each.act_norm_id].around(each)
        )
        for each in amendments
    }
    shown = defaultdict(list)
    for each, agreement in checked.items():
        if agreement.verdict is norms.Verdict.AGREES:
            shown[each.address.article].append(each)
    for each, agreement in checked.items():
        state, act = _STATES[agreement.verdict], values[each.act_norm_id]
        if state != AmendmentState.CONSOLIDATED:
            # The page may show what another act did there, and name no act.
            others = [act_order(values[one.act_norm_id]) for one in shown[each.address.article] if _replaces(one, each)]
            is_credited = agreement.credited is not None and agreement.credited[:2] == act[:2]
            is_void = not each.in_force or each.act_norm.stated_status == Norm.Status.LAPSED
            if history.latest.is_revoked or is_void or any(other > act_order(act) for other in others):
                state = AmendmentState.OVERTAKEN
            elif state == AmendmentState.DIVERGENT and others and not is_credited:
                state = AmendmentState.ANNOUNCED
        yield each, state, agreement.found


def _replaces(one: Amendment, other: Amendment) -> bool:
    if one.act_norm_id == other.act_norm_id or one.kind == Amendment.Kind.OTHER:
        return False
    # A later wording inside a revoked provision brings part of it back, just as a revocation takes in what is inside.
    revoked, inner = (one, other) if one.kind == Amendment.Kind.REVOKED else (other, one)
    is_inside = revoked.kind == Amendment.Kind.REVOKED and revoked.address.covers(inner.target)
    return is_inside or (one.new_target or one.target) == (other.new_target or other.target)


def _sum_up(amendments: Sequence[Amendment], comparisons: Sequence[Comparison]) -> None:
    leading: dict[int, Comparison] = {}
    for each in sorted(comparisons, key=lambda each: (_PRECEDENCE.index(each.state), each.change_id or 0)):
        leading.setdefault(each.amendment_id, each)
    altered = []
    for amendment in amendments:
        lead = leading.get(amendment.pk) or Comparison(state=AmendmentState.ANNOUNCED)
        found = lead.found if lead.state == AmendmentState.DIVERGENT else ""
        is_confirmed = lead.state in (AmendmentState.CONSOLIDATED, AmendmentState.DIVERGENT)
        summary = lead.state, found, lead.change_id if is_confirmed else None
        if summary != (amendment.state, amendment.found, amendment.confirmed_by_id):
            amendment.state, amendment.found, amendment.confirmed_by_id = summary
            altered.append(amendment)
    update_rows(altered, ["state", "found", "confirmed_by"])
