"""A source's own page, and what its buttons do."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from ingestion.models import Change, RegionRule
from monitor.accounts.role_checks import require
from monitor.accounts.roles import MANAGE
from monitor.collectors.connectors import CONNECTORS
from monitor.common.typed_values import is_id
from monitor.engine.runs.starting import request_run
from monitor.models import Connection, Monitoring, Reconciliation, Run, Sync
from monitor.models.alerts.incidents import open_incidents
from monitor.sources import regions
from monitor.sources.admin.condition import Health, schedule_badge
from monitor.sources.admin.runs import progress_of
from monitor.sources.admin.schedule_forms import MonitoringForm, ReconciliationForm
from monitor.sources.link_report import LinkReport
from monitor.sources.monitoring import schedule_in_words, schedule_warnings, update_monitoring
from monitor.sources.service import set_archived
from monitor.ui.base import page, paginate, user_of
from monitor.ui.detail import admin_url
from monitor.ui.forms import errors_shown_in, outcome_shown

DOCUMENTS_SHOWN = 8


def show(request: HttpRequest, source: Any, **bound_forms: Any) -> HttpResponse:
    monitoring = source.monitoring
    syncs = Sync.objects.filter(connection=source).select_related("triggered_by").defer("state")
    reconciliations = Reconciliation.objects.filter(connection=source).select_related("triggered_by").defer("state")
    context = {
        "source": source,
        "address": admin_url(source),
        "health": Health(source.health),
        "schedule_badge": schedule_badge(source),
        "connector": CONNECTORS.get(source.connector),
        "monitoring": monitoring,
        "schedule": schedule_in_words(monitoring.cron),
        "reconciliation_schedule": schedule_in_words(monitoring.reconciliation_cron),
        "monitoring_form": MonitoringForm(monitoring),
        "reconciliation_form": ReconciliationForm(monitoring),
        "progress": progress_of(source.runs.filter(status=Run.Status.RUNNING).first()),
        "syncs": paginate(request, syncs, 10),
        "reconciliations": paginate(request, reconciliations, 5, "reconciliations"),
        "incidents": open_incidents().filter(connection=source),
        "link_counts": LinkReport(source).counts.items(),
        "documents": source.documents.all()[:DOCUMENTS_SHOWN],
        "document_count": source.documents.count(),
        "pending": Change.objects.filter(document__source=source, status=Change.Status.PENDING).count(),
    }
    return page(request, "sources/source.html", source.name, context | bound_forms)


def save_monitoring(request: HttpRequest, source: Connection) -> HttpResponse:
    refusal = _save(request, source, MonitoringForm, "monitoring_form", _("Monitoramento salvo."))
    return refusal or redirect(admin_url(source))


def save_reconciliation(request: HttpRequest, source: Connection) -> HttpResponse:
    refusal = _save(request, source, ReconciliationForm, "reconciliation_form", _("Frequência da reconciliação salva."))
    return refusal or redirect(admin_url(source))


def try_schedule(request: HttpRequest, source: Connection) -> HttpResponse:
    """The next runs of a schedule that is still being typed, or why it is refused."""
    form = MonitoringForm(source.monitoring, request.POST)
    return render(request, "sources/upcoming.html", {"form": form, "trying": True})


def check_now(request: HttpRequest, source: Connection) -> HttpResponse:
    """Edits in the Monitoramento panel are saved first, so that the check follows the policy on screen."""
    if MonitoringForm(source.monitoring).is_edited_in(request.POST):
        require(request, MANAGE)
        if refusal := _save(request, source, MonitoringForm, "monitoring_form", _("Monitoramento salvo.")):
            return refusal
    return _start(request, source, Run.Kind.SYNC, _("Verificação iniciada."))


def reconcile_now(request: HttpRequest, source: Connection) -> HttpResponse:
    return _start(request, source, Run.Kind.RECONCILIATION, _("Reconciliação iniciada."))


def archive(request: HttpRequest, source: Connection) -> HttpResponse:
    set_archived(source, user_of(request), archived=True)
    messages.success(request, _("Fonte arquivada. O histórico dela continua disponível."))
    return redirect(admin_url(source))


def unarchive(request: HttpRequest, source: Connection) -> HttpResponse:
    set_archived(source, user_of(request), archived=False)
    messages.success(request, _("Fonte desarquivada."))
    return redirect(admin_url(source))


def _save(request: HttpRequest, source: Connection, form_class: Any, name: str, done: str) -> HttpResponse | None:
    """The page with the form's errors, if it is refused."""
    with transaction.atomic():
        source.monitoring = Monitoring.objects.select_for_update(no_key=True).get(pk=source.pk)
        form = form_class(source.monitoring, request.POST)
        if form.is_valid():
            with errors_shown_in(form):
                update_monitoring(source, user_of(request), **form.cleaned_data)
    if form.errors:
        messages.error(request, _("Nada foi salvo. Veja o motivo no formulário."))
        return show(request, source, **{name: form})
    messages.success(request, done)
    for warning in schedule_warnings(source.monitoring):
        messages.warning(request, warning)
    return None


def _start(request: HttpRequest, source: Connection, kind: Run.Kind, done: str) -> HttpResponse:
    with outcome_shown(request, done):
        request_run(source, user_of(request), kind)
    return redirect(admin_url(source))


def undo_rule(request: HttpRequest, source: Connection) -> HttpResponse:
    if not is_id(rule_id := request.POST.get("rule", "")):
        raise Http404
    with outcome_shown(request, _("Regra desfeita. O DATTA não volta a criá-la por conta própria.")):
        regions.undo(get_object_or_404(RegionRule, source=source.pk, pk=rule_id), user_of(request))
    return redirect(f"{admin_url(source)}#minor")
