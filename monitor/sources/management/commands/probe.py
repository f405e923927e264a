from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from monitor.common.commands import UseCaseCommand
from monitor.models import Connection
from monitor.sources.probing import probe_source


class Command(UseCaseCommand):
    help = _("Faz poucas consultas a uma fonte, sem guardar nada. Sai com 0 se ela responde como esperado, ou com 1.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help=_("número da fonte"))

    def handle(self, **options: Any) -> None:
        connection = Connection.objects.filter(pk=options["id"]).first()
        if connection is None:
            raise CommandError(_("Não há fonte com o número %(id)d.") % options)
        failures = 0
        for result in probe_source(connection, None):
            failures += not result.ok
            self.say(f"{_('OK') if result.ok else _('FALHOU')} · {result.what}: {result.detail}\n    {result.url}")
        if failures:
            raise CommandError(_("A fonte não responde como esperado."))
        self.say(_("A fonte responde como esperado."))
