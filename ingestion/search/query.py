"""The language of the search box and of subscriptions: words, "phrases", exclusions, alternatives and parentheses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ingestion.reading.structure import Address
from ingestion.search.expression import All, Either, Node, Not, Term
from ingestion.search.inflection import STOP_WORDS
from ingestion.search.questions import ASKING, only_asks
from ingestion.search.spellings import mention_at, phrase_term, word_term
from ingestion.search.words import fold, spaced

LONGEST_QUERY = 2000
MOST_WORDS = 250
MOST_NESTED = 10

_QUOTES = str.maketrans("“”„«»", '"' * 5)
# "CDC,art.49" and "CDC/art.49" are two tokens, while "1,5" and "P&D" are one.
_TOKEN = re.compile(
    r'(?P<operator>[()|&]|(?<![^\s(|&!-])(?:!|-(?=[^\s-])))|"(?P<phrase>[^"]*)"?'
    r'|(?P<word>(?:(?![/-][Aa]rt(?:igo)?[.\s\d])[^\s"()|&,]|(?<=\w)&(?=\w)|,(?=\d))+)'
)
_OPERATORS = {"OU": "|", "OR": "|", "E": "&", "AND": "&", "-": "!"}
_NEGATIONS = ("NÃO", "NAO", "NOT")


class Part(NamedTuple):
    """One of the things that a query asks for together, and where it was typed."""

    node: Node
    start: int
    end: int
    is_bare: bool = False  # outside quotes, alternatives and exclusions

    @property
    def is_filler(self) -> bool:
        return self.is_bare and isinstance(self.node, Term) and self.node.words in STOP_WORDS


@dataclass(frozen=True)
class Query:
    text: str
    parts: tuple[Part, ...]
    has_and: bool = False  # it says outright that it wants everything
    # What `references.resolve` reads in it: the documents of a norm, provisions, and the parts that name neither.
    documents: tuple[int, ...] = ()
    addresses: tuple[Address, ...] = ()
    rest: tuple[Part, ...] = ()
    is_citation: bool = False  # it names a norm or a provision, and nothing else
    citations: tuple["Query", ...] = ()  # where it names several norms, one for each whose provisions it cites

    @cached_property
    def literal(self) -> All:
        """All that was typed, as words to find in a text."""
        return _together(_meaningful(self._without_asking(self.parts)))

    @cached_property
    def within(self) -> All:
        """What a text of the norm or provision named has to match."""
        return _together([part for part in self._without_asking(self.rest) if not part.is_filler])

    @property
    def is_question(self) -> bool:
        return self.text.endswith("?") or fold(self.text).partition(" ")[0] in ASKING

    def _without_asking(self, parts: Sequence[Part]) -> Sequence[Part]:
        """A question saved as an alert must not wait for a text that says "qual"."""
        if not self.is_question:
            return parts
        kept = [part for part in parts if not (part.is_bare and all(only_asks(t.words) for t in part.node.wanted()))]
        return parts if _together(kept).matches(" ") else kept

    @property
    def is_narrowed(self) -> bool:
        """Whether only the documents of the norm named are searched."""
        return bool(self.documents) and not self.is_citation

    @property
    def sought(self) -> tuple[Part, ...]:
        """The parts to look for in a text."""
        return self.rest if self.is_narrowed else self.parts

    @cached_property
    def wanted(self) -> list[Term]:
        """The terms to mark in a text."""
        return list(dict.fromkeys((self.within if self.is_narrowed else self.literal).wanted()))

    def matches(self, text: str) -> bool:
        return self.literal.matches(spaced(text))

    def finds(self, words: str, document: int | None = None, paths: Sequence[str] = ()) -> bool:
        """Whether the strict search finds these `spaced` words, as the provisions at `paths` of a document."""
        if self.citations and self.is_citation:
            return any(each.finds(words, document, paths) for each in self.citations)
        is_named = (
            bool(self.documents or self.addresses)
            and (not self.documents or document in self.documents)
            and (not self.addresses or any(map(self.is_about, paths)))
        )
        return (is_named and self.within.matches(words)) or (not self.is_narrowed and self.literal.matches(words))

    def is_about(self, path: str) -> bool:
        return any(address.covers(path) for address in self.addresses)


def parse_query(text: str) -> Query:
    """Raises ValidationError. A parenthesis or an operator that has nothing to act on is ignored."""
    if len(text) > LONGEST_QUERY or len(fold(text).split()) > MOST_WORDS:
        message = _("A busca passa do limite de %(characters)d caracteres ou %(words)d palavras.")
        raise ValidationError(message % {"characters": LONGEST_QUERY, "words": MOST_WORDS})
    text = " ".join(text.translate(_QUOTES).replace("\0", " ").split())
    tokens = list(_tokens(text))
    query = Query(text, tuple(_Parser(tokens).parts(0)), has_and="&" in tokens)
    if query.literal.matches(" "):  # it would find nearly everything
        raise ValidationError(_("Informe ao menos uma palavra ou um número a procurar."))
    return query


@lru_cache(maxsize=8192)
def phrase_of(text: str) -> Query:
    """A subscription's keyword. Raises ValidationError if it has no words."""
    if not (term := phrase_term(text)):
        raise ValidationError(_("Informe ao menos uma palavra ou um número a procurar."))
    return Query(text, (Part(term, 0, len(text)),))


def _meaningful(parts: Sequence[Part]) -> Sequence[Part]:
    """Without articles and prepositions, unless nothing else is wanted."""
    others = [part for part in parts if not part.is_filler]
    return parts if _together(others).matches(" ") else others


def _together(parts: Sequence[Part]) -> All:
    return All(tuple(dict.fromkeys(part.node for part in parts)))


def _tokens(text: str) -> Iterator[str | Part]:
    """Operators, each as one sign, and terms."""
    at = 0
    while token := _TOKEN.search(text, at):
        start, at = token.span()
        if token["operator"] or token[0] in _OPERATORS:
            if token[0] != "-" or token["operator"]:
                yield _OPERATORS.get(token[0], token[0])
        elif token[0] in _NEGATIONS and not text.isupper():
            yield "!"
        elif token["word"]:
            term, at = _mention(text, start) or (word_term(token[0]), at)
            if term:
                yield Part(term, start, at, is_bare=True)
        elif term := phrase_term(token["phrase"]):
            yield Part(term, start, at)


def _mention(text: str, at: int) -> tuple[Term, int] | None:
    """An operator in capitals must not be taken for the acronym of the norm's issuer."""
    found = mention_at(text, at)
    return None if found and {*_OPERATORS, *_NEGATIONS} - {"-"} & set(text[at : found[1]].split()) else found


class _Parser:
    """An exclusion binds first, then alternatives. What then stands side by side is all wanted."""

    def __init__(self, tokens: Sequence[str | Part]) -> None:
        self._ahead = list(reversed(tokens))

    def parts(self, depth: int) -> list[Part]:
        if depth > MOST_NESTED:
            raise ValidationError(_("Use até %(most)d níveis de parênteses.") % {"most": MOST_NESTED})
        found: list[Part] = []
        while self._ahead:
            if self._takes(")"):
                if depth:
                    break
            elif not (self._takes("&") or self._takes("|")):
                found += self._alternatives(depth)
        return found

    def _alternatives(self, depth: int) -> list[Part]:
        options = [self._operand(depth)]
        while self._takes("|"):
            options.append(self._operand(depth))
        options = list(filter(None, options))
        if len(options) < 2:
            return options[0] if options else []
        return [Part(Either(tuple(map(_node_of, options))), options[0][0].start, options[-1][-1].end)]

    def _operand(self, depth: int) -> list[Part]:
        is_negated = False
        while self._takes("!"):
            is_negated = True
        if self._takes("("):
            found = self.parts(depth + 1)
        elif self._ahead and isinstance(part := self._ahead[-1], Part):
            found = [part]
            self._ahead.pop()
        else:
            found = []
        return [Part(Not(_node_of(found)), found[0].start, found[-1].end)] if found and is_negated else found

    def _takes(self, operator: str) -> bool:
        return self._ahead[-1:] == [operator] and bool(self._ahead.pop())


def _node_of(parts: Sequence[Part]) -> Node:
    together = _together(_meaningful(parts))
    return together if len(together.members) > 1 else together.members[0]
