"""The panels of minor changes, for the pages of a source, a document and a change."""

from collections import defaultdict
from typing import Any

from django import template
from django.core.paginator import Paginator
from django.template import Context

from ingestion.models import Change, Document, RegionRule, Source
from monitor.documents.service.minor_changes import minor_changes, shown_by
from monitor.sources.regions import rules_in_effect

register = template.Library()

CHANGES_PER_PAGE = 5


@register.inclusion_tag("minor/panel.html", takes_context=True)
def minor_of_source(context: Context, source: Source) -> dict[str, Any]:
    return _panel(context, document__source=source.pk) | {"source": source, "rules": rules_in_effect(source)}


@register.inclusion_tag("minor/panel.html", takes_context=True)
def minor_of_document(context: Context, document: Document) -> dict[str, Any]:
    return _panel(context, shown_by(document.pk))


@register.inclusion_tag("minor/regions.html", takes_context=True)
def changed_regions(context: Context, change: Change) -> dict[str, Any]:
    entries = defaultdict(list)
    for entry in change.aside:
        entries[entry["region"]].append(entry)
    rules = rules_in_effect(change.document.source) if entries else []
    decided = {rule.region: rule for rule in rules if rule.kind in (RegionRule.Kind.CONTENT, RegionRule.Kind.IGNORED)}
    regions = [(region, listed, decided.get(region)) for region, listed in entries.items()]
    return _frame(context) | {"change": change, "regions": regions}


def _panel(context: Context, *conditions: Any, **filters: Any) -> dict[str, Any]:
    changes = minor_changes().filter(*conditions, **filters).select_related("document").defer("aside")
    page = Paginator(changes, CHANGES_PER_PAGE).get_page(context["request"].GET.get("minor"))
    return _frame(context) | {"changes": page}


def _frame(context: Context) -> dict[str, Any]:
    return {"request": context["request"], "perms": context["perms"]}
