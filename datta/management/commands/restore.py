from datetime import datetime
from typing import Any

from django.core.management import CommandParser
from django.utils.translation import gettext as _

from datta.backup.command import BackupCommand, secret_place
from datta.backup.service import restore, secret_mark
from monitor.common.dates import local_time


class Command(BackupCommand):
    help = _("Restaura um backup: tudo ou nada.")

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--replace", action="store_true", help=_("apaga os dados que o banco já tem"))

    def handle(self, **options: Any) -> None:
        manifest = restore(options["file"], replace=options["replace"])
        taken_at = local_time(datetime.fromisoformat(manifest.taken_at))
        self.say(_("Backup de %(time)s restaurado.") % {"time": taken_at})
        self.say(_("Os usuários, as senhas e os tokens são os do backup. Para conferir os dados: datta verify"))
        if manifest.secret_mark != secret_mark():
            warning = _(
                "Aviso: o backup foi feito com outra chave secreta. Ponha-a em %(place)s e reinicie o DATTA, ou "
                "cadastre de novo as credenciais das fontes e os canais: até lá, eles não funcionam."
            )
            self.stderr.write(warning % {"place": secret_place()})
