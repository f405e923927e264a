"""Tells a document from what a server sends in its place with status 200: a firewall, login or error page."""

import re
from dataclasses import dataclass

from ingestion.reading.excuses import NOTHING_LISTED, NUMBERED_STATUS_LINE, STATUS_LINE, TROUBLE, makes_excuse
from ingestion.reading.model import ASKS_PASSWORD, CHALLENGES, SCRIPTED, TRACES_REQUEST, Reading
from ingestion.reading.wording import ACT_STATUS, names_document, names_file

NOTICE_CHARACTERS = 1500  # error pages are short
EXCUSE_CHARACTERS = 600  # a longer page may only be explaining what to do about an error
COLLAPSE_CHARACTERS = 400  # a page that loses less than this may simply have been rewritten

# Servers word their errors in these formats; a PDF or a spreadsheet is always a document.
_ERROR_FORMATS = ("html", "txt", "json", "xml", "feed")
_WORD = re.compile(r"\w{4,}")
_ACT_NUMBER = re.compile(r"n[º°o.]+ ?\d|\d\.\d{3}|\d/\d")

_HINT = "Pode ser uma página de bloqueio, de manutenção ou de erro."
_EXCUSED = f"A página diz que o conteúdo não pode ser exibido. {_HINT}"


@dataclass(frozen=True)
class _Outline:
    lines: list[str]  # struck ones too: a law wholly revoked is still that law
    size: int
    remarks: list[str]  # the lines outside any article
    is_act: bool
    documents: int
    links: int

    @classmethod
    def of(cls, reading: Reading) -> "_Outline":
        lines = [provision.text for provision in reading.provisions]
        links = [link for link in reading.links if not link.is_image]
        return cls(
            lines=lines,
            size=sum(map(len, lines)),
            remarks=[provision.text for provision in reading.provisions if not provision.article],
            is_act=_is_act(reading),
            documents=sum(names_file(link.url) or names_document(link.text) for link in links),
            links=len(links),
        )


def is_empty_shell(reading: Reading) -> bool:
    """Whether a page shows nothing, or next to nothing until its scripts run."""
    if reading.format != "html" or reading.unreadable or len(reading.provisions) > 3 or _articles(reading):
        return False
    words = [word for provision in reading.provisions for word in provision.text.split()]
    if SCRIPTED not in reading.traits:
        return not any(map(str.isalnum, "".join(words))) and not reading.links
    if any(not link.is_image for link in reading.links):
        return False
    text = " ".join(words).lower()
    is_placeholder = len(words) <= 25 and ("javascript" in text or (len(words) <= 8 and text.endswith(("...", "…"))))
    only_names_the_site = len(words) <= 4 and text in reading.title.lower() and not reading.links
    return is_placeholder or only_names_the_site or not words


def impostor_reason(new: Reading, baseline: Reading | None, url: str) -> str | None:
    """Say why `new` cannot be the document at `url`, or None when it may be."""
    if baseline and new.fingerprint == baseline.fingerprint:
        return None
    if new.reader_crashed and baseline and not baseline.unreadable:
        return new.unreadable
    if new.format not in _ERROR_FORMATS or _is_act(new) or (baseline and _articles(new) & _articles(baseline)):
        return None
    if new.unreadable:
        was_whole = baseline and not baseline.unreadable and baseline.format in ("html", "feed")
        return new.unreadable if was_whole else None
    page = _Outline.of(new)
    reason = _by_nature(new, page)
    if baseline is None:
        return reason or _instead_of_named_file(new, page, url)
    before = _Outline.of(baseline)
    if reason:
        return None if reason == _by_nature(baseline, before) else reason
    return _against_baseline(new, page, baseline, before)


def _articles(reading: Reading) -> set[str]:
    return {provision.article for provision in reading.provisions if provision.article}


def _is_act(reading: Reading) -> bool:
    """Whether the page has articles of its own: a firewall's warning may quote one from the penal code."""
    first = next((provision.article for provision in reading.provisions if provision.article), None)
    if first in (None, "1", "único"):
        return first is not None
    return len(_articles(reading)) > 2 or len(reading.text) > NOTICE_CHARACTERS


def _by_nature(reading: Reading, page: _Outline) -> str | None:
    if is_empty_shell(reading):
        if SCRIPTED in reading.traits:
            return "A página veio sem conteúdo: ela só mostra algo depois de executar JavaScript."
        return "A página veio vazia."
    if page.size > NOTICE_CHARACTERS or reading.format not in ("html", "txt"):
        return None
    headlines = [*re.split(" [|—–] ", reading.title), *page.lines[:1]]
    if any(
        STATUS_LINE.fullmatch(line) or (page.documents < 2 and NUMBERED_STATUS_LINE.fullmatch(line))
        for line in headlines
    ):
        return "O servidor respondeu com uma página de erro."
    if page.documents > 1:
        return None
    if ASKS_PASSWORD in reading.traits and page.size < NOTICE_CHARACTERS // 2 and not page.documents:
        return "A página pede login e senha em vez de mostrar o conteúdo."
    if TRACES_REQUEST in reading.traits:
        return "A página traz apenas um aviso e o código da requisição, como fazem os firewalls."
    if page.size < EXCUSE_CHARACTERS and makes_excuse(page.remarks):
        return _EXCUSED
    return None


def _instead_of_named_file(new: Reading, page: _Outline, url: str) -> str | None:
    path = url.partition("?")[0].partition("#")[0]
    expects_binary = names_file("." + path.rpartition(".")[2]) and "/" not in path.rpartition(".")[2]
    if new.format == "html" and expects_binary and page.size < NOTICE_CHARACTERS and not page.documents:
        return f"O endereço indica um arquivo, mas veio uma página sem o conteúdo dele. {_HINT}"
    return None


def _against_baseline(new: Reading, page: _Outline, baseline: Reading, before: _Outline) -> str | None:
    old_lines, new_lines = set(before.lines), set(page.lines)
    lost = [line for line in before.lines if line not in new_lines]
    gained = [line for line in page.lines if line not in old_lines]
    lost_size, gained_size = sum(map(len, lost)), sum(map(len, gained))
    lost_words, gained_words = _vocabulary(lost), _vocabulary(gained)
    is_reworded = len(lost_words & gained_words) * 2 > len(lost_words) and gained_size * 2 > lost_size
    if is_reworded or any(ACT_STATUS.search(line) and _ACT_NUMBER.search(line) for line in gained[:5]):
        return None
    if new.format != baseline.format and _is_other_format_an_error(new, page, baseline):
        kind = "uma página" if new.format == "html" else "uma mensagem"
        return f"Veio {kind} no lugar do conteúdo anterior ({baseline.format.upper()}). {_HINT}"
    if before.is_act:
        return f"Todos os artigos sumiram de uma vez. {_HINT}"
    is_excused = gained_size < EXCUSE_CHARACTERS and makes_excuse(gained[:3]) and not makes_excuse(lost[:20])
    if (
        is_excused
        and lost_size * 3 > before.size
        and len(lost) >= len(gained)
        and page.documents * 2 <= before.documents
    ):
        return _EXCUSED
    has_gate = bool((new.traits - baseline.traits) & {ASKS_PASSWORD, CHALLENGES})
    if has_gate and lost_size * 2 >= before.size and page.size < 2 * NOTICE_CHARACTERS and page.documents < 2:
        return "O conteúdo deu lugar a um pedido de login ou de verificação."
    if lost_size * 2 < before.size or (
        page.documents and page.documents * 4 >= min(page.links, 4 * before.documents) > 0
    ):
        return None  # most of it stands, or it is still a list of documents
    keeps_heading = any(
        line in other.lines[:2] for one, other in ((page, before), (before, page)) for line in one.lines[:1]
    )
    if keeps_heading and before.documents and (not gained or any(map(NOTHING_LISTED.search, gained[:3]))):
        return None  # an index with nothing to list
    reports_trouble = any(map(TROUBLE.search, [new.title, *gained[:20]])) and not any(map(TROUBLE.search, lost[:20]))
    has_collapsed = (
        lost_size >= COLLAPSE_CHARACTERS * (2 if keeps_heading else 1)
        and gained_size * 4 < lost_size
        and lost_size > before.size * (0.6 if gained else 0.9)
    )
    lost_its_links = before.documents * 2 > len(before.lines) - 1 and before.documents and not page.links
    is_unrelated = _share_no_word(new.title, baseline.title) and len(lost_words & gained_words) * 10 <= len(lost_words)
    is_short = gained_size < NOTICE_CHARACTERS
    if is_short and (has_collapsed or ((reports_trouble or lost_its_links) and not keeps_heading)):
        return f"O conteúdo sumiu e restou apenas um aviso curto. {_HINT}"
    if is_unrelated and lost_size >= COLLAPSE_CHARACTERS:
        return f"Veio outra página, sem nada em comum com a anterior. {_HINT}"
    return None


def _is_other_format_an_error(new: Reading, page: _Outline, baseline: Reading) -> bool:
    if new.format == "html":
        return baseline.format != "txt" or page.size < NOTICE_CHARACTERS
    return page.size < COLLAPSE_CHARACTERS and not (new.format == "txt" and baseline.format == "csv" and page.lines[1:])


def _vocabulary(lines: list[str]) -> set[str]:
    return set(_WORD.findall(" ".join(lines)[:200_000].lower()))


def _share_no_word(title: str, other: str) -> bool:
    words, other_words = _vocabulary([title]), _vocabulary([other])
    return bool(words and other_words) and words.isdisjoint(other_words)
