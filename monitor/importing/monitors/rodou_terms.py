"""Ro-DOU's search terms, as the keywords and queries of subscriptions."""

import re
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ingestion.search.query import MOST_WORDS, parse_query
from monitor.alerts.service.subscriptions import LONGEST_TERM, MOST_TERMS
from monitor.importing.monitors.settings import Settings

_OPERATOR = re.compile(r"\s*([&|!()])\s*")
_QUOTES = re.compile(r'["“”„«»\\]')


def filters_for(
    search: Settings, source: str, terms: Sequence[str], ignored: Sequence[str], *, is_exact: bool
) -> list[dict[str, Any]]:
    """The `keywords` or `query` of each subscription. Together they find what any of the terms does."""
    exclusions = [f" !{_quoted(term)}" for term in ignored if _has_words(term)]
    keywords, queries = [], []
    for term in terms:
        query = _translated(search, term, source, is_exact=is_exact)
        wanted = f"({query})" if exclusions and "|" in query else query or _quoted(term)
        if (query or exclusions) and (accepted := _shortened(search, term, wanted + "".join(exclusions))):
            queries.append(accepted)
        elif pieces := _pieces(search, term, is_whole=not query):
            keywords += pieces
        else:
            reason = _("“%(term)s” não diz o que procurar. O DATTA avisa de todos os atos que passam pelos filtros.")
            search.omit("terms", reason % {"term": term[:80]})
            return [{}]
    if exclusions and not terms:
        search.omit("terms_ignore", _("O DATTA só exclui termos de uma consulta que procure outros."))
    keywords = list(dict.fromkeys(keywords))
    filters: list[dict[str, Any]] = [
        {"keywords": keywords[at : at + MOST_TERMS]} for at in range(0, len(keywords), MOST_TERMS)
    ]
    return filters + [{"query": query} for query in dict.fromkeys(queries)] or [{}]


def _translated(search: Settings, term: str, source: str, *, is_exact: bool) -> str:
    """The query for a term that is more than a phrase; "" for a phrase."""
    if source == "QD" and re.search(r'\+|"~\d', term):
        if "~" in term:
            reason = _("Em “%(term)s”, o DATTA procura as palavras no mesmo diário, a qualquer distância.")
            search.omit("terms", reason % {"term": term[:80]})
        loose = re.sub(r'^"(.*)"~\d+$', lambda inner: inner[1] if "+" in inner[1] else inner[1].replace(" ", "+"), term)
        return _with_operators(re.sub(r"~\d+", "", loose).replace("+", "&"))
    # Only INLABS has the operators, so elsewhere P&D is a phrase.
    if re.search(r"[&|!]" if source == "INLABS" else r"\s[&|!]\s", term):
        return _with_operators(term)
    if is_exact or source == "INLABS" or term.startswith('"'):
        return ""
    words = term.lower().split()
    return " ".join(word if word.isalpha() and len(word) > 3 else _quoted(word) for word in words if _has_words(word))


def _with_operators(term: str) -> str:
    """In Ro-DOU, & and ! bind tighter than |. In DATTA it is the other way round, so each alternative is enclosed."""
    groups: list[list[list[str]]] = [[[]]]  # open parentheses, their alternatives, and what each of those requires
    signs, sign = [], ""
    for token in filter(None, _OPERATOR.split(term)):
        if token == "!":
            sign = "!"
        elif token == "|":
            groups[-1].append([])
        elif token == "(":
            groups.append([[]])
            signs.append(sign)
            sign = ""
        elif token == ")" and signs:
            inner = _joined(groups.pop())
            groups[-1][-1].append(f"{signs.pop()}({inner})")
        elif _has_words(token):
            groups[-1][-1].append(sign + _quoted(token))
            sign = ""
    while signs:
        inner = _joined(groups.pop())
        groups[-1][-1].append(f"{signs.pop()}({inner})")
    return _joined(groups[0])


def _joined(alternatives: list[list[str]]) -> str:
    filled = list(filter(None, alternatives))
    return " | ".join(f"({' & '.join(each)})" if len(each) > 1 < len(filled) else " & ".join(each) for each in filled)


def _shortened(search: Settings, term: str, query: str) -> str:
    """The query, with as many of its last exclusions as fit. "" if that is not enough."""
    pieces = re.split(r'(?: &)? (!"[^"]*")', query)
    parts: list[str] = []
    while len(pieces) > 1 and not pieces[-1] and not pieces[-3].endswith("|"):
        parts.insert(0, pieces[-2])
        del pieces[-2:]
    parts.insert(0, " ".join(filter(str.strip, map(str.strip, pieces))))
    for count in range(min(len(parts), MOST_WORDS), 0, -1):
        if _is_accepted(shorter := " ".join(parts[:count])):
            if count < len(parts):
                reason = _("“%(term)s” passa do limite de uma consulta, e deixa de excluir: %(rest)s.")
                search.omit("terms", reason % {"term": term[:40], "rest": " ".join(parts[count:])[:500]})
            return shorter
    return ""


def _pieces(search: Settings, term: str, *, is_whole: bool) -> list[str]:
    """Phrases of which every act that the term finds has at least one; none if there are no such phrases."""
    if is_whole:
        phrase = _plain(term)
        return [phrase if len(phrase) <= LONGEST_TERM else phrase[:LONGEST_TERM].rpartition(" ")[0]] * _has_words(term)
    if re.search(r"(?:^|[|(])\s*!", term):
        return []
    reason = _("“%(term)s” não cabe em uma consulta. O DATTA avisa dos atos que têm qualquer das suas expressões.")
    search.omit("terms", reason % {"term": term[:80]})
    pieces = re.split(r"[&|!()+]", re.sub(r"![^&|!()]*", "&", term))
    return [phrase for piece in pieces for phrase in _pieces(search, piece, is_whole=True)]


def _is_accepted(query: str) -> bool:
    try:
        parse_query(query)
    except ValidationError:
        return False
    return True


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _plain(term: str) -> str:
    return " ".join(_QUOTES.sub(" ", term).split())


def _quoted(term: str) -> str:
    return f'"{_plain(term)}"'
