import signal
import threading
from typing import Any

from django.core.management import BaseCommand
from django.utils.translation import gettext as _

from monitor.health.watchdog.watching import Watchdog


class Command(BaseCommand):
    help = _("Vigia o banco, o Redis, o agendador e os workers, e avisa por conta própria quando um deles para.")
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        Watchdog().run(stop)
