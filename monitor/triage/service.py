"""Giving a change a verdict, an assignee and a due date, and closing it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from audit.models import AuditEvent
from ingestion.db.lock_retries import atomic_with_retries
from ingestion.models import Change
from ingestion.versions import decisions
from monitor.accounts.roles import MANAGE
from monitor.common.errors import EditConflictError
from monitor.triage import assignees
from monitor.triage.models import FIELDS, Triage, TriageStep, TriageValues

YEARS = range(2000, 2101)
MOST_AT_ONCE = 500  # a form holds up to 1,000 fields

Values = Mapping[str, Any]  # some of `FIELDS`; no verdict is "", and no assignee or date is None

_WORK = {"assignee", "due_on", "done"}
_STORED = [*FIELDS, "revision", "verdict_by", "verdict_at", "done_by", "done_at"]


def triage_of(change: Change) -> Triage:
    """As stored now. It is blank and unsaved for a change that no one has triaged."""
    stored = Triage.objects.select_related("assignee", "verdict_by", "done_by").filter(pk=change.pk).first()
    return stored or Triage(change_id=change.pk)


def as_of(change: Change, revision: int) -> TriageValues:
    return change.triage_steps.filter(revision=revision).first() or TriageStep()


def may_close(user: User, triage: Triage) -> bool:
    return triage.assignee_id == user.pk or user.has_perm(MANAGE)


def require_a_say(user: User, triage: Triage) -> None:
    if not may_close(user, triage):
        raise PermissionDenied(_("Você não tem permissão para alterar uma pendência que não é sua."))


@atomic_with_retries
def edit(change: Change, actor: User, wanted: Values, revision: int | None = None) -> Triage:
    """`revision` is the one that the actor saw: what others have edited since then is not overwritten.

    Raises PermissionDenied, ValidationError or EditConflictError.
    """
    [triage] = _locked([change])
    require_a_say(actor, triage)
    edits = _differing(triage, wanted)
    if edits.keys() - {"done"} and not actor.has_perm(MANAGE):
        raise PermissionDenied(_("Você não tem permissão para dar parecer nem para mudar o responsável ou o prazo."))
    if revision is not None:
        _refuse_conflicts(triage, edits, revision)
    _save({triage: edits} if edits else {}, actor)
    return triage


@atomic_with_retries
def fill_in(changes: Collection[Change], actor: User, wanted: Values) -> int:
    """Edit many changes, and say how many now stand as wanted.

    The actor has not seen each one, so a change that is closed, or has another value in one of these fields, is left.
    """
    if not actor.has_perm(MANAGE):
        raise PermissionDenied
    edits = {triage: _differing(triage, wanted) for triage in _locked(changes)}
    free = {
        triage: values
        for triage, values in edits.items()
        if not any(getattr(triage, name) for name in values) and not (triage.done and values.keys() & _WORK)
    }
    _save({triage: values for triage, values in free.items() if values}, actor)
    return len(free)


def _locked(changes: Collection[Change]) -> list[Triage]:
    """The lock is on the change, since its triage may not exist yet."""
    rows = Change.objects.filter(pk__in=[change.pk for change in changes]).order_by("pk").defer("provisions", "links")
    locked = list(rows.select_related("document__source").select_for_update(no_key=True, of=["self"]))
    stored = Triage.objects.select_related("assignee").in_bulk([change.pk for change in locked])
    triages = [stored.get(change.pk) or Triage() for change in locked]
    for triage, change in zip(triages, locked, strict=True):
        triage.change = change
    return triages


def _differing(triage: Triage, wanted: Values) -> dict[str, Any]:
    return {name: wanted[name] for name in FIELDS if name in wanted and wanted[name] != getattr(triage, name)}


def _refuse_conflicts(triage: Triage, edits: Values, revision: int) -> None:
    """Closing also conflicts with a new assignee or date: either would be wrong if the other were not known."""
    if revision > triage.revision:
        raise ValidationError({"triage_revision": _("Esta revisão da triagem não existe.")})
    contested = {*edits, *(_WORK if "done" in edits else {"done"} if edits.keys() & _WORK else ())}
    since = triage.change.triage_steps.filter(revision__gt=revision).select_related("actor")
    editors = {name: step.actor.username for step in since for name in step.edited if name in contested}
    if editors:
        theirs = "; ".join(f"{triage.in_words(name)} ({editor})" for name, editor in editors.items())
        raise EditConflictError(_("Nada foi salvo, pois a triagem mudou enquanto você a editava. %s.") % theirs)


def _check(edits: Mapping[Triage, Values]) -> None:
    given = {
        (values["assignee"], triage.change.document.source.context_id)
        for triage, values in edits.items()
        if values.get("assignee")
    }
    for user, context_id in given:
        if not assignees.may_be_assigned(user, context_id):
            raise ValidationError({"assignee": _("%s não tem acesso a esta mudança.") % user})
    if any((day := values.get("due_on")) and day.year not in YEARS for values in edits.values()):
        raise ValidationError({"due_on": _("Informe um ano de %(a)d a %(b)d.") % {"a": YEARS[0], "b": YEARS[-1]}})


def _save(edits: Mapping[Triage, Values], actor: User) -> None:
    _check(edits)
    now = timezone.now()
    events = [_event(triage, values, actor) for triage, values in edits.items()]
    steps = [_apply(triage, values, actor, now) for triage, values in edits.items()]
    Triage.objects.bulk_create(list(edits), update_conflicts=True, unique_fields=["change"], update_fields=_STORED)
    TriageStep.objects.bulk_create(steps)
    if work := {triage: "due_on" in values for triage, values in edits.items() if values.keys() & _WORK}:
        assignees.plan_notices(work, actor, now)
    if actor.has_perm(MANAGE):
        _mark_reviewed([each.change for each, new in edits.items() if new.get("verdict") or new.get("done")], actor)
    log.append(events)


def _apply(triage: Triage, values: Values, actor: User, now: datetime) -> TriageStep:
    for name, value in values.items():
        setattr(triage, name, value)
    if "verdict" in values:
        triage.verdict_by, triage.verdict_at = (actor, now) if triage.verdict else (None, None)
    if "done" in values:
        triage.done_by, triage.done_at = (actor, now) if triage.done else (None, None)
    triage.revision += 1
    return TriageStep(
        change=triage.change, revision=triage.revision, actor=actor, made_at=now, edited=list(values), **triage.values
    )


def _mark_reviewed(changes: Sequence[Change], actor: User) -> None:
    if unread := [change for change in changes if change.reviewed_at is None]:
        decisions.review_all(unread, actor)


def _event(triage: Triage, values: Values, actor: User) -> AuditEvent:
    action = "CHANGE.TRIAGED" if "done" not in values else "CHANGE.CLOSED" if values["done"] else "CHANGE.REOPENED"
    before = {name: _logged(getattr(triage, name)) for name in values}
    after = {name: _logged(value) for name, value in values.items()}
    change = triage.change
    return log.draft(
        action, actor, change.document.source_id, change=change.pk, url=change.url, before=before, after=after
    )


def _logged(value: User | date | str | bool | None) -> str | bool | None:
    return value if isinstance(value, bool) else str(value) if value else None
