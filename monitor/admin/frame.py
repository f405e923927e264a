"""What surrounds every page: navigation, list filters and the warning that monitoring has stopped."""

from typing import Any

from django import template
from django.contrib.admin.views.main import ChangeList
from django.template import Context
from django.utils.translation import gettext_lazy as _

from monitor.common import heartbeat
from monitor.ui import shown_once, unsent_forms

register = template.Library()

PARTS = {
    "database": _("o banco de dados"),
    "redis": _("o Redis"),
    "scheduler": _("o agendador"),
    "worker:control": _("a fila de controle"),
    "worker:fetch": _("a fila de coleta"),
    "worker:ingest": _("a fila de leitura"),
    "worker:deliver": _("a fila de alertas"),
}


@register.simple_tag(takes_context=True)
def navigation(context: Context) -> Any:
    # Unfold loads every tag library while `monitor.admin` is still being imported.
    from monitor.admin.navigation import Navigation

    return Navigation(context["request"], context.get("crumbs") or (), context.get("original") or context.get("title"))


@register.simple_tag
def silent_parts() -> list[Any]:
    status = heartbeat.status()
    if not status["redis"]:  # the other parts' heartbeats are kept in Redis, so they are unknown
        return [PARTS["redis"]]
    return [PARTS[part] for part, alive in status.items() if not alive]


@register.simple_tag
def is_starting() -> bool:
    return heartbeat.is_starting()


@register.inclusion_tag("datta/notices.html", takes_context=True)
def waiting_notices(context: Context) -> dict[str, Any]:
    """Each is shown once, so they are not taken for an htmx request, whose answer would not show them."""
    if "HX-Request" in (request := context["request"]).headers:
        return {}
    return {"secret": shown_once.take_secret(request), "unsent": unsent_forms.take_unsent(request)}


@register.inclusion_tag("datta/refused_form.html", takes_context=True)
def refused_form(context: Context) -> dict[str, Any]:
    if (request := context.get("request")) is None:  # Django draws its 400 and 500 pages without one
        return {}
    back = unsent_forms.page_of_form(request) if request.method == "POST" else ""
    return {"unsent": unsent_forms.refused_form(request), "back": back}


@register.simple_tag
def list_filters(changelist: ChangeList) -> list[dict[str, Any]]:
    filters = []
    for spec in changelist.filter_specs:
        if not (choices := list(spec.choices(changelist))):
            continue  # its list draws it
        chosen = next((choice for choice in choices if choice["selected"]), choices[0])
        filters.append({"title": spec.title, "choices": choices, "chosen": chosen, "active": chosen is not choices[0]})
    return filters
