"""A document's passages as lines of JSON, for the export and the feed alike.

They are read from the versions themselves, and not from the search index, so they are never behind.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import orjson
from django.db.models import BigIntegerField, F, Func, OuterRef, QuerySet, Subquery, Sum, Value

from ingestion.models import Document, Source, Version
from ingestion.search.indexing import EDITION
from ingestion.search.models import passage_id
from ingestion.search.spans import Span, Step, load_latest_readings, spans, steps_of
from ingestion.versions.snapshots import is_current

DOCUMENTS_PER_QUERY = 50
# Raise it when the same history may give other lines, so that feeds send them again.
FORMAT = 1

_READING_COLUMNS = [field.name for field in Source._meta.local_fields if field.name not in ("id", "name", "context")]

Lines = dict[str, bytes]  # by passage id


class RowHash(Func):
    template = "hashtextextended(ROW(%(expressions)s)::text, 0)"
    output_field = BigIntegerField()


def exported_documents(context_id: int, *, archived: bool = False) -> QuerySet[Any]:
    """`archived` takes in those of archived sources too."""
    documents = Document.objects.filter(source__context=context_id).select_related("source").order_by("pk")
    if not archived:
        documents = documents.filter(source__connection__archived_at=None)
    return documents.annotate(norm=F("identity__norm__urn"), norm_name=F("identity__norm__name"))


def basis() -> RowHash:
    """For `exported_documents`: a hash of all that a document's lines are made from. Keep it in step with them."""
    versions = Version.objects.filter(document=OuterRef("pk")).order_by().values("document")
    history = versions.annotate(hash=Sum(RowHash("number", "snapshot", "valid_from", "valid_to"))).values("hash")
    rules = [f"source__{name}" for name in _READING_COLUMNS]
    own = ["source", "url", "title", "imported_moments", "norm", "norm_name"]
    return RowHash(Value(f"{EDITION}.{FORMAT}"), Subquery(history), *own, *rules)


def with_histories(documents: Sequence[Document]) -> Iterator[tuple[Any, list[Step]]]:
    histories = steps_of([document.pk for document in documents])
    load_latest_readings(histories.values())
    for document in documents:
        yield document, histories.pop(document.pk, [])


def lines_of(document: Any, steps: list[Step], *, in_force: bool | None = None, at: datetime | None = None) -> Lines:
    """`in_force` keeps only the current passages, or only the superseded ones. `at` keeps those shown at that time."""
    found = spans(steps, document.source.rules, as_of=at)
    # Taken after the spans, which read the versions again if the rules have changed.
    shown = [step.version.snapshot for step in steps if step.version and (at is None or step.at <= at)]
    common = {
        "context": document.source.context_id,
        "connection": document.source_id,
        "document": document.pk,
        "url": document.url,
        "title": document.title,
        "norm": document.norm,
        "norm_name": document.norm_name,
        "revocation": shown[-1].revocation if shown else "",
    }
    lines = {}
    for span in found:
        if span.passage and in_force in (None, span.valid_to is None):
            name = passage_id(document.pk, span.digest, span.valid_to, returned=span.returned)
            lines[name] = orjson.dumps({"id": name, **common, **span.passage._asdict(), **_validity(document, span)})
    return lines


def is_fully_read(document: Document, steps: list[Step]) -> bool:
    """After `lines_of`: false if the reader crashed on a version, so that another try may give other lines."""
    rules = document.source.rules
    return all(is_current(step.version.snapshot, rules) for step in steps if step.version)


def _validity(document: Document, span: Span) -> dict[str, object]:
    return {
        "since_version": span.since_version,
        "in_force": span.valid_to is None,
        "valid_from": span.valid_from,
        "valid_to": span.valid_to,
        "imported_dates": document.imported_among(valid_from=span.valid_from, valid_to=span.valid_to),
    }
