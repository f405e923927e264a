"""What the commands that read files share: arguments, errors, and output that is safe for a terminal."""

import argparse
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NoReturn

from ingestion.diff import Difference, Kind, LinkChange, ProvisionChange, Segment, redline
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


def new_parser(name: str, description: str) -> argparse.ArgumentParser:
    parser = _Parser(prog=f"datta {name}", description=description, add_help=False)
    parser.add_argument("-h", "--help", action="help", help="mostra esta ajuda")
    parser.add_argument("--url", default="", help="endereço contra o qual os links relativos são resolvidos")
    parser.add_argument("--json", action="store_true", help="responde em JSON")
    return parser


def run_command(command: Callable[[argparse.Namespace], int], parser: argparse.ArgumentParser, argv: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # JSON is UTF-8 everywhere; a terminal gets what it can show.
        sys.stdout.reconfigure(encoding="utf-8" if "--json" in argv else None, errors="replace")
    try:
        return command(parser.parse_args(argv))
    except TroubleError as error:
        print(f"{parser.prog}: {_safe(' '.join(str(error).split()))}", file=sys.stderr)
        return TROUBLE


def read_or_fail(file: Path, url: str) -> Reading:
    try:
        data = file.read_bytes()
    except OSError as error:
        causes = {FileNotFoundError: "não existe", IsADirectoryError: "é uma pasta", PermissionError: "sem permissão"}
        raise TroubleError(f"{file}: {causes.get(type(error), error.strerror)}") from error
    reading = read(data, url)
    if reading.incomplete:
        raise TroubleError(f"{file}: {reading.incomplete}")
    return reading


def print_lines(lines: Iterable[str]) -> None:
    print("\n".join(lines), flush=True)


def to_json(answer: dict[str, Any]) -> str:
    text = json.dumps(answer, ensure_ascii=False, default=date.isoformat)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _safe(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text)


def paint(text: str, style: str = "") -> str:
    coloured = style and sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{style}m{_safe(text)}\x1b[0m" if coloured else _safe(text)


def indent(text: str) -> str:
    return "    " + text.replace("\n", "\n    ")


def difference_lines(difference: Difference) -> Iterator[str]:
    yield paint(difference.summary, BOLD)
    for change in difference.provisions:
        yield "\n" + _change_title(change)
        yield indent("".join(map(_segment, redline(change.old, change.new))))
    for link in difference.links[:LINKS_SHOWN]:
        yield from _link_lines(link)
    if len(difference.links) > LINKS_SHOWN:
        yield paint(f"\nMostrados {LINKS_SHOWN} de {len(difference.links)} links; --json traz todos.", DIM)
    for region, changes in groupby(difference.aside[:ASIDE_SHOWN], key=attrgetter("region")):
        yield f"\n{paint('Mudança menor', BOLD)} · {paint(region, DIM)}"
        yield from (indent("".join(map(_segment, redline(change.old, change.new)))) for change in changes)
    if len(difference.aside) > ASIDE_SHOWN:
        yield paint(f"\nMostradas {ASIDE_SHOWN} de {len(difference.aside)} mudanças menores; --json traz todas.", DIM)


def _change_title(change: ProvisionChange) -> str:
    word, colour = KIND_LABELS[change.kind], KIND_COLOURS.get(change.kind, CYAN)
    if change.old_path:
        word = "mudou de lugar" if change.has_only_moved else word
        word += f" (era {change.old_path})" if change.old_path != change.path else ""
    parts = [paint(change.path, BOLD), paint(word, colour)]
    return " · ".join([*parts, paint(change.amended_by, DIM)] if change.amended_by else parts)


def _segment(segment: Segment) -> str:
    kind, text = segment
    if kind == "same":
        long = len(text) > 3 * CONTEXT_CHARS
        head, tail = text[:CONTEXT_CHARS].rpartition(" ")[0], text[-CONTEXT_CHARS:].partition(" ")[2]
        return paint(head) + paint(" […] ", DIM) + paint(tail) if long else paint(text)
    words = text.rstrip()
    marked = paint(f"[-{words}-]", RED) if kind == "removed" else paint(f"{{+{words}+}}", GREEN)
    return marked + paint(text[len(words) :])


def _link_lines(link: LinkChange) -> Iterator[str]:
    yield f"\n{paint('Imagem' if link.is_image else 'Link', BOLD)} · {paint(link.text or '(sem texto)')}"
    if link.old:
        yield indent(_segment(Segment("removed", link.old)))
    if link.new:
        yield indent(_segment(Segment("added", link.new)))
