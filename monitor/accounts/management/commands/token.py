from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.versions.history import parse_moment
from monitor.accounts.service import user_named
from monitor.accounts.tokens import issue_token, revoke_token
from monitor.common.commands import UseCaseCommand
from monitor.common.dates import local_time
from monitor.models import ApiToken

MOST_DAYS = 36_500


class Command(UseCaseCommand):
    help = _("Mostra um novo token de API de um usuário, e nada mais. Também lista e revoga tokens.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NOME", help=_("nome de usuário"))
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--days", type=int, metavar="N", help=_("o novo token expira em N dias"))
        instead.add_argument("--expires", metavar="DATA", help=_("o novo token vale até esta data ou hora"))
        instead.add_argument("--list", action="store_true", help=_("lista o começo de cada token válido"))
        instead.add_argument(
            "--revoke", metavar="TOKEN", help=_("revoga um token, dado inteiro ou como --list o mostra")
        )
        instead.add_argument("--revoke-all", action="store_true", help=_("revoga todos os tokens do usuário"))

    def handle(self, *, name: str, revoke: str | None, revoke_all: bool, **options: Any) -> None:
        user = user_named(name)
        tokens = list(user.api_tokens.valid())
        if options["list"]:
            for token in tokens:
                until = _("válido até %(time)s") % {"time": local_time(token.expires_at)} if token.expires_at else ""
                self.say(f"{token.prefix}  {local_time(token.created_at)}  {until}".strip())
        elif revoke_all or revoke is not None:
            self._revoke([token for token in tokens if revoke is None or revoke.startswith(token.prefix)])
        else:
            self.say(issue_token(user, expires_at=_expiry(options["days"], options["expires"])))

    def _revoke(self, tokens: list[ApiToken]) -> None:
        if not tokens:
            raise CommandError(_("Nenhum token válido deste usuário corresponde. Veja-os com --list."))
        for token in tokens:
            revoke_token(token, None)
            self.say(_("Token %(token)s revogado.") % {"token": token})


def _expiry(days: int | None, date: str | None) -> datetime | None:
    if days is None:
        return None if date is None else parse_moment(date, settings.TIME_ZONE)
    if not 1 <= days <= MOST_DAYS:
        raise CommandError(_("--days vai de 1 a %(most)d.") % {"most": MOST_DAYS})
    return timezone.now() + timedelta(days)
