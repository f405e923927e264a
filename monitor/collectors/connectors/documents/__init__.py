"""What the connectors that collect documents share: lists name documents, and each is downloaded once."""

from abc import abstractmethod
from collections.abc import Sequence

from django.db.models import Count
from django.utils.translation import gettext as _

from ingestion.reading import Reading, read
from monitor.collectors.connectors.base import WINDOW, Connector, start_date
from monitor.collectors.connectors.cursor import DAY, Cursor, Window, ask_next_sync, today_of
from monitor.collectors.connectors.documents.listing import FILE, LIST, UNAVAILABLE
from monitor.collectors.connectors.reporting import add_note
from monitor.collectors.protocol import CollectorError, ParsedDocument, ParsedPage, Request
from monitor.models import Connection, Job, Outcome, Problem, Run
from monitor.net.urls import normalise_url

RECONCILED_DAYS = 30
MOST_MISSES = 10  # after this many syncs, a listed document that never existed is only a broken link


class DocumentConnector(Connector):
    may_be_missing = (UNAVAILABLE,)

    @abstractmethod
    def read_list(self, job: Job) -> ParsedPage: ...

    @abstractmethod
    def read_document(self, job: Job) -> ParsedDocument:
        """Raise CollectorError unless the answer is the document: it will not be downloaded again."""

    def parse(self, job: Job) -> ParsedPage:
        return self.read_list(job) if job.target.role == LIST else ParsedPage(self.read_document(job))

    def wave_ended(self, run: Run, cursor: Cursor, *, failed: bool) -> None:
        """The first load is over once its lists are read: a file that keeps failing must not silence the news."""
        is_last = run.state["wave"] == WINDOW and run.state["reached"] == today_of(run).isoformat()
        if (is_last or not self.window_days) and read_every_list(run):
            cursor.loaded = True

    def reconciliation_ended(self, run: Run) -> None:
        drifted = run.checks.filter(outcome=Outcome.DRIFTED, target__role=FILE).values_list(
            "target__url", "target__hint"
        )
        ask_next_sync(run.connection, [Request(url, FILE, hint) for url, hint in drifted])
        checked = dict(run.checks.filter(problem="").order_by().values_list("target__role").annotate(Count("pk")))
        note = _("Listas conferidas: %(lists)d. Documentos baixados de novo e comparados: %(files)d.")
        add_note(run, note % {"lists": checked.get(LIST, 0), "files": checked.get(FILE, 0)})


class GazetteConnector(DocumentConnector):
    """For a service that lists its documents by date."""

    window_days = 10

    def opening_requests(self, run: Run) -> Sequence[Request]:
        missing = run.connection.targets.filter(role__in=(FILE, UNAVAILABLE), document=None, misses__gte=MOST_MISSES)
        return [Request(url, UNAVAILABLE, hint) for url, hint in missing.values_list("url", "hint")]

    def reconciliation_requests(self, run: Run) -> Sequence[Request]:
        return self.window_requests(run, reconciled_period(run))

    def sync_ended(self, run: Run) -> None:
        if not run.connection.documents.exists():
            add_note(run, _("Nenhum documento foi coletado até agora. Confira as opções do conector."))


def reconciled_period(run: Run) -> Window:
    today = today_of(run)
    return Window(min(max(start_date(run.connection), today - RECONCILED_DAYS * DAY), today), today)


def read_every_list(run: Run) -> bool:
    return not run.checks.filter(target__role=LIST).exclude(problem="").exists()


def document_of(
    job: Job, reading: Reading | None = None, *, vouched: bool = False, quiet: bool = False
) -> ParsedDocument:
    """The answer, under the key, title and metadata that its list gave."""
    hint = job.target.hint
    reading = reading or read(job.body, job.final_url, content_type=job.content_type, rules=job.connection.rules)
    reading.title = hint["title"] or reading.title
    return ParsedDocument(hint["key"], reading, hint["metadata"], vouched, quiet)


def not_the_document() -> CollectorError:
    message = _("No lugar do documento veio outra coisa. Pode ser uma página de bloqueio, de manutenção ou de erro.")
    return CollectorError(message, Problem.IMPOSTOR)


def under_root(connection: Connection, path: str, own_paths: Sequence[str]) -> str:
    """An address of the service, though the connection's may already end in one of the service's own paths."""
    scheme, _separator, rest = connection.url.partition("?")[0].partition("://")
    host, *segments = rest.rstrip("/").split("/")
    end = next((position for position, name in enumerate(segments) if name.lower() in own_paths), len(segments))
    return normalise_url(f"{scheme}://{'/'.join([host, *segments[:end], path])}")
