from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from monitor.common.commands import UseCaseCommand
from monitor.importing.service import import_sources
from monitor.importing.sheets.grid import MAX_FILE_BYTES, MAX_ROWS


class Command(UseCaseCommand):
    help = _("Cadastra as fontes de um XLSX, CSV ou lista de URLs. Repetir o comando não as duplica.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="ARQUIVO", help=_("planilha ou lista"))
        parser.add_argument("--context", default="", metavar="NOME", help=_("contexto das linhas que não trazem um"))
        parser.add_argument("--dry-run", action="store_true", help=_("mostra o que faria, sem gravar nada"))

    def handle(self, *, file: str, context: str, dry_run: bool, **options: Any) -> None:
        try:
            with Path(file).open("rb") as stream:
                data = stream.read(MAX_FILE_BYTES + 1)
        except OSError:
            raise CommandError(_("Não foi possível ler %(name)s.") % {"name": file}) from None
        result = import_sources(data, None, limit=MAX_ROWS, context=context, dry_run=dry_run)
        for note in result.notes:
            self.say(note)
        for row in result.rows:
            about = " · ".join(filter(None, (str(row.outcome.label), row.context, row.url[:200])))
            self.say("\n  ".join([f"{row.place}: {about}", *row.messages]))
        if result.counts["failed"]:
            raise CommandError(result.summary)
        self.say(result.summary)
