"""The pages for searching and for looking back in time. Times are shown in the source's own zone."""

from typing import Any
from urllib.parse import urlencode

from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from ingestion.db.alphabet import folded
from ingestion.models import Context, Document, Source
from ingestion.reading.structure import address_of, passages
from ingestion.reading.structure.passages import without_repeat
from ingestion.search.articles import address_named, article_history
from ingestion.search.finding import roots_sought
from ingestion.search.snippets import marks_in
from ingestion.versions.history import TextAt, parse_moment, text_at
from monitor.documents.service.records import record_in, record_page
from monitor.norms.searching import law_name, norms_of, read_query
from monitor.research import service
from monitor.sources.monitoring import zone_of
from monitor.ui.base import admin_page, page, paginate

SOURCES_OFFERED = 300
PASSAGES_PER_PAGE = 500


@admin_page()
def search(request: HttpRequest) -> HttpResponse:
    asked = request.GET.dict()
    context: dict[str, Any] = {"asked": asked, "contexts": Context.objects.values_list("pk", "name")}
    try:
        context["sources"] = _sources_offered(asked)
        if asked.get("q", "").strip():
            found = service.run_search(asked)
            rows = paginate(request, found.results.ids)
            context |= {"results": found.results, "rows": rows, "hits": found.hits(list(rows)), "search": found}
            context["as_alert"] = _as_alert(asked)
    except ValidationError as error:
        context["errors"] = error.messages
    return page(request, "research/search.html", _("Pesquisa"), context)


@admin_page()
def text(request: HttpRequest, pk: int) -> HttpResponse:
    document = _document(pk)
    if request.GET.keys() - {"q"} == {"path"} and (address := record_page(document)):  # a search hit in a record
        return redirect(address)
    try:
        found = _text_asked(document, request.GET.dict())
    except ValidationError as error:
        return _document_page(request, document, "text", _("Texto"), {"errors": error.messages})
    reading = found.reading
    pieces = passages(reading.provisions) if reading else []
    sought = next((number for number, piece in enumerate(pieces) if piece.path == request.GET.get("path")), 0)
    rows = Paginator(pieces, PASSAGES_PER_PAGE).get_page(request.GET.get("page", sought // PASSAGES_PER_PAGE + 1))
    context = {
        "found": found,
        "is_past": bool(request.GET.get("at")),
        "version": found.version,
        "record": record_in(document, found.version),
        "unapplied": found.unapplied_changes.defer("provisions", "links"),
        "rows": rows,
        "marks": _marks(document, pieces[sought].text, request.GET.get("q", "")) if pieces else [],
        "sections": [(piece.path, address_of(without_repeat(piece.path))) for piece in rows],
        "before": document.versions.filter(valid_to__lte=found.at).first(),
        "after": document.versions.filter(valid_from__gt=found.at).last(),
    }
    identity = norms_of([document.pk]).get(document.pk)
    return _document_page(request, document, "text", (identity and law_name(identity)) or _("Texto"), context)


@admin_page()
def compare(request: HttpRequest, pk: int) -> HttpResponse:
    document = _document(pk)
    context: dict[str, Any] = {"versions": document.versions.values_list("number", "valid_from")}
    try:
        comparison = service.compare_versions(document, request.GET.dict())
        context |= {"old": comparison.old, "new": comparison.new, "difference": comparison.difference.as_json()}
    except ValidationError as error:
        context["errors"] = error.messages
    return _document_page(request, document, "compare", _("Comparar versões"), context)


@admin_page()
def article(request: HttpRequest, pk: int) -> HttpResponse:
    document = _document(pk)
    title, context = _("História de um dispositivo"), dict[str, Any]()
    try:
        if typed := request.GET.get("article"):
            address = address_named(typed)
            title = _("História: %(provision)s") % {"provision": address.name}
            unapplied = text_at(document).unapplied_changes.defer("provisions", "links")
            rows = paginate(request, article_history(document, address))
            context = {"address": address, "rows": rows, "unapplied": unapplied}
    except ValidationError as error:
        context["errors"] = error.messages
    return _document_page(request, document, "article", title, context)


def _document(pk: int) -> Document:
    return get_object_or_404(Document.objects.select_related("source"), pk=pk)


def _as_alert(asked: dict[str, str]) -> str:
    """The form of a new subscription, filled in with this search."""
    filters = {name: asked[name] for name in ("context", "connection") if asked.get(name)}
    return f"{reverse('admin:alerts_subscription_add')}?{urlencode({'query': asked['q'], **filters})}"


def _marks(document: Document, text: str, typed: str) -> list[tuple[int, int]]:
    """Where the words of the search that led here are in the passage."""
    try:
        query = read_query(typed, Document.objects.filter(pk=document.pk))
    except ValidationError:
        return []
    return marks_in(text, query, () if query.is_citation or query.matches(text) else roots_sought(query))


def _text_asked(document: Document, asked: dict[str, str]) -> TextAt:
    if (number := service.number_in(asked, "version")) is not None:
        version = service.version_numbered(document, number)
        return TextAt(document, version.valid_from, version)
    at = asked.get("at", "").strip()
    return text_at(document, parse_moment(at, zone_of(document)) if at else None)


def _sources_offered(asked: dict[str, str]) -> list[tuple[int, str]]:
    """Those of the chosen context, up to what a menu can hold, and always the chosen one."""
    sources = Source.objects.order_by(folded("name")).values_list("pk", "name")
    context = service.number_in(asked, "context")
    offered = (sources if context is None else sources.filter(context=context))[:SOURCES_OFFERED]
    chosen = sources.filter(pk=service.number_in(asked, "connection") or 0)
    return list(dict.fromkeys([*chosen, *offered]))


def _document_page(
    request: HttpRequest, document: Document, template: str, title: str, context: dict[str, Any]
) -> HttpResponse:
    crumbs = [
        (_("Documentos"), reverse("admin:ingestion_document_changelist")),
        (document, reverse("admin:ingestion_document_change", args=[document.pk])),
    ]
    context |= {"document": document, "zone": zone_of(document), "asked": request.GET.dict()}
    return page(request, f"research/{template}.html", title, context, crumbs=crumbs)
