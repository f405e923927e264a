from celery import shared_task

from monitor.engine.tasks import LONGEST_INGESTION
from monitor.research import indexer


@shared_task(name=indexer.TASK, time_limit=LONGEST_INGESTION)
def index() -> None:
    indexer.INDEXING.work()
