"""A source's own reading rules: checking them."""

from ingestion.reading.erasing import PATTERN_SECONDS, compile_pattern
from ingestion.reading.model import Rules, RulesError
from ingestion.reading.selecting import (
    Item,
    Language,
    compile_json_path,
    compile_selector,
    items_of,
    unknown_xpath_names,
)

MAX_RULE_LENGTH = 1000
MAX_PATTERNS = 50
MAX_REPEATS = 100_000  # the regex module unrolls counted repeats when it compiles
_EXAMPLES = {
    Language.CSS: "#conteudo, .texto",
    Language.XPATH: "//div[@id='lei']",
    Language.JSONPATH: "$.itens[*]",
}


def check_rules(rules: Rules) -> None:
    _check_selector("include_selector", rules.include_selector)
    _check_selector("exclude_selector", rules.exclude_selector)
    _check_selector("content_selector", rules.content_selector)
    _check_charset(rules.charset)
    if len(rules.ignore_patterns) > MAX_PATTERNS:
        raise RulesError("ignore_patterns", f"Use no máximo {MAX_PATTERNS} padrões.")
    for pattern in rules.ignore_patterns:
        _check_pattern(pattern)


def _check_selector(field: str, selector: str) -> None:
    if len(selector) > MAX_RULE_LENGTH:
        raise RulesError(field, f"O seletor passa de {MAX_RULE_LENGTH} caracteres.")
    for item in items_of(selector):
        if item.language is Language.XPATH and (unknown := unknown_xpath_names(item.expression)):
            raise RulesError(field, f"O DATTA usa XPath 1.0, sem variáveis nem prefixos, e não conhece “{unknown[0]}”.")
        if not _is_valid(item):
            shown, example = item.expression or selector, _EXAMPLES[item.language]
            raise RulesError(field, f"Seletor {item.language.value} inválido: “{shown}”. Exemplo válido: {example}")
    if not isinstance(_tried(selector), list) and (field != "include_selector" or len(items_of(selector)) > 1):
        raise RulesError(field, "Um XPath que calcula um valor só pode ser usado sozinho, em “ler somente”.")


def _is_valid(item: Item) -> bool:
    if item.language is not Language.JSONPATH:
        prefix = "xpath:" if item.language is Language.XPATH else ""
        return bool(item.expression) and _tried(prefix + item.expression) is not None
    try:
        compile_json_path(item.expression)
    except Exception:  # its lexer, its parser and each of its extensions have errors of their own
        return False
    return True


def _tried(selector: str) -> object:
    """What it gives on an empty page; None if it fails there."""
    from cssselect import SelectorError
    from lxml import etree

    try:
        return compile_selector(selector)(etree.Element("html"))
    except (SelectorError, etree.XPathError, RecursionError, ValueError):
        return None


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
