"""The one way from bytes to a Reading."""

import hashlib
import logging
from dataclasses import astuple
from functools import lru_cache, partial

import orjson

from ingestion.reading.addresses import lasting_address
from ingestion.reading.completeness import with_completeness
from ingestion.reading.contents import Contents, find_contents, parse_around
from ingestion.reading.erasing import without_ignored
from ingestion.reading.feeds import gunzip_feed, read_feed, without_warnings
from ingestion.reading.files import ReaderCrashedError, read_file, sniff
from ingestion.reading.gazette_acts import is_gazette_act, read_gazette_act
from ingestion.reading.html import read_html
from ingestion.reading.html.choosing import json_in_page
from ingestion.reading.html.stamps import erase_stamps
from ingestion.reading.model import (
    APPEARANCE_REGION,
    Aside,
    Block,
    Content,
    Provision,
    Reading,
    Rules,
    SelectorMissedError,
    UnreadableError,
)
from ingestion.reading.selecting import is_for_json
from ingestion.reading.site_template import with_template_aside
from ingestion.reading.structure import label_revoked, parse_structure
from ingestion.reading.structure.outline import TEXT
from ingestion.reading.titles import file_name, title_of

# Raise it whenever the same bytes may read differently, so that stored originals are read again.
READER_VERSION = 5
NO_RULES = Rules()

logger = logging.getLogger(__name__)


def read(data: bytes, url: str = "", *, content_type: str = "", rules: Rules = NO_RULES) -> Reading:
    """Read a page or file. Bad bytes give a Reading that says why; only SelectorMissedError is raised."""
    return with_completeness(_read(data, url, content_type, rules), data)


def _read(data: bytes, url: str, content_type: str, rules: Rules) -> Reading:
    file_format = "unknown"
    try:
        expanded = gunzip_feed(data) or without_warnings(data)
        file_format = "xml" if is_gazette_act(expanded) else sniff(expanded)  # its <body> would pass for a page's
        content = _content(expanded, file_format, url, content_type, rules)
        return _reading(without_ignored(content, rules.ignore_patterns), file_format, url)
    except (SelectorMissedError, MemoryError):
        raise
    except UnreadableError as error:
        reason, crashed = str(error), isinstance(error, ReaderCrashedError)
    except Exception:
        logger.exception("Reading %s failed", url or "a file")
        reason, crashed = "Erro inesperado ao ler o documento.", True
    fingerprint = hashlib.sha256(data).hexdigest()
    return Reading(file_name(url), file_format, unreadable=reason, fingerprint=fingerprint, reader_crashed=crashed)


@lru_cache(maxsize=1024)
def reader_signature(rules: Rules) -> str:
    """Readings can be compared only when their signatures are equal."""
    return hashlib.sha256(orjson.dumps([READER_VERSION, astuple(rules)])).hexdigest()[:16]


def _content(data: bytes, file_format: str, url: str, content_type: str, rules: Rules) -> Content:
    selectors = rules.include_selector, rules.exclude_selector
    if file_format == "html" and is_for_json(rules.include_selector):
        return read_file(json_in_page(data, content_type, rules), "json", "utf-8", *selectors)
    if file_format == "html":
        return with_template_aside(read_html(data, url, content_type, rules), data, content_type, rules)
    if file_format == "feed":
        return read_feed(data, url, content_type, rules)
    if file_format == "xml" and is_gazette_act(data):
        return read_gazette_act(data, url, rules)
    content = read_file(data, file_format, rules.charset, *selectors)
    erase_stamps(content.appearance, is_aside=True)  # a running header may say when the file was printed
    content.appearance = list(filter(None, content.appearance))
    return content


def _reading(content: Content, file_format: str, url: str) -> Reading:
    blocks, contents = find_contents(content.blocks)
    text = "\n".join([block.text for block in blocks if block.in_force])
    targets = "\n".join([lasting_address(link.url) for link in content.links])
    fingerprint = hashlib.sha256(f"{text}\0{targets}".encode()).hexdigest()
    appearance = [fingerprint, *content.appearance] if content.appearance else []
    aside = content.aside + [Aside(APPEARANCE_REGION, line) for line in appearance]
    return Reading(
        title=title_of(content, file_format, url),
        format=file_format,
        charset=content.charset,
        provisions=partial(_provisions, blocks, contents),
        links=content.links,
        fingerprint=fingerprint,
        traits=content.traits,
        aside=aside,
        aside_fingerprint=_digest([block.text for block in aside]) if aside else "",
        aside_links=content.aside_links,
        pages=content.pages,
        unordered_fingerprint=content.unordered_fingerprint,
        masked_sha256=content.masked_sha256,
    )


def _digest(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def _provisions(blocks: list[Block], contents: list[Contents]) -> list[Provision]:
    try:
        return label_revoked(parse_around(blocks, contents, parse_structure))
    except MemoryError:
        raise
    except Exception:  # without addresses, changes are still detected
        logger.exception("Parsing a document's structure failed")
        return [Provision(TEXT, None, block.text, block.in_force) for block in blocks]
