"""Accepting that one address is not read, so that it no longer keeps its source's syncs partial."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from audit import log
from monitor.models import Run, Target, Waiver

LONGEST_REASON = 1000


@transaction.atomic
def waive(targets: Sequence[Target], actor: User | None, reason: str) -> None:
    """Raises ValidationError."""
    reason = reason.replace("\0", "").strip()
    if not targets:
        raise ValidationError(_("Marque ao menos um endereço."))
    if not 0 < len(reason) <= LONGEST_REASON:
        message = _("Diga o motivo da dispensa, em até %(limit)d caracteres.") % {"limit": LONGEST_REASON}
        raise ValidationError({"reason": message})
    if any(target.url == target.connection.url for target in targets):
        raise ValidationError(_("A URL raiz não pode ser dispensada. Corrija-a, ou arquive a fonte."))
    events = []
    for target in sorted(targets, key=lambda target: target.pk):
        if Waiver.objects.get_or_create(target=target, defaults={"reason": reason, "created_by": actor})[1]:
            details = {"url": target.address, "reason": reason, "error": target.error}
            events.append(log.draft("SOURCE.LINK_WAIVED", actor, target.connection_id, **details))
    log.append(events)


@transaction.atomic
def withdraw_waiver(target: Target, actor: User | None) -> None:
    if Waiver.objects.filter(target=target).delete()[0]:
        log.record("SOURCE.WAIVER_ENDED", actor, target.connection_id, url=target.address)


def end_waivers(syncs: Sequence[Run]) -> None:
    """A waiver ends once its address is read, so that the next failure is reported."""
    read = Waiver.objects.filter(
        target__connection__in=[sync.connection_id for sync in syncs],
        target__last_run_id__in=[sync.pk for sync in syncs if not sync.cancelled],
        target__problem="",
    )
    for waiver in read.select_related("target").defer("target__links", "target__packed_reading"):
        withdraw_waiver(waiver.target, None)
