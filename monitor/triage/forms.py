"""Triage on a change's page, and for many changes at once."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.accounts.roles import MANAGE
from monitor.accounts.visibility import those_who_see
from monitor.common.errors import EditConflictError
from monitor.triage import assignees, service
from monitor.triage.models import Verdict
from monitor.ui.base import user_of
from monitor.ui.forms import errors_shown_in

NO_VERDICT = "NONE"


class _Fields(forms.Form):
    verdict = forms.ChoiceField(
        label=_("Parecer"),
        choices=[*Verdict.choices, (NO_VERDICT, _("Sem parecer"))],
        required=False,
        widget=forms.RadioSelect,
    )
    assignee = forms.ModelChoiceField(
        User.objects.none(), label=_("Responsável"), required=False, empty_label=_("Ninguém")
    )
    due_on = forms.DateField(label=_("Prazo"), required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))

    def clean_verdict(self) -> str:
        return "" if self.cleaned_data["verdict"] == NO_VERDICT else str(self.cleaned_data["verdict"])

    def offer(self, context_ids: Collection[int], current: int | None = None) -> None:
        """The current assignee stays in the list after losing access, so that saving the form does not remove them."""
        allowed = assignees.readers()
        for context_id in context_ids:
            allowed = those_who_see(allowed, context_id)
        field: Any = self.fields["assignee"]
        field.queryset = allowed | User.objects.filter(pk=current or 0)


class TriageForm(_Fields):
    """It saves only the fields that were edited since the page was drawn."""

    revision = forms.IntegerField(min_value=0, max_value=2**31 - 1, widget=forms.HiddenInput)
    done = forms.NullBooleanField(required=False, widget=forms.HiddenInput)  # a button sends it

    def __init__(self, change: Change, user: User, posted: Any = None) -> None:
        self.change, self.triage = change, service.triage_of(change)
        self.may_edit, self.may_close = user.has_perm(MANAGE), service.may_close(user, self.triage)
        super().__init__(posted if posted and "revision" in posted else None, initial=self._stored())
        self.offer([change.document.source.context_id], self.triage.assignee_id)
        if self.is_bound:  # it may be the one that the page showed, and that has since lost access
            field: Any = self.fields["assignee"]
            field.queryset |= User.objects.filter(pk__in=change.triage_steps.values("assignee"))

    def save(self, request: HttpRequest) -> bool:
        """False when the form has errors to show. A request that carries no triage saves nothing."""
        if not self.is_bound:
            return True
        if not self.is_valid():
            return False
        edits = self._edits()
        with errors_shown_in(self):
            try:
                if edits:
                    service.edit(self.change, user_of(request), edits, self.cleaned_data["revision"])
                    warn_if_not_told(request, edits.get("assignee"))
            except EditConflictError as conflict:
                self._show_stored_beside(edits)
                self.add_error(None, f"{conflict} {_('Confira e, para ficar com os seus valores, salve de novo.')}")
        return not self.errors

    def _edits(self) -> dict[str, Any]:
        seen, typed = service.as_of(self.change, self.cleaned_data["revision"]), self.cleaned_data
        edits = {name: typed[name] for name in _Fields.base_fields if name in self.data}
        edits = {name: value for name, value in edits.items() if value != getattr(seen, name)}
        return edits if typed["done"] is None else edits | {"done": typed["done"]}

    def _show_stored_beside(self, edits: Collection[str]) -> None:
        self.triage = service.triage_of(self.change)
        self.data = self._stored() | {name: self.data[name] for name in edits}

    def _stored(self) -> dict[str, Any]:
        triage = self.triage
        values = {"verdict": triage.verdict or NO_VERDICT, "assignee": triage.assignee_id, "due_on": triage.due_on}
        return values | {"revision": triage.revision}


class BulkTriageForm(_Fields):
    done = forms.BooleanField(label=_("Concluir"), required=False)

    def __init__(self, changes: Collection[Change], posted: Any = None) -> None:
        super().__init__(posted, initial={"verdict": NO_VERDICT})
        self.offer({change.document.source.context_id for change in changes})

    def clean(self) -> dict[str, Any]:
        wanted = {name: value for name, value in self.cleaned_data.items() if value}
        if not (wanted or self.errors):
            raise forms.ValidationError(_("Preencha ao menos um campo."))
        return wanted


def warn_if_not_told(request: HttpRequest, assignee: User | None) -> None:
    if assignee and assignee != request.user and (why := assignees.why_not_told(assignee)):
        messages.warning(request, why)
