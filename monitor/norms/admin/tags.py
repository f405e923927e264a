"""`{% load norms %}`: what the pages of other features show of norms, and the pieces of this one's own."""

from datetime import date
from typing import Any

from django import template
from django.template import Context
from django.utils.safestring import SafeString

from ingestion import norms
from ingestion.models import Change, Document
from ingestion.versions.history import TextAt
from monitor.documents.service.records import record_page
from monitor.models.norms import Amendment, AmendmentState, Bill, Comparison, DocumentNorm
from monitor.norms import calendar, impact, texts
from monitor.norms.admin import listings, wording
from monitor.norms.admin.linked_text import LinkedText
from monitor.ui.base import paginate
from monitor.ui.detail import admin_url

register = template.Library()

ACTS_NAMED = 5
MOST_COUNTED = 999
DATES_SHOWN = 5
AMENDMENTS_SHOWN = 5


@register.inclusion_tag("norms/notices.html")
def norm_notices(document: Document) -> dict[str, Any]:
    """What a reader must know before she relies on this document's text."""
    acts = {each.act_norm: each.is_provisional for each in reversed(texts.unconsolidated(document))}
    divergent = Comparison.objects.filter(document=document, state=AmendmentState.DIVERGENT, amendment__withdrawn=False)
    return {
        "identity": _identity(document),
        "acts": list(acts.items())[:ACTS_NAMED],
        "more_acts": max(len(acts) - ACTS_NAMED, 0),
        "is_divergent": divergent.exists(),
    }


@register.inclusion_tag("norms/document_fact.html", takes_context=True)
def norm_of_document(context: Context, document: Document) -> dict[str, Any]:
    return {"document": document, "identity": _identity(document), "perms": context["perms"]}


@register.inclusion_tag("norms/change.html", takes_context=True)
def norms_of_change(context: Context, change: Change) -> dict[str, Any]:
    request, identity = context["request"], _identity(change.document)
    norm = identity.norm if identity else None
    is_arrival = change.kind == Change.Kind.NEW
    made = texts.each_once(norm.amendments_made.all()) if norm and is_arrival else change.amendments.all()
    made = made.order_by("position", "pk")
    amendments = list(made.select_related("norm"))
    compared = change.comparisons.filter(amendment__withdrawn=False)
    confirmed = Amendment.objects.filter(comparisons__in=compared.filter(state=AmendmentState.CONSOLIDATED))
    confirmed = texts.each_once(confirmed)
    divergent = compared.filter(state=AmendmentState.DIVERGENT).select_related("amendment__act_norm").order_by("pk")
    return {
        "request": request,
        "identity": identity,
        "act": norm if is_arrival or amendments else None,
        "summary": norms.summarise([each.value for each in amendments]),
        "made": paginate(request, listings.detailed(made), AMENDMENTS_SHOWN, "made"),
        "confirmed": listings.grouped(request, confirmed, "confirmed", "comparisons__state"),
        "divergent": paginate(request, divergent, AMENDMENTS_SHOWN, "divergent"),
        **listings.citations_page(request, impact.citations_reached(change, norm, amendments)),
    }


@register.inclusion_tag("norms/dashboard.html")
def norms_of_dashboard() -> dict[str, Any]:
    # A gazette brings dozens of acts a day that are in force at once, and they would crowd out what is yet to come.
    awaited = [each for each in calendar.upcoming() if each.on != each.norm.published_on]
    return {
        "entries": awaited[:DATES_SHOWN],
        "unsure": DocumentNorm.objects.filter(state=DocumentNorm.State.UNSURE)[: MOST_COUNTED + 1].count(),
        "most": MOST_COUNTED,
        "divergent": Amendment.objects.filter(state=AmendmentState.DIVERGENT).count(),
    }


@register.simple_tag(takes_context=True)
def linked_text(context: Context, found: TextAt) -> LinkedText:
    """Follows `?cited=`. Then `{{ linked|passage:path }}` draws each passage."""
    reading = found.reading
    assert found.version
    assert reading
    return LinkedText(found.version, reading.provisions, context["request"].GET.get("cited", ""))


@register.filter
def passage(linked: LinkedText, path: str) -> SafeString:
    return linked.passage(path)


@register.simple_tag
def marked_passage(linked: LinkedText, path: str, words: list[tuple[int, int]]) -> SafeString:
    return linked.passage(path, words)


@register.simple_tag
def amendment_state(state: str, count: int | None = None) -> SafeString:
    known = AmendmentState(state)
    return wording.toned(known, f"{known.label}: {count}" if count else "")


@register.simple_tag
def bill_url(bill: Bill) -> str:
    return record_page(bill.document) or admin_url(bill.document)


@register.filter
def iso_day(day: str) -> str:
    return f"{date.fromisoformat(day):%d/%m/%Y}"


def _identity(document: Document) -> DocumentNorm | None:
    return DocumentNorm.objects.filter(document=document).select_related("norm").first()
