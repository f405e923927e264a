from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from monitor.common.commands import UseCaseCommand
from monitor.importing.entries import File
from monitor.importing.monitors.archives import MAX_BACKUP_BYTES, SIGNATURE
from monitor.importing.service import import_sources
from monitor.importing.sheets.grid import MAX_FILE_BYTES, MAX_ROWS, check_size


class Command(UseCaseCommand):
    help = _("Cadastra as fontes de uma planilha, de uma lista ou de outro monitor. Repetir não as duplica.")

    def add_arguments(self, parser: CommandParser) -> None:
        kinds = _("XLSX, CSV, lista, YAML do Ro-DOU, do urlwatch ou do webchanges, ou backup do changedetection.io")
        parser.add_argument("files", nargs="+", metavar="ARQUIVO", help=kinds)
        parser.add_argument("--context", default="", metavar="NOME", help=_("contexto das linhas que não trazem um"))
        parser.add_argument("--cron", default="", metavar="CRON", help=_("agenda das linhas que não trazem uma"))
        parser.add_argument("--dry-run", action="store_true", help=_("mostra o que faria, sem gravar nada"))

    def handle(self, *, files: list[str], context: str, cron: str, dry_run: bool, **options: Any) -> None:
        given = [_read(name) for name in files]
        result = import_sources(given, None, limit=MAX_ROWS, context=context, cron=cron, dry_run=dry_run)
        for message in result.messages:
            self.say(message)
        for row in result.rows:
            about = " · ".join(filter(None, (str(row.outcome.label), row.context, (row.url or row.name)[:200])))
            self.say("\n  ".join([f"{row.place}: {about}", *row.messages]))
        if result.counts["failed"]:
            raise CommandError(result.summary)
        self.say(result.summary)


def _read(name: str) -> File:
    """A backup may be far larger than its configuration, which is all that is expanded."""
    try:
        with Path(name).open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
            if len(data) > MAX_FILE_BYTES and data.startswith(SIGNATURE):
                check_size(Path(name).stat().st_size, MAX_BACKUP_BYTES)
                data += stream.read(MAX_BACKUP_BYTES - len(data))
            else:
                check_size(len(data))
    except OSError:
        raise CommandError(_("Não foi possível ler %(name)s.") % {"name": name}) from None
    return File(Path(name).name, data)
