"""Small pieces that every page shares."""

from datetime import datetime
from typing import Any

from django import template
from django.core.paginator import Page
from django.template import Context
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()

# The look of each status, outcome and kind, whatever model it belongs to.
TONES = {
    **dict.fromkeys(("COMPLETED", "NO_CHANGES", "MATCHED", "APPLIED", "NEW", "RESTORED", "ADDED", "VERIFIED"), "good"),
    **dict.fromkeys(("RUNNING", "MODIFIED", "RENUMBERED"), "info"),
    **dict.fromkeys(("PARTIAL", "PENDING", "DRIFTED", "BROKEN", "WAITING", "DEAD"), "warning"),
    **dict.fromkeys(("FAILED", "BLOCKED", "REJECTED", "REMOVED", "REVOKED", "FAILING"), "bad"),
    **dict.fromkeys(("UNLISTED", "LEFT_OUT"), "plain"),
}


@register.simple_tag
def badge(label: object, tone: str = "") -> SafeString:
    """`tone` is good, info, warning or bad, or a status that stands for one."""
    return format_html('<span class="dt-badge dt-{}">{}</span>', TONES.get(tone, tone.lower() or "plain"), label)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<span class="material-symbols-outlined" aria-hidden="true" data-icon="{}"></span>', name)


@register.simple_tag
def external_link(url: str, text: str = "") -> SafeString:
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


@register.filter
def moment(value: datetime | None, pattern: str = "d/m/Y H:i") -> str:
    """A date and time, in the current time zone."""
    if not value:
        return "—"
    local = timezone.localtime(value)
    return format_html(
        '<time datetime="{}">{}</time>', local.isoformat(timespec="seconds"), date_format(local, pattern)
    )


@register.simple_tag
def duration(start: datetime, end: datetime | None) -> str:
    if end is None:
        return "—"
    minutes, seconds = divmod(round((end - start).total_seconds()), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds or '< 1'} s"


@register.simple_tag
def titled(title: object, detail: object = "") -> SafeString:
    """A list's cell: a title with a quieter line under it."""
    return format_html('<span class="dt-titled"><span>{}</span><small>{}</small></span>', title, detail)
