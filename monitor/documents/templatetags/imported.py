"""Marking the dates that came with an imported capture, and not from one of DATTA's checks."""

from datetime import datetime

from django import template
from django.utils.html import format_html
from django.utils.translation import gettext as _

from ingestion.models import Document
from monitor.ui.templatetags.screens import moment

register = template.Library()


@register.filter
def is_imported(value: datetime | None, document: Document) -> bool:
    return document.imported_from(value) is not None


@register.filter
def imported_mark(value: datetime | None, document: Document) -> str:
    if (file := document.imported_from(value)) is None:
        return ""
    why = _("Informada por quem importou %(file)s. Não é de uma verificação do DATTA.") % {"file": file}
    return format_html(' <span class="dt-badge dt-warning" title="{}">{}</span>', why, _("data importada"))


@register.filter
def marked_moment(value: datetime | None, document: Document) -> str:
    """A moment in this document's history."""
    return format_html("{}{}", moment(value), imported_mark(value, document))
