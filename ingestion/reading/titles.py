"""The name that people know a document by."""

import re
from urllib.parse import unquote, urlsplit

from ingestion.reading.model import Block, Content
from ingestion.reading.structure.prose import epigraph
from ingestion.reading.title_words import LONGEST_NAME, is_title

OPENING_BLOCKS = 12
LONGEST_TITLE = 300
SHORTENED_CHARACTERS = 100

_MODULE = re.compile(
    r"(?:(?P<sub>sub)-?)?m[óo]dulo \d+(?:\.\d+)*(?: ?[A-Z]\b)?(?P<name> ?[-–—:] .+| (?-i:[A-Z]).+)?", re.I
)
_KIND_OF_SUBMODULE = re.compile(
    r"responsabilidades|procedimental|operacional|requisitos|critérios|metodologia|indicadores|definição", re.I
)
_STANDARD = re.compile(r"(?:NR|NBR|RBAC|NORMAM|NORMA REGULAMENTADORA)\b\D{0,8}\d[\d.]*\b.*(?<![.;:,])")
_ACT_IN_LOWER_CASE = re.compile(
    r"(?:lei|decreto|resolução|portaria|instrução|deliberação|circular|despacho|edital|parecer|nota técnica|ofício"
    r"|acórdão|súmula|provimento|ato)\b[^\d|]{0,40}?\bn\.? ?[º°o]?\.? ?\d[^|]*",
    re.IGNORECASE,
)


def title_of(content: Content, file_format: str, url: str) -> str:
    """Many laws are titled with a file's name ("L13709") or not at all: their own first words serve better."""
    given = content.title
    if file_format != "pdf" and (" " in given or given.isalpha()):
        return given
    opening = content.blocks[:OPENING_BLOCKS]
    # A norm that is wholly struck keeps its name.
    lines = [block.text for block in sorted(opening, key=lambda block: not block.in_force)]
    if file_format == "pdf":
        title = _official_name(lines) or _descriptive_name(lines, given) or file_name(url)
    else:
        title = _official_name(lines) or _heading(opening) or given
    return title.rstrip(".")[:LONGEST_TITLE]


def file_name(url: str) -> str:
    """For a PDF with no words to name it by."""
    name = unquote(urlsplit(url).path.rpartition("/")[2])
    return " ".join(name[:-4].replace("_", " ").split()) if name.lower().endswith(".pdf") and name.isprintable() else ""


def _official_name(lines: list[str]) -> str:
    for at, line in enumerate(lines):
        if epigraph(line) or (len(line) <= LONGEST_NAME and _STANDARD.fullmatch(line)):
            return line
        if (module := _MODULE.fullmatch(line)) and module["sub"] and len(line) <= LONGEST_NAME:
            return _module_name(module, lines[at + 1 :])
    return ""


def _module_name(module: re.Match[str], following: list[str]) -> str:
    """ONS publishes several documents for one submodule, which differ only in their kind."""
    kinds = [f"({line})" for line in following[:3] if _KIND_OF_SUBMODULE.fullmatch(line)]
    names = [line for line in following[:2] if not _KIND_OF_SUBMODULE.fullmatch(line) and _is_name(line)]
    subject = [] if module["name"] else [f"– {name}" for name in names[:1]]
    return " ".join([module[0], *subject, *kinds[:1]])


def _is_name(line: str) -> bool:
    return len(line) <= LONGEST_NAME and " | " not in line and is_title(line)


def _heading(opening: list[Block]) -> str:
    return next((block.text for block in sorted(opening, key=lambda block: not block.in_force) if block.heading), "")


def _descriptive_name(lines: list[str], given: str) -> str:
    """`given` is what the file's largest type, or its title field, says."""
    names = [line for line in lines if _is_name(line)]
    numbered = [line for line in names if _ACT_IN_LOWER_CASE.fullmatch(line) or _MODULE.fullmatch(line)]
    if given and not any(given in line or line in lines[:3] for line in numbered[:1] if line not in given):
        return given
    first = next(iter(numbered or filter(is_title, lines)), "")
    return first if len(first) <= LONGEST_NAME else first[:SHORTENED_CHARACTERS].rpartition(" ")[0] + "…"
