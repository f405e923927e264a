from datetime import UTC, date, datetime, time, tzinfo

from django.utils import timezone


def local_time(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%d/%m/%Y %H:%M}"


def start_of_day(day: date, zone: tzinfo | None = None) -> datetime:
    """The local midnight, given in UTC, because two times of one zone subtract as if its clocks never moved."""
    return timezone.make_aware(datetime.combine(day, time()), zone).astimezone(UTC)
