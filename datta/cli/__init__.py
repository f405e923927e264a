"""The `datta` program. Imports wait until a command needs them, so that the light commands start at once."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from datta.errors import SetupError

# Commands that run without Django: the module with a function of that name, and the line shown in the help.
PLAIN_COMMANDS = {
    "up": ("datta.cli.up", "Inicia tudo: banco de dados, Redis, site, agendador e workers."),
    "extract": ("datta.cli.documents", "Mostra o que o DATTA lê em um arquivo."),
    "diff": ("datta.cli.documents", "Mostra o que mudou entre dois arquivos."),
    "norm": ("datta.cli.norms", "Mostra que norma é um arquivo, e o que ela cita e altera."),
    "consolidate": ("datta.cli.norms", "Mostra o que um ato faria a uma lei."),
    "mcp": ("datta.cli.agents", "Atende um agente de IA pelo Model Context Protocol, só para leitura."),
}


def main(argv: list[str] | None = None) -> int:
    try:
        return _dispatch(sys.argv[1:] if argv is None else argv)
    except SetupError as error:
        print(f"datta: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # `datta … | head`; without this, the last flush complains again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _dispatch(argv: list[str]) -> int:
    if argv[:1] != ["web"]:
        gc.set_threshold(50_000)  # reading a law makes thousands of objects and few cycles, so collect less often
    match argv:
        case [] | ["-h" | "--help" | "help"]:
            from datta.cli.overview import overview

            print(overview())
        case ["--version" | "version"]:
            from importlib.metadata import version

            print(f"datta {version('datta-monitor')}")
        case ["help", name] if name in PLAIN_COMMANDS:
            return _dispatch([name, "--help"])
        case [name, *arguments] if name in PLAIN_COMMANDS:
            return int(getattr(import_module(PLAIN_COMMANDS[name][0]), name)(arguments))
        case _:
            with loading():
                from datta.cli.management import manage, set_up

                set_up()
            manage(argv)
    return 0


@contextmanager
def loading() -> Iterator[None]:
    """Hide what is imported here from the garbage collector: starting is faster, and forks share the memory."""
    gc.disable()
    try:
        yield
    finally:
        # Python's cache of attribute lookups holds thousands of names, and a fork that evicts one copies its page.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        gc.freeze()
        gc.enable()
