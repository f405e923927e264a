"""How the screens name an authority, and colour a state."""

from django.db.models import TextChoices
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from ingestion.norms.authorities import BODIES, STATES, is_local
from ingestion.norms.norm import FEDERAL
from monitor.models.norms import AmendmentState, Norm
from monitor.ui.templatetags.screens import badge

_ACRONYMS = {body: acronym for acronym, body in reversed(BODIES.items())}
_STATE_CODES = {state: code.upper() for code, state in STATES.items()}
_TONES: dict[object, str] = {
    Norm.Status.IN_FORCE: "good",
    Norm.Status.NOT_YET_IN_FORCE: "info",
    Norm.Status.REVOKED: "bad",
    Norm.Status.LAPSED: "bad",
    AmendmentState.ANNOUNCED: "warning",
    AmendmentState.CONSOLIDATED: "good",
    AmendmentState.DIVERGENT: "bad",
}


def authority_of(norm: Norm) -> str:
    """Two towns may each have a "Lei municipal nº 101, de 2020", so a name alone does not do."""
    value = norm.value
    if value.authority == FEDERAL:
        return _("União")
    body = "" if is_local(value.authority) else _ACRONYMS.get(value.authority, _spelt(value.authority))
    state, _separator, town = value.place.partition(";")[2].partition(";")
    return "/".join(filter(None, [body, _spelt(town), _STATE_CODES.get(state, _spelt(state))]))


def toned(state: object, label: object = "") -> SafeString:
    return badge(label or (state.label if isinstance(state, TextChoices) else state), _TONES.get(state, "plain"))


def _spelt(slug: str) -> str:
    return slug.replace(".", " ").title()
