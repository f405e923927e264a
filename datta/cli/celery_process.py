"""What a Celery worker and beat need before they start. Celery's own command line would load a shell's libraries."""

import warnings
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from celery import bootsteps, signals
from celery.exceptions import SecurityWarning
from django.utils.translation import gettext as _

from datta.celery import app
from datta.cli import loading, preloading

_TOUCH_SECONDS = 10.0


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--alive-file", type=Path, help=_("arquivo atualizado enquanto o processo fala com o Redis, para health checks")
    )


def prepare(alive_file: Path | None) -> None:
    warnings.filterwarnings("ignore", category=SecurityWarning)  # it advises an option that `datta worker` lacks
    if alive_file:
        _touch_while_connected(alive_file)
    with loading():
        preloading.for_tasks()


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
