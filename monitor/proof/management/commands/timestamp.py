from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.utils import timezone
from django.utils.translation import gettext as _

from monitor.common.commands import UseCaseCommand
from monitor.proof.timestamps.authority import TimestampError
from monitor.proof.timestamps.service import stamp_head


class Command(UseCaseCommand):
    help = _("Pede agora um carimbo do tempo (RFC 3161) para o último hash da auditoria.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("-o", "--output", type=Path, metavar="PASTA", help=_("pasta a criar, com uma cópia dele"))

    def handle(self, *, output: Path | None, **options: Any) -> None:
        if not settings.DATTA_TIMESTAMP_URL:
            raise CommandError(_("Defina DATTA_TIMESTAMP_URL e DATTA_TIMESTAMP_CA."))
        if output and output.exists():
            raise CommandError(_("%(path)s já existe. Escolha outro nome com --output.") % {"path": output})
        try:
            stamp = stamp_head(None)
            if output:
                output.mkdir(parents=True)
                for name, content in stamp.files().items():
                    (output / name).write_bytes(content)
        except TimestampError as error:
            raise CommandError(_("Sem carimbo do tempo: %(reason)s.") % {"reason": error}) from None
        except OSError as error:
            text = _("Não foi possível gravar %(path)s (%(reason)s).")
            raise CommandError(text % {"path": output, "reason": error.strerror}) from None
        time = f"{timezone.localtime(stamp.at):%d/%m/%Y %H:%M:%S}"
        self.say(_("Hash %(head)s carimbado em %(time)s.") % {"head": stamp.head, "time": time})
