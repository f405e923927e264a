import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.utils.translation import gettext as _

from datta.celery import app
from datta.cli import celery_process, memory
from datta.cli.arguments import default_process_count, process_count

QUEUES = {"fetch": "fetch", "ingest": "ingest", "control": "control,deliver"}
# Two, so that a slow delivery leaves one process to the scheduler's ticks.
CONTROL_PROCESSES = 2
# Ingest runs at a lower priority, so that it never delays a rate-limited request or a page that a user awaits.
INGEST_NICENESS = 5


class Command(BaseCommand):
    help = _("Executa um worker: fetch baixa, ingest lê e compara, control agenda e entrega os alertas.")
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("role", choices=QUEUES)
        parser.add_argument("--concurrency", type=process_count, metavar="N", help=_("número de processos"))
        celery_process.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        role = options["role"]
        processes = options["concurrency"] or (CONTROL_PROCESSES if role == "control" else default_process_count())
        if role == "ingest":
            _give_way()
        memory.give_back_after_tasks()
        celery_process.prepare(options["alive_file"])
        worker = app.Worker(
            hostname=f"{role}-{os.getpid()}@{socket.gethostname()}",
            queues=QUEUES[role],
            concurrency=processes,
            pool_cls="prefork",
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
            quiet=True,
        )
        worker.start()
        sys.exit(worker.exitcode)


def _give_way() -> None:
    os.nice(INGEST_NICENESS)
    # Linux may share the CPU among sessions first, and then a process's niceness counts only within its own.
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(INGEST_NICENESS))
