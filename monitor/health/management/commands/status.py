from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.translation import gettext as _

from ingestion.models import Change
from monitor.alerts.routing.reach import nobody_is_told
from monitor.common.commands import UseCaseCommand
from monitor.common.faults import SECRET_KEY, Fault, root_causes
from monitor.health import service
from monitor.models import Connection
from monitor.models.alerts.incidents import open_incidents

LATE_SECONDS = 300
STUCK_SECONDS = 3600  # long, because a host's rate limit keeps a big source's pages waiting for minutes
INCIDENTS_SHOWN = 10


class Command(UseCaseCommand):
    help = _("Diz o que está errado e o que fazer. Sai com 1 quando há algum problema.")

    def handle(self, **options: Any) -> None:
        alive = service.parts_alive()
        for part, is_alive in alive.items():
            failed = _("não abre os canais") if part == SECRET_KEY else _("sem sinal")
            self.say(f"{part:16}{_('ok') if is_alive else failed}")
        faults = root_causes(alive)
        if alive["database"] and _needs_migrating():
            faults.append(Fault("database", _("O banco de dados está desatualizado."), _("Rode `datta prepare`.")))
        elif alive["database"]:
            self._show_workload()
            faults += [*_delays(), *_incidents()]
        for fault in faults:
            self.say(f"\n{_('Problema')}: {fault.problem}\n{_('O que fazer')}: {fault.remedy}")
        if faults:
            raise CommandError(_("Problemas encontrados: %(count)d.") % {"count": len(faults)})
        self.say(f"\n{_('Tudo em ordem.')}")

    def _show_workload(self) -> None:
        counts = {
            _("Fontes ativas"): Connection.objects.filter(archived_at=None).count(),
            _("Verificações em andamento"): service.running().count(),
            _("Mudanças à espera de um curador"): Change.objects.filter(status=Change.Status.PENDING).count(),
            **{_("Fila %(queue)s") % {"queue": name}: backlog.size for name, backlog in service.queues().items()},
        }
        self.say("".join(f"\n{label}: {count}" for label, count in counts.items()))
        if reason := nobody_is_told():
            self.say("\n" + _("Aviso: ninguém receberia um incidente. %(reason)s") % {"reason": reason})


def _needs_migrating() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _delays() -> Iterator[Fault]:
    overdue = service.overdue_sources()
    if overdue.age > LATE_SECONDS:
        problem = _("Fontes com a verificação atrasada: %(count)d, há até %(minutes)d min.")
        remedy = _("Confira o beat e o worker da fila control; as verificações atrasadas começam sozinhas.")
        yield Fault("schedule", problem % {"count": overdue.size, "minutes": overdue.age // 60}, remedy)
    for queue, backlog in service.queues().items():
        if backlog.age > STUCK_SECONDS:
            values = {"queue": queue, "minutes": backlog.age // 60}
            problem = _("A fila %(queue)s tem itens esperando há %(minutes)d min.")
            remedy = _("Acrescente workers à fila %(queue)s, ou veja nos logs o que os detém.")
            yield Fault(queue, problem % values, remedy % values)


def _incidents() -> Iterator[Fault]:
    incidents = open_incidents()
    for incident in incidents[:INCIDENTS_SHOWN]:
        yield Fault("incident", f"{incident.title}\n{incident.detail}".strip(), incident.advice)
    if (others := incidents.count() - INCIDENTS_SHOWN) > 0:
        problem = _("Outros incidentes abertos: %(count)d.") % {"count": others}
        yield Fault("incident", problem, _("Veja todos na tela Incidentes."))
