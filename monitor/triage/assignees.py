"""Who may be given a change, and when they are told and reminded of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import cache

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.db.alphabet import folded
from monitor.accounts.roles import VIEW
from monitor.accounts.visibility import can_see
from monitor.models.alerts import Delivery, DeliveryItem
from monitor.triage.models import AssigneeNotice, Triage

REMINDER_TIME = time(8)
SATURDAY = 5


def readers() -> QuerySet[User]:
    """The active users who have a role."""
    return User.objects.filter(pk__in=ModelBackend().with_perm(VIEW)).order_by(folded("username"))


def may_be_assigned(user: User, context_id: int) -> bool:
    return user.has_perm(VIEW) and can_see(user, context_id)


def unattended(triages: Iterable[Triage]) -> set[int]:
    """The ids of those whose assignee was deactivated or lost access, and so cannot do the work."""
    is_able = cache(may_be_assigned)
    return {
        each.pk
        for each in triages
        if each.assignee and not is_able(each.assignee, each.change.document.source.context_id)
    }


def why_not_told(user: User) -> str:
    """Empty when e-mail can reach them."""
    if not settings.DATTA_EMAIL_URL:
        return _("O envio de e-mail não está configurado: %s só verá isto em Minhas pendências.") % user
    return "" if user.email else _("%s não tem e-mail cadastrado, e só verá isto em Minhas pendências.") % user


def plan_notices(edited: Mapping[Triage, bool], actor: User, now: datetime) -> None:
    """Replace what was owed for work that has just changed. Each comes with whether its date is new."""
    AssigneeNotice.objects.filter(triage__in=list(edited)).delete()
    _withdraw_queued(list(edited))
    AssigneeNotice.objects.bulk_create(
        AssigneeNotice(triage=triage, kind=kind, send_at=moment)
        for triage, is_new_date in edited.items()
        if triage.assignee_id and not triage.done
        for kind, moment in _notices(triage, actor, now, is_new_date=is_new_date)
    )


def _notices(triage: Triage, actor: User, now: datetime, *, is_new_date: bool) -> Iterator[tuple[str, datetime]]:
    """Only reminders that are still ahead, so that no edit repeats one. No one is told of their own edit."""
    if triage.assignee_id != actor.pk:
        yield Delivery.Kind.ASSIGNED, now
    if due_on := triage.due_on:
        days = [_weekday_before(due_on), *([due_on] if is_new_date else [])]
        before = [moment for day in days if (moment := _morning(day)) > now]
        if before:
            yield Delivery.Kind.DUE_SOON, before[0]
        if (after := _morning(due_on + timedelta(1))) > now:
            yield Delivery.Kind.OVERDUE, after


def _withdraw_queued(triages: Sequence[Triage]) -> None:
    """A message that still waits for the mail server would ask for work that is no longer as it says."""
    queued = Delivery.objects.filter(kind__in=AssigneeNotice.KINDS, status=Delivery.Status.PENDING, holder=None)
    items = DeliveryItem.objects.filter(delivery__in=queued, change__in=[each.pk for each in triages])
    touched = queued.filter(pk__in=items.values("delivery")).order_by("pk").select_for_update()
    if ids := list(touched.values_list("pk", flat=True)):
        items.filter(delivery__in=ids).delete()
        emptied = Delivery.objects.filter(pk__in=ids, items=None)
        emptied.update(status=Delivery.Status.CANCELLED, error=_("A pendência mudou antes do envio."))


def _weekday_before(day: date) -> date:
    day -= timedelta(1)
    while day.weekday() >= SATURDAY:
        day -= timedelta(1)
    return day


def _morning(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, REMINDER_TIME))
