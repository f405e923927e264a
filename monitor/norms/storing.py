"""Writing what steps have read, and telling of it, in one transaction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from django.db import connection, transaction

from ingestion import norms
from ingestion.db.rows import insert_rows
from ingestion.models import Change
from ingestion.norms.norm import slug
from monitor.models.norms import (
    Amendment,
    AnalysisClaim,
    Citation,
    CitingDocument,
    DocumentNorm,
    Norm,
    PendingAnalysis,
    PopularName,
)
from monitor.norms import amendments, bills, comparing, facts, queue, registry, signals
from monitor.norms.steps import Step

_COPY = (
    'COPY norms_citation (document_id, path, position, start, "end", norm_id, target, article, is_internal) FROM STDIN'
)


def store(steps: Sequence[Step]) -> None:
    """Of the steps that concern a norm, pass one at a time: each locks that norm and those that it amends."""
    rows = registry.rows_of(norm for step in steps for norm in _as_all_may_know(step))
    for step in steps:
        if step.concerns_a_norm:
            comparing.refresh_readings(_linked_ids(step, rows), step.document.pk)
    with transaction.atomic():
        current = _take_pending(steps)
        _store_citations(current, rows)
        _store_names(current, rows)
        _store_identities([step for step in current if not step.concerns_a_norm], rows)
        for step in current:
            _summarise(step)
            if step.concerns_a_norm:
                _store_links(step, rows)
        AnalysisClaim.objects.filter(pk__in=[step.document.pk for step in steps]).delete()
        if handled := [step.change.pk for step in current if step.change]:
            signals.changes_handled.send(Change, changes=handled)


def _as_all_may_know(step: Step) -> Iterable[norms.Norm | None]:
    if not step.document.source.context.restricted:
        return _named(step)
    return (norm._replace(signed_on=None) for norm in _named(step) if norm)


def _named(step: Step) -> Iterator[norms.Norm | None]:
    yield step.own
    yield from {each.norm for each in step.analysis.citations}
    yield from (each.norm for each in step.amendments)
    yield from step.analysis.names.values()
    yield from step.proposal.amended if step.proposal else ()


def _take_pending(steps: Sequence[Step]) -> list[Step]:
    """Leave out a step that whoever took over an expired claim has already stored."""
    wanted = PendingAnalysis.objects.filter(pk__in=[pk for step in steps for pk in step.pending_ids])
    held = set(wanted.order_by("pk").select_for_update().values_list("pk", flat=True))
    current = [step for step in steps if held.issuperset(step.pending_ids)]
    wanted.filter(pk__in=[pk for step in current for pk in step.pending_ids]).delete()
    return current


def _store_identities(steps: Sequence[Step], rows: Mapping[str, Norm]) -> None:
    """A curator's correction is left as it is: one made meanwhile has queued the document again."""
    identities = []
    for step in steps:
        row = DocumentNorm(document=step.document, snapshot=step.snapshot, facts=facts.stated_by(step))
        row.edition = queue.edition_of(step.document.source.rules)
        if identity := step.analysis.identity:
            row.norm, row.name, row.issuer = rows.get(identity.norm.key or ""), identity.norm.name, identity.issuer
            row.state = DocumentNorm.State.IDENTIFIED if row.norm else DocumentNorm.State.UNSURE
        identities.append(row)
    read = ["state", "norm", "name", "issuer", "facts", "snapshot", "edition"]
    DocumentNorm.objects.bulk_create(identities, update_conflicts=True, unique_fields=["document"], update_fields=read)


def _store_citations(steps: Sequence[Step], rows: Mapping[str, Norm]) -> None:
    ids = [step.document.pk for step in steps]
    Citation.objects.filter(document__in=ids).delete()
    CitingDocument.objects.filter(document__in=ids).delete()
    counts: Counter[tuple[int, int]] = Counter()
    with connection.cursor() as cursor, cursor.copy(_COPY) as copy:
        for step in steps:
            own = step.own.key if step.own else None
            for each in step.analysis.citations:
                key = own if each.is_internal else each.norm.key if each.norm else None
                if key is None and not each.is_internal:
                    continue
                norm_id, is_internal = rows[key].pk if key else None, key == own
                place = each.path, each.at, each.start, each.end
                copy.write_row((step.document.pk, *place, norm_id, each.target or "", each.article or "", is_internal))
                if norm_id and not is_internal:
                    counts[norm_id, step.document.pk] += 1
    insert_rows([CitingDocument(norm_id=norm, document_id=pk, count=count) for (norm, pk), count in counts.items()])


def _store_names(steps: Sequence[Step], rows: Mapping[str, Norm]) -> None:
    """Take names only from norms. A news item or a company's policy may call a law anything."""
    PopularName.objects.filter(document__in=[step.document.pk for step in steps]).delete()
    insert_rows(
        [
            PopularName(norm=rows[norm.key], name=name, slug=slug(name), document=step.document)
            for step in steps
            for name, norm in step.analysis.names.items()
            if step.own and norm.key
        ]
    )


def _summarise(step: Step) -> None:
    change, analysis = step.change, step.analysis
    if change and change.kind == Change.Kind.NEW and analysis.identity and analysis.amendments:
        change.summary = norms.summarise(analysis.amendments)
        change.save(update_fields=["summary"])


def _linked_ids(step: Step, rows: Mapping[str, Norm]) -> set[int]:
    """The norms whose state this step may alter: those that the document is or amends, now or until now."""
    values = [step.own, *(each.norm for each in step.amendments), *(step.proposal.amended if step.proposal else ())]
    ids = {rows[value.key].pk for value in values if value and value.key}
    ids.update(Amendment.objects.filter(act=step.document).values_list("norm", flat=True))
    return ids | {step.known.norm_id} if step.known and step.known.norm_id else ids


def _store_links(step: Step, rows: Mapping[str, Norm]) -> None:
    # An act and its law may be stored at the same moment. The lock makes the second see the first.
    linked = list(Norm.objects.filter(pk__in=_linked_ids(step, rows)).order_by("pk").select_for_update(no_key=True))
    _store_identities([step], rows)
    change = step.change
    proposed = bills.store(step.document, step.proposal, rows) if step.proposal or step.had_bills else []
    if bills.KEY.match(step.document.key):
        if change and (announced_bills := bills.announce(proposed, change, step.newly_proposed)):
            signals.bills_announced.send(Change, change=change, bills=announced_bills)
        return
    stored = amendments.store(step, rows)
    own_key = step.own.key if step.own else None
    if change and step.known and (former := step.known.norm) and former.key != own_key:
        signals.identity_lost.send(Change, change=change, norm=former)
    for norm in sorted(linked, key=lambda norm: norm.key != own_key):  # an act that has lapsed revokes nothing
        facts.sum_up(norm)
    settled = [each for norm in linked for each in comparing.compare(norm, change)]
    if change and (ids := amendments.announce(step, stored, change)):
        announced = Amendment.objects.filter(pk__in=ids).select_related("norm", "act_norm", "act").order_by("position")
        signals.amendments_announced.send(Change, change=change, amendments=list(announced))
    if settled:
        signals.amendments_compared.send(Change, change=change, comparisons=settled)
