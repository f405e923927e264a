from celery import shared_task

from monitor.alerts import calls, shifts


@shared_task(name=calls.TASK)
def work() -> None:
    shifts.work()
