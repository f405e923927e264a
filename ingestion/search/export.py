"""A context's passages as JSON Lines, read from the versions themselves so that they are never behind."""

from collections.abc import Iterator

import orjson
from django.contrib.auth.models import User

from audit import log
from ingestion.models import Context, Document
from ingestion.search.models import passage_id
from ingestion.search.spans import Span, Step, load_latest_readings, spans, steps_of
from ingestion.versions.snapshots import is_current, reading_of

DOCUMENTS_PER_QUERY = 50


def export_passages(context: Context, actor: User | None, *, in_force: bool | None = None) -> Iterator[bytes]:
    """Each document's lines in turn. `in_force` keeps only the current passages, or only the superseded ones."""
    log.record("CONTEXT.EXPORTED", actor, context=context.name, in_force=in_force)
    return _lines(context, in_force)


def _lines(context: Context, in_force: bool | None) -> Iterator[bytes]:
    documents = Document.objects.filter(source__context=context).select_related("source").order_by("pk")
    last = 0
    while batch := list(documents.filter(pk__gt=last)[:DOCUMENTS_PER_QUERY]):
        last = batch[-1].pk
        histories = steps_of([document.pk for document in batch])
        load_latest_readings(histories.values())
        for document in batch:
            yield b"".join(_document_lines(document, histories.pop(document.pk, []), in_force))


def _document_lines(document: Document, steps: list[Step], in_force: bool | None) -> Iterator[bytes]:
    common = {
        "context": document.source.context_id,
        "connection": document.source_id,
        "document": document.pk,
        "url": document.url,
        "title": document.title,
    }
    rules = document.source.rules
    latest = next((version.snapshot for _at, version in reversed(steps) if version), None)
    if latest and not is_current(latest, rules):
        reading_of(latest, rules)
    common["revocation"] = latest.revocation if latest else ""
    for span in spans(steps, rules):
        if span.passage and in_force in (None, span.valid_to is None):
            line = {"id": _identifier(document, span), **common, **span.passage._asdict(), **_validity(document, span)}
            yield orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)


def _identifier(document: Document, span: Span) -> str:
    return passage_id(document.pk, span.digest, span.valid_to, returned=span.returned)


def _validity(document: Document, span: Span) -> dict[str, object]:
    return {
        "since_version": span.since_version,
        "in_force": span.valid_to is None,
        "valid_from": span.valid_from,
        "valid_to": span.valid_to,
        "imported_dates": document.imported_among(valid_from=span.valid_from, valid_to=span.valid_to),
    }
