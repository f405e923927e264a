from typing import Any

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from datta.backup.command import BackupCommand, secret_place
from datta.backup.service import back_up


class Command(BackupCommand):
    help = _("Grava todos os dados em um arquivo, sem parar o DATTA.")

    def handle(self, **options: Any) -> None:
        path = options["file"]
        back_up(path)
        self.say(
            _("Backup gravado em %(path)s (%(size)s).") % {"path": path, "size": filesizeformat(path.stat().st_size)}
        )
        self.say(
            _("Guarde à parte a chave secreta (%(place)s): sem ela, as credenciais e os canais não podem ser lidos.")
            % {"place": secret_place()}
        )
