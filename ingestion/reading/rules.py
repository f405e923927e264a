"""A source's own reading rules: checking them, and applying selectors and ignore patterns."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from ingestion.reading.model import Content, Link, Rules, RulesError

if TYPE_CHECKING:
    import regex
    from lxml.etree import XPath

MAX_RULE_LENGTH = 1000
MAX_PATTERNS = 50
PATTERN_SECONDS = 1.0  # for one pattern on one document
MAX_REPEATS = 100_000  # the regex module unrolls counted repeats when it compiles

logger = logging.getLogger(__name__)


def check_rules(rules: Rules) -> None:
    """Raise RulesError for the first rule that could not be applied."""
    _check_selector("include_selector", rules.include_selector)
    _check_selector("exclude_selector", rules.exclude_selector)
    _check_selector("content_selector", rules.content_selector)
    _check_charset(rules.charset)
    if len(rules.ignore_patterns) > MAX_PATTERNS:
        raise RulesError("ignore_patterns", f"Use no máximo {MAX_PATTERNS} padrões.")
    for pattern in rules.ignore_patterns:
        _check_pattern(pattern)


@lru_cache(maxsize=256)
def compile_selector(selector: str) -> "XPath":
    from cssselect import HTMLTranslator
    from lxml.etree import XPath

    return XPath(HTMLTranslator().css_to_xpath(selector))


def without_ignored(content: Content, patterns: Sequence[str]) -> Content:
    """Erase what the patterns match in each paragraph and link. A pattern that runs out of time erases nothing."""
    if not patterns:
        return content
    texts = [block.text for block in content.blocks]
    texts += [block.text for block in content.aside]
    texts += [part for link in (*content.links, *content.aside_links, *content.pages) for part in (link.text, link.url)]
    for pattern in patterns:
        try:
            texts = _erase(_compile_pattern(pattern), texts)
        except TimeoutError:
            logger.warning("Ignore pattern %r ran out of time and was not applied", pattern)
    left = iter(texts)
    blocks = [block._replace(text=text) for block in content.blocks if (text := next(left))]
    aside = [block._replace(text=text) for block in content.aside if (text := next(left))]
    links, aside_links, pages = (_kept(each, left) for each in (content.links, content.aside_links, content.pages))
    return replace(content, blocks=blocks, links=links, aside=aside, aside_links=aside_links, pages=pages)


def _kept(links: list[Link], left: Iterator[str]) -> list[Link]:
    """An address is never cut, since it may be fetched: the link goes only when its whole label or address does."""
    return [
        link._replace(text=text)
        for link, text, url in zip(links, left, left, strict=False)
        if url and (text or not link.text)
    ]


def _erase(pattern: "regex.Pattern[str]", texts: list[str]) -> list[str]:
    deadline = time.process_time() + PATTERN_SECONDS + len(texts) / 20_000
    erased = []
    for text in texts:
        rest, count = pattern.subn("", text, timeout=max(deadline - time.process_time(), 0))
        erased.append(" ".join(rest.split()) if count else text)
    return erased


@lru_cache(maxsize=256)
def _compile_pattern(pattern: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(pattern)


def _check_selector(field: str, selector: str) -> None:
    from cssselect import SelectorError
    from lxml import etree

    if not selector.strip():
        return
    if len(selector) > MAX_RULE_LENGTH:
        raise RulesError(field, f"O seletor passa de {MAX_RULE_LENGTH} caracteres.")
    try:
        compile_selector(selector)(etree.Element("html"))
    except (SelectorError, etree.XPathError, RecursionError, ValueError):
        raise RulesError(field, f"Seletor CSS inválido: “{selector}”. Exemplo válido: #conteudo, .texto") from None


def _check_charset(charset: str) -> None:
    try:
        b"text".decode(charset or "utf-8", "replace")
    except (LookupError, ValueError):
        raise RulesError("charset", f"Codificação desconhecida: “{charset}”. Exemplos: utf-8, windows-1252.") from None


def _check_pattern(pattern: str) -> None:
    import regex

    repeats = 1
    for count in regex.findall(r"\{\s*(\d{1,12})", pattern[:MAX_RULE_LENGTH]):
        repeats *= max(int(count), 1)
    if len(pattern) > MAX_RULE_LENGTH or (repeats > MAX_REPEATS and regex.search(r"\)\s*\{|\{\s*\d{6}", pattern)):
        raise RulesError("ignore_patterns", f"O padrão “{pattern[:60]}” é longo ou repetitivo demais.")
    try:
        compiled = _compile_pattern(pattern)
    except (regex.error, RecursionError, ValueError, OverflowError) as error:
        raise RulesError("ignore_patterns", f"Expressão regular inválida: “{pattern}” ({error}).") from None
    try:
        [left] = _erase(compiled, ["Art. 1º Qualquer texto; até este, de 2 de maio."])
    except TimeoutError:
        raise RulesError("ignore_patterns", f"O padrão “{pattern}” é lento demais.") from None
    if not left:
        raise RulesError("ignore_patterns", f"O padrão “{pattern}” ignoraria qualquer texto.")
