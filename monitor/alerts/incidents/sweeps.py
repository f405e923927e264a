"""Incidents that only the passing of time reveals: overdue runs and silent sources. Reminders too."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import DurationField, Exists, ExpressionWrapper, F, OuterRef, Q, Value
from django.utils.translation import gettext as _

from ingestion.models import Change
from monitor.alerts.incidents.batch import IncidentBatch, incident_batch
from monitor.alerts.routing.matching import NEWS
from monitor.alerts.wording import advice
from monitor.common.dates import local_time
from monitor.models import Monitoring, Run
from monitor.models.alerts import Incident

Kind = Incident.Kind

OVERDUE_AFTER = timedelta(minutes=30)
LONGEST_RUN = timedelta(hours=6)


def sweep() -> None:
    with incident_batch() as batch:
        for incident in batch.load(connection__archived_at__isnull=False):
            if incident.kind != Kind.UNSTABLE:  # `unstable.settle` resolves those, after alerting on the last flip
                batch.resolve(incident.topic, tell=False)
        batch.load(kind=Kind.OVERDUE)  # resolved by the next run to end
        for overdue in _overdue(batch.now):
            batch.report(overdue)
        _keep_only(batch, Kind.SILENT, list(_silent(batch.now)))
        for incident in batch.load(remind_at__lte=batch.now):
            batch.remind(incident)


def _keep_only(batch: IncidentBatch, kind: Incident.Kind, troubles: list[Incident]) -> None:
    topics = {trouble.topic for trouble in troubles}
    for incident in batch.load(kind=kind):
        if incident.topic not in topics:
            batch.resolve(incident.topic)
    for trouble in troubles:
        batch.report(trouble)


def _overdue(now: datetime) -> Iterator[Incident]:
    """Runs that are taking too long. A source that never starts is the watchdog's concern."""
    late = Q(connection__monitoring__next_check_at__lt=now - OVERDUE_AFTER, started_at__lt=now - OVERDUE_AFTER)
    running = Run.objects.filter(status=Run.Status.RUNNING, connection__archived_at=None).defer("state")
    for run in running.filter(late | Q(started_at__lt=now - LONGEST_RUN)).select_related("connection"):
        detail = _("A verificação iniciada em %(start)s ainda não terminou, e a seguinte não pode começar.")
        topic = f"overdue:{run.connection_id}"
        yield advice.about(run.connection, topic, Kind.OVERDUE, detail % {"start": local_time(run.started_at)}, run=run)


def _silent(now: datetime) -> Iterator[Incident]:
    allowed = ExpressionWrapper(F("max_silence_days") * timedelta(days=1), DurationField())
    watched = Monitoring.objects.filter(max_silence_days__isnull=False, enabled=True, connection__archived_at=None)
    news = Change.objects.filter(NEWS, document__source=OuterRef("pk"), detected_at__gt=OuterRef("since"))
    silent = watched.annotate(since=Value(now) - allowed).filter(~Exists(news), connection__created_at__lt=F("since"))
    for monitoring in silent.select_related("connection"):
        detail = _("Nada de novo foi publicado nos últimos %(days)d dia(s).") % {"days": monitoring.max_silence_days}
        yield advice.about(monitoring.connection, f"silence:{monitoring.pk}", Kind.SILENT, detail)
