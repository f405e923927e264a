"""Sites: the pages under a root URL, and the files that they link."""

from collections.abc import Mapping, Sequence
from functools import partial

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ingestion.db.compression import pack, unpack
from ingestion.reading import Reading, impostor_reason, is_empty_shell, read
from ingestion.versions.moves import own_name
from monitor.collectors.protocol import CollectorError, Found, Harvest, Item, Request
from monitor.collectors.site import succession
from monitor.collectors.site.crawl import DROPPED_UNREAD, next_wave, remember_links
from monitor.collectors.site.landings import MustWaitError, wrong_landing
from monitor.collectors.site.links import SAME_PAGE, Leads, Listing, listings, names_a_file
from monitor.collectors.site.rotation import rotated_links
from monitor.collectors.site.walk import Place
from monitor.models import Connection, Problem, Run, Target, Wait

PAGE_FORMATS = ("html", "feed")
MESSAGE_FORMATS = ("txt", "json", "xml", "unknown")  # what a server may word an error in


class SiteCollector:
    label = "web"
    headers: Mapping[str, str] = {}
    obeys_robots = True
    start_delay = 0

    def __init__(self, *, pages_are_documents: bool) -> None:
        self.pages_are_documents = pages_are_documents

    def validate(self, connection: Connection) -> None:
        if connection.options:
            raise ValidationError({"options": _("Só conectores de API têm opções.")})

    def plan(self, run: Run) -> Sequence[Request]:
        return next_wave(run)

    def cancelled(self, run: Run) -> None:
        remember_links(run)

    def read(self, item: Item) -> Harvest:
        try:
            return self._harvest(item)
        except MustWaitError:
            return Harvest(waits_for=Wait.WAVE)

    def _harvest(self, item: Item) -> Harvest:
        target, leads = item.target, Place.of(item.target.hint).leads
        reading = read(item.body, item.url, content_type=item.content_type, rules=item.connection.rules)
        listed = listings(item, reading) if reading.format in PAGE_FORMATS else []
        if leads == Leads.LIST_PAGE and not target.document_id and _repeats_the_first_page(item, listed):
            return Harvest(links=[], parts=[])
        if reason := wrong_landing(item, reading):
            raise CollectorError(reason, Problem.LANDING)
        harvest = Harvest(
            links=[link for link in listed if link.leads not in SAME_PAGE and leads != Leads.FILE_ELSEWHERE],
            parts=[link for link in listed if link.leads in SAME_PAGE and _belongs(link, leads)],
        )
        if self._is_a_document(target, leads, reading):
            _add_document(harvest, item, reading, listed)
        elif reason := _why_not_the_page(item, reading, listed):
            raise CollectorError(reason, Problem.EMPTY_SHELL if is_empty_shell(reading) else Problem.IMPOSTOR)
        else:
            harvest.packed_reading = pack(reading.to_bytes())
        return harvest

    def _is_a_document(self, target: Target, leads: Leads, reading: Reading) -> bool:
        if target.document_id or target.old_revision_id or (self.pages_are_documents and leads != Leads.FILE_ELSEWHERE):
            return True
        if reading.format in MESSAGE_FORMATS and target.packed_reading is not None and target.links:
            return any(provision.article for provision in reading.provisions)
        return reading.format not in PAGE_FORMATS


def _add_document(harvest: Harvest, item: Item, reading: Reading, listed: Sequence[Listing]) -> None:
    target = item.target
    if DROPPED_UNREAD in target.hint and not item.run.is_reconciliation and (twin := succession.twin(item, reading)):
        harvest.also(lambda: Target.objects.filter(pk=target.pk).update(replaced_by=twin))
        return
    harvest.document = Found(
        succession.document_key(item),
        reading,
        key_is_a_guess=True,
        predecessor=None if target.document_id else succession.predecessor(item, reading),
        replaces_a_page=target.packed_reading is not None and reading.format not in PAGE_FORMATS,
        rotated_links=partial(rotated_links, item, listed),
    )


def _belongs(part: Listing, page_leads: Leads) -> bool:
    """Another site's page is not ours, but a file that its viewer shows may be what the link promised."""
    return page_leads != Leads.FILE_ELSEWHERE or (part.leads == Leads.PART and names_a_file(part.url))


def _repeats_the_first_page(item: Item, listed: Sequence[Listing]) -> bool:
    """Pagers give a list's first page a second address, such as ?page=1."""
    page = item.target
    while (place := Place.of(page.hint)).leads == Leads.LIST_PAGE:
        if place.list_page > 3 and page is item.target:
            return False
        earlier = Target.objects.filter(pk=place.page or 0, pk__lt=page.pk).only("hint", "links").first()
        if earlier is None:
            return False
        page = earlier
    entries = [link.label for link in listed if link.leads not in SAME_PAGE]
    return (
        bool(entries) and entries == [Listing(*row).label for row in page.links or ()] and _lists_the_same(page, listed)
    )


def _lists_the_same(page: Target, listed: Sequence[Listing]) -> bool:
    names = [own_name(link.url) for link in listed if link.leads not in SAME_PAGE]
    return names == [own_name(row[0]) for row in page.links or ()]


def _why_not_the_page(item: Item, reading: Reading, listed: Sequence[Listing]) -> str | None:
    """For a page that is no document, and so has no version to be compared with."""
    target = item.target
    if reading.incomplete:
        return reading.incomplete
    if reading.format not in PAGE_FORMATS:
        return _("No lugar da página veio outra coisa, talvez uma mensagem de erro.")
    has_parts = any(link.leads == Leads.PART for link in listed)
    if target.url != item.connection.url and names_a_file(target.address) and reading.format == "html":
        return None if has_parts else _("O link promete um arquivo, mas veio uma página.")
    files = {own_name(link.url) for link in listed if names_a_file(link.url)}
    if files and (not target.links or not files.isdisjoint(own_name(row[0]) for row in target.links)):
        return None
    last = target.packed_reading
    return impostor_reason(reading, Reading.from_bytes(unpack(last)) if last else None, item.url)
