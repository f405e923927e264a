"""What the last wave of a crawl tells its run: which links went unchecked, and which failures do not count."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from ingestion.db.rows import update_rows
from ingestion.models import Document
from monitor.collectors.protocol import TOLERATED, UNTRIED
from monitor.collectors.site.ledger import Ledger, State
from monitor.collectors.site.links import Leads
from monitor.collectors.site.walk import Entry, TargetRow, with_targets
from monitor.models import Problem, Run


def conclude(run: Run, ledger: Ledger, unchecked: Sequence[Entry]) -> None:
    run.pages_skipped = len(unchecked)
    run.state[UNTRIED] = [
        known.pk for entry, known in with_targets(unchecked) if ledger.state_of(entry) == State.FAILING
    ]
    checked = filter(ledger.is_checked, ledger.standings)
    run.state[TOLERATED] = [known.pk for entry, known in with_targets(checked) if _may_fail(run, ledger, entry, known)]
    mark_documents(ledger)
    documents = {entry.listed for entry, known in with_targets(ledger.standings) if _is_watched(ledger, entry, known)}
    run.list_emptied = documents == {False} and not ledger.having(State.WAITING, State.FAILING)
    if ledger.is_mostly_dead():
        run.error, run.problem = _("A maioria dos links da fonte não leva a nada (HTTP 404)."), Problem.NOT_FOUND
    elif run.list_emptied and ledger.walk.scope.collects_files:
        # When only files are collected the root has no versions, so nothing else would report this.
        run.error = _("A página raiz, que listava arquivos, não lista mais nenhum.")
    if ledger.walk.scope.collects_files and not any(known.document_id for known in ledger.walk.known):
        run.note = _("Nenhum arquivo foi encontrado nas páginas verificadas.")


def _may_fail(run: Run, ledger: Ledger, entry: Entry, known: TargetRow) -> bool:
    if run.is_reconciliation:  # its failures are not saved on targets, so the ledger cannot see them
        return bool(ledger.standings[entry].rule) or (not entry.listed and ledger.is_temporary(known.address))
    return bool(known.problem) and ledger.state_of(entry) != State.FAILING


def _is_watched(ledger: Ledger, entry: Entry, known: TargetRow) -> bool:
    return bool(known.document_id) and entry is not ledger.walk.root and not ledger.standings[entry].rule


def mark_documents(ledger: Ledger) -> None:
    """Record on each document whether it is listed, and which page shows it as a part."""
    entries = (*ledger.walk.unlisted, *reversed(ledger.walk.listed))  # for each document, the last one wins
    latest = {known.document_id: (entry, known) for entry, known in with_targets(entries) if known.document_id}
    wrong = []
    for pk, (entry, known) in latest.items():
        part_of = _page_showing(entry) if entry.listed else known.document_part_of
        if (known.document_is_listed, known.document_part_of) != (entry.listed, part_of):
            wrong.append(Document(pk=pk, listed=entry.listed, part_of_id=part_of))
    update_rows(wrong, ["listed", "part_of"])


def _page_showing(entry: Entry) -> int | None:
    page = entry
    while page.place.leads in (Leads.PART, Leads.LIST_PAGE) and page.parent:
        page = page.parent
    return page.known.document_id if page is not entry and page.known else None
