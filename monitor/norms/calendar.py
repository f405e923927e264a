"""What is about to take effect: norms, their parts with a date of their own, and the amendments that they make."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion import norms
from monitor.models.norms import Amendment, Norm
from monitor.norms.texts import each_once

_OUT_OF_FORCE = (Norm.Status.REVOKED, Norm.Status.LAPSED)


@dataclass(frozen=True)
class Entry:
    """All of one norm that takes effect on one day."""

    on: date
    norm: Norm
    clause: str  # the norm's own words for that day
    is_entry_into_force: bool  # False when the day is only that of some parts
    amendments: tuple[Amendment, ...] = ()  # what it does to other norms from that day

    @property
    def title(self) -> str:
        text = _("%(norm)s entra em vigor") if self.is_entry_into_force else _("%(norm)s: parte entra em vigor")
        return text % {"norm": self.norm.name}

    @property
    def summary(self) -> str:
        """What it amends, or else its ementa."""
        return norms.summarise([each.value for each in self.amendments]) if self.amendments else self.norm.ementa


def upcoming(start: date | None = None, end: date | None = None) -> list[Entry]:
    """From `start` (today by default) to `end` (no limit by default), both included, the nearest first."""
    first, last = start or timezone.localdate(), end or date.max
    amendments: defaultdict[tuple[Norm, date], list[Amendment]] = defaultdict(list)
    dated = each_once(Amendment.objects.filter(effective_on__range=(first, last), in_force=True))
    dated = dated.exclude(effective_on__lte=F("act_norm__published_on"))
    for each in dated.prefetch_related("norm", "act_norm").order_by("position", "pk"):
        amendments[each.act_norm, each.effective_on or first].append(each)
    entries = {(each.norm, each.on): each for norm in _dated_norms(first, last) for each in _entries_of(norm)}
    for (act, day), made in amendments.items():
        entry = entries.get((act, day)) or Entry(day, act, act.effect_clause, day == act.effective_on)
        entries[act, day] = replace(entry, amendments=tuple(made))
    due = [each for each in entries.values() if first <= each.on <= last and _is_awaited(each)]
    return sorted(due, key=lambda each: (each.on, each.norm.name, each.norm.pk))


def _dated_norms(first: date, last: date) -> QuerySet[Norm]:
    has_stage = Q(stages__0__isnull=False)
    return Norm.objects.filter(
        Q(effective_on__range=(first, last)) & ~Q(effective_on__lte=F("published_on")) | has_stage
    )


def _entries_of(norm: Norm) -> Iterator[Entry]:
    clauses: defaultdict[date, list[str]] = defaultdict(list)
    for stage in norm.stages:
        if stage["on"]:
            clauses[date.fromisoformat(stage["on"])].append(stage["clause"])
    if norm.effective_on:
        clauses.pop(norm.effective_on, None)
        yield Entry(norm.effective_on, norm, norm.effect_clause, is_entry_into_force=True)
    for day, words in clauses.items():
        yield Entry(day, norm, " ".join(dict.fromkeys(words)), is_entry_into_force=False)


def _is_awaited(entry: Entry) -> bool:
    """What is in force on publication is never awaited, and what is revoked before its day never takes effect."""
    revoked_on, published_on = entry.norm.revoked_on, entry.norm.published_on
    if published_on and entry.on <= published_on:
        return False
    return entry.norm.stated_status not in _OUT_OF_FORCE and not (revoked_on and revoked_on <= entry.on)
