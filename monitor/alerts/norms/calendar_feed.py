"""Each subscription's dates of effect as an iCalendar feed, behind the same secret as its Atom feed."""

from datetime import timedelta
from hashlib import sha256
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from monitor.alerts.feeds import subscription_behind
from monitor.alerts.norms.dates import Calendar, event_of, lines_of
from monitor.norms.calendar import Entry, upcoming

# A calendar program deletes whatever leaves the feed, and people look back at last month.
PAST_KEPT = timedelta(days=90)


@require_safe
@cache_control(private=True, max_age=60)
def calendar_feed(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    import icalendar  # on first use, since it takes megabytes

    calendar = icalendar.Calendar()
    calendar.add("prodid", "-//DATTA//Vigências//PT")
    calendar.add("version", "2.0")
    with subscription_behind(pk, token) as subscription:
        calendar.add("x-wr-calname", f"DATTA · {subscription}")
        for entry in Calendar(upcoming(timezone.localdate() - PAST_KEPT)).of(subscription):
            event = icalendar.Event()
            for name, value in _properties(entry).items():
                event.add(name, value)
            calendar.add_component(event)
    return HttpResponse(calendar.to_ical(), content_type="text/calendar; charset=utf-8")


def _properties(entry: Entry) -> dict[str, Any]:
    words = event_of(entry)
    return {
        "uid": sha256(f"{settings.DATTA_BASE_URL} {entry.norm.key} {entry.on}".encode()).hexdigest()[:32],
        "dtstamp": timezone.now(),
        "dtstart": entry.on,  # a date with no end is the whole day
        "summary": words["title"],
        "description": "\n".join(lines_of(words)),
        "url": words["url"],
        "transp": "TRANSPARENT",
    }
