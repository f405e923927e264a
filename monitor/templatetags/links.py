"""The panel that counts a source's links."""

from typing import Any

from django import template

from monitor.link_report import LinkReport
from monitor.models import Connection

register = template.Library()


@register.inclusion_tag("datta/sources/link_counts.html")
def link_counts(source: Connection) -> dict[str, Any]:
    return {"source": source, "link_counts": LinkReport(source).counted}
