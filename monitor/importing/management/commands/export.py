from typing import Any

from django.utils.translation import gettext as _

from monitor.common.commands import UseCaseCommand
from monitor.importing.sheets.exporting import export_sources


class Command(UseCaseCommand):
    help = _("Escreve as fontes e suas agendas em CSV, sem credenciais, na forma que `datta import` lê.")
    writes_data = True

    def handle(self, **options: Any) -> None:
        for chunk in export_sources(None):
            self.stdout.write(chunk.decode(), ending="")
