from celery import shared_task

from monitor.research import shifts
from monitor.tasks import LONGEST_INGESTION


@shared_task(name=shifts.TASK, time_limit=LONGEST_INGESTION)
def index() -> None:
    shifts.work()
