"""Making each scheduled report once, with what its recipient may see, and handing it to the deliveries."""

import logging
from dataclasses import asdict
from datetime import date, datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.models import Context, Source
from monitor.accounts.roles import VIEW
from monitor.accounts.visibility import seen_by
from monitor.alerts import waking
from monitor.alerts.error_isolation import contained
from monitor.alerts.routing import reach
from monitor.alerts.wording.notices import Notice, Section, absolute_url
from monitor.models.alerts import Delivery
from monitor.reports import wording
from monitor.reports.models import ReportMessage, ReportSchedule
from monitor.reports.schedules import next_time, why_not_received
from monitor.reports.service import MOST_DAYS, report_for
from monitor.reports.waking import due

logger = logging.getLogger(__name__)

LEASE = timedelta(minutes=10)  # after this, a report whose making failed or was killed is tried again


def make_due_reports() -> None:
    while schedule := due().select_related("recipient").order_by("attempt_at").first():
        if due().filter(pk=schedule.pk).update(attempt_at=timezone.now() + LEASE):
            with contained(f"Making the report of schedule {schedule.pk}"):
                _make(schedule)


def notice_of(delivery: Delivery) -> Notice:
    """It is made again if its recipient has lost access to anything while it waited."""
    message, user = ReportMessage.objects.get(pk=delivery.pk), delivery.user
    assert user
    if not set(message.source_ids) <= set(_sources_seen_by(user)):
        _word(message, user)
        message.save()
    stored = message.notice
    return Notice(**stored | {"sections": [Section(**section) for section in stored["sections"]]})


def _make(schedule: ReportSchedule) -> None:
    """After an outage, one report spans all the periods that were missed."""
    latest, now = schedule.next_at, timezone.now()
    while (following := next_time(schedule, latest)) <= now:
        latest = following
    message = _message(schedule, latest)
    with transaction.atomic():
        unchanged = ReportSchedule.objects.filter(pk=schedule.pk, next_at=schedule.next_at)
        until = message.last_day if message else schedule.reported_until
        if unchanged.update(next_at=following, attempt_at=following, reported_until=until) and message:
            [recipient] = reach.of_user(schedule.recipient)
            message.delivery = recipient.delivery(Delivery.Kind.REPORT)
            message.delivery.save()
            message.save()
            waking.call()


def _message(schedule: ReportSchedule, sent_at: datetime) -> ReportMessage | None:
    if why := why_not_received(schedule):
        logger.info("Schedule %d is skipped: %s", schedule.pk, why)
        return None
    last = timezone.localdate(sent_at) - timedelta(1)
    first = min(max(_first_day(schedule), last - timedelta(MOST_DAYS - 1)), last)
    message = ReportMessage(first_day=first, last_day=last, context_ids=schedule.context_ids)
    _word(message, schedule.recipient)
    return message


def _first_day(schedule: ReportSchedule) -> date:
    if schedule.reported_until:
        return schedule.reported_until + timedelta(1)
    eve = timezone.localdate(schedule.next_at) - timedelta(1)
    return {"DAILY": eve, "WEEKLY": eve - timedelta(6), "MONTHLY": eve.replace(day=1)}[schedule.frequency]


def _word(message: ReportMessage, user: User) -> None:
    with seen_by(user):
        message.source_ids = _sources_seen_by(user)
        contexts = list(Context.objects.filter(pk__in=message.context_ids))
        if message.source_ids and (contexts or not message.context_ids):
            notice = wording.notice_of(report_for(message.first_day, message.last_day, contexts))
        else:
            text = _("Você não tem acesso a nenhuma fonte deste relatório.")
            url = absolute_url("report-schedules")
            notice = Notice(_("Relatório"), [Section(_("Relatório"), [text], [(_("Deixar de receber"), url)])], url)
    message.notice = asdict(notice)


def _sources_seen_by(user: User) -> list[int]:
    with seen_by(user):
        return list(Source.objects.values_list("pk", flat=True)) if user.has_perm(VIEW) else []
