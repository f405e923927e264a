"""What a norm's documents, and the acts that revoke it, say of it."""

from datetime import date
from typing import Any

from django.db.models import F
from django.utils import timezone

from ingestion.norms.effect import when
from monitor.models.norms import Amendment, Norm
from monitor.models.norms.identities import LONGEST_VACANCY_YEARS
from monitor.norms.steps import Step


def stated_by(step: Step) -> dict[str, Any]:
    identity, effect = step.analysis.identity, step.analysis.effect
    if not (identity and step.snapshot):
        return {}
    stages = [
        {
            "on": _iso(each.on),
            "clause": each.clause,
            "provisions": [one.target for one in each.provisions if one.target],
        }
        for each in effect.stages
    ]
    return {
        "urn": identity.norm.urn,
        "ementa": identity.ementa,
        "published_on": _iso(identity.published_on),
        "effective_on": _iso(effect.on),
        "clause": effect.clause,
        "stages": stages,
        "is_on_publication": _is_on_publication(effect.clause),
        "is_immediate": _is_on_publication(effect.clause) and not (stages or step.analysis.has_own_dates),
        "revocation": step.snapshot.revocation_cause,
        "is_from_gazette": step.is_from_gazette,
    }


def sum_up(norm: Norm) -> None:
    """What the gazette says comes first, except that a consolidated text may have put off the date of effect."""
    before = vars(norm).copy()
    stated = sorted(norm.identities.values_list("facts", flat=True), key=_precedence, reverse=True)

    def first(name: str) -> Any:
        return next((each[name] for each in stated if each.get(name)), None)

    effect: dict[str, Any] = max(stated, key=_lateness, default={})
    norm.urn = next((each["urn"] for each in stated if each.get("urn") not in (None, norm.key)), norm.cited_urn)
    norm.ementa, norm.published_on = first("ementa") or "", _day(first("published_on"))
    norm.effective_on, norm.effect_clause = _day(effect.get("effective_on")), effect.get("clause", "")
    norm.stages = effect.get("stages", [])
    has_begun = bool(stated) and (bool(norm.effective_on) or _has_surely_begun(norm))
    norm.stated_status = first("revocation") or (Norm.Status.IN_FORCE if has_begun else Norm.Status.UNKNOWN)
    revoking = norm.amendments.filter(kind=Amendment.Kind.REVOKED, target="", in_force=True)
    revoking = revoking.exclude(act_norm__stated_status=Norm.Status.LAPSED)
    earliest = revoking.order_by(F("effective_on").asc(nulls_last=True), "act_norm__key").first()
    norm.revoked_by_id, norm.revoked_on = (earliest.act_norm_id, earliest.effective_on) if earliest else (None, None)
    # An act that a source shows has been published, even if it does not say when.
    if earliest and revoking.filter(effective_on=None, act_norm__identities__facts__is_immediate=True).exists():
        norm.stated_status = Norm.Status.REVOKED
    if vars(norm) != before:
        norm.save()


def _is_on_publication(clause: str) -> bool:
    today = timezone.localdate()
    return when(clause, today) == today


def _has_surely_begun(norm: Norm) -> bool:
    """With no date: it is in force from its publication, whenever that was, or it is years old."""
    age = timezone.localdate().year - (norm.value.year or 0)
    return _is_on_publication(norm.effect_clause) or age > LONGEST_VACANCY_YEARS


def _lateness(stated: dict[str, Any]) -> tuple[str, bool]:
    return stated.get("effective_on") or "", bool(stated.get("clause"))


def _precedence(stated: dict[str, Any]) -> tuple[bool, str]:
    """Ties go by the values themselves, so that the order of arrival decides nothing."""
    return bool(stated.get("is_from_gazette")), repr(sorted(stated.items()))


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _day(iso: str | None) -> date | None:
    return date.fromisoformat(iso) if iso else None
