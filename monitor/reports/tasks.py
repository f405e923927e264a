from celery import shared_task

from monitor.reports import mailing, waking


@shared_task(name=waking.TASK)
def make() -> None:
    mailing.make_due_reports()
