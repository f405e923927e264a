"""One reminder before each day of the calendar, for those who follow what takes effect on it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.diff.summary import shorten
from ingestion.models import Source
from monitor.accounts.visibility import Hidden, hidden_now, hiding
from monitor.alerts.norms import held
from monitor.alerts.norms.dates import Calendar, Event, event_of, lines_of
from monitor.alerts.routing import reach
from monitor.alerts.routing.router import DIGEST_HOUR
from monitor.alerts.wording.norms import day
from monitor.alerts.wording.notices import SUBJECT_CHARS, Notice, Section
from monitor.models.alerts import Delivery, EffectReminder
from monitor.norms.calendar import Entry, upcoming

DAYS_BEFORE = (7, 1)  # the first of these that is still ahead when the date is learnt
HORIZON = timedelta(days=60)
EVENTS_PER_MESSAGE = 20


def remind_of_dates() -> None:
    """Learning a date only sets its reminder for later, so a first capture or an upgrade sends nothing."""
    now = timezone.now()
    today = timezone.localdate(now)
    entries = {(entry.norm.pk, entry.on): entry for entry in upcoming(today, today + HORIZON)}
    if not entries:
        return
    known = set(EffectReminder.objects.filter(on__gte=today).values_list("norm", "on"))
    learnt = [EffectReminder(norm_id=pk, on=on, due_at=_due_at(on, now)) for pk, on in entries.keys() - known]
    EffectReminder.objects.bulk_create(learnt, ignore_conflicts=True)
    with transaction.atomic():
        waiting = EffectReminder.objects.filter(due_at__lte=now, on__gte=today).select_for_update(skip_locked=True)
        if due := {each.pk: entries[key] for each in waiting if (key := (each.norm_id, each.on)) in entries}:
            EffectReminder.objects.filter(pk__in=due).update(due_at=None)
            _post(sorted(due.values(), key=lambda entry: (entry.on, entry.norm.name)))


def notice_of(events: Sequence[Event]) -> Notice:
    sections = [
        Section(
            f"{each['title']} ({day(date.fromisoformat(each['on']))})",
            lines_of(each),
            [(_("Ver a norma"), each["url"])],
        )
        for each in events
    ]
    subject = sections[0].title if len(sections) == 1 else _("%d datas de vigência se aproximam") % len(sections)
    return Notice(shorten(_("Lembrete: %s") % subject, SUBJECT_CHARS), sections, events[0]["url"])


def still_seen(events: Sequence[Event]) -> list[Event]:
    """An event that was read in a source now hidden is worded again from the other sources, if they have it."""
    named = {pk for each in events for pk in each.get("sources", ())}
    seen = set(Source.objects.filter(pk__in=named).values_list("pk", flat=True))
    kept = []
    for event in events:
        if seen.issuperset(event.get("sources", ())):
            kept.append(event)
        else:
            on = date.fromisoformat(event["on"])
            kept += [event_of(each) for each in upcoming(on, on) if each.norm.urn == event["urn"]]
    return kept


def _due_at(on: date, now: datetime) -> datetime | None:
    moments = (timezone.make_aware(datetime.combine(on - timedelta(days), time(DIGEST_HOUR))) for days in DAYS_BEFORE)
    return next((moment for moment in moments if moment > now), None)


def _post(entries: Sequence[Entry]) -> None:
    calendars: dict[Hidden, Calendar] = {}
    owed: defaultdict[reach.Recipient, dict[tuple[int, date], Entry]] = defaultdict(dict)
    subscriptions = [each for each in reach.subscriptions() if each.reminders and each.is_narrowed]
    hidden: dict[reach.Recipient, Hidden] = {}
    for subscription in sorted(subscriptions, key=lambda each: each.channel_id is not None):
        with hiding(subscription.hidden):
            if subscription.hidden not in calendars:
                calendars[subscription.hidden] = Calendar(_as_seen(entries))
            followed = list(calendars[subscription.hidden].of(subscription))
        for recipient in reach.of_subscription(subscription) if followed else ():
            hidden[recipient] = hidden.get(recipient, subscription.hidden) & subscription.hidden
            for entry in followed:
                earlier = owed[recipient].get(key := (entry.norm.pk, entry.on), entry)
                amendments = tuple(dict.fromkeys([*earlier.amendments, *entry.amendments]))
                owed[recipient][key] = replace(entry, amendments=amendments)
    for recipient, theirs in owed.items():
        with hiding(hidden[recipient]):
            events = _events(list(theirs.values()))
        for start in range(0, len(events), EVENTS_PER_MESSAGE):
            recipient.delivery(Delivery.Kind.EFFECT, calendar=events[start : start + EVENTS_PER_MESSAGE]).save()


def _as_seen(entries: Sequence[Entry]) -> Sequence[Entry]:
    if not hidden_now():
        return entries
    due = {(each.norm.pk, each.on) for each in entries}
    return [each for each in upcoming(entries[0].on, entries[-1].on) if (each.norm.pk, each.on) in due]


def _events(entries: Sequence[Entry]) -> list[Event]:
    documents = held.by_norm({each.norm.pk for each in entries})
    events = [event_of(each) for each in entries]
    for event, entry in zip(events, entries, strict=True):
        event["sources"] = sorted({each.source_id for each in documents[entry.norm.pk]})
    return events
