"""Which document an address names, and which revision of it.

Merging two different documents would hide one of them, so a name continues another only when it says so plainly.
"""

import math
import re
import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from ingestion.reading.addresses import unsigned

if TYPE_CHECKING:
    import regex

MAX_PATTERN_LENGTH = 200
MAX_PATTERN_REPEATS = 100_000
PATTERN_SECONDS = 0.05

_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?([^/?]*)(.*)", re.I | re.S)
# Decoding these would make different addresses look alike, or put control characters in a key.
_KEPT_ESCAPE = re.compile(r"%(?=[01][0-9a-f]|2[356b]|3f)", re.I)
_EXTENSION = re.compile(r"\.(?:pdf|docx?|xls[xm]?|pptx?|od[tsp]|rtf|csv|txt|zip)(?=$|[/?&;#])", re.I)
_LONGEST_NAME = 255

_GAP = r"[ _.+-]"
_START = rf"(?:{_GAP}{{1,3}}\(?|\(|^|(?<=\d))"
_NUMBER = r"(?P<number>(?:19|20)\d\d(?:[.-]\d\d(?!\d)){1,2}|\d{1,8}(?:\.\d{1,4}){0,3})"
_CORRECTED = rf"(?P<corrected>{_GAP}{{1,3}}(?:retificad|republicad)[oa](?:{_GAP}?\d{{1,2}})?)?"
_SPELT_OUT = re.compile(
    rf"{_START}(?:rev|revis[aã]o|revision|vers[aã]o|version)"
    rf"(?:{_GAP}{{0,2}}{_NUMBER}|{_GAP}{{1,2}}(?P<letter>[a-z])(?=\)?$))\)?{_CORRECTED}(?={_GAP}|$)",
    re.I,
)
_ABBREVIATED = re.compile(rf"(?<=[^ _.+-]){_GAP}{{1,3}}v{_NUMBER}{_CORRECTED}$", re.I)
_DATED = re.compile(rf"{_GAP}(?P<number>20\d\d\.(?:0[1-9]|1[0-2])){_CORRECTED}$", re.I)
# The grid operator dates the revisions of its procedures; anywhere else a date names an edition.
_GRID_PROCEDURE = re.compile(rf"subm[oó]dulo{_GAP}*\d+\.\d+", re.I)
# Beside these words "v2" is a volume, and "rev2024.07" an issue.
_SERIAL = re.compile(
    r"(?<![a-z])(?:di[aá]rio|do[uem]|dje?|boletim|revista|jornal|gazeta|informativo|anais|anu[aá]rio|cadernos?"
    r"|cole[cç][aã]o|colet[aâ]nea|livro|tomo|vol|volume|processo|autos|s[eé]rie|ano|n[º°.]?\d+)(?![a-z])",
    re.I,
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_DAY_FIRST_DATE = re.compile(r"(?<!\d)(?:(\d\d?)[._-])?(\d\d?)[._-]((?:19|20)\d\d)(?!\d)")


class Identity(NamedTuple):
    """Addresses with one key are one document; among them, the greater revision is the newer."""

    key: str
    revision: tuple[int, ...]


def identify(url: str, pattern: str = "") -> Identity:
    """Split an address into its document's key and the revision in its name; a source's `pattern` goes first."""
    host, path = _ADDRESS.findall(unsigned(url))[0]
    if "%" in path:
        path = unquote(_KEPT_ESCAPE.sub("%25", path), errors="backslashreplace")
    path = unicodedata.normalize("NFC", path)
    rest, revision = (pattern and _by_pattern(path, pattern)) or _by_habit(path) or (path, ())
    return Identity(host.lower() + rest, revision)


def check_revision_pattern(pattern: str) -> None:
    """Raise ValueError, with the reason, unless the pattern is empty or fit for `identify`."""
    if pattern:
        _compile(pattern)


@lru_cache(maxsize=512)
def _compile(pattern: str) -> "regex.Pattern[str]":
    import regex

    if len(pattern) > MAX_PATTERN_LENGTH:
        raise ValueError(f"O padrão de revisão passa de {MAX_PATTERN_LENGTH} caracteres.")
    # Counted repeats are unrolled while compiling, where no time limit applies.
    if math.prod(int(count) or 1 for count in re.findall(r"\{\s*(\d+)", pattern)) > MAX_PATTERN_REPEATS:
        raise ValueError("O padrão de revisão tem repetições demais.")
    try:
        compiled = regex.compile(pattern)
        matches_nothing = compiled.search("", timeout=PATTERN_SECONDS)
    except (regex.error, TimeoutError, MemoryError, RecursionError) as error:
        raise ValueError(f"O padrão de revisão não é uma expressão regular válida: {error}") from error
    if matches_nothing:
        raise ValueError("O padrão de revisão aceita um trecho vazio; ele deve corresponder à revisão no nome.")
    return compiled


def _by_pattern(path: str, pattern: str) -> Identity | None:
    try:
        matches = [match for match in _compile(pattern).finditer(path, timeout=PATTERN_SECONDS) if match[0]]
    except (TimeoutError, MemoryError):
        return Identity(path, ())
    if not matches:
        return None
    last = matches[-1]
    return Identity(path[: last.start()] + path[last.end() :], _order(last[0]))


def _order(part: str) -> tuple[int, ...]:
    """The numbers of a free-form revision, year first, then whatever follows them ("2" < "2a" < "10")."""
    part = _DAY_FIRST_DATE.sub(r"\3.\2.\1", part.casefold())
    suffix = re.split(r"\d", part)[-1].strip(" _.-/")
    return (*map(int, re.findall(r"\d{1,18}", part)), *map(ord, suffix))


def _by_habit(path: str) -> Identity | None:
    for extension in _EXTENSION.finditer(path):
        end = extension.start()
        start = max(path.rfind("/", 0, end), path.rfind("=", 0, end)) + 1
        if end - start <= _LONGEST_NAME and (found := _revision_in(path[start:end])):
            return Identity(path[: start + found.start()] + path[start + found.end() :], _revision(found))
    return None


def _revision_in(name: str) -> re.Match[str] | None:
    if found := _SPELT_OUT.search(name):
        is_issue = _YEAR.match(found["number"] or "") and _SERIAL.search(name)
        return None if is_issue else found
    if found := _ABBREVIATED.search(name):
        return None if _SERIAL.search(name) else found
    return _DATED.search(name) if _GRID_PROCEDURE.search(name) else None


def _revision(found: re.Match[str]) -> tuple[int, ...]:
    if not found["number"]:
        return (0, ord(found["letter"].casefold()))  # lettered drafts come before revision 1
    numbers = tuple(map(int, re.findall(r"\d+", found["number"])))
    if not found["corrected"]:
        return numbers
    return (*numbers, 0, int(re.sub(r"\D", "", found["corrected"]) or 1))
