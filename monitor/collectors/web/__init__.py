"""Sites: the pages under a root URL, and the files that they link."""

from collections.abc import Mapping, Sequence

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ingestion.compression import pack, unpack
from ingestion.identity import identify
from ingestion.reading import Reading, impostor_reason, is_empty_shell, read
from monitor.collectors.protocol import CollectorError, Found, Harvest, Item, Request
from monitor.collectors.web.crawl import ELSEWHERE, next_wave
from monitor.collectors.web.links import Listing, followable, listings, names_a_file
from monitor.models import Connection, Problem, Run
from monitor.net.urls import host_of

PAGE_FORMATS = ("html", "feed")


class WebCollector:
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
        return next_wave(run, pages_are_documents=self.pages_are_documents)

    def read(self, item: Item) -> Harvest:
        connection, target = item.connection, item.target
        reading = read(item.body, item.url, content_type=item.content_type, rules=connection.rules)
        is_page, is_elsewhere = reading.format in PAGE_FORMATS, target.role == ELSEWHERE
        harvest = Harvest(links=self._listings(item, reading) if is_page and not is_elsewhere else [])
        was_a_list = target.packed_reading is not None and bool(target.links)
        if target.document_id or (self.pages_are_documents and not is_elsewhere) or not (is_page or was_a_list):
            harvest.document = Found(identify(item.permanent_url, connection.revision_pattern).key, reading)
        elif reason := _why_not_the_page(item, reading, harvest.links or ()):
            raise CollectorError(reason, Problem.EMPTY_SHELL if is_empty_shell(reading) else Problem.IMPOSTOR)
        else:
            harvest.packed_reading = pack(reading.to_bytes())
        return harvest

    def _listings(self, item: Item, reading: Reading) -> list[Listing]:
        hosts = {host_of(item.connection.url), host_of(item.target.url)}
        if item.target.url == item.connection.url:
            hosts.add(host_of(item.url))
        return listings(item, followable(reading, hosts), hosts)


def _why_not_the_page(item: Item, reading: Reading, links: Sequence[Listing]) -> str | None:
    """For a page that is no document, and so has no version to be compared with."""
    if reading.incomplete:
        return reading.incomplete
    if any(names_a_file(link.url) for link in links):
        return None
    if reading.format not in PAGE_FORMATS:
        return _("No lugar da página veio outra coisa, talvez uma mensagem de erro.")
    if item.target.url != item.connection.url and names_a_file(item.target.url):
        return _("O link promete um arquivo, mas veio uma página.")
    last = item.target.packed_reading
    return impostor_reason(reading, Reading.from_bytes(unpack(last)) if last else None, item.url)
