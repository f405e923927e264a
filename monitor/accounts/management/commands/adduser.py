from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from monitor.accounts.roles import Role
from monitor.accounts.service import create_user
from monitor.common.commands import UseCaseCommand


class Command(UseCaseCommand):
    help = _("Cria um usuário e mostra a senha gerada.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NOME", help=_("nome de usuário"))
        parser.add_argument("--role", required=True, choices=Role.values, help=_("o papel do usuário"))
        parser.add_argument("--email", default="", help=_("onde a pessoa recebe os alertas"))

    def handle(self, *, name: str, role: str, email: str, **options: Any) -> None:
        user, password = create_user(name, role, email=email)
        # Only the password goes to standard output, so that a script can capture it.
        created = _("Usuário %(name)s criado (%(role)s). A senha, mostrada só agora:")
        self.stderr.write(created % {"name": user.username, "role": Role(role).label}, style_func=str)
        self.say(password)
