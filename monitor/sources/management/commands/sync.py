from time import monotonic
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from monitor.accounts.roles import RUN
from monitor.accounts.service import user_named
from monitor.accounts.visibility import can_see
from monitor.common import heartbeat
from monitor.common.commands import UseCaseCommand, printable
from monitor.common.faults import root_causes
from monitor.engine.runs.starting import AlreadyRunningError, request_run
from monitor.engine.runs.waiting import wait_for_end
from monitor.models import Connection, Run

PROGRESS_SECONDS = 1
PATIENCE_SECONDS = 30  # how long to wait while nothing progresses and a part of DATTA is down
PARTIAL, STALLED = 3, 4  # exit statuses; 2 is a wrong command line


class Command(UseCaseCommand):
    help = _(
        "Verifica uma fonte agora. Com --wait, sai com 0 (tudo verificado), 1 (falhou), 3 (parcial) "
        "ou 4 (o DATTA está parado)."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help=_("número da fonte"))
        parser.add_argument("--wait", action="store_true", help=_("mostra o progresso e depois o resultado"))
        parser.add_argument(
            "--user", metavar="NOME", help=_("pede em nome deste usuário, com as permissões e o limite por hora dele")
        )

    def handle(self, *, wait: bool, user: str | None, **options: Any) -> None:
        actor = None if user is None else user_named(user)
        connection = Connection.objects.filter(pk=options["id"]).first()
        if connection is None or (actor and not can_see(actor, connection.context_id)):
            raise CommandError(_("Não há fonte com o número %(id)d.") % options)
        if actor and not actor.has_perm(RUN):
            raise CommandError(_("Este usuário não tem permissão para executar verificações."))
        run = self._start(connection, actor, wait=wait)
        if wait:
            self._follow(run)
            self._report(run)

    def _start(self, connection: Connection, actor: User | None, *, wait: bool) -> Run:
        try:
            run = request_run(connection, actor)
        except AlreadyRunningError as busy:
            if not wait:
                raise
            self.say(_("Já há uma verificação em andamento; acompanhando-a."))
            if not busy.run.is_reconciliation:
                return busy.run
            self._follow(busy.run)
            return self._start(connection, actor, wait=wait)
        self.say(_("Verificação %(id)d iniciada: %(name)s") % {"id": run.pk, "name": connection.name})
        return run

    def _follow(self, run: Run) -> None:
        shown, moved_at = None, monotonic()
        while run.is_running:
            done = run.checks.count()
            if (progress := {"done": done, "total": done + run.jobs.count()}) != shown:
                self.say(_("%(done)d de %(total)d páginas verificadas") % progress)
                shown, moved_at = progress, monotonic()
            elif monotonic() - moved_at > PATIENCE_SECONDS and (faults := root_causes(heartbeat.status())):
                advice = _("A verificação continua na fila.")
                raise CommandError(f"{faults[0].problem} {faults[0].remedy} {advice}", returncode=STALLED)
            wait_for_end(run, PROGRESS_SECONDS)
            run.refresh_from_db()

    def _report(self, run: Run) -> None:
        totals = _(
            "páginas verificadas: %(pages_checked)d; documentos novos: %(documents_new)d; "
            "alterados: %(documents_changed)d."
        )
        self.say(f"{run.get_status_display()} ({run.status}): {totals % vars(run)} {run.note}".strip())
        if run.status in (Run.Status.FAILED, Run.Status.PARTIAL):
            raise CommandError(printable(run.error), returncode=PARTIAL if run.status == Run.Status.PARTIAL else 1)
