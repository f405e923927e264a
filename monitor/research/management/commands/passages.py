from dataclasses import fields
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from monitor.common.commands import UseCaseCommand
from monitor.research.management.arguments import context_typed
from monitor.research.passages.export import Selection, export_passages


class Command(UseCaseCommand):
    help = _("Exporta os trechos de um contexto em JSON Lines, com a vigência.")
    writes_data = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("context", metavar="CONTEXTO", help=_("o nome ou o número do contexto"))
        parser.add_argument("--in-force", action="store_true", default=None, help=_("omite os trechos substituídos"))
        parser.add_argument("--at", metavar="DATA", default="", help=_("só o que as fontes exibiam nesse momento"))
        parser.add_argument("--connection", metavar="N", type=int, help=_("só esta fonte"))
        parser.add_argument("--document", metavar="N", type=int, help=_("só este documento"))
        parser.add_argument("--archived", action="store_true", default=None, help=_("inclui as fontes arquivadas"))

    def handle(self, *args: Any, **options: Any) -> None:
        selection = Selection(**{field.name: options[field.name] for field in fields(Selection)})
        for chunk in export_passages(context_typed(options["context"]), None, selection):
            self.stdout.write(chunk.decode(), ending="")
