"""When a source is next due for a sync and for a reconciliation."""

from datetime import datetime, timedelta

from django.utils import timezone

from monitor.collectors import COLLECTORS
from monitor.models import Monitoring, Run


def reschedule(monitoring: Monitoring) -> None:
    now = timezone.now()
    monitoring.next_check_at = next_time(monitoring, Run.Kind.SYNC, now)
    monitoring.next_reconciliation_at = next_time(monitoring, Run.Kind.RECONCILIATION, now)


def next_time(monitoring: Monitoring, kind: Run.Kind, after: datetime) -> datetime | None:
    connection = monitoring.connection
    schedule = monitoring.schedule if kind == Run.Kind.SYNC else monitoring.reconciliation_schedule
    if not monitoring.enabled or connection.archived_at or not schedule or not (moment := schedule.next_run(after)):
        return None
    collector = COLLECTORS.get((connection.strategy, connection.connector))
    if collector and moment.minute == moment.second == 0:
        later = moment + timedelta(seconds=collector.start_delay)
        return later if schedule.allows(later) else moment
    return moment
