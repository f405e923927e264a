"""`datta extract` and `datta diff`: read files as the workers do, with no database."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from datta.cli import file_commands as cli
from ingestion.diff import compare
from ingestion.reading import Reading


def extract(argv: list[str]) -> int:
    parser = cli.new_parser("extract", "Mostra o que o DATTA lê em um arquivo.")
    parser.add_argument("file", metavar="ARQUIVO", type=Path, help="página ou documento a ler")
    return cli.run_command(_extract, parser, argv)


def diff(argv: list[str]) -> int:
    parser = cli.new_parser("diff", "Mostra o que mudou. Termina com 0 (iguais), 1 (mudou) ou 2 (erro).")
    parser.add_argument("old", metavar="ANTIGO", type=Path, help="versão anterior")
    parser.add_argument("new", metavar="NOVO", type=Path, help="versão nova")
    return cli.run_command(_diff, parser, argv)


def _extract(arguments: argparse.Namespace) -> int:
    reading = cli.read_or_fail(arguments.file, arguments.url)
    if reading.unreadable:
        raise cli.TroubleError(f"{arguments.file}: {reading.unreadable}")
    provisions = [provision._asdict() for provision in reading.provisions]
    answer = {"title": reading.title, "text": reading.text, "provisions": provisions}
    cli.print_lines([cli.to_json(answer)] if arguments.json else _reading_lines(reading))
    return cli.SAME


def _diff(arguments: argparse.Namespace) -> int:
    difference = compare(cli.read_or_fail(arguments.old, arguments.url), cli.read_or_fail(arguments.new, arguments.url))
    cli.print_lines([cli.to_json(difference.as_json())] if arguments.json else cli.difference_lines(difference))
    return cli.CHANGED if difference.changed else cli.SAME


def _reading_lines(reading: Reading) -> Iterator[str]:
    yield cli.paint(reading.title or "(sem título)", cli.BOLD)
    path = None
    for provision in reading.provisions:
        if provision.path != path:
            path = provision.path
            yield "\n" + cli.paint(path, cli.CYAN)
        yield cli.indent(
            cli.paint(provision.text) if provision.in_force else cli.paint(f"[sem vigência] {provision.text}", cli.DIM)
        )
