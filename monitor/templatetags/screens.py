"""Small pieces that every page shares."""

from typing import Any

from django import template
from django.core.paginator import Page
from django.template import Context
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()

# The look of each status, outcome and kind, whatever model it belongs to.
TONES = {
    **dict.fromkeys(("COMPLETED", "NO_CHANGES", "MATCHED", "APPLIED", "NEW", "RESTORED", "ADDED"), "good"),
    **dict.fromkeys(("RUNNING", "MODIFIED", "RENUMBERED"), "info"),
    **dict.fromkeys(("PARTIAL", "PENDING", "DRIFTED", "BROKEN"), "warning"),
    **dict.fromkeys(("FAILED", "BLOCKED", "REJECTED", "REMOVED", "REVOKED"), "bad"),
}


@register.simple_tag
def badge(label: object, tone: str = "") -> SafeString:
    """`tone` is good, info, warning or bad, or a status that stands for one."""
    return format_html('<span class="dt-badge dt-{}">{}</span>', TONES.get(tone, tone.lower() or "plain"), label)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<span class="material-symbols-outlined" aria-hidden="true">{}</span>', name)


@register.simple_tag
def outside_link(url: str, text: str = "") -> SafeString:
    """An address that a source gave: a link only if it is a web address."""
    if not url.lower().startswith(("http://", "https://")):
        return format_html('<span class="dt-url">{}</span>', text or url)
    return format_html('<a class="dt-url" href="{}" rel="noopener noreferrer" target="_blank">{}</a>', url, text or url)


@register.inclusion_tag("datta/pager.html", takes_context=True)
def pager(context: Context, rows: Page[Any], parameter: str = "page", anchor: str = "") -> dict[str, Any]:
    numbers = rows.paginator.get_elided_page_range(rows.number, on_each_side=2, on_ends=1)
    links = [(n, address_with(context, parameter, n) if isinstance(n, int) else "") for n in numbers]
    return {"rows": rows, "links": links, "anchor": anchor}


def address_with(context: Context, parameter: str, value: object) -> str:
    """The page's own query string, with one parameter replaced."""
    query = context["request"].GET.copy()
    query[parameter] = str(value)
    return f"?{query.urlencode()}"
