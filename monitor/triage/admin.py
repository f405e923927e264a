"""The inbox, the lists of open work, and the triage of many changes at once."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_GET, require_POST

from ingestion.models import Change, Source
from monitor.accounts.roles import MANAGE, VIEW
from monitor.common.typed_values import is_id
from monitor.triage import assignees, inbox, service
from monitor.triage.forms import BulkTriageForm, warn_if_not_told
from monitor.triage.models import Triage
from monitor.triage.service import MOST_AT_ONCE
from monitor.ui.base import admin_page, page, paginate, user_of
from monitor.ui.forms import errors_shown_in

ROWS = 25
CLOSED_SHOWN = 10
NOBODY = "nobody"


class DayForm(forms.Form):
    source = forms.IntegerField(min_value=0, max_value=2**63 - 1)
    on = forms.DateField(input_formats=["%Y-%m-%d"])

    def changes(self) -> Any:
        if not self.is_valid() or self.cleaned_data["on"].year not in service.YEARS:
            raise Http404
        return inbox.of_day(self.cleaned_data["source"], self.cleaned_data["on"])


@admin_page(VIEW)
@require_GET
def to_review(request: HttpRequest) -> HttpResponse:
    days = paginate(request, list(inbox.days()), ROWS, "days")
    shown = inbox.with_changes(days)
    context = {
        "first": paginate(request, inbox.first(), ROWS),
        "pages": days,
        "days": shown,
        "has_ungrouped": any(day.changes for day in shown),
    }
    return page(request, "triage/inbox.html", _("A revisar"), context)


@admin_page(VIEW)
@require_GET
def one_day(request: HttpRequest) -> HttpResponse:
    """Its list is also what a collapsed group loads when it is opened."""
    form = DayForm(request.GET)
    changes = list(form.changes()[: MOST_AT_ONCE + 1])
    title = f"{get_object_or_404(Source, pk=form.cleaned_data['source'])} · {form.cleaned_data['on']:%d/%m/%Y}"
    context = {"changes": changes[:MOST_AT_ONCE], "has_more": len(changes) > MOST_AT_ONCE}
    return page(request, "triage/day.html", title, context)


@admin_page(MANAGE)
@require_POST
def triage_ticked(request: HttpRequest) -> HttpResponse:
    """It acts on the ids that the page showed, so a change that arrived since is never dismissed unseen."""
    ids = [pk for pk in request.POST.getlist("_selected_action") if is_id(pk)]
    return triage_many(request, Change.objects.filter(pk__in=ids)) or redirect("triage-inbox")


def triage_many(request: HttpRequest, selected: Any) -> HttpResponse | None:
    """The page that asks what to do with them, or None once that is done."""
    changes = list(selected.select_related("document__source").defer("provisions", "links")[: MOST_AT_ONCE + 1])
    if not 0 < len(changes) <= MOST_AT_ONCE:
        messages.error(request, _("Selecione de 1 a %(most)d mudanças.") % {"most": MOST_AT_ONCE})
        return None
    form = BulkTriageForm(changes, request.POST if "verdict" in request.POST else None)
    if form.is_valid():
        with errors_shown_in(form):
            _report(request, service.fill_in(changes, user_of(request), form.cleaned_data), changes)
            warn_if_not_told(request, form.cleaned_data.get("assignee"))
            return None
    title = ngettext("Triar %d mudança", "Triar %d mudanças", len(changes)) % len(changes)
    return page(request, "triage/many.html", title, {"form": form, "changes": changes})


def _report(request: HttpRequest, done: int, changes: Sequence[Change]) -> None:
    if done:
        messages.success(request, ngettext("%d mudança triada.", "%d mudanças triadas.", done) % done)
    if left := len(changes) - done:
        text = ngettext(
            "%d mudança ficou como estava, pois já tinha outra triagem. Abra-a para alterá-la.",
            "%d mudanças ficaram como estavam, pois já tinham outra triagem. Abra cada uma para alterá-la.",
            left,
        )
        messages.warning(request, text % left)


@admin_page(VIEW)
@require_GET
def my_work(request: HttpRequest) -> HttpResponse:
    mine = Triage.objects.filter(assignee=user_of(request)).listed()
    context = {
        "work": paginate(request, mine.open(), ROWS),
        "closed": mine.filter(done=True).order_by("-done_at")[:CLOSED_SHOWN],
    }
    return page(request, "triage/my_work.html", _("Minhas pendências"), context)


@admin_page(VIEW)
@require_GET
def team_work(request: HttpRequest) -> HttpResponse:
    work, chosen = Triage.objects.open(), request.GET.get("assignee", "")
    late = Count("pk", filter=Q(due_on__lt=timezone.localdate()))
    people = work.values_list("assignee", "assignee__username").annotate(Count("pk"), late=late)
    if chosen == NOBODY or is_id(chosen):
        work = work.filter(assignee=None if chosen == NOBODY else int(chosen))
    rows = paginate(request, work.listed(), ROWS)
    context = {
        "work": rows,
        "people": [(str(pk or NOBODY), *rest) for pk, *rest in people.order_by("assignee__username")],
        "chosen": chosen,
        "unattended": assignees.unattended(rows),
    }
    return page(request, "triage/team_work.html", _("Pendências da equipe"), context)
