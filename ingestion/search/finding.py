"""The passages that answer a query, best first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from ingestion.models import Document, Version
from ingestion.reading.structure import Address, address_of
from ingestion.reading.structure.address import CAPUT
from ingestion.reading.structure.passages import without_repeat
from ingestion.search.entries import OPENING, address_term, pair_terms, prominent_term, roots_in, title_term
from ingestion.search.expression import All, Condition, Term, all_of, one_of
from ingestion.search.lookup import MOST_NARROWING_TERMS, Index, Row, Scope, opened_index
from ingestion.search.query import Part, Query
from ingestion.search.questions import Concept, concepts_asked, concepts_of
from ingestion.search.ranking import Ranker
from ingestion.search.words import spaced

MOST_RANKED = 2000
ENOUGH_CANDIDATES = 300
WORDS_OF_A_QUESTION = 4  # so many are read as a question, even with no question mark


class Results(NamedTuple):
    ids: list[int]  # of passages, best first
    truncated: bool  # more passages match than were ranked
    unindexed: int  # documents in scope that were left out, because their passages are behind
    uncaptured: int = 0  # documents in scope whose first capture is later than the date asked
    approximate: bool = False  # passages that lack some of the words were ranked too
    roots: frozenset[str] = frozenset()  # of the words that counted, in an approximate search


class _Found(NamedTuple):
    rows: list[Row]
    truncated: bool = False
    roots: frozenset[str] = frozenset()


def search(query: Query, scope: Scope, *, strict: bool = False) -> Results:
    """What the query names, and then what has its words. Raises ValidationError if the database times out.

    Unless `strict`, a question also finds the passages that have only some of its words, as do words that find nothing.
    """
    scope = replace(scope, documents=query.documents) if query.is_narrowed else scope
    # Counted before and after the search, since a document may be flagged or indexed in between.
    behind = _count_unindexed(scope)
    uncaptured, captured = _captures(scope)
    with opened_index() as index:
        named = _named(index, query, captured, strict=strict)
        found = _by_words(index, query, captured, strict=strict or query.is_citation, has_named=bool(named))
    is_norm_alone = query.is_citation and not query.addresses
    own = [row for row in found.rows if row.document_id in query.documents] if is_norm_alone else []
    ids = list(dict.fromkeys(row.id for row in (*named, *own, *found.rows)))
    truncated, behind = found.truncated or len(ids) > MOST_RANKED, max(behind, _count_unindexed(scope))
    return Results(ids[:MOST_RANKED], truncated, behind, uncaptured, bool(found.roots), found.roots)


def roots_sought(query: Query) -> set[str]:
    """Those that an approximate search counts."""
    concepts = concepts_asked(_loose_words(query))
    return {root for concept in concepts for root in concept.roots}


def _by_words(index: Index, query: Query, scope: Scope, *, strict: bool, has_named: bool) -> _Found:
    words = _loose_words(query)
    count = len(roots_in(" ".join(words)))
    may_relax = count > 0 and not (strict or query.has_and)
    is_question = query.is_question or count >= WORDS_OF_A_QUESTION
    # Words that do not ask anything may be a list of what is wanted, so the passages with all of them come first.
    exact = _Found([]) if may_relax and query.is_question else _matching(index, query, scope)
    if not may_relax or exact.truncated or (not is_question and (exact.rows or has_named)):
        return exact
    is_short = not is_question and count <= 2  # to drop one of two words would be to ask something else
    concepts = concepts_of(words) if is_short else concepts_asked(words)
    least = len(concepts) if is_short else 1 if is_question else min(len(concepts), 2)
    closest = _closest(index, concepts, _required(query.sought), scope, least)
    return closest._replace(rows=[*exact.rows, *closest.rows])


def _required(parts: Iterable[Part]) -> All:
    """Quotes, exclusions, alternatives and long numbers hold even in an approximate search."""
    return All(tuple(part.node for part in parts if not _loose(part)))


def _loose_words(query: Query) -> list[str]:
    return [word for part in query.sought if (term := _loose(part)) for word in term.words.split()]


def _loose(part: Part) -> Term | None:
    return part.node if part.is_bare and isinstance(part.node, Term) and part.node.is_loose else None


def _matching(index: Index, query: Query, scope: Scope) -> _Found:
    """The strict search. A document whose title matches comes first."""
    if query.is_narrowed and query.addresses:
        return _Found([])
    tree = query.within if query.is_narrowed else query.literal
    lookup, tests = tree.lookup(), [tree.condition()]
    concepts = concepts_of(word for term in tree.wanted() for word in term.words.split())
    rows = index.rows(scope, lookup, tests, MOST_RANKED + 1)
    if truncated := len(rows) > MOST_RANKED:
        roots = [concept.root for concept in concepts]
        best = one_of(map(prominent_term, roots)), one_of(pair_terms(roots))
        rows = _distinct([*(row for each in best if each for row in _some(index, scope, lookup, each, tests)), *rows])
    rows = _ranker(index, scope, concepts).ranked(rows[:MOST_RANKED]) if concepts and len(rows) > 1 else rows
    return _Found([*_titled(index, tree, scope), *rows], truncated)


def _some(index: Index, scope: Scope, lookup: str, mark: str, tests: Sequence[Condition]) -> list[Row]:
    return index.rows(scope, all_of([lookup, mark]), tests, MOST_RANKED // 3)


def _titled(index: Index, tree: All, scope: Scope) -> list[Row]:
    if not (lookup := tree.lookup(title_term)):
        return []
    rows = index.rows(scope, lookup, [], MOST_RANKED)
    titles = dict(Document.objects.filter(pk__in=[row.document_id for row in rows]).values_list("pk", "title"))
    found = [row for row in rows if tree.matches(spaced(titles.get(row.document_id, "")))]
    return sorted(found, key=lambda row: (len(titles[row.document_id]), row.id))


def _closest(index: Index, concepts: Sequence[Concept], required: All, scope: Scope, least: int) -> _Found:
    """Widen the lookup until it gives enough to rank, so that the best of the whole collection are among them."""
    ranker, rows, truncated = _ranker(index, scope, concepts), list[Row](), False
    lookups = [all_of(one_of([each.root]) for each in concepts)] if least == len(concepts) else ranker.lookups()
    for lookup in lookups:
        lookup, tests = all_of([lookup, required.lookup()]), [required.condition()]
        more = index.rows(scope, lookup, tests, MOST_RANKED + 1)
        if (truncated := len(more) > MOST_RANKED) and not rows:
            rows = _some(index, scope, lookup, one_of(prominent_term(each.root) for each in concepts), tests)
        rows = _distinct([*rows, *more])[:MOST_RANKED]
        if len(rows) >= ENOUGH_CANDIDATES:
            break
    return _Found(ranker.ranked(rows, least), truncated, ranker.roots)


def _ranker(index: Index, scope: Scope, concepts: Sequence[Concept]) -> Ranker:
    roots = dict.fromkeys(root for concept in concepts for root in concept.roots)
    return Ranker(concepts, index.frequencies(scope, list(roots)))


def _distinct(rows: Iterable[Row]) -> list[Row]:
    return list({row.id: row for row in rows}.values())


def _named(index: Index, query: Query, scope: Scope, *, strict: bool) -> list[Row]:
    """The provisions that the query names, or else the opening of the norm that it names alone."""
    if query.citations and (query.is_citation or not (strict or query.has_and)):
        return _in_turns(_named(index, each, scope, strict=strict) for each in query.citations)
    if query.documents:
        held = [pk for pk in query.documents if scope.documents is None or pk in scope.documents]
        scope = replace(scope, documents=held)
    order = {pk: place for place, pk in enumerate(query.documents)}
    # "o que diz o art. 477 da CLT sobre multa?" is answered by that article, whichever of the words it has.
    within = query.within if strict or query.has_and or not query.documents else _required(query.rest)
    cited: list[list[Row]] = []
    for address in query.addresses:
        lookup = all_of([one_of(_address_terms(address)), within.lookup()])
        found = _at(address, index.rows(scope, lookup, [within.condition()], MOST_RANKED))
        if not query.documents:  # every law has an art. 1º, and few have the inciso that was asked for
            found = [row for row in found if address.covers(without_repeat(row.path)) or _has_labels(row, address)]
        cited.append(sorted(found, key=lambda row: (bool(_address(row).parts), order.get(row.document_id, 0), row.id)))
    if query.documents and query.is_citation and not query.addresses:
        return sorted(index.rows(scope, one_of([OPENING]), [], MOST_RANKED), key=lambda row: order[row.document_id])
    return _in_turns(cited)


def _in_turns(lists: Iterable[Sequence[Row]]) -> list[Row]:
    """The many pieces of one long article must not push the other articles cited off the page."""
    return [row for turn in zip_longest(*lists) for row in turn if row]


def _has_labels(row: Row, address: Address) -> bool:
    """The index knows the provisions inside a passage only by their labels' words."""
    return all(spaced(name) in row.words for name in address.inner if name != CAPUT)


def _address_terms(address: Address) -> set[str]:
    """A bare number may be an article or an item."""
    readings = (address, replace(address, article="")) if address.article and address.item else (address,)
    return set(map(address_term, readings))


def _at(address: Address, rows: Sequence[Row]) -> list[Row]:
    """Those inside the address, or else the piece of each article that would hold it."""
    by_article: dict[tuple[int, Address], list[Row]] = {}
    for row in rows:
        if address.whole.covers(without_repeat(row.path)):
            by_article.setdefault((row.document_id, _address(row).whole), []).append(row)
    found = []
    for pieces in by_article.values():
        depths = range(len(address.inner), -1, -1)
        inside = [row for row in pieces if address.covers(without_repeat(row.path))]
        above = (_exactly(replace(address, inner=address.inner[:depth]), pieces) for depth in depths)
        found += inside or next(filter(None, above), [])
    return found


def _exactly(address: Address, rows: Sequence[Row]) -> list[Row]:
    depth = len(address.inner)
    return [row for row in rows if len(_address(row).inner) == depth and address.covers(without_repeat(row.path))]


def _address(row: Row) -> Address:
    return address_of(without_repeat(row.path))


def _documents(scope: Scope) -> QuerySet[Document]:
    """Those that the scope takes in. The caller's own visibility narrows them further."""
    chosen = {"source__in": scope.sources, "pk__in": scope.documents}
    documents = Document.objects.filter(**{name: ids for name, ids in chosen.items() if ids is not None})
    return documents.filter(Exists(Version.objects.filter(document=OuterRef("pk")))).order_by()


def _count_unindexed(scope: Scope) -> int:
    return _documents(scope).filter(indexed=False).count()


def _captures(scope: Scope) -> tuple[int, Scope]:
    """How many documents have no capture as old as the date, and the scope without them if the others are few."""
    if scope.at is None:
        return 0, scope
    by_then = Q(valid_from__lte=scope.at)
    if scope.elsewhere:
        by_then &= ~Q(document__source__in=scope.elsewhere)
    for moment, sources in scope.other_moments.items():
        by_then |= Q(valid_from__lte=moment, document__source__in=sources)
    is_captured = Exists(Version.objects.filter(by_then, document=OuterRef("pk")))
    documents = _documents(scope)
    captured = list(documents.filter(is_captured).values_list("pk", flat=True)[: MOST_NARROWING_TERMS + 1])
    narrowed = replace(scope, documents=captured) if len(captured) <= MOST_NARROWING_TERMS else scope
    return documents.filter(~is_captured).count(), narrowed
