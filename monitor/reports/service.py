"""What changed in a period and some contexts, what was decided, what is left to do, and whether all was watched.

A report holds what its reader may see: read it in their request, or inside `seen_by`. Verdicts and work are as they
stand when it is made.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Case, Count, F, Q, QuerySet, When
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ingestion.db.alphabet import folded
from ingestion.models import Change, Context
from monitor.common.dates import start_of_day
from monitor.models import Connection
from monitor.models.norms import DocumentNorm
from monitor.norms import calendar
from monitor.reports.coverage import ListedSource, SourceCoverage, coverage_of, listed
from monitor.triage.models import Triage, TriageQuerySet, Verdict
from monitor.triage.service import YEARS
from monitor.ui.change_lists import listed_changes

DEFAULT_DAYS = 7
MOST_DAYS = 366
DAYS_AHEAD = 60

_VERDICTS = {
    "affects": Q(triage__verdict=Verdict.AFFECTS),
    "no_effect": Q(triage__verdict=Verdict.NO_EFFECT),
    "unjudged": Q(triage__verdict=None) | Q(triage__verdict=""),
}


@dataclass
class Report:
    first_day: date
    last_day: date
    contexts: list[Context]  # empty for all that the reader sees
    made_at: datetime

    @property
    def start(self) -> datetime:
        return start_of_day(self.first_day)

    @property
    def end(self) -> datetime:
        """Its last instant."""
        return min(start_of_day(self.last_day + timedelta(1)) - timedelta.resolution, self.made_at)

    @property
    def period(self) -> str:
        days = {"first": f"{self.first_day:%d/%m/%Y}", "last": f"{self.last_day:%d/%m/%Y}"}
        return days["first"] if self.first_day == self.last_day else _("%(first)s a %(last)s") % days

    @property
    def scope(self) -> str:
        return ", ".join(map(str, self.contexts)) or _("Todos os contextos a que você tem acesso")

    @property
    def query(self) -> str:
        """What asks for this same report, on screen or in the API."""
        return query_for(self.first_day, self.last_day, self.contexts)

    @property
    def changes(self) -> QuerySet[Change]:
        """Those that affect the company first, and those that do not last."""
        changes = listed_changes().filter(self._detected)
        order = Case(When(_VERDICTS["affects"], then=0), When(_VERDICTS["no_effect"], then=2), default=1)
        related = ("document__source__context", "triage__assignee", "triage__verdict_by", "triage__done_by")
        return changes.select_related(*related).order_by(order, "-pk")

    @property
    def by_source(self) -> QuerySet[Any]:
        counts = {name: Count("pk", filter=condition) for name, condition in _VERDICTS.items()}
        sources = Change.objects.filter(self._detected).values("document__source", "document__source__name")
        return sources.annotate(total=Count("pk"), **counts).order_by(F("affects").desc(), "-total", "document__source")

    @property
    def open_work(self) -> TriageQuerySet:
        """Whenever its change was detected. What is overdue comes first."""
        return self._work.open().listed()

    @property
    def closed_work(self) -> TriageQuerySet:
        return self._work.filter(done_at__range=(self.start, self.end)).listed().order_by("-done_at", "pk")

    @cached_property
    def summary(self) -> dict[str, int]:
        counts = {name: Count("pk", filter=condition) for name, condition in _VERDICTS.items()}
        return Change.objects.filter(self._detected).aggregate(changes=Count("pk"), **counts) | {
            "open": self._work.open().count(),
            "overdue": self._work.overdue().count(),
            "closed": self.closed_work.count(),
        }

    @cached_property
    def upcoming(self) -> list[calendar.Entry]:
        """The dates of the norms that these contexts hold, and of the acts that amend them."""
        today = timezone.localdate(self.made_at)
        entries = calendar.upcoming(today, today + timedelta(DAYS_AHEAD))
        named = [{entry.norm.pk, *(each.norm_id for each in entry.amendments)} for entry in entries]
        identities = DocumentNorm.objects.filter(self._within("document__source__"), norm__in=set().union(*named))
        held = set(identities.values_list("norm", flat=True))
        return [entry for entry, norms in zip(entries, named, strict=True) if norms & held]

    @property
    def sources(self) -> QuerySet[Any]:
        """Those that were in use at any time in the period, paused or not."""
        in_use = Q(archived_at=None) | Q(archived_at__gte=self.start)
        sources = Connection.objects.filter(self._within(""), in_use, created_at__lte=self.end)
        return listed(sources).order_by(folded("name"), "pk")

    def coverage_of(self, sources: Iterable[ListedSource]) -> list[SourceCoverage]:
        return list(coverage_of(sources, self.start, self.end, self.made_at))

    @cached_property
    def coverage(self) -> list[SourceCoverage]:
        """Those in doubt first."""
        return sorted(self.coverage_of(self.sources), key=lambda each: (each.is_covered, each.percent))

    @cached_property
    def uncovered(self) -> list[SourceCoverage]:
        return [each for each in self.coverage if not each.is_covered]

    @property
    def unwatched_contexts(self) -> list[Context]:
        """Those that were asked for, and had no source."""
        watched = {each.source.context_id for each in self.coverage}
        return [context for context in self.contexts if context.pk not in watched]

    @property
    def is_fully_covered(self) -> bool:
        return bool(self.coverage) and not self.uncovered and not self.unwatched_contexts

    @property
    def coverage_in_words(self) -> str:
        total, doubted = len(self.coverage), len(self.uncovered)
        if not total:
            return _("Nenhuma fonte foi monitorada nesse período. A falta de mudanças não quer dizer que nada mudou.")
        if self.is_fully_covered:
            since = timezone.localtime(min(each.checked_at or self.start for each in self.coverage))
            text = ngettext(
                "A agenda de %(total)d fonte foi cumprida. O que ela publicou depois de %(since)s pode não constar.",
                "A agenda das %(total)d fontes foi cumprida. O que publicaram depois de %(since)s pode não constar.",
                total,
            )
            return text % {"total": total, "since": f"{since:%d/%m/%Y %H:%M}"}
        parts = []
        if doubted:
            text = ngettext(
                "Não há prova de cobertura integral de %(doubted)d fonte, em %(total)d.",
                "Não há prova de cobertura integral de %(doubted)d fontes, em %(total)d.",
                doubted,
            )
            parts.append(text % {"doubted": doubted, "total": total})
        if self.unwatched_contexts:
            parts.append(_("Sem nenhuma fonte no período: %s.") % ", ".join(map(str, self.unwatched_contexts)))
        return " ".join([*parts, _("Pode haver mudanças que não constam aqui.")])

    @property
    def _detected(self) -> Q:
        return self._within("document__source__") & Q(baseline=False, detected_at__range=(self.start, self.end))

    @property
    def _work(self) -> TriageQuerySet:
        return Triage.objects.filter(self._within("change__document__source__"))

    def _within(self, path_to_source: str) -> Q:
        return Q(**{f"{path_to_source}context__in": self.contexts}) if self.contexts else Q()


def report_for(start: date | None = None, end: date | None = None, context: Collection[Context] = ()) -> Report:
    """Whole days, by default the last seven. Raises ValidationError."""
    now = timezone.now()
    last = min(end or date.max, timezone.localdate(now))
    if last.year not in YEARS:
        raise ValidationError({"end": _("Informe um ano de %(a)d a %(b)d.") % {"a": YEARS[0], "b": YEARS[-1]}})
    first = start or last - timedelta(DEFAULT_DAYS - 1)
    if first > last:
        raise ValidationError({"start": _("O início deve ser anterior ao fim, e não pode estar no futuro.")})
    if (last - first).days >= MOST_DAYS:
        raise ValidationError({"start": _("Um relatório abrange até %d dias.") % MOST_DAYS})
    return Report(first, last, sorted(set(context), key=str), now)


def query_for(first_day: date, last_day: date, contexts: Iterable[Context]) -> str:
    chosen = [("context", str(context.pk)) for context in contexts]
    return urlencode([("start", str(first_day)), ("end", str(last_day)), *chosen])
