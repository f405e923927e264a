from typing import Any

from celery import signals
from django.core.management import BaseCommand, CommandParser
from django.utils.translation import gettext as _

from datta.celery import app
from datta.cli import celery_process


class Command(BaseCommand):
    help = _("Executa o agendador.")
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        celery_process.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        signals.beat_init.connect(_tick_now)
        celery_process.prepare(options["alive_file"])
        app.Beat(quiet=True).run()


def _tick_now(**_: Any) -> None:
    """On a new database, beat would wait a whole interval first."""
    entry = app.conf.beat_schedule["dispatch"]
    app.send_task(entry["task"], expires=entry["options"]["expire_seconds"])
