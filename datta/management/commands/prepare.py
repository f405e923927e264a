from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, call_command
from django.utils.translation import gettext as _

from audit.locks import lock_across_transactions
from ingestion.db.jit import switch_off_jit
from monitor.accounts.roles import Role
from monitor.accounts.service import create_user
from monitor.common.clients import redis_client


class Command(BaseCommand):
    help = _("Cria ou atualiza as tabelas e, na primeira vez, o usuário admin.")
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        redis_client().ping()
        with lock_across_transactions("datta prepare"):  # machines that start together migrate one at a time
            self._prepare(options["verbosity"])

    def _prepare(self, verbosity: int) -> None:
        call_command("migrate", interactive=False, verbosity=verbosity - 1, skip_checks=True)
        switch_off_jit()
        if not User.objects.exists():
            user, password = create_user("admin", Role.ADMIN)
            self.stdout.write(_("\nUsuário: %(name)s\nSenha: %(password)s") % {"name": user, "password": password})
            self.stdout.write(_("A senha só aparece desta vez. Para trocá-la: datta changepassword admin"))
