"""Which part has stopped, told apart from the parts that merely depend on it."""

from datetime import datetime, timedelta

from django.db import Error, connection
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from monitor.alerts.waking import unassessed, unrouted
from monitor.common import heartbeat
from monitor.common.dates import local_time
from monitor.common.faults import SECRET_KEY
from monitor.health.service import parts_alive
from monitor.models import Monitoring, Run
from monitor.models.alerts import Incident

DATABASE = "database"
BACKLOG_AFTER = timedelta(minutes=10)

_WORDING = {
    DATABASE: (
        gettext_lazy("o banco de dados (Postgres) não responde"),
        gettext_lazy("Veja se o Postgres está no ar e se o disco dele tem espaço."),
    ),
    "redis": (gettext_lazy("o Redis não responde"), gettext_lazy("Reinicie o Redis. Nada se perde com ele.")),
    "scheduler": (gettext_lazy("o agendador (beat) não dá sinal de vida"), gettext_lazy("Reinicie o agendador.")),
    "workers": (
        gettext_lazy("há filas sem worker"),
        gettext_lazy("Reinicie os workers. As verificações interrompidas continuam sozinhas."),
    ),
    SECRET_KEY: (
        gettext_lazy("nenhum aviso sai pelos canais guardados com outra DATTA_SECRET_KEY"),
        gettext_lazy("Restaure a chave anterior, ou cadastre de novo o endereço de cada canal."),
    ),
    "backlog": (
        gettext_lazy("há verificações ou avisos parados, embora tudo pareça no ar"),
        gettext_lazy("Procure erros no log dos workers e veja se o disco do banco tem espaço."),
    ),
}


def observe() -> dict[str, bool]:
    """Whether each part is alive. One that cannot be judged, because what it needs is down, is left out."""
    status = parts_alive()
    key_opens_channels = status.pop(SECRET_KEY, None)
    alive = {DATABASE: status[DATABASE], "redis": status["redis"]}
    if all(alive.values()):
        alive["scheduler"] = status[heartbeat.SCHEDULER]
    if all(alive.values()):
        alive["workers"] = all(status.values())
    if all(alive.values()):
        try:
            alive["backlog"] = not _has_backlog()
        except Error:
            connection.close()
            alive[DATABASE] = False
    if key_opens_channels is not None:
        alive[SECRET_KEY] = key_opens_channels
    return alive


def topic_of(part: str) -> str:
    return f"watchdog:{part}"


def outage(part: str, since: datetime) -> Incident:
    problem, advice = _WORDING[part]
    detail = _("Desde %(since)s, %(problem)s. Enquanto durar, a falta de avisos não significa que nada mudou.")
    return Incident(
        topic=topic_of(part),
        kind=Incident.Kind.MONITOR_DOWN,
        title=f"{Incident.Kind.MONITOR_DOWN.label}: {problem}",
        detail=detail % {"since": local_time(since), "problem": problem},
        advice=f"{advice} {_('O comando datta status mostra o que falta.')}",
        opened_at=since,
    )


def _has_backlog() -> bool:
    """Whether work has waited too long. A process can send heartbeats and still get nothing done."""
    long_ago = timezone.now() - BACKLOG_AFTER
    runs = Run.objects.filter(connection=OuterRef("pk")).exclude(finished_at__lt=long_ago)
    runs = runs.exclude(finished_at__gt=timezone.now())  # dated by a clock that ran ahead
    return (
        Monitoring.objects.filter(~Exists(runs), next_check_at__lt=long_ago).exists()
        or unassessed().filter(finished_at__lt=long_ago).exists()
        or unrouted().filter(run__finished_at__lt=long_ago).exists()
    )
