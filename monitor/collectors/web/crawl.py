"""Choosing a site's next URLs, from the links that its pages were last seen to hold."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from django.db.models import F
from django.utils.translation import gettext as _

from ingestion.identity import Identity, identify
from ingestion.models import Document
from ingestion.rows import update_rows
from monitor.collectors.protocol import Request
from monitor.collectors.web.links import BASELINE, Leads, Listing, url_filter
from monitor.models import Need, Outcome, Problem, Run, Target
from monitor.models.work import MISSES_TO_REMOVE

ELSEWHERE = "elsewhere"  # the role of a link to another host: only a file there is ours


class Known(NamedTuple):
    """The columns of a target that planning needs."""

    url: str
    pk: int
    role: str
    document_id: int | None
    document_is_listed: bool | None
    last_run_id: int
    sha256: str
    worked: bool
    failures: int
    misses: int


def next_wave(run: Run, *, pages_are_documents: bool) -> list[Request]:
    if not run.state:
        run.state = {"requested": 1}
        return [Request(run.connection.url, need=Need.VITAL, baseline=True)]
    crawl = Crawl(run, pages_are_documents=pages_are_documents)
    waiting = crawl.waiting()
    wave = crawl.wave(waiting)
    if wave:
        run.state["requested"] += len(wave)
    else:
        crawl.conclude(skipped=sum(not crawl.is_long_gone(url) for url in waiting))
    return [crawl.request(url) for url in wave]


class Crawl:
    def __init__(self, run: Run, *, pages_are_documents: bool) -> None:
        self.run, self.connection = run, run.connection
        self.pages_are_documents = pages_are_documents
        self.targets = Target.objects.filter(connection=self.connection)
        rows = self.targets.annotate(document_is_listed=F("document__listed")).values_list(*Known._fields)
        self.known = {row[0]: Known._make(row) for row in rows}
        wanted = url_filter(self.connection)
        self.listed = self._reachable(wanted)
        self.follows_links = self.connection.max_depth > 0 or not pages_are_documents
        self.unlisted = {
            url: known
            for url, known in self.known.items()
            if self.follows_links and known.document_id and url not in self.listed and wanted(url, Leads.PAGE)
        }
        self.outlived: list[Known] = []  # addresses whose document is now checked at another
        self.listed_documents = {known.document_id for url, known in self.known.items() if url in self.listed}

    def waiting(self) -> list[str]:
        """What this run has not requested yet, most urgent first."""
        moved = {url: known for url, known in self.unlisted.items() if known.document_id in self.listed_documents}
        self.outlived += moved.values()
        revisions: defaultdict[str, list[tuple[Identity, str]]] = defaultdict(list)
        for url in (*self.listed, *(self.unlisted.keys() - moved.keys())):
            identity = identify(url, self.connection.revision_pattern)
            revisions[identity.key].append((identity, url))
        return sorted(filter(None, map(self._revision_to_try, revisions.values())), key=self._urgency)

    def wave(self, waiting: list[str]) -> list[str]:
        room = self.connection.max_pages - self.run.state["requested"]
        if self.run.is_reconciliation and (stored := [url for url in waiting if self._has_document(url)]):
            return stored  # whatever the page limit
        wave = waiting[: max(room, 0)]
        # An address that left the list may have moved to one that joined it: follow its redirect first.
        left = [url for url in wave if url in self.unlisted]
        return left if left and any(url not in self.known for url in wave) else wave

    def request(self, url: str) -> Request:
        if listing := self.listed.get(url):
            role = ELSEWHERE if listing.leads == Leads.FILE_ELSEWHERE else ""
            return Request(url, role, need=Need.LINK, baseline=listing.since == BASELINE)
        return Request(url, self.known[url].role, need=Need.LINK)

    def conclude(self, skipped: int) -> None:
        self.run.pages_skipped = skipped
        links = [self.known.get(url) for url in self.listed if url != self.connection.url]
        self.run.list_emptied = bool(self.unlisted) and all(link and not link.document_id for link in links)
        if self.run.list_emptied and not self.pages_are_documents:
            # The page is no document here, so nothing else would notice that it is not what it was.
            self.run.error = _("A página raiz, que listava arquivos, não lista mais nenhum.")
        if self.outlived:
            outlived = self.targets.filter(pk__in=[known.pk for known in self.outlived])
            outlived.update(document=None, worked=False, **Target.NO_VALIDATORS)
        self._mark_listed()
        if not self.pages_are_documents and not any(known.document_id for known in self.known.values()):
            self.run.note = _("Nenhum arquivo foi encontrado nas páginas verificadas.")
            self._object_to_refusals()

    def is_long_gone(self, url: str) -> bool:
        """Removed and no longer listed: it is looked for only when there is room to spare."""
        return url in self.unlisted and self.unlisted[url].misses >= MISSES_TO_REMOVE

    def _mark_listed(self) -> None:
        marks = {known.document_id: known.document_is_listed for known in self.known.values() if known.document_id}
        wrong = [
            Document(pk=pk, listed=not mark) for pk, mark in marks.items() if mark != (pk in self.listed_documents)
        ]
        update_rows(wrong, ["listed"])

    def _object_to_refusals(self) -> None:
        """One link that never worked spoils nothing; a source none of whose files can be read monitors nothing."""
        refused = self.run.checks.filter(outcome=Outcome.BROKEN).exclude(problem=Problem.NOT_FOUND)
        if reason := refused.values_list("error", flat=True).first():
            self.run.error = _("Nenhum dos links da fonte pôde ser lido. %(reason)s") % {"reason": reason}

    def _reachable(self, wanted: Callable[[str, Leads], bool]) -> dict[str, Listing]:
        root = self.connection.url
        listed = {root: Listing(root, Leads.PAGE, BASELINE)}
        level = [root]
        for depth in range(self.connection.max_depth + 1):
            deeper = depth < self.connection.max_depth
            if not deeper and self.pages_are_documents:
                break
            below: list[str] = []
            while level:
                found, level = self._listings_of(level), []
                for listing in found:
                    url, leads, _since = listing
                    if url not in listed and (deeper or leads != Leads.PAGE) and wanted(url, leads):
                        listed[url] = listing
                        # The parts of a sitemap are one list, not one more step away from the root.
                        (level if leads == Leads.SITEMAP else below).append(url)
            level = below
        return listed

    def _listings_of(self, urls: list[str]) -> Iterable[Listing]:
        ids = [known.pk for url in urls if (known := self.known.get(url)) and known.misses < MISSES_TO_REMOVE]
        pages = self.targets.filter(pk__in=ids).order_by("pk").values_list("links", flat=True)
        return (Listing._make(entry) for links in pages for entry in links or ())

    def _revision_to_try(self, revisions: list[tuple[Identity, str]]) -> str | None:
        """A document is checked at its newest listed address; at an older one only while that has never worked."""
        revisions.sort(
            key=lambda pair: (pair[1] == self.connection.url, pair[1] in self.listed, pair[0].revision), reverse=True
        )
        for position, (_identity, url) in enumerate(revisions):
            known = self.known.get(url)
            if known is None or known.last_run_id != self.run.pk:
                return url
            if known.document_id:
                older = (other for _identity, other in revisions[position + 1 :])
                self.outlived += (self.known[other] for other in older if self._has_document(other))
                break
        return None

    def _has_document(self, url: str) -> bool:
        return url in self.known and self.known[url].document_id is not None

    def _urgency(self, url: str) -> tuple[int, int]:
        """Newly listed links, then documents marked to be read again, then whatever waited longest."""
        known = self.known.get(url)
        if known is None or (url in self.listed and not known.worked and not known.failures):
            return 0, -self.listed[url].since
        if self.is_long_gone(url):
            return 3, known.last_run_id
        to_read_again = known.document_id and not known.sha256 and not known.failures
        return (1 if to_read_again else 2), known.last_run_id
