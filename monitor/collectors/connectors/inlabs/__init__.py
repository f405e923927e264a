"""INLABS, the Imprensa Nacional's service for programs: behind a login, a ZIP for each day and section of the DOU."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from django.utils import timezone
from django.utils.translation import gettext as _

from monitor.collectors.connectors.base import Get, Probed, probed
from monitor.collectors.connectors.cursor import DAY, Cursor, Window, today_of, windows
from monitor.collectors.connectors.documents import GazetteConnector, not_the_document, under_root
from monitor.collectors.connectors.documents.listing import list_request
from monitor.collectors.connectors.dou_acts import DouOptions, is_selected
from monitor.collectors.connectors.first_load import is_first_load
from monitor.collectors.connectors.inlabs.archives import Edition, edition_in
from monitor.collectors.connectors.inlabs.file_browser import shows_there_is_none
from monitor.collectors.connectors.inlabs.storing import compare_edition, load_edition
from monitor.collectors.connectors.reporting import add_note
from monitor.collectors.logins import AccountForm
from monitor.collectors.protocol import CollectorError, ParsedDocument, ParsedPage, Request
from monitor.models import Connection, Job, Run
from monitor.models.work import NOT_THERE, READ_IF_MISSING
from monitor.net.messages import Response

OWN_PATHS = ("index.php", "acessar.php", "logar.php")
OFFERED_DAYS = 120
PROBED_DAYS = 5  # enough to reach back past a long weekend


class Inlabs(GazetteConnector):
    label = "Diário Oficial da União (INLABS)"
    default_url = "https://inlabs.in.gov.br/"
    options_form = DouOptions
    headers: Mapping[str, str] = {"origem": "736372697074"}  # "script", as the official clients send it
    account_form = AccountForm("logar.php", "email", "password", "inlabs_session_cookie")

    def validate(self, connection: Connection) -> None:
        super().validate(connection)
        connection.url = under_root(connection, "", OWN_PATHS)  # the login's address is relative to it

    def overlap(self, run: Run, cursor: Cursor) -> int:
        """A week of archives is tens of megabytes, so a schedule downloads the older ones again only once a day."""
        is_repeat = run.trigger == Run.Trigger.SCHEDULED and cursor.through == today_of(run).isoformat()
        return 1 if is_repeat and not cursor.stalled else super().overlap(run, cursor)

    def window_requests(self, run: Run, window: Window) -> Sequence[Request]:
        today = today_of(run)
        oldest = today - OFFERED_DAYS * DAY
        too_old = _("O INLABS só oferece os últimos quatro meses. Os dias anteriores não foram coletados.")
        if window.start < oldest and too_old not in run.note:
            add_note(run, too_old)
        return [
            list_request(
                _archive_url(run.connection, day, name),
                vital=(is_todays := day == today and name == section),
                always_read=is_todays or is_first_load(run),  # new options may select more from the same bytes
                day=day.isoformat(),
                section=name,
                **{READ_IF_MISSING: True},
            )
            for day, _last in windows(max(window.start, oldest), window.end, days=1)
            for section in map(str.upper, run.connection.options["sections"])
            for name in (section, f"{section}E")
        ]

    def read_list(self, job: Job) -> ParsedPage:
        day, section = date.fromisoformat(job.target.hint["day"]), job.target.hint["section"]
        edition = _edition(job.http_status, job.body, day, section)
        if job.target.links and not (edition.acts or edition.errors):
            raise CollectorError(_("O arquivo desta edição, que já trouxe atos, sumiu ou veio vazio."))
        return compare_edition(job, edition) if job.run.is_reconciliation else load_edition(job, edition)

    def read_document(self, job: Job) -> ParsedDocument:
        """Only a request left by the source's former connector comes here."""
        raise not_the_document()

    def opening_requests(self, run: Run) -> Sequence[Request]:
        return ()

    def reconciliation_ended(self, run: Run) -> None:
        count = run.checks.filter(problem="", target__links__0__isnull=False).count()
        add_note(run, _("Edições baixadas de novo e comparadas, ato por ato: %(count)d.") % {"count": count})

    def probe(self, connection: Connection, get: Get) -> Iterator[Probed]:
        section, found = connection.options["sections"][0].upper(), False
        day = timezone.localdate(timezone=timezone.get_default_timezone())

        def describe(response: Response) -> str:
            nonlocal found
            edition = _edition(response.status, response.body, day, section)
            if edition.errors:
                raise CollectorError(edition.errors[0])
            found = bool(edition.acts)
            selected = sum(is_selected(connection, act.stated) for act in edition.acts)
            counts = {"all": len(edition.acts), "selected": selected}
            return _("atos: %(all)d; nos filtros: %(selected)d") % counts if found else _("sem edição")

        for _attempt in range(PROBED_DAYS):
            what, url = _("Edição de %(day)s") % {"day": f"{day:%d/%m/%Y}"}, _archive_url(connection, day, section)
            yield (result := probed(get, what, url, describe, also=NOT_THERE))
            if found or not result.ok:
                return
            day -= DAY
        yield Probed(_("Atos"), url, False, _("Nenhum ato nos últimos %(days)d dias.") % {"days": PROBED_DAYS})


def _archive_url(connection: Connection, day: date, section: str) -> str:
    return under_root(connection, f"index.php?p={day}&dl={day}-{section}.zip", OWN_PATHS)


def _edition(status: int | None, body: bytes, day: date, section: str) -> Edition:
    if status in NOT_THERE:
        return Edition()
    if body.startswith(b"PK"):
        return edition_in(body, day, section)
    if shows_there_is_none(body, day, section):
        return Edition()
    raise not_the_document()
