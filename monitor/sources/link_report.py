"""A source's links as people read them: how many are in each state, and why each is or is not watched."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from urllib.parse import unquote

from django.utils.translation import gettext_lazy as _

from ingestion.models import Version
from ingestion.reading.addresses import clean_address, lasting_address
from ingestion.versions.snapshots import reading_of
from monitor.collectors.site.ledger import Ledger, Standing, State
from monitor.collectors.site.links import Rule
from monitor.collectors.site.walk import Entry
from monitor.models import BlockPage, Connection, Outcome, Run, Sync, Target, Waiver
from monitor.models.runs import UNVERIFIED
from monitor.net.errors import InvalidUrlError
from monitor.net.urls import normalise_url

REASONS = {
    State.VERIFIED: _("Foi lido, ou confirmado sem mudança, na última verificação."),
    State.WAITING: _("A última verificação não chegou a ele. Ele fica na fila até ser lido."),
    State.FAILING: _("Não pôde ser lido. Será tentado até ser lido ou dispensado."),
    State.DEAD: _("Não existe (HTTP 404). É tentado cada vez menos, e é novidade se passar a existir."),
    State.UNLISTED: _("Foi lido, e a fonte não o lista mais. É conferido quando sobra espaço e na reconciliação."),
}
CAN_BE_WAIVED = (State.FAILING, State.WAITING, State.DEAD)


@dataclass
class LinkRow:
    url: str
    state: State
    rule: Rule | None = None
    id: int | None = None  # of its `Target`
    label: str = ""
    listed: bool = True
    listed_on: str = ""
    document: int | None = None
    is_root: bool = False
    # Set by `with_details`:
    problem: str = ""
    error: str = ""
    failing_since: datetime | None = None
    waiver: Waiver | None = None
    block_page: BlockPage | None = None

    @property
    def reason(self) -> str:
        return str(self.rule.label if self.rule else REASONS[self.state])

    @property
    def can_be_waived(self) -> bool:
        return self.id is not None and self.state in CAN_BE_WAIVED and not self.is_root


class LinkReport:
    """The links as of the source's last sync. For a connector, they are the URLs that this sync requested."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._last_sync = Sync.objects.filter(connection=connection).exclude(status=Run.Status.RUNNING).first()

    @cached_property
    def counts(self) -> dict[State, int]:
        counts = Counter(row.state for row in self._requests()) if self._is_an_api else self._ledger.counts()
        return {state: counts[state] for state in State}

    def rows(self, state: str = "", words: str = "") -> list[LinkRow]:
        """Those that need attention first. `words` may be a whole address, a piece of one, or of its label."""
        rows = [row for row in (self._requests() if self._is_an_api else self._links()) if state in ("", row.state)]
        if words := words.strip():
            address, piece = _as_stored(words), unquote(words).casefold()
            exact = [row for row in rows if address and lasting_address(row.url) == address]
            rows = exact or [row for row in rows if piece in f"{unquote(row.url)}\n{row.label}".casefold()]
            rows += self._former_addresses(words) if not exact and state in ("", State.LEFT_OUT) else ()
        order = {state: position for position, state in enumerate(State)}
        return sorted(rows, key=lambda row: order[row.state])

    def why_unknown(self, words: str) -> str:
        """Why an address that someone searched for is not in the list."""
        root = self.connection.targets.filter(url=self.connection.url).values("document")
        version = Version.objects.filter(document__in=root, in_force=True).select_related("snapshot").first()
        beside = reading_of(version.snapshot, self.connection.rules).aside_links if version else []
        if (address := _as_stored(words)) and any(_as_stored(link.url) == address for link in beside):
            return str(
                _(
                    "Não é vigiado: a URL raiz só o aponta fora do conteúdo (menu, rodapé ou lateral). Para segui-lo, "
                    "inclua essa região em “ler também”, ou cadastre-o como fonte."
                )
            )
        return str(_("Não é vigiado: nenhuma página lida desta fonte o aponta em seu conteúdo."))

    @property
    def _is_an_api(self) -> bool:
        return self.connection.strategy == Connection.Strategy.API_CURSOR

    @cached_property
    def _ledger(self) -> Ledger:
        sync = self._last_sync
        return Ledger(
            self.connection, *((sync.pk, sync.started_at) if sync else (0, self.connection.created_at)), whole=True
        )

    def _links(self) -> Iterator[LinkRow]:
        ledger = self._ledger
        addresses = {known.pk: known.address for known in ledger.walk.known}
        for entry, standing in ledger.standings.items():
            yield self._row(entry, standing, addresses.get(entry.place.page or 0, ""))
        for url, (rule, page) in ledger.left_out().items():
            yield LinkRow(url, State.LEFT_OUT, rule, listed_on=page.address)

    def _row(self, entry: Entry, standing: Standing, listed_on: str) -> LinkRow:
        row = LinkRow(entry.address, *standing, label=entry.place.label, listed=entry.listed, listed_on=listed_on)
        if entry.known:
            row.id, row.document, row.is_root = entry.known.pk, entry.known.document_id, entry is self._ledger.walk.root
        return row

    def _requests(self) -> Iterator[LinkRow]:
        checks = self._last_sync.checks.all() if self._last_sync else None
        fields = ("target", "target__url", "target__document", "outcome", "target__waiver")
        for pk, url, document, outcome, waiver in checks.values_list(*fields) if checks is not None else ():
            state = (
                State.FAILING if outcome in UNVERIFIED else State.DEAD if outcome == Outcome.BROKEN else State.VERIFIED
            )
            standing = Standing(State.LEFT_OUT, Rule.WAIVED) if waiver else Standing(state)
            yield LinkRow(url, *standing, id=pk, document=document)

    def _former_addresses(self, words: str) -> list[LinkRow]:
        former = self.connection.targets.filter(url=_as_stored(words, lasting=False)).exclude(replaced_by=None)
        return [
            LinkRow(url, State.LEFT_OUT, Rule.REPLACED, listed=False, document=document)
            for url, document in former.values_list("url", "replaced_by__document")
        ]


def with_details(rows: list[LinkRow]) -> list[LinkRow]:
    """Add what went wrong with each, for the few that one page shows."""
    troubled = {row.id: row for row in rows if row.id and row.state not in (State.VERIFIED, State.UNLISTED)}
    failures = Target.objects.filter(pk__in=troubled).values_list("pk", "problem", "error", "problem_since")
    for pk, problem, error, since in failures:
        troubled[pk].problem, troubled[pk].error, troubled[pk].failing_since = problem, error, since
    for waiver in Waiver.objects.filter(target__in=troubled).select_related("created_by"):
        troubled[waiver.pk].waiver = waiver
    for page in BlockPage.objects.filter(target__in=troubled).order_by("last_seen_at"):
        row = troubled[page.target_id]
        row.block_page = page if row.failing_since and page.last_seen_at >= row.failing_since else None
    return rows


def _as_stored(address: str, *, lasting: bool = True) -> str:
    try:
        url = normalise_url(clean_address(address))
    except InvalidUrlError:
        return ""
    return lasting_address(url) if lasting else url
