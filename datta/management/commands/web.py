from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser
from django.utils.translation import gettext as _
from gunicorn.app.base import BaseApplication  # type: ignore[import-untyped]

from datta.cli import loading, preloading
from datta.cli.arguments import process_count
from datta.config import DEFAULT_PORT
from monitor.common import heartbeat


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, **options: object) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> object:
        with loading():
            preloading.for_pages()
        from datta.wsgi import application

        return application


class Command(BaseCommand):
    help = _("Serve o site e a API.")
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--bind", default=f"127.0.0.1:{DEFAULT_PORT}", help=_("endereço (padrão: %(default)s)"))
        parser.add_argument("--processes", type=process_count, default=1, help=_("número de processos"))

    def handle(self, *args: Any, **options: Any) -> None:
        heartbeat.beat(heartbeat.STARTING)
        Server(
            bind=options["bind"],
            workers=options["processes"],
            worker_class="gthread",
            threads=settings.WEB_THREADS + settings.WEB_WAITING_THREADS,
            proc_name="datta web",
            preload_app=True,
            graceful_timeout=5,
            loglevel="warning",
            control_socket_disable=True,
        ).run()
