"""Finds the fatal error that a server's script prints where it stops writing a page."""

import re
from collections.abc import Callable
from html import unescape

from ingestion.reading.decoding import decode
from ingestion.reading.wording import ARTICLE_START

TAIL_BYTES = 96_000  # room for a long stack trace
LONGEST_GAP = 1200  # characters between two recognised parts of one error report
LONGEST_AFTERWORD = 2000  # characters after the last of them
PROSE_WORDS = 3  # this many Portuguese words after an error mean that the page went on
LONGEST_QUOTE = 160

# Looked for in the bytes first, so that an ordinary page costs little. One scan for a key rules out all its hints.
_HINTS = {
    b"rror": (b"atal error", b"arse error", b"rror '", b"Error", b"ritical error", b"oftware error", b"emplate error"),
    b"rro ": (b"rro fatal", b"rro '", b"rro cr\xc3\xadtico"),
    b".asp": (b".asp, li", b".asp</"),
    **{hint: (hint,) for hint in (b"Exception", b"Traceback", b"ORA-", b"SQL", b"no Aplicativo", b".rb:")},
}
_REPORT = re.compile(
    "|".join(
        (
            # PHP and WordPress
            r"(?:PHP |\( ! \) )?(?:(?:(?:Catchable|Recoverable) f|F)atal error|Parse error|Erro fatal) ?:"
            r"(?:(?s:.{0,1500}?)\bon line \d+)?",
            r"thrown in \S+ on line \d+|#\d+ (?:\{main\}|\S+\(\d+\): .*)",
            r"There has been a critical error on .*",
            r"(?:Há|Houve|Ocorreu) um erro crítico n(?:o seu|este) site(?s:.{0,99})",
            # ASP and ASP.NET
            r"(?:[A-ZÀ-Ú][\w .()]{0,70} )?error? '(?:8[0-9a-fA-F]{7}|ASP \d{4}[^']*)'",
            r"\S+\.(?:asp|inc), lin(?:e|ha) \d+",
            r"Server Error in '[^']*' Application|Erro de Servidor no Aplicativo '[^']*'",
            r"(?:Version Information|Informações sobre a Versão):\sMicrosoft \.NET.*",
            # Exceptions and stack frames of Java, .NET, Python, JavaScript and Ruby
            r"\[?(?:[A-Za-z_]\w*\.){0,9}[A-Z]\w*(?:Exception|Error)(?: \(0x\w+\))?(?:: .*|$)(?<![”\"]\.)",
            r"(?:at|em) (?:[\w$<>`/]+\.)+[\w$<>`]+ ?\(.*\)(?: (?:in|na) .*| ~?\[.*\])?$",
            r"Traceback \(most recent call last\)|File \"[^\"]+\", line \d+.*|\S+\.rb:\d+:in .*",
            r"FreeMarker template error|HTTP Status 500\b.*|(?:500 )?Internal Server Error$",
            # ColdFusion, Lucee and Perl
            r"Error Occurred While Processing Request|The error occurred in \S+ ?: line \d+",
            r"Lucee [\d.]+ Error|Software error:",
            # A database's own words, as `die(mysql_error())` prints them
            r"SQLSTATE\[\w+\].*|ORA-\d{5}: .*|You have an error in your SQL syntax.*|MySQL server has gone away",
        )
    ).join((r"(?:(?<![\w.])|(?=Fatal error))(?:", ")")),
    re.MULTILINE,
)
_UNSEEN = re.compile(rb"<(script|style|footer)\b(?:[^<]++|<(?!/\1))*+</\1\s*>", re.IGNORECASE)
_QUOTING_TAG = re.compile(r"<(?:blockquote|q|samp|kbd)\b[^<>]*>", re.IGNORECASE)
_BREAKING_TAG = re.compile(r"</?(?:p|br|div|h[1-6r]|li|t[rdh]|pre|title|body|html|font|main)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z!][^<>]*>")
_ARTICLE = re.compile(rf"^{ARTICLE_START}", re.MULTILINE)
_PORTUGUESE = re.compile(r"(?<!\S)(?:d[aeo]s?|n[ao]s|na|em|que|para|com|por|pel[ao]|não|ser[áã]o?|uma?|[oeéà])(?= )")
_INTRODUCES = re.compile(r"(?:[:“«‘]|(?<!\S)[\"'])\s*\Z")
_ENDS_QUOTATION = re.compile(r"[”»]")


def closing_error(data: bytes, *, is_left_open: Callable[[], bool]) -> str:
    """The first words of the error in which a page or text ends; nothing when it goes on, or only quotes one."""
    tail = data[-TAIL_BYTES:]
    # An article after an error means that the page went on, so hints before the last one do not count.
    if not _has_hint(tail[max(tail.rfind(b">Art. ") - LONGEST_AFTERWORD, 0) :]):
        return ""
    if not _has_hint(tail := _UNSEEN.sub(b"", tail)):
        return ""
    text = _visible_text(decode(tail)[0])
    if not _REPORT.search(text, max(len(text) - 2 * LONGEST_AFTERWORD, 0)):
        return ""
    reports = list(_REPORT.finditer(text))
    if not reports or _goes_on(text[reports[-1].end() :]):
        return ""
    first = reports.pop()
    while reports and _is_one_report(text[reports[-1].end() : first.start()]):
        first = reports.pop()
    before = text[: first.start()]
    starts_line = not before.rpartition("\n")[2].strip()
    if (not starts_line or _INTRODUCES.search(before[-20:])) and not is_left_open():
        return ""
    return " ".join(text[first.start() : first.start() + LONGEST_QUOTE].split())


def reports_error(line: str) -> bool:
    return bool(_REPORT.match(line))


def _has_hint(data: bytes) -> bool:
    return any(hint in data for key, hints in _HINTS.items() if key in data for hint in hints)


def _visible_text(markup: str) -> str:
    text = _BREAKING_TAG.sub("\n", _QUOTING_TAG.sub("“", markup))
    lines = (" ".join(line.split()) for line in unescape(_TAG.sub("", text)).splitlines())
    return "\n".join(filter(None, lines))


def _goes_on(after: str) -> bool:
    return (
        len(after) > LONGEST_AFTERWORD
        or bool(_ARTICLE.search(after) or _ENDS_QUOTATION.search(after))
        or len(_PORTUGUESE.findall(after)) >= PROSE_WORDS
    )


def _is_one_report(gap: str) -> bool:
    return len(gap) <= LONGEST_GAP and not _ARTICLE.search(gap) and not _ENDS_QUOTATION.search(gap)
