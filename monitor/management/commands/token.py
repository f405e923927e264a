from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser
from django.utils import timezone
from django.utils.translation import gettext as _

from monitor.management.base import UseCaseCommand, user_named
from monitor.models import ApiToken
from monitor.users import issue_token, revoke_token


class Command(UseCaseCommand):
    help = _("Mostra um novo token de API de um usuário, e nada mais. Também lista e revoga tokens.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NOME", help=_("nome de usuário"))
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--list", action="store_true", help=_("lista o começo de cada token válido"))
        instead.add_argument(
            "--revoke", metavar="TOKEN", help=_("revoga um token, dado inteiro ou como --list o mostra")
        )
        instead.add_argument("--revoke-all", action="store_true", help=_("revoga todos os tokens do usuário"))

    def handle(self, *, name: str, revoke: str | None, revoke_all: bool, **options: Any) -> None:
        user = user_named(name)
        tokens = list(user.api_tokens.filter(revoked_at=None))
        if options["list"]:
            for token in tokens:
                self.say(f"{token.prefix}  {timezone.localtime(token.created_at):%d/%m/%Y %H:%M}")
        elif revoke_all or revoke is not None:
            self._revoke([token for token in tokens if revoke is None or revoke.startswith(token.prefix)])
        else:
            self._issue(user)

    def _issue(self, user: User) -> None:
        if not user.is_active:
            raise CommandError(_("Este usuário está desativado: o token não funcionaria."))
        self.say(issue_token(user))

    def _revoke(self, tokens: list[ApiToken]) -> None:
        if not tokens:
            raise CommandError(_("Nenhum token válido deste usuário corresponde. Veja-os com --list."))
        for token in tokens:
            revoke_token(token, None)
            self.say(_("Token %(token)s revogado.") % {"token": token})
