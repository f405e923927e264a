from getpass import getpass
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from monitor.accounts.service import PASSWORD_RESET, set_password, user_named
from monitor.common.commands import UseCaseCommand


class Command(UseCaseCommand):
    help = _("Pergunta a nova senha de um usuário, e desfaz o bloqueio por tentativas erradas.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NOME", help=_("nome de usuário"))

    def handle(self, *, name: str, **options: Any) -> None:
        user = user_named(name)
        try:
            password = getpass(_("Nova senha de %(name)s: ") % {"name": user.username})
            validate_password(password, user)
            repeated = getpass(_("Repita a senha: "))
        except EOFError:
            raise CommandError(_("Nenhuma senha foi digitada.")) from None
        if password != repeated:
            raise CommandError(_("As duas senhas são diferentes. Nada foi alterado."))
        set_password(user, password, None, PASSWORD_RESET)
        self.say(_("Senha trocada."))
