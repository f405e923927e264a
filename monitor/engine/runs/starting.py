"""Starting and cancelling runs."""

from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from monitor.common.errors import RunRefusedError
from monitor.engine.runs import locks
from monitor.engine.runs.planning import advance
from monitor.models import Connection, Monitoring, Run

HOUR = timedelta(hours=1)


class AlreadyRunningError(RunRefusedError):
    def __init__(self, run: Run) -> None:
        super().__init__(_("Já há uma verificação desta fonte em andamento. Aguarde o fim dela."))
        self.run = run


class TooManyRunsError(RunRefusedError):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = int(wait.total_seconds()) + 1
        super().__init__(
            _("Você atingiu o limite de %(limit)d verificações manuais por hora. Tente de novo em %(minutes)d min.")
            % {"limit": settings.DATTA_MANUAL_SYNCS_PER_HOUR, "minutes": self.seconds // 60 + 1}
        )


@transaction.atomic
def request_run(connection: Connection, actor: User | None, kind: Run.Kind = Run.Kind.SYNC) -> Run:
    """Check now, or reconcile now. Raises RunRefusedError."""
    Monitoring.objects.select_for_update(no_key=True).get(pk=connection.pk)
    if Connection.objects.filter(pk=connection.pk).exclude(archived_at=None).exists():
        raise RunRefusedError(_("Esta fonte está arquivada. Desarquive-a para verificá-la."))
    if running := connection.runs.filter(status=Run.Status.RUNNING).first():
        raise AlreadyRunningError(running)
    if actor:
        _check_hourly_limit(actor)
    run = Run(connection=connection, kind=kind, trigger=Run.Trigger.MANUAL, triggered_by=actor)
    start([run])
    log.record(f"SOURCE.{kind}_REQUESTED", actor, connection.pk, run=run.pk)
    return run


def start(runs: Sequence[Run]) -> None:
    """Save runs and queue their first URLs. The caller's transaction holds each source's monitoring row."""
    Run.objects.bulk_create(runs)
    locks.hold(runs)
    advance([run.pk for run in runs])


def cancel(run: Run, actor: User | None) -> None:
    """Stop a run, keeping what it has stored. Call it outside a transaction."""
    error = _("Cancelada por %(name)s.") % {"name": actor.username} if actor else _("Cancelada pelo operador.")
    with transaction.atomic():
        running = Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING)
        if not running.update(cancelled=True, aborted=True, error=error):
            raise RunRefusedError(_("Esta verificação já terminou."))
        log.record("SOURCE.SYNC_CANCELLED", actor, run.connection_id, run=run.pk)
    # Deleting a job stops its worker from writing. Repeat, since one that was writing may have added jobs.
    while run.jobs.exists():
        run.jobs.all().delete()
    advance([run.pk])


def _check_hourly_limit(actor: User) -> None:
    User.objects.select_for_update(no_key=True).get(pk=actor.pk)
    hour_ago, limit = timezone.now() - HOUR, settings.DATTA_MANUAL_SYNCS_PER_HOUR
    recent = Run.objects.filter(triggered_by=actor, trigger=Run.Trigger.MANUAL, started_at__gt=hour_ago)
    recent = recent.filter(started_at__lte=hour_ago + HOUR)  # a clock that ran ahead may have dated some later
    if blocking := recent.values_list("started_at", flat=True)[limit - 1 : limit]:
        raise TooManyRunsError(blocking[0] - hour_ago)
