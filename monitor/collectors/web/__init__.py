"""Sites: the pages under a root URL, and the files that they link."""

from collections.abc import Mapping, Sequence

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ingestion.identity import identify
from ingestion.reading import Reading, impostor_reason, is_empty_shell, read
from monitor.collectors.protocol import CollectorError, Found, Harvest, Item, Request
from monitor.collectors.web.crawl import ELSEWHERE, next_wave
from monitor.collectors.web.links import Listing, followable, listings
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
        if not is_page or target.document_id or (self.pages_are_documents and not is_elsewhere):
            harvest.document = Found(identify(item.permanent_url, connection.revision_pattern).key, reading)
        elif reason := impostor_reason(reading, None, item.url):
            raise CollectorError(reason, Problem.EMPTY_SHELL if is_empty_shell(reading) else Problem.IMPOSTOR)
        return harvest

    def _listings(self, item: Item, reading: Reading) -> list[Listing]:
        hosts = {host_of(item.connection.url), host_of(item.target.url)}
        if item.target.url == item.connection.url:
            hosts.add(host_of(item.url))
        return listings(item, followable(reading, hosts), hosts)
