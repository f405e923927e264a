"""Minor changes on screen, and the buttons that decide on a region."""

from collections.abc import Callable

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from ingestion.models import Change, RegionRule
from monitor.common.typed_values import is_id
from monitor.documents.service.minor_changes import minor_changes
from monitor.models import Detection
from monitor.sources import regions
from monitor.ui.base import page, paginate, user_of
from monitor.ui.detail import admin_url
from monitor.ui.forms import outcome_shown

_VIEWS = ("_change_change", "_change_original", "_change_make-content", "_change_ignore-region")


def found(request: HttpRequest, object_id: str) -> Change | None:
    """The minor change with that id, for the few of a change's views that apply to one."""
    view = request.resolver_match.view_name if request.resolver_match else ""
    return minor_changes().filter(pk=object_id).first() if view.endswith(_VIEWS) and is_id(object_id) else None


def show_minor(request: HttpRequest, change: Change) -> HttpResponse:
    context = {
        "change": change,
        "shared": paginate(request, change.shared.select_related("document").order_by("pk"), 10),
        "sync_id": Detection.objects.filter(change=change).values_list("run", flat=True).first(),
    }
    return page(request, "minor/change.html", str(change.document), context)


def make_content(request: HttpRequest, change: Change) -> HttpResponse:
    done = _("A partir de agora, o que mudar nesta região gera versão e aviso. Para desfazer, abra a fonte.")
    return _decide(request, change, regions.make_content, done)


def ignore_region(request: HttpRequest, change: Change) -> HttpResponse:
    done = _("Esta região não gera mais mudanças menores. Para desfazer, abra a fonte.")
    return _decide(request, change, regions.ignore_region, done)


def _decide(
    request: HttpRequest, change: Change, decide: Callable[[Change, str, User], RegionRule], done: str
) -> HttpResponse:
    with outcome_shown(request, done):
        decide(change, request.POST.get("region", ""), user_of(request))
    return redirect(admin_url(change))
