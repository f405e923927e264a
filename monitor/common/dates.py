from datetime import datetime

from django.utils import timezone


def local_time(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%d/%m/%Y %H:%M}"
