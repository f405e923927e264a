"""What every connector shares: its options, the order of a sync, and when the cursor may move.

A sync is a series of waves: the opening requests, the failures of earlier runs, then one date window after
another. A wave includes all that its answers ask for, so a request that leads to others needs `always_read`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any
from urllib.parse import urlencode

import orjson
from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from monitor.collectors.connectors.cursor import DAY, Cursor, Window, today_of, windows
from monitor.collectors.connectors.reporting import deprecation_warning, store_note_once
from monitor.collectors.logins import AccountForm
from monitor.collectors.protocol import CollectorError, ParsedPage, Request
from monitor.models import Connection, Job, Outcome, Problem, Run
from monitor.net.errors import FetchError
from monitor.net.messages import Response
from monitor.net.urls import normalise_url

FIRST_LOAD_DAYS = 30
EARLIEST_START = date(1900, 1, 1)
MOST_STALLS = 3  # after this many syncs, the cursor moves on and what still fails is retried apart (`Cursor.owed`)
OPENING, OWED, WINDOW = "opening", "owed", "window"

Get = Callable[[str], Response]


class OptionsForm(forms.Form):
    """Validates `Connection.options`. A field left out takes its `initial`."""

    start_date = forms.DateField(
        label=gettext_lazy("Coletar desde"),
        required=False,
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        help_text=gettext_lazy("Início da primeira carga. Em branco, 30 dias atrás."),
    )

    def clean_start_date(self) -> date:
        today = timezone.localdate()
        start: date = self.cleaned_data["start_date"] or today - FIRST_LOAD_DAYS * DAY
        if not EARLIEST_START <= start <= today:
            raise ValidationError(_("Use uma data entre 1900 e hoje."))
        return start


@dataclass(frozen=True, slots=True)
class Probed:
    """The result of one request made by `probe`."""

    what: str
    url: str
    ok: bool
    detail: str


def probed(get: Get, what: str, url: str, describe: Callable[[Response], str], also: Collection[int] = ()) -> Probed:
    """`describe` says what a good answer holds, or raises CollectorError. `also` has other good statuses."""
    try:
        response = get(url)
        if response.status not in (200, *also):
            raise CollectorError(_("A fonte respondeu com HTTP %(status)d.") % {"status": response.status})
        if warning := deprecation_warning(response.headers.items()):
            raise CollectorError(warning)
        return Probed(what, url, True, describe(response))
    except (CollectorError, FetchError) as error:
        return Probed(what, url, False, str(error))


def address(connection: Connection, path: str, **query: object) -> str:
    """A path under the connection's base address. A list repeats its parameter."""
    url = f"{connection.url.partition('?')[0].rstrip('/')}/{path}"
    return normalise_url(f"{url}?{urlencode(query, doseq=True)}" if query else url)


def start_date(connection: Connection) -> date:
    return date.fromisoformat(connection.options["start_date"])


class Connector(ABC):
    label: str
    default_url: str
    options_form: type[forms.Form] = OptionsForm
    headers: Mapping[str, str] = {"Accept": "application/json"}
    obeys_robots = False  # an API is published for programs
    account_form: AccountForm | None = None
    start_delay = 0
    window_days = 30  # 0 for a service without dates
    overlap_days = 7
    may_be_missing: Collection[str] = ()  # roles for which a 404 is noted and is no failure
    cannot_wait: Collection[str] = ()  # roles whose URL gives other data tomorrow, so no later sync retries it

    def opening_requests(self, run: Run) -> Sequence[Request]:
        """What every sync asks for, such as whole lists."""
        return ()

    def window_requests(self, run: Run, window: Window) -> Sequence[Request]:
        return ()

    @abstractmethod
    def reconciliation_requests(self, run: Run) -> Sequence[Request]: ...

    @abstractmethod
    def parse(self, job: Job) -> ParsedPage:
        """What one page holds, as `Collector.read` describes."""

    @abstractmethod
    def probe(self, connection: Connection, get: Get) -> Iterable[Probed]:
        """Make a few requests, storing nothing, to see whether the service still answers as expected."""

    def sample_requests(self, run: Run) -> Sequence[Request]:
        """A reconciliation's second wave."""
        return ()

    def retries_of(self, connection: Connection, failed: Request) -> Sequence[Request]:
        """What later syncs repeat for a failed request. If its hint can go stale, give the list that named it."""
        return [failed]

    def overlap(self, run: Run, cursor: Cursor) -> int:
        """How many days before the cursor this sync reads again."""
        return self.overlap_days

    def sync_ended(self, run: Run) -> None:  # noqa: B027
        """Called after the last wave of a sync."""

    def wave_ended(self, run: Run, cursor: Cursor, *, failed: bool) -> None:  # noqa: B027
        """Called after each wave of a sync, whose kind is `run.state["wave"]`. The cursor is saved afterwards."""

    def reconciliation_ended(self, run: Run) -> None:  # noqa: B027
        """The place to add findings about the whole, and to say in `run.note` how much was checked."""

    def validate(self, connection: Connection) -> None:
        if not isinstance(connection.options, dict):
            raise ValidationError({"options": _("As opções devem ser um objeto JSON.")})
        known = self.options_form.base_fields
        defaults = {name: field.initial for name, field in known.items() if field.initial is not None}
        form = self.options_form(defaults | connection.options)
        errors = [_("Opção desconhecida: %(name)s.") % {"name": name} for name in connection.options.keys() - known]
        try:
            errors += [f"{name}: {message}" for name, messages in form.errors.items() for message in messages]
        except (AttributeError, TypeError):  # Django's fields expect text, and JSON holds more than that
            errors.append(_("Uma das opções tem um tipo de valor inesperado."))
        if errors:
            raise ValidationError({"options": errors})
        connection.options = orjson.loads(orjson.dumps(form.cleaned_data))

    def read(self, job: Job) -> ParsedPage:
        if not (warning := deprecation_warning(job.headers or ())):
            return self.parse(job)
        try:
            parsed = self.parse(job)
        except CollectorError as error:
            raise CollectorError(f"{error} {warning}", error.problem) from None
        parsed.writes.append(partial(store_note_once, job.run, warning))
        return parsed

    def plan(self, run: Run) -> Sequence[Request]:
        if run.is_reconciliation:
            return self._plan_reconciliation(run)
        cursor = Cursor.locked(run.connection)
        cursor.began = cursor.began or today_of(run).isoformat()
        cursor.rewind(run)
        requests: Sequence[Request] | None = ()
        while requests is not None and not requests:
            if "wave" in run.state:
                self._end_wave(run, cursor)
            requests = self._next_wave(run, cursor)
        if requests is None:
            cursor.stalled = cursor.stalled + 1 if run.state.get("held") else 0
            cursor.loaded = cursor.loaded or not cursor.stalled
        cursor.save(run.connection)
        if requests is None:
            self.sync_ended(run)
        return requests or ()

    def cancelled(self, run: Run) -> None:  # noqa: B027
        """The cursor stays where the last whole wave left it."""

    def _plan_reconciliation(self, run: Run) -> Sequence[Request]:
        for number, wave in enumerate((self.reconciliation_requests, self.sample_requests), 1):
            if run.state.get("waves", 0) < number:
                run.state["waves"] = number
                if requests := wave(run):
                    return requests if Cursor.of(run.connection.cursor).loaded else _as_baseline(requests)
        self._failures(run)
        self.reconciliation_ended(run)
        return ()

    def _next_wave(self, run: Run, cursor: Cursor) -> Sequence[Request] | None:
        state: dict[str, Any] = run.state
        if "wave" not in state:
            state.update(wave=OPENING, baseline=not cursor.loaded)
            requests = self.opening_requests(run)
        elif state["wave"] == OPENING:
            state.update(wave=OWED, baseline=False)
            return cursor.owed_requests()
        elif window := self._next_window(run, cursor):
            baseline = not cursor.loaded and cursor.through < cursor.began and window.start.isoformat() <= cursor.began
            state.update(wave=WINDOW, reached=window.end.isoformat(), baseline=baseline)
            requests = self.window_requests(run, window)
        else:
            return None
        return _as_baseline(requests) if state["baseline"] else requests

    def _next_window(self, run: Run, cursor: Cursor) -> Window | None:
        if not self.window_days:
            return None
        today, start = today_of(run), start_date(run.connection)
        if reached := run.state.get("reached"):
            start = date.fromisoformat(reached) + DAY
        elif cursor.through:
            start = max(start, date.fromisoformat(cursor.through) - self.overlap(run, cursor) * DAY)
        return next(windows(start, today, self.window_days), None)

    def _end_wave(self, run: Run, cursor: Cursor) -> None:
        """Later windows are still collected after a failed one, but the cursor stays behind it."""
        state, failed = run.state, self._failures(run)
        # The cursor never moves past a failure while every request fails.
        is_patient = cursor.stalled < MOST_STALLS or not run.checks.filter(problem="").exists()
        can_wait = [request for request in failed if request.role not in self.cannot_wait]
        retries = [retry for request in can_wait for retry in self.retries_of(run.connection, request)]
        if state["wave"] == OPENING:
            state["held"] = bool(failed) and is_patient and not cursor.loaded
            state["unopened"] = [request.url for request in failed]
        elif state["wave"] == OWED:
            cursor.owed = {url: rest for url, rest in cursor.owed.items() if url in state["unopened"]}
            cursor.owe(retries)
        elif failed and (is_patient or len(can_wait) < len(failed)):
            state["held"] = state["behind"] = True
        elif not state.get("behind"):
            cursor.owe(retries)
            cursor.through = max(cursor.through, state["reached"])
        self.wave_ended(run, cursor, failed=bool(failed))

    def _failures(self, run: Run) -> list[Request]:
        """The requests that failed since this was last asked."""
        checks = run.checks.filter(pk__gt=run.state.get("last_check", 0))
        bad = checks.exclude(problem="").exclude(problem=Problem.NOT_FOUND, target__role__in=self.may_be_missing)
        failed = list(bad.select_related("target").defer("target__links"))
        run.state["last_check"] = checks.aggregate(last=Max("pk"))["last"] or run.state.get("last_check", 0)
        # The engine tolerates an address that never worked, as a dead link. For an API's endpoint it is a failure.
        if gone := next((check for check in failed if check.outcome == Outcome.BROKEN), None):
            run.error = run.error or f"{gone.target.url}: {gone.error}"
        targets = [check.target for check in failed]
        return [Request(target.url, target.role, target.hint, baseline=target.baseline) for target in targets]


def _as_baseline(requests: Iterable[Request]) -> list[Request]:
    return [replace(request, baseline=True) for request in requests]
