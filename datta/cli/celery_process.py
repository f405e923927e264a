"""What a Celery worker and beat need before they start. Celery's own command line would load a shell's libraries."""

import os
import warnings
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path
from typing import Any

from celery import bootsteps, signals
from celery.exceptions import SecurityWarning
from django.utils.translation import gettext as _

from datta.celery import app
from datta.cli import loading

_TOUCH_SECONDS = 10.0
_IMPORTED_LATE = (
    "celery.app.amqp",
    "celery.app.control",
    "celery.app.log",
    "celery.apps.worker",
    "celery.concurrency.prefork",
    "celery.worker.components",
    "celery.worker.consumer",
    "cffi.cparser",  # with which each process of a pool asks to die with its parent
    "kombu.transport.redis",
    "monitor.accounts.scoped_db.compiler",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--alive-file", type=Path, help=_("arquivo atualizado enquanto o processo fala com o Redis, para health checks")
    )


def prepare(alive_file: Path | None) -> None:
    warnings.filterwarnings("ignore", category=SecurityWarning)  # it advises an option that `datta worker` lacks
    if alive_file:
        _touch_while_connected(alive_file)
    with loading():
        load()


def load() -> None:
    """Import before any fork what each process would otherwise import for itself."""
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every view into every worker
    for module in _IMPORTED_LATE:
        import_module(module)
    app.loader.import_default_modules()


def _touch_while_connected(path: Path) -> None:
    class Touch(bootsteps.StartStopStep):
        """A worker's consumer starts its steps on connecting and stops them on losing the connection."""

        requires = ("celery.worker.consumer.tasks:Tasks",)
        entry: Any = None

        def start(self, parent: Any) -> None:
            path.touch()
            self.entry = parent.timer.call_repeatedly(_TOUCH_SECONDS, path.touch)

        def stop(self, parent: Any) -> None:
            if self.entry:
                self.entry.cancel()

    app.steps["consumer"].add(Touch)
    signals.after_task_publish.connect(lambda **_: path.touch(), weak=False)  # beat has no consumer
