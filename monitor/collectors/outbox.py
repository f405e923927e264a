"""Queueing a sync's changes for the alerts. Call it in the transaction that records them."""

from collections.abc import Collection, Sequence

from audit import log
from audit.models import AuditEvent
from ingestion.models import Change
from monitor.models import Detection, Monitoring, Run


def holding(source_ids: Collection[int]) -> set[int]:
    """The sources whose changes wait for a curator."""
    notifying = Monitoring.objects.filter(pk__in=source_ids, change_policy=Monitoring.Policy.APENAS_NOTIFICAR)
    return set(notifying.values_list("pk", flat=True))


def announce(found: Sequence[tuple[Run, Change]], holding_ids: Collection[int]) -> None:
    Detection.objects.bulk_create(Detection(run=run, change=change, routed=change.baseline) for run, change in found)
    pending = [(run.connection_id, change) for run, change in found if change.status == Change.Status.PENDING]
    log.append([_event(source_id, change, source_id in holding_ids) for source_id, change in pending])


def _event(source_id: int, change: Change, by_policy: bool) -> AuditEvent:
    action = "SOURCE.CHANGE_DETECTED" if by_policy else "SOURCE.CHANGE_HELD"
    return log.draft(action, None, source_id, change=change.pk, kind=change.kind, url=change.url)
