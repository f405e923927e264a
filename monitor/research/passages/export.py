"""A context's passages as JSON Lines."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext as _

from audit import log
from ingestion.models import Context, Document
from ingestion.versions.history import parse_moment
from monitor.common.typed_values import about
from monitor.research.passages.lines import DOCUMENTS_PER_QUERY, exported_documents, lines_of, with_histories

JSON_LINES = "application/x-ndjson"
_LINE_END = b"}\n"


@dataclass(frozen=True)
class Selection:
    in_force: bool | None = None  # only the current passages, or only the superseded ones
    at: str = ""  # only those shown then, as typed: each source reads it in its own time zone
    connection: int | None = None
    document: int | None = None
    archived: bool | None = None  # also those of archived sources


def export_passages(context: Context, actor: User | None, selection: Selection) -> Iterator[bytes]:
    """Raises ValidationError, and any fault in the first document, before anything is sent."""
    documents = _selected(context, selection)
    asked = {name: value for name, value in asdict(selection).items() if value not in (None, "")}
    log.record("CONTEXT.EXPORTED", actor, context=context.name, **{"in_force": None, **asked})
    chunks = _left_open(_lines(documents, selection))
    return chain([next(chunks, b"")], chunks)


def download(context: Context, chunks: Iterator[bytes]) -> StreamingHttpResponse:
    name = f"trechos-{slugify(context.name) or context.pk}.jsonl"
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    return StreamingHttpResponse(filter(None, chunks), content_type=JSON_LINES, headers=headers)


def _selected(context: Context, selection: Selection) -> QuerySet[Any]:
    """A filter that could match nothing is refused, since an empty export would pass for an answer."""
    documents = exported_documents(context.pk, archived=bool(selection.archived))
    if selection.at:
        with about("at"):
            parse_moment(selection.at, settings.TIME_ZONE)
        documents = documents.annotate(zone=F("source__connection__monitoring__timezone"))
    if selection.connection is not None:
        if not context.sources.filter(pk=selection.connection).exists():
            raise ValidationError({"connection": _("Este contexto não tem essa fonte.")})
        documents = documents.filter(source=selection.connection)
    if selection.document is not None:
        if not Document.objects.filter(pk=selection.document, source__context=context).exists():
            raise ValidationError({"document": _("Este contexto não tem esse documento.")})
        documents = documents.filter(pk=selection.document)
    return documents


def _lines(documents: QuerySet[Any], selection: Selection) -> Iterator[bytes]:
    """Each batch is a query of its own: a cursor kept open would not survive a pooler in transaction mode."""
    last = 0
    while batch := list(documents.filter(pk__gt=last)[:DOCUMENTS_PER_QUERY]):
        last = batch[-1].pk
        for document, steps in with_histories(batch):
            at = parse_moment(selection.at, document.zone) if selection.at else None
            if lines := lines_of(document, steps, in_force=selection.in_force, at=at):
                yield b"\n".join([*lines.values(), b""])


def _left_open(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Hold back the end of the last line until more follows, or until nothing is left.

    An export that fails or is killed then ends in broken JSON, even where a proxy or a pipe hides the failure.
    """
    held = b""
    for chunk in chunks:
        yield held + chunk.removesuffix(_LINE_END)
        held = _LINE_END
    yield held
