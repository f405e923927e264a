from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from monitor.accounts import second_factor
from monitor.accounts.service import user_named
from monitor.common.commands import UseCaseCommand


class Command(UseCaseCommand):
    help = _("Diz se um usuário tem segundo fator, ou o remove de quem perdeu o aparelho e os códigos.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NOME", help=_("nome de usuário"))
        parser.add_argument("--remove", action="store_true", help=_("a senha volta a bastar para entrar"))

    def handle(self, *, name: str, remove: bool, **options: Any) -> None:
        user = user_named(name)
        if remove:
            second_factor.remove(user, None)
        is_on = second_factor.has_second_factor(user)
        self.say(_("O segundo fator está ligado.") if is_on else _("O segundo fator está desligado."))
