"""The curator's answer to which norm a document is. It spares her from writing a URN."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from ingestion import norms
from ingestion.norms.authorities import BODIES, STATES, body_named, is_local, sphere_of_state
from ingestion.norms.norm import BRAZIL, LEGISLATION, MUNICIPAL, slug
from ingestion.norms.popular_names import WELL_KNOWN

_PLACES = [("", "—"), (BRAZIL, _("Federal")), *((state, code.upper()) for code, state in sorted(STATES.items()))]


class IdentityForm(forms.Form):
    """Once valid, `norm` is the URN."""

    norm = forms.CharField(
        label=_("Qual norma é este documento?"),
        help_text=_("O tipo, o número e o ano, como “Lei 123/2020”, ou uma URN do LexML."),
    )
    place = forms.ChoiceField(label=_("Federal, ou de que estado"), choices=_PLACES, required=False)
    town = forms.CharField(label=_("Município"), required=False, max_length=100, help_text=_("Só se for municipal."))
    body = forms.CharField(
        label=_("Órgão"), required=False, max_length=200, help_text=_("Só para portarias, resoluções e atos assim.")
    )

    def clean(self) -> dict[str, Any]:
        answer = self.cleaned_data
        if not self.errors and not answer["norm"].lower().startswith("urn:"):
            answer["norm"] = _placed(_read(answer["norm"], answer["place"]), answer).urn
        return answer


def _read(typed: str, place: str) -> norms.Norm:
    value = norms.parse_norm(typed)
    if value and place not in ("", BRAZIL) and value == WELL_KNOWN.get(value[:2]):
        # The date came from the federal law of that number, and so may the year.
        value = value._replace(signed_on=None, year=value.year if str(value.year) in typed else None)
    if not (value and value.year):
        raise ValidationError({"norm": _("Escreva o tipo, o número e o ano, como “Lei 123/2020”.")})
    return value


def _placed(value: norms.Norm, answer: dict[str, Any]) -> norms.Norm:
    place, town, body = answer["place"], slug(answer["town"]), answer["body"]
    if not place or (place == BRAZIL and (town or is_local(value.authority))):
        raise ValidationError({"place": _("Diga se a norma é federal, ou escolha o seu estado.")})
    if value.authority == MUNICIPAL and not town:
        raise ValidationError({"town": _("Diga o município.")})
    if place == BRAZIL:
        authority = BODIES.get(body.upper()) or body_named(body, at_start=True) or slug(body) or value.authority
        sphere = value.authority
    else:
        authority, (sphere, place) = slug(body), sphere_of_state(place)
        if town:
            sphere, place = MUNICIPAL, f"{place};{town}"
    placed = value._replace(authority=sphere if value.kind in LEGISLATION else authority, place=place)
    if not placed.key:
        raise ValidationError({"body": _("Diga o órgão: cada um numera os seus próprios atos.")})
    return placed
