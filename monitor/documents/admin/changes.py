"""Reviewing changes: the queue, the redline and the decisions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from ingestion.models import Change, Note, Snapshot
from ingestion.versions import decisions
from ingestion.versions.changed_provisions import ChangedProvisions
from monitor.accounts.role_checks import require
from monitor.accounts.roles import MANAGE, VIEW
from monitor.api.downloads import original_response
from monitor.documents.admin import minor
from monitor.documents.admin.ignore_page import ignore_passage
from monitor.models import Detection
from monitor.triage import inbox
from monitor.triage.admin import triage_many
from monitor.triage.earlier_verdicts import earlier_verdicts
from monitor.triage.forms import TriageForm
from monitor.triage.models import Triage, Verdict
from monitor.triage.service import require_a_say
from monitor.triage.templatetags.triage import triage_badges
from monitor.ui.base import page, user_of
from monitor.ui.change_lists import TO_REVIEW, listed_changes
from monitor.ui.detail import DetailAdmin, admin_url
from monitor.ui.filters import ChoiceFilter, source_filter
from monitor.ui.templatetags.screens import badge, moment, titled

MOST_AT_ONCE = 1000
ACTS_SHOWN = 10

Decide = Callable[[Change, User], None]


class ReviewFilter(ChoiceFilter):
    title = _("mostrar")
    parameter_name = "show"
    options = {
        "": (_("Novidades"), Q(baseline=False)),
        "to-review": (_("A revisar"), TO_REVIEW),
        "reviewed": (_("Revisadas"), Q(reviewed_at__isnull=False)),
        "baseline": (_("Capturas iniciais"), Q(baseline=True)),
        "all": (_("Tudo"), Q()),
    }


class TriageFilter(ChoiceFilter):
    title = _("triagem")
    parameter_name = "triage"
    options = {
        "": (_("Todas"), Q()),
        "unjudged": (_("Sem parecer"), Q(triage=None) | Q(triage__verdict="")),
        "affects": (Verdict.AFFECTS.label, Q(triage__verdict=Verdict.AFFECTS)),
        "no-effect": (Verdict.NO_EFFECT.label, Q(triage__verdict=Verdict.NO_EFFECT)),
        "open": (_("Em aberto"), Q(pk__in=Triage.objects.open().values("pk"))),
        "done": (_("Concluída"), Q(triage__done=True)),
    }


class NoteForm(forms.Form):
    note = forms.CharField(
        label=_("Nova nota"),
        required=False,
        max_length=Note.MAX_LENGTH,
        widget=forms.Textarea({"rows": 2, "placeholder": _("Opcional: o que esta mudança significa para nós")}),
    )

    def clean_note(self) -> str:
        return str(self.cleaned_data["note"]).replace("\r\n", "\n")


@admin.register(Change)
class ChangeAdmin(DetailAdmin):
    list_display = ("what", "source", "nature", "situation", "detected", "review")
    list_filter = (
        source_filter("document__source"),
        ReviewFilter,
        TriageFilter,
        "status",
        "kind",
        "document__source__context",
    )
    search_fields = ("document__title", "summary")
    search_help_text = _("Documento ou resumo")
    sortable_by = ("detected",)
    actions = ("triage_selected", "approve_selected", "reject_selected", "review_selected")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Change]:
        return listed_changes().select_related("reviewed_by", "triage__assignee")

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        return super().get_object(request, object_id, from_field) or minor.found(request, object_id)

    def routes(self) -> list[URLPattern]:
        return [
            self.route("approve", self.approve, MANAGE),
            self.route("reject", self.reject, MANAGE),
            self.route("review", self.mark_reviewed, MANAGE),
            self.route("note", self.add_note, VIEW),
            self.route("triage", self.save_triage, VIEW),
            self.route("ignore", ignore_passage, MANAGE, "GET", "POST"),
            self.route("make-content", minor.make_content, MANAGE),
            self.route("ignore-region", minor.ignore_region, MANAGE),
            self.route("original", self.original, VIEW, "GET"),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        if request.method == "POST":  # Django would quietly skip an action that the user may not run
            require(request, MANAGE)
        return super().changelist_view(request, extra_context)

    def detail(
        self,
        request: HttpRequest,
        instance: Change,
        form: NoteForm | None = None,
        triage_form: TriageForm | None = None,
    ) -> HttpResponse:
        change = instance
        if change.minor:
            return minor.show_minor(request, change)
        told = change.as_told
        shown = told if request.GET.get("as_told") == "true" else change
        provisions = ChangedProvisions(shown)  # loaded one page at a time
        acts = provisions.amending_acts
        may_ignore = change.kind == Change.Kind.MODIFIED and self.has_manage_permission(request)
        may_ignore = may_ignore and shown is change and not change.withdrawal
        later = Change.objects.filter(document=change.document_id, pk__gt=change.pk).values_list("pk", flat=True)
        context = {
            "change": change,
            "address": admin_url(change),
            "shown": shown,
            "provisions": provisions,
            "has_told": told is not change,
            "following_id": later.last() if change.shown_until else None,
            "notes": change.notes.select_related("author"),
            "acts": acts[:ACTS_SHOWN],
            "more_acts": len(acts[ACTS_SHOWN:]),
            "snapshot": _snapshot_of(change),
            "sync_id": Detection.objects.filter(change=change).values_list("run", flat=True).first(),
            "next_id": inbox.after(change),
            "triage_form": triage_form or TriageForm(change, user_of(request)),
            "steps": change.triage_steps.select_related("actor", "assignee"),
            "earlier": earlier_verdicts(change),
            "form": form or NoteForm(),
            "ignore_url": admin_url(change, "ignore") if may_ignore else "",
        }
        return page(request, "changes/change.html", str(change.document), context)

    def approve(self, request: HttpRequest, change: Change) -> HttpResponse:
        approve = partial(decisions.approve, even_if_rejected=request.POST.get("seen_as") != Change.Status.PENDING)
        return self._review(request, change, approve, _("Mudança aprovada."))

    def reject(self, request: HttpRequest, change: Change) -> HttpResponse:
        return self._review(request, change, decisions.reject, _("Mudança rejeitada. O acervo fica como estava."))

    def mark_reviewed(self, request: HttpRequest, change: Change) -> HttpResponse:
        return self._review(request, change, None, _("Mudança marcada como revisada."))

    def add_note(self, request: HttpRequest, change: Change) -> HttpResponse:
        form = NoteForm(request.POST)
        form.fields["note"].required = True
        if not form.is_valid():
            return self.detail(request, change, form)
        decisions.add_note(change, user_of(request), form.cleaned_data["note"])
        messages.success(request, _("Nota adicionada."))
        return redirect(admin_url(change))

    def save_triage(self, request: HttpRequest, change: Change) -> HttpResponse:
        form, triage_form = NoteForm(request.POST), TriageForm(change, user_of(request), request.POST)
        require_a_say(user_of(request), triage_form.triage)
        if not (form.is_valid() and triage_form.save(request)):
            return self.detail(request, change, form, triage_form)
        if note := form.cleaned_data["note"]:
            decisions.add_note(change, user_of(request), note)
        said = {"true": _("Pendência concluída."), "false": _("Pendência reaberta.")}
        messages.success(request, said.get(request.POST.get("done", ""), _("Triagem salva.")))
        return redirect("triage-mine" if "from_list" in request.POST else admin_url(change))

    def original(self, request: HttpRequest, change: Change) -> HttpResponse:
        if (snapshot := _snapshot_of(change)) is None:
            raise Http404
        return original_response(snapshot)

    @admin.action(description=_("Triar as selecionadas…"), permissions=["manage"])
    def triage_selected(self, request: HttpRequest, changes: QuerySet[Change]) -> HttpResponse | None:
        return triage_many(request, changes)

    @admin.action(description=_("Aprovar as selecionadas"), permissions=["manage"])
    def approve_selected(self, request: HttpRequest, changes: QuerySet[Change]) -> None:
        if done := self._each(request, changes, decisions.approve_all, Q(status=Change.Status.PENDING)):
            messages.success(request, ngettext("%d mudança aprovada.", "%d mudanças aprovadas.", done) % done)

    @admin.action(description=_("Rejeitar as selecionadas"), permissions=["manage"])
    def reject_selected(self, request: HttpRequest, changes: QuerySet[Change]) -> None:
        if done := self._each(request, changes, decisions.reject_all, Q(status=Change.Status.PENDING)):
            messages.success(request, ngettext("%d mudança rejeitada.", "%d mudanças rejeitadas.", done) % done)

    @admin.action(description=_("Marcar como revisadas"), permissions=["manage"])
    def review_selected(self, request: HttpRequest, changes: QuerySet[Change]) -> None:
        if done := self._each(request, changes, decisions.review_all, Q(reviewed_at=None)):
            messages.success(request, ngettext("%d mudança revisada.", "%d mudanças revisadas.", done) % done)

    def _review(self, request: HttpRequest, change: Change, decide: Decide | None, done: Any) -> HttpResponse:
        form, triage_form = NoteForm(request.POST), TriageForm(change, user_of(request), request.POST)
        if not (form.is_valid() and triage_form.save(request)):
            return self.detail(request, change, form, triage_form)
        note = form.cleaned_data["note"]
        try:
            if decide:
                decide(change, user_of(request))
        except decisions.NotPendingError as refusal:
            messages.error(request, str(refusal))
            return self.detail(request, change, form)
        if not decide:
            decisions.mark_reviewed(change, user_of(request), note)
        elif note:
            decisions.add_note(change, user_of(request), note)
        messages.success(request, done)
        return redirect(admin_url(change))

    def _each(self, request: HttpRequest, changes: QuerySet[Change], decide: decisions.Decision, eligible: Q) -> int:
        if (selected := changes.count()) > MOST_AT_ONCE:
            messages.error(request, _("Selecione no máximo %(most)d mudanças por vez.") % {"most": MOST_AT_ONCE})
            return 0
        done = decide(list(changes.filter(eligible)), user_of(request))
        if left := selected - done:
            text = ngettext(
                "%d mudança ficou como estava, pois não esperava por isso.",
                "%d mudanças ficaram como estavam, pois não esperavam por isso.",
                left,
            )
            messages.warning(request, text % left)
        return done

    @admin.display(description=_("documento"))
    def what(self, change: Change) -> str:
        return titled(change.document, change.summary)

    @admin.display(description=_("fonte"))
    def source(self, change: Change) -> str:
        return titled("", change.document.source.name)

    @admin.display(description=_("tipo"))
    def nature(self, change: Change) -> str:
        return badge(change.get_kind_display(), change.kind)

    @admin.display(description=_("situação"))
    def situation(self, change: Change) -> str:
        return badge(change.get_status_display(), change.status)

    @admin.display(description=_("detectada em"), ordering="detected_at")
    def detected(self, change: Change) -> str:
        return moment(change.detected_at)

    @admin.display(description=_("triagem"))
    def review(self, change: Change) -> str:
        triage = getattr(change, "triage", None)
        if triage and triage.assignee:
            return titled(triage_badges(triage), triage.assignee)
        reviewer = _("Revisada por %s") % change.reviewed_by if change.reviewed_by else ""
        return titled(triage_badges(triage), reviewer) if triage or reviewer else "—"


def _snapshot_of(change: Change) -> Snapshot | None:
    return Snapshot.objects.defer("packed_reading").get(pk=change.snapshot_id) if change.snapshot_id else None
