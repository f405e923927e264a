"""HTML that stands alone, to print or to keep: the report, and a change's redline."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.common.batching import batches
from monitor.proof.service import Report, each

# Each key names both a list of `Report` and the template in proof/sections that draws it.
SECTIONS = {
    "schedules": _("Agenda em vigor"),
    "gaps": _("Lacunas"),
    "changes": _("Mudanças, avisos e revisões"),
    "incidents": _("Incidentes"),
    "runs": _("Verificações"),
    "checks": _("Páginas verificadas"),
}
MOST_CHECKS_PRINTED = 2000
ROWS_PER_TABLE = 500


def report_html(report: Report, *, packaged: bool) -> Iterator[str]:
    """In a package, changes link to their redlines; otherwise the page has a button to print it."""
    yield render(report, "proof/report.html", packaged=packaged)
    for name, title in SECTIONS.items():
        abridged = name == "checks" and len(report.checks) > MOST_CHECKS_PRINTED
        yield render(report, "proof/heading.html", title=title, abridged=abridged)
        tables = batches(each(report.unverified if abridged else getattr(report, name)), ROWS_PER_TABLE)
        for rows in chain([next(tables, [])], tables):  # an empty section is drawn too
            yield render(report, f"proof/sections/{name}.html", rows=rows, packaged=packaged)
    yield "</body></html>"


def redline_html(report: Report, change: Change) -> str:
    return render(report, "proof/change.html", change=change)


def render(report: Report, template: str, **context: Any) -> str:
    with timezone.override(report.zone):
        return render_to_string(template, {"report": report, "source": report.connection, **context})
