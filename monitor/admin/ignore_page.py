"""“Ignorar isto”: a suggested rule, its effect, and only then the button that saves it."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.admin.base import page, user_of
from monitor.admin.detail import address_of
from monitor.ignoring import effect_of, ignore, suggest_pattern

PASSAGES_SHOWN = 30


class RuleForm(forms.Form):
    pattern = forms.CharField(
        label=_("Regra"),
        widget=forms.TextInput({"class": "dt-code", "spellcheck": "false"}),
        help_text=_("Uma expressão regular. A sugerida aceita qualquer número no lugar dos números do trecho."),
    )
    tried = forms.CharField(required=False, widget=forms.HiddenInput)


def ignore_passage(request: HttpRequest, change: Change) -> HttpResponse:
    try:
        passage = change.provisions[int(request.GET.get("passage", "0"))]
    except (ValueError, IndexError):
        raise Http404 from None
    form = RuleForm(request.POST or {"pattern": suggest_pattern(passage["old"], passage["new"])})
    context = {"change": change, "passage": passage, "form": form}
    if form.is_valid():
        pattern = form.cleaned_data["pattern"]
        try:
            # A rule edited since its preview is previewed again, not saved.
            if "_save" in request.POST and pattern == form.cleaned_data["tried"]:
                ignore(change, pattern, user_of(request))
                messages.success(request, _("Regra criada. Ela vale para as próximas verificações desta fonte."))
                return redirect(address_of(change))
            effect = effect_of(change, pattern)
        except ValidationError as error:
            form.add_error("pattern", error.messages[0])
        else:
            remaining = effect.remaining.as_json()
            context |= {
                "effect": effect,
                "erasures": effect.erasures[:PASSAGES_SHOWN],
                "provisions": remaining["provisions"][:PASSAGES_SHOWN],
                "links": remaining["links"][:PASSAGES_SHOWN],
            }
    crumbs = [(change.document, address_of(change))]
    return page(request, "datta/changes/ignore.html", _("Ignorar isto"), context, crumbs=crumbs)
