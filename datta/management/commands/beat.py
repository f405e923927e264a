from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.utils.translation import gettext as _

from datta.cli import celery_process


class Command(BaseCommand):
    help = _("Executa o agendador.")
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        celery_process.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        celery_process.run(["beat"], options["alive_file"])
