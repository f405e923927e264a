"""The “Ignorar isto” page. It suggests a pattern and shows its effect before the curator can save it."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.common.typed_values import is_id
from monitor.documents.service.ignore_patterns import Entry, patterns_for_link, patterns_for_passage
from monitor.documents.service.ignoring import best_pattern, effect_of, ignore
from monitor.ui.base import page, user_of
from monitor.ui.detail import admin_url

PASSAGES_SHOWN = 30


class RuleForm(forms.Form):
    pattern = forms.CharField(
        label=_("Regra"),
        widget=forms.TextInput({"class": "dt-code", "spellcheck": "false"}),
        help_text=_("Uma expressão regular. A sugerida aceita outros números e datas no lugar dos que há no trecho."),
    )
    tried = forms.CharField(required=False, widget=forms.HiddenInput)


def ignore_passage(request: HttpRequest, change: Change) -> HttpResponse:
    passage, patterns = _chosen(request, change)
    form = RuleForm(request.POST or {"pattern": best_pattern(change, patterns)})
    context = {"change": change, "passage": passage, "form": form}
    if form.is_valid():
        pattern = form.cleaned_data["pattern"]
        try:
            # A rule edited since its preview is previewed again, not saved.
            if "_save" in request.POST and pattern == form.cleaned_data["tried"]:
                ignore(change, pattern, user_of(request))
                messages.success(request, _("Regra criada. Ela vale também para as mudanças pendentes desta fonte."))
                return redirect(admin_url(change))
            effect = effect_of(change, pattern)
        except ValidationError as error:
            form.add_error("pattern", error.messages[0])
        else:
            remaining = effect.remaining.as_json()
            context |= {
                "effect": effect,
                "losses": effect.losses[:PASSAGES_SHOWN],
                "provisions": remaining["provisions"][:PASSAGES_SHOWN],
                "links": remaining["links"][:PASSAGES_SHOWN],
            }
    crumbs = [(change.document, admin_url(change))]
    return page(request, "changes/ignore.html", _("Ignorar isto"), context, crumbs=crumbs)


def _chosen(request: HttpRequest, change: Change) -> tuple[Entry, list[str]]:
    """The passage or link that the address names, and the patterns that may silence it."""
    is_link = "link" in request.GET or not change.provisions
    entries = change.links if is_link else change.provisions
    typed = request.GET.get("link" if is_link else "passage", "0")
    if not (is_id(typed) and (position := int(typed)) < len(entries)):
        raise Http404
    if is_link:
        return entries[position], patterns_for_link(entries, position)
    return entries[position], patterns_for_passage(entries, position, change.links)
