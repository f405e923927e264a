"""`datta up`: everything in the foreground, until a signal stops it."""

import argparse
import os
import signal
import sys
from typing import NoReturn

from datta import config
from datta.cli import PLAIN_COMMANDS
from datta.cli.arguments import default_process_count, process_count, whole_number
from datta.demo import launch as demo
from datta.embedded.stack import Stack
from datta.embedded.supervisor import Supervisor
from datta.errors import SetupError


def up(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` asks that it stay ignored
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        _serve(options)
    except KeyboardInterrupt:
        return 0
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise SetupError(
            f"{error.strerror}{where}. Confira o espaço em disco e as permissões de DATTA_HOME."
        ) from error


def _serve(options: argparse.Namespace) -> NoReturn:
    env = demo.environment(os.environ) if options.demo else os.environ
    settings = config.load(env)
    with Supervisor(settings.home) as supervisor:
        stack = Stack(supervisor, settings, env, options.port)
        stack.start_services()
        stack.prepare()
        notes = [f"Dados em {settings.home}. Ctrl-C encerra."]
        if options.demo:
            notes.insert(0, demo.start(supervisor, stack))
        stack.start_processes(options.workers)
        print(f"\nDATTA no ar em {stack.url}/", *notes, sep="\n", flush=True)
        try:
            supervisor.watch()
        finally:
            print("Encerrando…", file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="datta up", description=PLAIN_COMMANDS["up"][1])
    parser.add_argument(
        "--port",
        type=whole_number(0, 65535),
        default=config.DEFAULT_PORT,
        help="porta em 127.0.0.1; 0 escolhe uma livre (padrão: %(default)s)",
    )
    parser.add_argument(
        "--workers",
        type=process_count,
        default=default_process_count(),
        metavar="N",
        help="processos de coleta, e outros tantos de leitura (padrão: %(default)s)",
    )
    parser.add_argument(
        "--demo", action="store_true", help="monitora um portal fictício local, com dados à parte e sem internet"
    )
    return parser
