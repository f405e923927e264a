"""A query as a tree of conditions on folded words.

A term is one regular expression, written so that Python and Postgres read it alike. Alerts run it here and the search
runs it in the database, so that neither can find what the other does not.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

Condition = tuple[str, list[Any]]  # SQL, and its values
# How an index term is spelled in a lookup.
Spelling = Callable[[str], str]


@dataclass(frozen=True)
class Term:
    pattern: str  # a run of whole words, without the spaces around it
    hint: str  # a substring of every match, which is cheaper to look for
    lexemes: tuple[frozenset[str], ...]  # a passage that matches has one index term of each of these
    words: str  # as typed, folded
    is_loose: bool = False  # a plain word, which a ranked search may do without
    spellings: tuple[str, ...] = ()  # all that the pattern matches, if they are few: they are quicker to look for

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(f" (?:{self.pattern})(?= )")

    def matches(self, words: str) -> bool:
        """`words` is a text as `spaced` gives it."""
        return self.hint in words and bool(self.regex.search(words))

    def may_match_part(self, words: str) -> bool:
        """False only if no part of this text matches."""
        return self.hint in words

    def wanted(self, is_negated: bool = False) -> Iterator["Term"]:
        """The terms whose presence helps a text to match."""
        if not is_negated:
            yield self

    def lookup(self, spell: Spelling = str) -> str:
        """A tsquery that every match satisfies; empty if the index cannot help."""
        return all_of(any_of(f"'{term}'" for term in map(spell, sorted(each)) if term) for each in self.lexemes)

    def condition(self) -> Condition:
        has_it = "strpos(words, %s) > 0"
        if self.hint == f" {self.pattern} ":
            return has_it, [self.hint]
        if self.spellings:
            either = " OR ".join([has_it] * len(self.spellings))
            return f"({has_it} AND ({either}))", [self.hint, *(f" {each} " for each in self.spellings)]
        by_pattern, values = f"({has_it} AND words ~ %s)", [self.hint, f" (?:{self.pattern}) "]
        # Most passages that have a word have it as typed, and then the slower expression is not run.
        return (f"({has_it} OR {by_pattern})", [f" {self.words} ", *values]) if self.is_loose else (by_pattern, values)


@dataclass(frozen=True)
class Not:
    inner: "Node"

    def matches(self, words: str) -> bool:
        return not self.inner.matches(words)

    def may_match_part(self, words: str) -> bool:
        return True

    def wanted(self, is_negated: bool = False) -> Iterator[Term]:
        return self.inner.wanted(not is_negated)

    def lookup(self, spell: Spelling = str) -> str:
        return ""

    def condition(self) -> Condition:
        sql, values = self.inner.condition()
        return f"NOT ({sql})", values


@dataclass(frozen=True)
class All:
    members: tuple["Node", ...]

    def matches(self, words: str) -> bool:
        return all(each.matches(words) for each in self.members)

    def may_match_part(self, words: str) -> bool:
        return all(each.may_match_part(words) for each in self.members)

    def wanted(self, is_negated: bool = False) -> Iterator[Term]:
        return (term for each in self.members for term in each.wanted(is_negated))

    def lookup(self, spell: Spelling = str) -> str:
        return all_of(each.lookup(spell) for each in self.members)

    def condition(self) -> Condition:
        return _joined("AND", self.members) if self.members else ("true", [])


@dataclass(frozen=True)
class Either:
    members: tuple["Node", ...]

    def matches(self, words: str) -> bool:
        return any(each.matches(words) for each in self.members)

    def may_match_part(self, words: str) -> bool:
        return any(each.may_match_part(words) for each in self.members)

    def wanted(self, is_negated: bool = False) -> Iterator[Term]:
        return (term for each in self.members for term in each.wanted(is_negated))

    def lookup(self, spell: Spelling = str) -> str:
        return any_of(each.lookup(spell) for each in self.members)

    def condition(self) -> Condition:
        return _joined("OR", self.members)


Node = Term | Not | All | Either


def all_of(lookups: Iterable[str]) -> str:
    """Join tsqueries. An empty one stands for every passage."""
    needed = list(dict.fromkeys(filter(None, lookups)))
    return f"({' & '.join(needed)})" if len(needed) > 1 else "".join(needed)


def any_of(lookups: Iterable[str]) -> str:
    options = list(dict.fromkeys(lookups))
    if not all(options):
        return ""
    return f"({' | '.join(options)})" if len(options) > 1 else "".join(options)


def one_of(terms: Iterable[str]) -> str:
    """A tsquery for any of these index terms. Folded words hold no quotes, so none can break out."""
    return any_of(f"'{term}'" for term in sorted(terms))


def _joined(operator: str, members: Iterable[Node]) -> Condition:
    conditions = [each.condition() for each in members]
    return f"({f' {operator} '.join(sql for sql, _ in conditions)})", [v for _, values in conditions for v in values]
