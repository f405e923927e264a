from celery import shared_task

from monitor.proof.timestamps.service import stamp_if_due


@shared_task(name="proof.timestamp")
def timestamp() -> None:
    stamp_if_due()
