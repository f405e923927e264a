"""Choosing a site's next URLs, from the links that its pages were last seen to hold."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from django.utils.translation import gettext as _

from ingestion.identity import Identity, identify
from ingestion.models import Document
from monitor.collectors.protocol import Request
from monitor.collectors.web.links import BASELINE, Leads, Listing, url_filter
from monitor.models import Need, Run, Target

ELSEWHERE = "elsewhere"  # the role of a link to another host: only a file there is ours


class Known(NamedTuple):
    """The columns of a target that planning needs."""

    url: str
    pk: int
    role: str
    document_id: int | None
    last_run_id: int
    sha256: str
    failures: int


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
        crawl.conclude(skipped=len(waiting))
    return [crawl.request(url) for url in wave]


class Crawl:
    def __init__(self, run: Run, *, pages_are_documents: bool) -> None:
        self.run, self.connection = run, run.connection
        self.pages_are_documents = pages_are_documents
        self.targets = Target.objects.filter(connection=self.connection)
        self.known = {row[0]: Known._make(row) for row in self.targets.values_list(*Known._fields)}
        wanted = url_filter(self.connection)
        self.listed = self._reachable(wanted)
        self.follows_links = self.connection.max_depth > 0 or not pages_are_documents
        self.unlisted = {
            url: known
            for url, known in self.known.items()
            if self.follows_links and known.document_id and url not in self.listed and wanted(url)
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
        self.run.list_emptied = len(self.listed) == 1 and bool(self.unlisted)
        if self.run.list_emptied and not self.pages_are_documents:
            # The page is no document here, so nothing else would notice that it is not what it was.
            self.run.error = _("A página raiz, que listava arquivos, não lista mais nenhum.")
        if self.outlived:
            outlived = self.targets.filter(pk__in=[known.pk for known in self.outlived])
            outlived.update(document=None, worked=False, **Target.NO_VALIDATORS)
        documents = Document.objects.filter(source=self.connection)
        gone = [pk for pk in documents.values_list("pk", flat=True) if pk not in self.listed_documents]
        documents.filter(listed=True, pk__in=gone).update(listed=False)
        documents.filter(listed=False).exclude(pk__in=gone).update(listed=True)
        if not self.pages_are_documents and not documents.exists():
            self.run.note = _("Nenhum arquivo foi encontrado nas páginas verificadas.")

    def _reachable(self, wanted: Callable[[str], bool]) -> dict[str, Listing]:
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
                    if listing.url not in listed and (deeper or listing.leads != Leads.PAGE) and wanted(listing.url):
                        listed[listing.url] = listing
                        # The parts of a sitemap are one list, not one more step away from the root.
                        (level if listing.leads == Leads.SITEMAP else below).append(listing.url)
            level = below
        return listed

    def _listings_of(self, urls: list[str]) -> Iterable[Listing]:
        ids = [self.known[url].pk for url in urls if url in self.known]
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
        if known is None:
            return 0, -self.listed[url].since
        to_read_again = known.document_id and not known.sha256 and not known.failures
        return (1 if to_read_again else 2), known.last_run_id
