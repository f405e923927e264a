from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from monitor.common.commands import UseCaseCommand
from monitor.models import Connection
from monitor.proof.evidence import Contents, write_package
from monitor.proof.service import Report, report_for


class Command(UseCaseCommand):
    help = _("Grava o pacote de evidências de uma fonte: originais, mudanças e relatório de cobertura.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help=_("número da fonte"))
        parser.add_argument("--start", default="", metavar="DATA", help=_("início; por padrão, 30 dias antes do fim"))
        parser.add_argument("--end", default="", metavar="DATA", help=_("fim; por padrão, agora"))
        parser.add_argument("-o", "--output", metavar="ARQUIVO", help=_("ZIP a criar; nunca é sobrescrito"))

    def handle(self, **options: Any) -> None:
        source = Connection.objects.filter(pk=options["id"]).first()
        if source is None:
            raise CommandError(_("Não há fonte com o número %(id)d.") % options)
        report = report_for(source, options["start"], options["end"])
        path = Path(options["output"] or f"{report.file_name('evidencias')}.zip")
        try:
            contents = _write(report, path)
        except FileExistsError:
            raise CommandError(_("%(path)s já existe. Escolha outro nome com --output.") % {"path": path}) from None
        except OSError as error:
            text = _("Não foi possível gravar %(path)s (%(reason)s).")
            raise CommandError(text % {"path": path, "reason": error.strerror}) from None
        text = _("Pacote gravado em %(path)s. Originais: %(originals)d. Mudanças: %(redlines)d.")
        self.say(text % {"path": path, **vars(contents)})
        if contents.damaged:
            raise CommandError(_("Originais danificados ficaram de fora. Veja LEIA-ME.txt e rode `datta verify`."))
        if contents.stamp_error:
            raise CommandError(_("Sem carimbo do tempo: %(reason)s.") % {"reason": contents.stamp_error})


def _write(report: Report, path: Path) -> Contents:
    with path.open("xb") as file:
        try:
            return write_package(report, None, file)
        except BaseException:
            path.unlink()  # half a package would look like a whole one
            raise
