from celery import shared_task

from monitor.alerts import waking, worker


@shared_task(name=waking.TASK)
def work() -> None:
    worker.work()
