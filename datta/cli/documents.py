"""`datta extract` and `datta diff`: read files as the workers do, with no database."""

import argparse
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NoReturn

from ingestion.diff import Difference, Kind, LinkChange, ProvisionChange, Segment, compare, redline
from ingestion.diff.model import KIND_LABELS
from ingestion.reading import Reading, read

SAME, CHANGED, TROUBLE = 0, 1, 2
CONTEXT_CHARS = 160
LINKS_SHOWN = 50
ASIDE_SHOWN = 50

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"
KIND_COLOURS = {Kind.ADDED: GREEN, Kind.MODIFIED: YELLOW, Kind.REVOKED: RED, Kind.REMOVED: RED}
# Control and bidirectional characters would let a source rewrite what the terminal shows.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class TroubleError(Exception):
    """The command cannot answer; the message says why."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # The library's own message is in English.
        raise TroubleError(f"argumentos inválidos. Uso: {self.format_usage().partition(': ')[2]}")


def extract(argv: list[str]) -> int:
    """Show what DATTA reads in a file."""
    parser = _parser("extract", "Mostra o que o DATTA lê em um arquivo.")
    parser.add_argument("file", metavar="ARQUIVO", type=Path, help="página ou documento a ler")
    return _run(_extract, parser, argv)


def diff(argv: list[str]) -> int:
    """Show what changed between two files."""
    parser = _parser("diff", "Mostra o que mudou. Termina com 0 (iguais), 1 (mudou) ou 2 (erro).")
    parser.add_argument("old", metavar="ANTIGO", type=Path, help="versão anterior")
    parser.add_argument("new", metavar="NOVO", type=Path, help="versão nova")
    return _run(_diff, parser, argv)


def _parser(name: str, description: str) -> argparse.ArgumentParser:
    parser = _Parser(prog=f"datta {name}", description=description, add_help=False)
    parser.add_argument("-h", "--help", action="help", help="mostra esta ajuda")
    parser.add_argument("--url", default="", help="endereço contra o qual os links relativos são resolvidos")
    parser.add_argument("--json", action="store_true", help="responde em JSON")
    return parser


def _run(command: Callable[[argparse.Namespace], int], parser: argparse.ArgumentParser, argv: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # JSON is UTF-8 everywhere; a terminal gets what it can show.
        sys.stdout.reconfigure(encoding="utf-8" if "--json" in argv else None, errors="replace")
    try:
        return command(parser.parse_args(argv))
    except TroubleError as error:
        print(f"{parser.prog}: {_safe(' '.join(str(error).split()))}", file=sys.stderr)
        return TROUBLE


def _extract(arguments: argparse.Namespace) -> int:
    reading = _read(arguments.file, arguments.url)
    if reading.unreadable:
        raise TroubleError(f"{arguments.file}: {reading.unreadable}")
    provisions = [provision._asdict() for provision in reading.provisions]
    answer = {"title": reading.title, "text": reading.text, "provisions": provisions}
    _print([_json(answer)] if arguments.json else _reading_lines(reading))
    return SAME


def _diff(arguments: argparse.Namespace) -> int:
    difference = compare(_read(arguments.old, arguments.url), _read(arguments.new, arguments.url))
    _print([_json(difference.as_json())] if arguments.json else _difference_lines(difference))
    return CHANGED if difference.changed else SAME


def _read(file: Path, url: str) -> Reading:
    try:
        data = file.read_bytes()
    except OSError as error:
        causes = {FileNotFoundError: "não existe", IsADirectoryError: "é uma pasta", PermissionError: "sem permissão"}
        raise TroubleError(f"{file}: {causes.get(type(error), error.strerror)}") from error
    reading = read(data, url)
    if reading.incomplete:
        raise TroubleError(f"{file}: {reading.incomplete}")
    return reading


def _print(lines: Iterable[str]) -> None:
    print("\n".join(lines), flush=True)


def _json(answer: dict[str, Any]) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(answer, ensure_ascii=False))


def _safe(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text)


def _paint(text: str, style: str = "") -> str:
    coloured = style and sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{style}m{_safe(text)}\x1b[0m" if coloured else _safe(text)


def _indent(text: str) -> str:
    return "    " + text.replace("\n", "\n    ")


def _reading_lines(reading: Reading) -> Iterator[str]:
    yield _paint(reading.title or "(sem título)", BOLD)
    path = None
    for provision in reading.provisions:
        if provision.path != path:
            path = provision.path
            yield "\n" + _paint(path, CYAN)
        yield _indent(_paint(provision.text) if provision.in_force else _paint(f"[sem vigência] {provision.text}", DIM))


def _difference_lines(difference: Difference) -> Iterator[str]:
    yield _paint(difference.summary, BOLD)
    for change in difference.provisions:
        yield "\n" + _change_title(change)
        yield _indent("".join(map(_segment, redline(change.old, change.new))))
    for link in difference.links[:LINKS_SHOWN]:
        yield from _link_lines(link)
    if len(difference.links) > LINKS_SHOWN:
        yield _paint(f"\nMostrados {LINKS_SHOWN} de {len(difference.links)} links; --json traz todos.", DIM)
    for region, changes in groupby(difference.aside[:ASIDE_SHOWN], key=attrgetter("region")):
        yield f"\n{_paint('Mudança menor', BOLD)} · {_paint(region, DIM)}"
        yield from (_indent("".join(map(_segment, redline(change.old, change.new)))) for change in changes)
    if len(difference.aside) > ASIDE_SHOWN:
        yield _paint(f"\nMostradas {ASIDE_SHOWN} de {len(difference.aside)} mudanças menores; --json traz todas.", DIM)


def _change_title(change: ProvisionChange) -> str:
    word, colour = KIND_LABELS[change.kind], KIND_COLOURS.get(change.kind, CYAN)
    if change.old_path:
        word = "mudou de lugar" if change.has_only_moved else word
        word += f" (era {change.old_path})" if change.old_path != change.path else ""
    parts = [_paint(change.path, BOLD), _paint(word, colour)]
    return " · ".join([*parts, _paint(change.amended_by, DIM)] if change.amended_by else parts)


def _segment(segment: Segment) -> str:
    kind, text = segment
    if kind == "same":
        long = len(text) > 3 * CONTEXT_CHARS
        head, tail = text[:CONTEXT_CHARS].rpartition(" ")[0], text[-CONTEXT_CHARS:].partition(" ")[2]
        return _paint(head) + _paint(" […] ", DIM) + _paint(tail) if long else _paint(text)
    words = text.rstrip()
    marked = _paint(f"[-{words}-]", RED) if kind == "removed" else _paint(f"{{+{words}+}}", GREEN)
    return marked + _paint(text[len(words) :])


def _link_lines(link: LinkChange) -> Iterator[str]:
    yield f"\n{_paint('Imagem' if link.is_image else 'Link', BOLD)} · {_paint(link.text or '(sem texto)')}"
    if link.old:
        yield _indent(_segment(Segment("removed", link.old)))
    if link.new:
        yield _indent(_segment(Segment("added", link.new)))
