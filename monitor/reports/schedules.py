"""Who receives the report by e-mail, and when."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from ingestion.models import Context
from monitor.accounts.roles import MANAGE, VIEW
from monitor.accounts.visibility import hidden_from
from monitor.reports.models import ReportSchedule

MOST_CONTEXTS = 200


def schedules_of(user: User) -> QuerySet[ReportSchedule]:
    """Those that the user may see and cancel."""
    own = Q() if user.is_superuser else Q(recipient=user) | Q(created_by=user)
    return ReportSchedule.objects.filter(own).select_related("recipient", "created_by")


@transaction.atomic
def schedule_report(
    actor: User, recipient: User, contexts: Collection[Context] = (), frequency: str = "WEEKLY", weekday: int = 0
) -> tuple[ReportSchedule, bool]:
    """Also says whether it is new. Raises PermissionDenied or ValidationError."""
    if recipient != actor and not actor.has_perm(MANAGE):
        raise PermissionDenied(_("Você não tem permissão para agendar o relatório de outra pessoa."))
    if len(ids := sorted({context.pk for context in contexts})) > MOST_CONTEXTS:
        raise ValidationError({"contexts": _("Informe até %(most)d itens.") % {"most": MOST_CONTEXTS}})
    weekday = weekday if frequency == ReportSchedule.Frequency.WEEKLY else 0
    values: dict[str, Any] = {"recipient": recipient, "context_ids": ids, "frequency": frequency, "weekday": weekday}
    wanted = ReportSchedule(**values)
    if why := why_not_sent(wanted):
        raise ValidationError({"recipient": why})
    if hidden_from(recipient).intersection(ids):
        raise ValidationError({"recipient": _("%s não tem acesso a todos os contextos escolhidos.") % recipient})
    first = next_time(wanted, timezone.now())
    defaults = {"created_by": actor, "next_at": first, "attempt_at": first}
    schedule, is_new = ReportSchedule.objects.get_or_create(**values, defaults=defaults)
    if is_new:
        _audit("REPORT.SCHEDULED", schedule, actor)
    return schedule, is_new


@transaction.atomic
def cancel_report(schedule: ReportSchedule, actor: User) -> None:
    if ReportSchedule.objects.filter(pk=schedule.pk).delete()[0]:
        _audit("REPORT.UNSCHEDULED", schedule, actor)


def why_not_sent(schedule: ReportSchedule) -> str:
    """Empty when it can be sent."""
    if not settings.DATTA_EMAIL_URL:
        return _("O envio de e-mail não está configurado: o operador deve definir DATTA_EMAIL_URL.")
    return why_not_received(schedule)


def why_not_received(schedule: ReportSchedule) -> str:
    user, ids = schedule.recipient, schedule.context_ids
    if not user.has_perm(VIEW) or (ids and hidden_from(user).issuperset(ids)):
        return _("%s não tem acesso a este relatório.") % user
    return "" if user.email else _("%s não tem e-mail cadastrado.") % user


def next_time(schedule: ReportSchedule, after: datetime) -> datetime:
    moment = schedule.schedule.next_run(after)
    assert moment
    return moment


def _audit(action: str, schedule: ReportSchedule, actor: User) -> None:
    about = {"user": schedule.recipient.username, "frequency": str(schedule), "contexts": schedule.contexts}
    log.record(action, actor, None, **about)
