import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import OperationalError, connection, transaction
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _
from psycopg.errors import QueryCanceled

from ingestion.models import Document, Version
from ingestion.reading.model import Provision
from ingestion.reading.structure import Address, address_of, article_path, is_revoked
from ingestion.reading.structure.address import CAPUT
from ingestion.reading.structure.passages import without_repeat
from ingestion.search.inflection import STOP_WORDS
from ingestion.search.models import Passage
from ingestion.search.query import Query, Spellings
from ingestion.search.snippets import Snippet, snippet
from ingestion.search.spans import digested
from ingestion.search.words import address_term, fold, source_term, title_term
from ingestion.versions.snapshots import reading_of

MOST_RANKED = 2000
MOST_SOURCE_TERMS = 200  # beyond this, filtering the rows is cheaper than asking the index for each source
TIME_LIMIT = "10s"
TYPICAL_LENGTH = 500
IN_ORDER_BONUS = 1.0
TITLE_BONUS = 100.0
ADDRESS_SCORE = 1000.0

# Any other plan would build a tsvector for each row of the table, as would a bitmap that outgrew its memory.
_SETTINGS = {
    **{"enable_seqscan": "off", "jit": "off", "max_parallel_workers_per_gather": "0"},
    **{"work_mem": "96MB", "statement_timeout": TIME_LIMIT},
}
_CANDIDATES = """
SELECT id, {column} FROM search_passage
WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ %s::tsquery AND {conditions}
  AND document_id NOT IN (SELECT id FROM ingestion_document WHERE NOT indexed)
LIMIT %s
"""
_MARKS = re.compile(r"(?:[@^=]\S+ )*")

Condition = tuple[str, list[Any]]


@dataclass(frozen=True)
class Scope:
    """Which sources to search (None: all), as of when (None: now). Some sources may have a moment of their own."""

    sources: Collection[int] | None = None
    at: datetime | None = None
    elsewhere: Mapping[int, datetime] | None = None

    def moment_of(self, source_id: int) -> datetime | None:
        return (self.elsewhere or {}).get(source_id, self.at)


class Results(NamedTuple):
    ids: list[int]  # of passages, best first
    truncated: bool  # more passages match than were ranked
    unindexed: int  # documents in scope that were left out, because their passages are behind


class Hit(NamedTuple):
    passage: Passage
    version: Version | None
    snippet: Snippet
    path: str  # the passage's, or that of the provision in it whose address was searched
    is_revoked: bool  # by itself, or with its norm

    @property
    def address(self) -> Address:
        return address_of(without_repeat(self.path))


def search(query: Query, scope: Scope) -> Results:
    """Rank the passages that match. Raises ValidationError if the database times out."""
    # Counted before and after the search, since a document may be flagged or indexed in between.
    behind = _count_unindexed(scope)
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT " + ", ".join(["set_config(%s, %s, true)"] * len(_SETTINGS)), _flat(_SETTINGS))
            in_text = _candidates(cursor, query, scope, str)
            in_title = _candidates(cursor, query, scope, title_term)
            addressed = _at_address(cursor, query.address, scope) if query.address else []
            transaction.set_rollback(True)  # the settings must not outlive this block in a caller's transaction
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        raise ValidationError(_("A busca é ampla demais. Acrescente uma palavra ou escolha uma fonte.")) from None
    scores = {pk: _score(terms, query) + TITLE_BONUS * (pk in in_title) for pk, terms in (in_text | in_title).items()}
    scores |= dict.fromkeys(addressed, ADDRESS_SCORE)
    ranked = sorted(scores, key=lambda pk: (-scores[pk], pk))
    return Results(ranked[:MOST_RANKED], len(ranked) > MOST_RANKED, max(behind, _count_unindexed(scope)))


def hits(ids: Sequence[int], query: Query, scope: Scope) -> list[Hit]:
    """One page of results, each with the wording of the version that was searched."""
    passages = Passage.objects.select_related("document__source__context").defer("terms").in_bulk(ids)
    documents = {passage.document_id: passage.document for passage in passages.values()}
    versions = _versions(documents.values(), scope)
    digests = {passage.digest for passage in passages.values()}
    texts: dict[int, str] = {}
    provisions: defaultdict[tuple[int, str], list[Provision]] = defaultdict(list)
    for pk, version in versions.items():
        reading = reading_of(version.snapshot, documents[pk].source.rules)
        texts |= {digest: passage.text for digest, passage, _title in digested(reading) if digest in digests}
        for each in reading.provisions:
            provisions[pk, article_path(each.path) if each.article else each.path].append(each)
    found = []
    for passage in (passages[pk] for pk in ids if pk in passages):
        own = provisions[passage.document_id, without_repeat(passage.path)]
        found.append(_hit(passage, versions.get(passage.document_id), texts.get(passage.digest, ""), own, query))
    return found


def _hit(passage: Passage, version: Version | None, text: str, provisions: list[Provision], query: Query) -> Hit:
    path, address = passage.path, query.address
    if address and address.inner and (asked := [p for p in provisions if p.in_force and address.covers(p.path)]):
        path, text, provisions = asked[0].path, "\n".join(each.text for each in asked), asked
    revoked = bool(version and version.snapshot.revocation) or is_revoked(provisions)
    return Hit(passage, version, snippet(text, query), path, revoked)


def _versions(documents: Iterable[Document], scope: Scope) -> dict[int, Version]:
    wanted = Q(pk=None)
    for document in documents:
        at = scope.moment_of(document.source_id)
        then = Q(valid_from__lte=at) & (Q(valid_to=None) | Q(valid_to__gt=at)) if at else Q(in_force=True)
        wanted |= Q(document=document) & then
    return {version.document_id: version for version in Version.objects.filter(wanted).select_related("snapshot")}


def _count_unindexed(scope: Scope) -> int:
    behind = Document.objects.filter(Exists(Version.objects.filter(document=OuterRef("pk"))), indexed=False)
    return (behind if scope.sources is None else behind.filter(source__in=scope.sources)).count()


def _candidates(cursor: Any, query: Query, scope: Scope, term: Callable[[str], str]) -> dict[int, str]:
    """The index says which passages have the words; only runs of words need a look at the passage itself."""
    lexemes = [_any_of(spellings, term) for spellings in query.wanted]
    lexemes += [f"!'{word}'" for word in query.unwanted if " " not in word]
    conditions = [_has_any(each, term) for each in query.wanted if any(" " in run for run in each)]
    if runs := [run for run in query.unwanted if " " in run]:
        sql, values = _has_any(runs, str)
        conditions.append((f"NOT ({sql})", values))
    return _select(cursor, "terms", lexemes, conditions, scope)


def _at_address(cursor: Any, address: Address, scope: Scope) -> list[int]:
    """An article is one passage, so its inner provisions are known only by their labels' words."""
    labels = [fold(name) for name in address.inner if name != CAPUT] if address.article else []
    conditions = [_has_any([label], str) for label in labels]
    paths = _select(cursor, "path", [f"'{address_term(address)}'"], conditions, scope)
    wanted = address.whole if address.article else address
    return [pk for pk, path in paths.items() if wanted.covers(without_repeat(path))]


def _select(cursor: Any, column: str, lexemes: list[str], tests: list[Condition], scope: Scope) -> dict[int, str]:
    """One column of the passages in scope that have all the lexemes and pass the tests."""
    if scope.sources and len(scope.sources) <= MOST_SOURCE_TERMS:
        lexemes = [*lexemes, _any_of(frozenset(map(source_term, scope.sources)), str)]
    conditions = [_valid_at_moment(scope)]
    if scope.sources is not None:
        conditions.append(("source_id = ANY (%s::bigint[])", [list(scope.sources)]))
    conditions += tests
    statement = _CANDIDATES.format(column=column, conditions=" AND ".join(f"({sql})" for sql, _values in conditions))
    values = [value for _sql, values in conditions for value in values]
    cursor.execute(statement, [" & ".join(lexemes), *values, MOST_RANKED + 1])
    return dict(cursor.fetchall())


def _any_of(spellings: Spellings, term: Callable[[str], str]) -> str:
    """As a tsquery. Folded words hold no quotes, so none can break out of these."""
    options = set()
    for spelling in spellings:
        words = [word for word in spelling.split() if "_" not in word]
        options.add(frozenset(words) - STOP_WORDS or frozenset(words))
    needed = [option for option in options if not any(other < option for other in options)]
    return "(" + " | ".join(" & ".join(f"'{term(word)}'" for word in option) for option in needed) + ")"


def _has_any(spellings: Iterable[str], term: Callable[[str], str]) -> Condition:
    runs = [f" {' '.join(map(term, spelling.split()))} " for spelling in spellings]
    tests = ["terms || ' ' LIKE '%%' || %s || '%%'" if "_" in run else "strpos(terms || ' ', %s) > 0" for run in runs]
    return " OR ".join(tests), runs


def _valid_at_moment(scope: Scope) -> Condition:
    if scope.at is None:
        return "valid_to IS NULL", []
    sources_by_moment: dict[datetime, list[int]] = {}
    for source_id, moment in (scope.elsewhere or {}).items():
        sources_by_moment.setdefault(moment, []).append(source_id)
    cases = "".join(["WHEN source_id = ANY (%s::bigint[]) THEN %s "] * len(sources_by_moment))
    values = [value for moment, sources in sources_by_moment.items() for value in (sources, moment)]
    moment_sql = f"CASE {cases} ELSE %s END" if cases else "%s"
    return f"tstzrange(valid_from, valid_to) @> ({moment_sql})::timestamptz", [*values, scope.at]


def _score(terms: str, query: Query) -> float:
    """Repeats count for less and less, and for less in a long passage, as in BM25."""
    terms += " "
    damping = 0.6 + 0.6 * math.sqrt(len(terms) / TYPICAL_LENGTH)
    counts = [sum(terms.count(f" {run} ") for run in spellings if "_" not in run) for spellings in query.wanted]
    # Twice when the passage opens with the words, so that "art. 37" finds that article before those that cite it.
    in_order = (f" {query.typed} " in terms) + _MARKS.sub("", terms, count=1).startswith(f"{query.typed} ")
    return sum(count / (count + damping) for count in counts) + IN_ORDER_BONUS * in_order


def _flat(settings: Mapping[str, str]) -> list[str]:
    return [item for pair in settings.items() for item in pair]
