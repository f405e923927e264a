"""Arguments that the commands share."""

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ingestion.models import Context
from monitor.common.typed_values import is_id


def context_typed(typed: str) -> Context:
    """By its name or its number. Raises ValidationError."""
    by_number = Context.objects.filter(pk=int(typed)) if is_id(typed) else Context.objects.none()
    if context := Context.objects.named(typed).first() or by_number.first():
        return context
    raise ValidationError(_("Não há contexto chamado “%(name)s”.") % {"name": typed})
