"""The things that an audit event names, each a link to its page for whoever may open it."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext as _

from ingestion.models import Change, Context, Document, Source
from monitor.models import ApiToken, Connection, Reconciliation, Run, Sync
from monitor.models.alerts import Channel, Delivery, Incident, Subscription
from monitor.ui.detail import admin_url

BY_ID: dict[str, QuerySet[Any]] = {
    "context": Context.objects.all(),
    "connection": Source.objects.all(),
    "document": Document.objects.all(),
    "change": Change.objects.only("summary", "kind"),
    "run": Run.objects.defer("state"),
    "channel": Channel.objects.all(),
    "subscription": Subscription.objects.all(),
    "delivery": Delivery.objects.all(),
    "incident": Incident.objects.all(),
    "token": ApiToken.objects.all(),
}
BY_NAME: dict[str, tuple[type[Model], str]] = {
    "context": (Context, "name"),
    **dict.fromkeys(("actor", "user", "owner", "assignee"), (User, "username")),
}


def named(request: HttpRequest, detail: str, value: object) -> str | None:
    """None for a detail that names nothing."""
    if type(value) is int and detail in BY_ID:
        found = BY_ID[detail].filter(pk=value).first()
        return _link(request, found, str(found)) if found else _("Nº %(id)d, que não existe mais") % {"id": value}
    if isinstance(value, str) and detail in BY_NAME:
        model, field = BY_NAME[detail]
        if found := model._default_manager.filter(**{field: value}).first():
            return _link(request, found, value)
    return None


def _link(request: HttpRequest, found: Model, text: str) -> str:
    model = type(found)
    if isinstance(found, Run):
        model = Reconciliation if found.is_reconciliation else Sync
    screens = admin.site.get_model_admin(Connection if model is Source else model)
    if screens.has_view_permission(request) and screens.get_queryset(request).filter(pk=found.pk).exists():
        return format_html('<a class="dt-link" href="{}">{}</a>', admin_url(screens.model(pk=found.pk)), text)
    return text
