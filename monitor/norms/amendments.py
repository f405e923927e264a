"""Keeping one set of rows for what an act does, however many documents show the act, and announcing each once.

A restricted context has a set of its own, so that what it shows first is still news to everyone else.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.db.models import QuerySet

from ingestion import norms
from ingestion.db.rows import insert_rows, update_rows
from ingestion.models import Change, Context, Version
from ingestion.norms.agreement import wording_key
from monitor.accounts.visibility import alike_in_audience
from monitor.models.norms import Amendment, Comparison, DocumentNorm, Norm, PendingAnalysis
from monitor.norms.steps import Step

# An act that another document has shown for this long is not news when one more source shows it.
LONG_HELD = timedelta(days=7)
_READ_FIELDS = ("act", "path", "position", "text", "runs_on", "effective_on", "is_provisional", "in_force", "withdrawn")

Stored = list[tuple[norms.Amendment, Amendment]]


def store(step: Step, rows: Mapping[str, Norm]) -> Stored:
    """Return each amendment that was read, with its row. A row keeps the first document's wording."""
    if not step.amendments:
        _withdraw_others(step, [])
        return []
    own = rows[step.own.key] if step.own and step.own.key else None
    by_place: defaultdict[tuple[object, ...], list[Amendment]] = defaultdict(list)
    alike = alike_in_audience(step.document.source.context_id)
    known = Amendment.with_withdrawn.filter(act__source__context__in=alike).order_by("withdrawn", "pk")
    for row in known.filter(act_norm=own) if own else ():
        by_place[row.norm_id, row.kind, row.target, row.new_target].append(row)
    siblings = DocumentNorm.objects.filter(document__source__context__in=alike).exclude(document=step.document)
    has_siblings = siblings.filter(norm=own).exists() if own else False
    stored: Stored = []
    for position, read in enumerate(step.amendments):
        norm = rows[read.norm.key or ""]
        place = {"kind": read.kind.value, "target": read.target or "", "new_target": read.new_target or ""}
        row = _take_match(by_place[norm.pk, *place.values()], read, step) or Amendment(
            act=step.document, act_norm=own, norm=norm, article=read.article or "", **place
        )
        is_ours = row.withdrawn or row.act_id == step.document.pk
        if is_ours:
            row.act, row.withdrawn, row.path, row.position, row.text = (
                step.document,
                False,
                read.path,
                position,
                read.text,
            )
            row.runs_on, row.is_provisional = read.runs_on, read.is_provisional
        if not step.is_from_gazette:  # a gazette never strikes what it has published
            row.in_force = read.in_force
        # Only the gazette is sure of the day of publication, which most dates of effect count from.
        if not has_siblings or (read.effective_on and (step.is_from_gazette or not row.effective_on)):
            row.effective_on = read.effective_on
        stored.append((read, row))
    update_rows([row for _, row in stored if row.pk], _READ_FIELDS)
    insert_rows([row for _, row in stored if not row.pk])
    _withdraw_others(step, [row.pk for _, row in stored])
    return stored


def announce(step: Step, stored: Stored, change: Change) -> list[int]:
    """Mark those that this change is the first to tell of, and return their ids."""
    is_new = set(step.new_amendments)
    untold = [row for read, row in stored if read in is_new and row.announced_by_id is None]
    alike = alike_in_audience(step.document.source.context_id)
    if not untold or (change.kind == Change.Kind.NEW and _is_long_held(untold[0].act_norm_id, change, alike)):
        return []
    if change.kind == Change.Kind.NEW:
        # Two sources may be read a little differently. An article that people have heard of is not told again.
        elsewhere = Amendment.objects.filter(act_norm=untold[0].act_norm_id, announced_by__isnull=False)
        elsewhere = elsewhere.filter(act__source__context__in=alike).exclude(act=step.document)
        told = {(row.norm_id, _subject(row)) for row in elsewhere}
        untold = [row for row in untold if (row.norm_id, _subject(row)) not in told]
    ids = [row.pk for row in untold]
    Amendment.objects.filter(pk__in=ids).update(announced_by=change)
    return ids


def _subject(row: Amendment) -> str:
    return str(row.address.whole) or (row.target if row.kind == Amendment.Kind.OTHER else row.kind + row.target)


def _take_match(candidates: list[Amendment], read: norms.Amendment, step: Step) -> Amendment | None:
    """Choose among the act's rows for that place. Another source may have typed the wording differently."""
    wording = wording_key(read.text)
    standing = [row for row in candidates if not row.withdrawn]
    same = [row for row in candidates if wording_key(row.text) == wording]
    found = next((row for row in same if not row.withdrawn), None)
    if found is None and standing and _corrects(step, read, standing[0]):
        # People must hear of the new wording, so it takes another row, and the old one is withdrawn.
        if read.kind is not norms.AmendmentKind.OTHER:
            Amendment.objects.filter(pk=standing[0].pk).update(act=step.document)
        standing = []
    if found := found or next(iter(standing + same), None):
        candidates.remove(found)
    return found


def _corrects(step: Step, read: norms.Amendment, row: Amendment) -> bool:
    is_revision = step.change is not None and (step.change.kind != Change.Kind.NEW or row.act_id == step.document.pk)
    return is_revision and read in step.new_amendments


def _withdraw_others(step: Step, kept: Sequence[int]) -> None:
    gone = Amendment.objects.filter(act=step.document).exclude(pk__in=kept)
    if acts := set(gone.values_list("act_norm", flat=True)):
        Comparison.objects.filter(amendment__in=gone).delete()
        gone.update(withdrawn=True)
        # Another document of the act may still say them.
        siblings = DocumentNorm.objects.filter(norm__in=acts).exclude(document=step.document)
        insert_rows([PendingAnalysis(document_id=each.pk, is_urgent=True) for each in siblings])


def _is_long_held(act_norm_id: int, change: Change, alike: QuerySet[Context]) -> bool:
    held = Version.objects.filter(document__identity__norm=act_norm_id, valid_from__lt=change.detected_at - LONG_HELD)
    return held.filter(document__source__context__in=alike).exclude(document=change.document_id).exists()
