"""The list of DATTA's own commands, read from their source because loading them takes a second and needs a home."""

import ast
import shutil
import textwrap
from collections.abc import Iterator
from pathlib import Path

from datta.cli import PLAIN_COMMANDS
from datta.packages import own_files


def overview() -> str:
    summaries = {name: summary for name, (_, summary) in PLAIN_COMMANDS.items()}
    commands = sorted(own_files("management/commands/[!_]*.py"), key=lambda path: path.stem)
    summaries |= {path.stem: next(_help_texts(path), "") for path in commands}
    column = max(map(len, summaries)) + 4
    width = max(shutil.get_terminal_size().columns, 60)
    rows = [
        textwrap.fill(summary, width, initial_indent=f"  {name}".ljust(column), subsequent_indent=" " * column)
        or f"  {name}"
        for name, summary in summaries.items()
    ]
    return "\n".join(
        [
            "DATTA monitora fontes oficiais e diz qual dispositivo mudou.",
            "\nUso: datta COMANDO [opções]\n",
            *rows,
            "\nPara começar: datta up --demo",
            "Opções de um comando: datta COMANDO --help. Comandos do Django: datta help --commands.",
        ]
    )


def _help_texts(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "help":
            yield from (str(part.value) for part in ast.walk(node.value) if isinstance(part, ast.Constant))
