"""A page of results, each with the wording of the version that was searched."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Q

from ingestion.db.compression import unpack
from ingestion.models import Document, Version
from ingestion.reading import structure
from ingestion.reading.model import Provision, Reading
from ingestion.reading.structure import Address, address_of, article_path, is_revoked
from ingestion.reading.structure.passages import without_repeat
from ingestion.search.lookup import Scope
from ingestion.search.models import Passage
from ingestion.search.query import Query
from ingestion.search.snippets import Snippet, snippet
from ingestion.search.spans import digested, shown_reading
from ingestion.versions.snapshots import is_current

READINGS_REMEMBERED = 32

_UNKNOWN = structure.Passage("", None, "")


class Hit(NamedTuple):
    passage: Passage
    version: Version | None
    snippet: Snippet
    path: str  # the passage's, or that of the provision in it whose address was searched
    is_revoked: bool  # by itself, or with its norm
    wording: structure.Passage
    is_partial: bool  # the strict search would not find it
    # The URN and the name of the document's norm, which the monitor knows.
    norm: str | None = None
    norm_name: str = ""

    @property
    def address(self) -> Address:
        return address_of(without_repeat(self.path))


class _Text(NamedTuple):
    passages: dict[int, structure.Passage]  # by digest
    provisions: dict[str, list[Provision]]  # by article, or by path outside articles


def hits(ids: Sequence[int], query: Query, scope: Scope, roots: Collection[str] = ()) -> list[Hit]:
    """`roots` are those that an approximate search counted."""
    passages = Passage.objects.select_related("document__source__context").defer("terms").in_bulk(ids)
    documents = {passage.document_id: passage.document for passage in passages.values()}
    versions = _versions(documents.values(), scope)
    texts = {pk: _text_of(version, documents[pk]) for pk, version in versions.items()}
    return [
        _hit(passage, versions.get(passage.document_id), texts.get(passage.document_id, _Text({}, {})), query, roots)
        for passage in (passages[pk] for pk in ids if pk in passages)
    ]


def _hit(passage: Passage, version: Version | None, text: _Text, query: Query, roots: Collection[str]) -> Hit:
    wording, own = text.passages.get(passage.digest, _UNKNOWN), without_repeat(passage.path)
    provisions = text.provisions.get(article_path(own) if passage.article else own, [])
    provisions = [each for each in provisions if f"{each.path}, ".startswith(f"{own}, ")]
    path, shown = passage.path, wording.text
    inner = [address for address in query.addresses if address.inner]
    asked = [p for p in provisions if p.in_force and p.text in shown and any(each.covers(p.path) for each in inner)]
    if asked and (not query.documents or passage.document_id in query.documents):
        path, shown, provisions = asked[0].path, "\n".join(each.text for each in asked), asked
    revoked = bool(version and version.snapshot.revocation) or is_revoked(provisions)
    is_partial = bool(roots or query.is_narrowed) and not query.finds(passage.words, passage.document_id, [path])
    return Hit(passage, version, snippet(shown, query, roots), path, revoked, wording, is_partial)


def _text_of(version: Version, document: Document) -> _Text:
    snapshot, rules = version.snapshot, document.source.rules
    if is_current(snapshot, rules):
        return _unpacked(bytes(snapshot.packed_reading))
    return _cut(shown_reading(snapshot, rules))


# A code is in most pages of results, and cutting it again would take longer than the search.
@lru_cache(maxsize=READINGS_REMEMBERED)
def _unpacked(packed_reading: bytes) -> _Text:
    return _cut(Reading.from_bytes(unpack(packed_reading)))


def _cut(reading: Reading) -> _Text:
    provisions: dict[str, list[Provision]] = {}
    for each in reading.provisions:
        provisions.setdefault(article_path(each.path) if each.article else each.path, []).append(each)
    return _Text({digest: passage for digest, passage, _title in digested(reading)}, provisions)


def _versions(documents: Iterable[Document], scope: Scope) -> dict[int, Version]:
    wanted = Q(pk=None)
    for document in documents:
        at = scope.moment_of(document.source_id)
        then = Q(valid_from__lte=at) & (Q(valid_to=None) | Q(valid_to__gt=at)) if at else Q(in_force=True)
        wanted |= Q(document=document) & then
    return {version.document_id: version for version in Version.objects.filter(wanted).select_related("snapshot")}
