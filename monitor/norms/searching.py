"""Which documents a query means by a norm's name or number, and what such a document is called."""

from collections.abc import Collection
from functools import partial

from django.db.models import QuerySet

from ingestion.models import Document
from ingestion.search.query import Query, parse_query
from ingestion.search.references import resolve
from monitor.documents.service.finding import documents_of
from monitor.models.norms import DocumentNorm
from monitor.norms import registry


def read_query(text: str, documents: QuerySet[Document]) -> Query:
    """Parse a query, and settle which of these documents it names. Raises ValidationError."""
    query = parse_query(text)
    if not any(part.is_bare for part in query.parts):
        return query
    return resolve(query, registry.known_names(), partial(documents_of, documents=documents))


def norms_of(document_ids: Collection[int]) -> dict[int, DocumentNorm]:
    identities = DocumentNorm.objects.filter(pk__in=document_ids).exclude(state=DocumentNorm.State.NOT_A_NORM)
    return identities.select_related("norm").prefetch_related("norm__names").in_bulk()


def law_name(identity: DocumentNorm) -> str:
    """As in "Lei nº 8.078, de 1990 (CDC)"."""
    if not identity.norm:
        return identity.name
    name = identity.norm.name
    popular = [] if name.startswith("Constituição") else identity.norm.popular_names
    return f"{name} ({popular[0]})" if popular else name
