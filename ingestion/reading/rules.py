"""A source's own reading rules: checking them, and compiling selectors."""

from functools import lru_cache
from typing import TYPE_CHECKING

from ingestion.reading.erasing import PATTERN_SECONDS, compile_pattern
from ingestion.reading.model import Rules, RulesError

if TYPE_CHECKING:
    from lxml.etree import XPath

MAX_RULE_LENGTH = 1000
MAX_PATTERNS = 50
MAX_REPEATS = 100_000  # the regex module unrolls counted repeats when it compiles


def check_rules(rules: Rules) -> None:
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
        compiled = compile_pattern(pattern)
    except (regex.error, RecursionError, ValueError, OverflowError) as error:
        raise RulesError("ignore_patterns", f"Expressão regular inválida: “{pattern}” ({error}).") from None
    try:
        left = compiled.sub("", "Art. 1º Qualquer texto; até este, de 2 de maio.", timeout=PATTERN_SECONDS).strip()
    except TimeoutError:
        raise RulesError("ignore_patterns", f"O padrão “{pattern}” é lento demais.") from None
    if not left:
        raise RulesError("ignore_patterns", f"O padrão “{pattern}” ignoraria qualquer texto.")
