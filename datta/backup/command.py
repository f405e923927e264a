import errno
import os
import signal
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from django.utils.translation import gettext as _

from datta import config
from monitor.common.commands import UseCaseCommand


def secret_place() -> str:
    variable = config.VARIABLES["secret_key"]
    return variable.name if variable.read(os.environ) else str(config.load().home / "secret_key")


class BackupCommand(UseCaseCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=lambda text: Path(text).resolve(), metavar=_("ARQUIVO"))

    def execute(self, *args: Any, **options: Any) -> Any:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the unfinished file is removed
        try:
            return super().execute(*args, **options)
        except OSError as error:
            causes = {
                errno.ENOENT: _("o arquivo ou a pasta não existe"),
                errno.EISDIR: _("é uma pasta"),
                errno.EACCES: _("sem permissão"),
                errno.ENOSPC: _("o disco está cheio"),
            }
            raise CommandError(f"{options['file']}: {causes.get(error.errno or 0, error.strerror)}.") from error
