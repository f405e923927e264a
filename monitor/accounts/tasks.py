from celery import shared_task

from monitor.accounts.sso.rechecking import recheck_due


@shared_task(name="accounts.recheck")
def recheck() -> None:
    recheck_due()
