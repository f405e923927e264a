"""`{% redline provisions links %}`: a difference, as `datta diff --json` lists it, drawn word by word."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

from django import template
from django.core.paginator import Page, Paginator
from django.template import Context
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext_lazy as _

from ingestion import diff
from ingestion.diff.model import KIND_LABELS
from monitor.documents.service.ignore_patterns import may_ignore
from monitor.ui.templatetags.screens import address_with

register = template.Library()

PROVISIONS_PER_PART = 100
LINKS_UNFOLDED = 5  # more would bury the provisions that changed with them
_MARKUP = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}

Entries = Sequence[Mapping[str, Any]]


@register.inclusion_tag("changes/redline.html", takes_context=True)
def redline(
    context: Context, provisions: Entries, links: Entries = (), *, plain: bool = False, ignore_url: str = ""
) -> dict[str, Any]:
    """Follows `?view=side` and `?part=`. `plain` draws it all, inline, with no index, and needs no request."""
    if plain:
        return {
            "plain": True,
            "rows": [_row(n, entry, side=False) for n, entry in enumerate(provisions)],
            "links": links,
            "link_count": len(links),
        }
    query = context["request"].GET
    side = query.get("view") == "side"
    size = PROVISIONS_PER_PART
    parts = Paginator(range(max(len(provisions), len(links))), size).get_page(query.get("part"))
    first = (parts.number - 1) * size
    return {
        "request": context["request"],
        "side": side,
        "inline_url": address_with(context, "view", "inline"),
        "side_url": address_with(context, "view", "side"),
        "total": len(provisions),
        "parts": parts,
        "index": _index(context, provisions, parts),
        "rows": [_row(n, entry, side=side) for n, entry in enumerate(provisions[first : first + size], first)],
        "links": links[first : first + size],
        "link_count": len(links),
        "first_link": first,
        "only_links_paged": len(provisions) <= size,
        "links_folded": len(links) > LINKS_UNFOLDED and len(provisions) > first,
        "ignore_url": ignore_url,
    }


register.filter(may_ignore)


@register.simple_tag
def redline_words(old: str, new: str) -> SafeString:
    """One passage's redline, inline."""
    return _marked(diff.redline(old, new))


def _row(number: int, entry: Mapping[str, Any], *, side: bool) -> dict[str, Any]:
    segments = diff.redline(entry["old"] or "", entry["new"] or "")
    row = {**entry, "number": number, "label": _(KIND_LABELS[entry["kind"]]).capitalize()}
    if side:
        before = _spaced_as(entry["old"] or "", [each for each in segments if each.kind != "added"])
        return row | {"before": _marked(before), "after": _marked(each for each in segments if each.kind != "removed")}
    return row | {"words": _marked(segments)}


def _marked(segments: Iterable[diff.Segment]) -> SafeString:
    pieces, last = [], ""
    for kind, text in segments:
        words = text.rstrip()
        # The space before a removed word may be part of the removed text.
        gap = " " if kind == "removed" and last.isalnum() and text[:1].isalnum() else ""
        pieces.append(gap + _MARKUP[kind].format(escape(words)) + text[len(words) :])
        last = text[-1:]
    return mark_safe("".join(pieces))


def _spaced_as(text: str, segments: Sequence[diff.Segment]) -> list[diff.Segment]:
    """Restore the old text's spacing: the redline spaces unchanged words as the new text does."""
    visible = [at for at, char in enumerate(text) if not char.isspace()] + [len(text)]
    cuts = [0, *(visible[count] for count in accumulate(len("".join(each.text.split())) for each in segments))]
    return [each._replace(text=text[start:end]) for each, (start, end) in zip(segments, pairwise(cuts), strict=True)]


def _index(context: Context, provisions: Entries, parts: Page[int]) -> list[dict[str, Any]]:
    """Each part by its first and last provision, so that the index stays short however many changed."""
    size = PROVISIONS_PER_PART
    return [
        {
            "current": number == parts.number,
            "url": address_with(context, "part", number),
            "first": provisions[start]["path"],
            "last": provisions[min(start + size, len(provisions)) - 1]["path"],
        }
        for number, start in enumerate(range(0, len(provisions), size), 1)
    ]
