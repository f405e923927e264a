from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from ingestion.models import Context
from ingestion.search.export import export_passages
from monitor.common.commands import UseCaseCommand


class Command(UseCaseCommand):
    help = _("Exporta os trechos de um contexto em JSON Lines, com a vigência.")
    writes_data = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("context", metavar="CONTEXTO", help=_("o nome ou o número do contexto"))
        parser.add_argument("--in-force", action="store_true", default=None, help=_("omite os trechos substituídos"))

    def handle(self, *args: Any, **options: Any) -> None:
        for lines in export_passages(_context(options["context"]), None, in_force=options["in_force"]):
            self.stdout.write(lines.decode(), ending="")


def _context(typed: str) -> Context:
    by_number = Context.objects.filter(pk=int(typed)) if typed.isdecimal() else Context.objects.none()
    if context := Context.objects.named(typed).first() or by_number.first():
        return context
    raise ValidationError(_("Não há contexto chamado “%(name)s”.") % {"name": typed})
