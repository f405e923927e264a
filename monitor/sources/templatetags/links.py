"""The panel that counts a source's links."""

from typing import Any

from django import template

from monitor.models import Connection
from monitor.sources.link_report import LinkReport

register = template.Library()


@register.inclusion_tag("sources/link_counts.html")
def link_counts(source: Connection) -> dict[str, Any]:
    return {"source": source, "link_counts": LinkReport(source).counts.items()}
