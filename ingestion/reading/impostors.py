"""Tells a document from what a server sends in its place with status 200: a firewall, login or error page."""

import re
from dataclasses import dataclass
from functools import cached_property

from ingestion.reading.completeness import CLOSED, CUT_PAGE
from ingestion.reading.error_wording import (
    NOTHING_LISTED,
    NUMBERED_STATUS_LINE,
    STATUS_LINE,
    TROUBLE,
    explains_an_error,
)
from ingestion.reading.model import ASKS_PASSWORD, CHALLENGES, SCRIPTED, TRACES_REQUEST, Reading
from ingestion.reading.script_errors import reports_error
from ingestion.reading.status_notices import states_status
from ingestion.reading.wording import names_document, names_file

# Sizes, in characters.
NOTICE_CHARACTERS = 1500  # error pages are short
ERROR_NOTICE_CHARACTERS = 600  # a longer page may be an article about an error
LOGIN_CHARACTERS = 750  # a longer page may only have a login box beside its text
ACCESS_CHECK_CHARACTERS = 3000  # a login page that replaces a known one may add terms of use
COLLAPSE_CHARACTERS = 400  # a page that loses less than this may simply have been rewritten
COLLAPSE_UNDER_HEADING_CHARACTERS = 800
VOCABULARY_CHARACTERS = 200_000

# Counts.
HEADING_LINES = 2
OPENING_LINES = 3  # where a notice says what it has to say
SEARCHED_LINES = 20
LIST_DOCUMENTS = 2  # a page that links this many documents is a list
QUOTED_ARTICLES = 2  # a firewall's warning may quote this many from the penal code
SHELL_LINES = 3
SCRIPT_REQUEST_WORDS = 25  # "Ative o JavaScript para…"
LOADING_WORDS = 8  # "Carregando…"
SITE_NAME_WORDS = 4

# Shares of the earlier page, or of what it lost.
MOST = 0.5
ERROR_NOTICE_LOSS = 1 / 3
COLLAPSE_LOSS = 0.6
SILENT_COLLAPSE_LOSS = 0.9  # when nothing came in its place
COLLAPSE_GAIN = 0.25
UNRELATED_WORDS = 0.1
LIST_LINKS = 0.25  # of a list's links, those that lead to documents

# Servers word their errors in these formats; a whole PDF or spreadsheet is always a document.
_ERROR_FORMATS = ("html", "txt", "json", "xml", "feed")
_ACCESS_CHECKS = frozenset({ASKS_PASSWORD, CHALLENGES})
_WORD = re.compile(r"\w{4,}")

_HINT = "Pode ser uma página de bloqueio, de manutenção ou de erro."
_CANNOT_BE_SHOWN = f"A página diz que o conteúdo não pode ser exibido. {_HINT}"


class _Outline:
    """One reading as the rules see it. Each property is a rule that needs no earlier version."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.lines = [provision.text for provision in reading.provisions]  # a law wholly struck is still that law
        self.size = sum(map(len, self.lines))
        self.remarks = [provision.text for provision in reading.provisions if not provision.article]
        links = [link for link in reading.links if not link.is_image]
        self.links = len(links)
        self.documents = sum(names_file(link.url) or names_document(link.text) for link in links)
        self.is_list = self.documents >= LIST_DOCUMENTS

    @property
    def is_headed_by_http_status(self) -> bool:
        headlines = [*re.split(" [|—–] ", self.reading.title), *self.lines[:1]]
        patterns = [STATUS_LINE] if self.is_list else [STATUS_LINE, NUMBERED_STATUS_LINE]
        return any(pattern.fullmatch(line) for pattern in patterns for line in headlines)

    @property
    def is_login_form(self) -> bool:
        return ASKS_PASSWORD in self.reading.traits and self.size < LOGIN_CHARACTERS and not self.documents

    @property
    def is_error_notice(self) -> bool:
        explains = self.size < ERROR_NOTICE_CHARACTERS and explains_an_error(self.remarks)
        return explains and not states_status(self.remarks[1:], under_its_title=False)


class _OwnLines:
    """The lines that one page has and the other lacks."""

    def __init__(self, page: _Outline, other: _Outline) -> None:
        known = set(other.lines)
        self.lines = [line for line in page.lines if line not in known]
        self.size = sum(map(len, self.lines))
        self.words = _vocabulary(self.lines)


@dataclass
class _Replacement:
    """A page that has none of the articles of the one before it. Each property is one rule."""

    page: _Outline
    before: _Outline

    @cached_property
    def lost(self) -> _OwnLines:
        return _OwnLines(self.before, self.page)

    @cached_property
    def gained(self) -> _OwnLines:
        return _OwnLines(self.page, self.before)

    @property
    def new_traits(self) -> frozenset[str]:
        return self.page.reading.traits - self.before.reading.traits

    @property
    def keeps_heading(self) -> bool:
        pairs = (self.page, self.before), (self.before, self.page)
        return any(line in other.lines[:HEADING_LINES] for one, other in pairs for line in one.lines[:1])

    @property
    def is_status_notice(self) -> bool:
        title, earlier = self.page.reading.title, self.before.reading.title
        openings = [title, *self.page.lines[:HEADING_LINES]]
        names = filter(None, [earlier, *self.before.lines[:1]])
        keeps_title = self.keeps_heading or any(name in opening for name in names for opening in openings)
        return (
            self.gained.size < NOTICE_CHARACTERS
            and (self.keeps_heading or not self.page.is_list or len(self.page.lines) <= OPENING_LINES)
            and self.new_traits.isdisjoint({ASKS_PASSWORD, TRACES_REQUEST})
            and states_status(self.gained.lines[:SEARCHED_LINES], under_its_title=keeps_title)
        )

    @property
    def is_reworded(self) -> bool:
        lost, gained = self.lost, self.gained
        return len(lost.words & gained.words) > MOST * len(lost.words) and gained.size > MOST * lost.size

    @property
    def is_message_in_another_format(self) -> bool:
        new, old = self.page.reading.format, self.before.reading.format
        if new == old:
            return False
        if new == "html":
            return old != "txt" or self.page.size < NOTICE_CHARACTERS
        is_single_column = new == "txt" and old == "csv" and len(self.page.lines) > 1
        return self.page.size < COLLAPSE_CHARACTERS and not is_single_column

    @property
    def is_error_notice(self) -> bool:
        return (
            self.gained.size < ERROR_NOTICE_CHARACTERS
            and explains_an_error(self.gained.lines[:OPENING_LINES])
            and not explains_an_error(self.lost.lines[:SEARCHED_LINES])
            and self.lost.size > ERROR_NOTICE_LOSS * self.before.size
            and len(self.lost.lines) >= len(self.gained.lines)
            and self.page.documents <= MOST * self.before.documents
        )

    @property
    def mostly_stands(self) -> bool:
        return self.lost.size < MOST * self.before.size

    @property
    def is_access_check(self) -> bool:
        is_bare = self.page.size < ACCESS_CHECK_CHARACTERS and not self.page.is_list
        return bool(self.new_traits & _ACCESS_CHECKS) and is_bare and not self.mostly_stands

    @property
    def is_still_a_list(self) -> bool:
        return self.page.documents >= min(LIST_LINKS * self.page.links, self.before.documents) > 0

    @property
    def is_emptied_list(self) -> bool:
        gained = self.gained.lines[:OPENING_LINES]
        says_so = not gained or any(map(NOTHING_LISTED.search, gained))
        return self.keeps_heading and bool(self.before.documents) and says_so

    @property
    def has_collapsed(self) -> bool:
        lost, gained = self.lost, self.gained
        return (
            lost.size >= (COLLAPSE_UNDER_HEADING_CHARACTERS if self.keeps_heading else COLLAPSE_CHARACTERS)
            and gained.size < COLLAPSE_GAIN * lost.size
            and lost.size > self.before.size * (COLLAPSE_LOSS if gained.lines else SILENT_COLLAPSE_LOSS)
        )

    @property
    def reports_trouble(self) -> bool:
        said = [self.page.reading.title, *self.gained.lines[:SEARCHED_LINES]]
        return any(map(TROUBLE.search, said)) and not any(map(TROUBLE.search, self.lost.lines[:SEARCHED_LINES]))

    @property
    def lost_its_links(self) -> bool:
        was_all_links = self.before.documents > MOST * max(len(self.before.lines) - 1, 0)
        return was_all_links and not self.page.links

    @property
    def is_short_notice(self) -> bool:
        is_suspect = self.has_collapsed or (not self.keeps_heading and (self.reports_trouble or self.lost_its_links))
        return self.gained.size < NOTICE_CHARACTERS and is_suspect

    @property
    def is_unrelated(self) -> bool:
        title, earlier = _vocabulary([self.page.reading.title]), _vocabulary([self.before.reading.title])
        return (
            bool(title and earlier)
            and title.isdisjoint(earlier)
            and len(self.lost.words & self.gained.words) <= UNRELATED_WORDS * len(self.lost.words)
            and self.lost.size >= COLLAPSE_CHARACTERS
        )


def is_empty_shell(reading: Reading) -> bool:
    """Whether a page shows nothing, or next to nothing until its scripts run."""
    if reading.format != "html" or reading.unreadable or len(reading.provisions) > SHELL_LINES or _articles(reading):
        return False
    words = [word for provision in reading.provisions for word in provision.text.split()]
    if SCRIPTED not in reading.traits:
        return not any(map(str.isalnum, "".join(words))) and not reading.links
    if any(not link.is_image for link in reading.links):
        return False
    text = " ".join(words).lower()
    asks_for_scripts = len(words) <= SCRIPT_REQUEST_WORDS and "javascript" in text
    is_loading = len(words) <= LOADING_WORDS and text.endswith(("...", "…"))
    only_names_the_site = len(words) <= SITE_NAME_WORDS and text in reading.title.lower() and not reading.links
    return asks_for_scripts or is_loading or only_names_the_site or not words


def impostor_reason(new: Reading, baseline: Reading | None, url: str) -> str | None:
    """Say why `new` cannot be the document at `url`, or None when it may be."""
    if new.incomplete:
        return new.incomplete
    if baseline and new.fingerprint == baseline.fingerprint:
        return None
    if new.reader_crashed and baseline and not baseline.unreadable:
        return new.unreadable
    if new.format not in _ERROR_FORMATS:
        return None
    if baseline and (reason := _why_stopped_early(new, baseline)):
        return reason
    if _is_act(new) or (baseline and _articles(new) & _articles(baseline)):
        return None
    if new.unreadable:
        was_whole = baseline and not baseline.unreadable and baseline.format in ("html", "feed")
        return new.unreadable if was_whole else None
    page = _Outline(new)
    if baseline is None:
        return _by_itself(page) or _instead_of_named_file(page, url)
    replacement = _Replacement(page, _Outline(baseline))
    if replacement.is_status_notice:
        return None
    if reason := _by_itself(page):
        return None if reason == _by_itself(replacement.before) else reason
    return _by_comparison(replacement)


def _articles(reading: Reading) -> set[str]:
    return {provision.article for provision in reading.provisions if provision.article}


def _is_act(reading: Reading) -> bool:
    """Whether the page has articles of its own."""
    first = next((provision.article for provision in reading.provisions if provision.article), None)
    if first in (None, "1", "único"):
        return first is not None
    return len(_articles(reading)) > QUOTED_ARTICLES or len(reading.text) > NOTICE_CHARACTERS


def _why_stopped_early(new: Reading, baseline: Reading) -> str | None:
    """Why a page seems cut short: it lost its last lines and its end tags, or a script's error replaced its text."""
    if new.format != "html" or baseline.format != "html" or len(new.provisions) > len(baseline.provisions):
        return None
    lines, earlier = ({provision.text for provision in reading.provisions} for reading in (new, baseline))
    if CLOSED in baseline.traits - new.traits and baseline.provisions and baseline.provisions[-1].text not in lines:
        return CUT_PAGE if lines & earlier else None
    if len(earlier - lines) > 1 and any(map(reports_error, lines - earlier)) and not any(map(reports_error, earlier)):
        return "Parte do conteúdo deu lugar a um erro do programa que gera a página."
    return None


def _by_itself(page: _Outline) -> str | None:
    """Why the page is no document, judged without an earlier version."""
    reading = page.reading
    if is_empty_shell(reading):
        if SCRIPTED in reading.traits:
            return "A página veio sem conteúdo: ela só mostra algo depois de executar JavaScript."
        return "A página veio vazia."
    if page.size > NOTICE_CHARACTERS or reading.format not in ("html", "txt"):
        return None
    if page.is_headed_by_http_status:
        return "O servidor respondeu com uma página de erro."
    if page.is_list:
        return None
    if page.is_login_form:
        return "A página pede login e senha em vez de mostrar o conteúdo."
    if TRACES_REQUEST in reading.traits:
        return "A página traz apenas um aviso e o código da requisição, como fazem os firewalls."
    return _CANNOT_BE_SHOWN if page.is_error_notice else None


def _instead_of_named_file(page: _Outline, url: str) -> str | None:
    extension = url.partition("?")[0].partition("#")[0].rpartition(".")[2]
    expects_file = names_file(f".{extension}") and "/" not in extension
    if page.reading.format == "html" and expects_file and page.size < NOTICE_CHARACTERS and not page.documents:
        return f"O endereço indica um arquivo, mas veio uma página sem o conteúdo dele. {_HINT}"
    return None


def _by_comparison(replacement: _Replacement) -> str | None:
    """Why the page cannot be the next version of the earlier one. The first rule that applies decides."""
    new, baseline = replacement.page.reading, replacement.before.reading
    if replacement.is_reworded:
        return None
    if replacement.is_message_in_another_format:
        kind = "uma página" if new.format == "html" else "uma mensagem"
        return f"Veio {kind} no lugar do conteúdo anterior ({baseline.format.upper()}). {_HINT}"
    if _is_act(baseline):
        return f"Todos os artigos sumiram de uma vez. {_HINT}"
    if replacement.is_error_notice:
        return _CANNOT_BE_SHOWN
    if replacement.is_access_check:
        return "O conteúdo deu lugar a um pedido de login ou de verificação."
    if replacement.mostly_stands or replacement.is_still_a_list or replacement.is_emptied_list:
        return None
    if replacement.is_short_notice:
        return f"O conteúdo sumiu e restou apenas um aviso curto. {_HINT}"
    if replacement.is_unrelated:
        return f"Veio outra página, sem nada em comum com a anterior. {_HINT}"
    return None


def _vocabulary(lines: list[str]) -> set[str]:
    return set(_WORD.findall(" ".join(lines)[:VOCABULARY_CHARACTERS].lower()))
