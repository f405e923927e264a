from celery import shared_task

from monitor.engine.tasks import LONGEST_INGESTION
from monitor.norms import worker


@shared_task(name=worker.TASK, time_limit=LONGEST_INGESTION)
def analyse() -> None:
    worker.work()
