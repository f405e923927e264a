"""What a document said at a given moment, and how sure we can be of it."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.models import Change, Document, Version
from ingestion.reading.model import Reading
from ingestion.versions.snapshots import reading_of

YEARS = range(1000, 9999)  # every zone can express these

_DAY_FIRST = re.compile(r"^(\d\d?)[º°]?([/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_TYPED_CLOCK = re.compile(r"^([\d-]{10}),? +(?:às +)?(\d\d?)(?:[:h](\d\d)|h$)")
# An offset whose plus sign a query string has turned into a space.
_LOST_PLUS = re.compile(r"(?<=[T ])(\d\d:[\d:.]+) (\d\d:?\d\d)$")


@dataclass(frozen=True)
class TextAt:
    """The source was seen to show `version` from its `valid_from` to its `last_seen_at`, and not at its `valid_to`."""

    document: Document
    at: datetime
    version: Version | None

    @property
    def reading(self) -> Reading | None:
        return reading_of(self.version.snapshot, self.document.source.rules) if self.version else None

    @property
    def unapplied_changes(self) -> QuerySet[Change]:
        """What the source was showing instead, which no curator has approved."""
        shown = Q(shown_until=None) | Q(shown_until__gt=self.at)
        return self.document.changes.filter(shown, detected_at__lte=self.at).exclude(status=Change.Status.APPLIED)

    @property
    def confirmed(self) -> bool:
        """Whether the source showed this very text both at the last check before `at` and at the first one after."""
        if self.version is None or self.at > self.version.last_seen_at:
            return False
        departures = self.document.changes.exclude(status=Change.Status.APPLIED)
        return not departures.filter(previously_seen_at__lt=self.at, shown_until__gt=self.at).exists()


def text_at(document: Document, at: datetime | None = None) -> TextAt:
    """Now, by default. There is no version before the first capture, or while the document was removed."""
    at = at or timezone.now()
    return TextAt(document, at, Version.objects.at(at).filter(document=document).select_related("snapshot").first())


def parse_moment(text: str, zone: str, *, end_of_day: bool = True) -> datetime:
    """An ISO or day-first date or time, in `zone` unless it has an offset. A bare date means the end of that day.

    Raises ValidationError.
    """
    text = _LOST_PLUS.sub(r"\1+\2", _as_iso(text.strip()))
    try:
        moment = _latest_instant_of(text) if end_of_day else datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or moment.year not in YEARS:
        raise ValidationError(_("Data inválida. Use 2026-03-03, 03/03/2026 ou 2026-03-03T14:30."))
    return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))


def _as_iso(text: str) -> str:
    """`3/3/26 9h30` becomes `2026-03-03 09:30`. Two digits stand for a year from 1969 to 2068, as in forms."""
    if found := _DAY_FIRST.match(text):
        day, _separator, month, year = found.groups()
        century = "" if len(year) == 4 else "20" if int(year) < 69 else "19"
        text = f"{century}{year}-{month:0>2}-{day:0>2}{text[found.end() :]}"
    return _TYPED_CLOCK.sub(lambda clock: f"{clock[1]} {clock[2]:0>2}:{clock[3] or '00'}", text)


def _latest_instant_of(text: str) -> datetime:
    try:
        # Where the clocks go back at midnight, the day ends with the second 23:59.
        return datetime.combine(date.fromisoformat(text), time.max).replace(fold=1)
    except ValueError:
        return datetime.fromisoformat(text)
