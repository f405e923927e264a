"""Making a sync's changes known. Call it in the transaction that records them."""

from collections.abc import Collection, Sequence

from audit import log
from ingestion.models import Change
from monitor.models import Detection, Monitoring, Run


def holding(source_ids: Collection[int]) -> set[int]:
    """The sources whose changes wait for a curator."""
    notifying = Monitoring.objects.filter(pk__in=source_ids, change_policy=Monitoring.Policy.APENAS_NOTIFICAR)
    return set(notifying.values_list("pk", flat=True))


def announce(found: Sequence[tuple[Run, Change]], holding_ids: Collection[int]) -> None:
    Detection.objects.bulk_create(Detection(run=run, change=change, routed=change.baseline) for run, change in found)
    for run, change in found:
        if change.status == Change.Status.PENDING:
            action = "SOURCE.CHANGE_DETECTED" if run.connection_id in holding_ids else "SOURCE.CHANGE_HELD"
            log.record(action, None, run.connection_id, change=change.pk, kind=change.kind, url=change.url)
