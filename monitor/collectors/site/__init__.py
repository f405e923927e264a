"""Sites: the pages under a root URL, and the files that they link.

To read a page: `parsing`, which uses `links`, `landings` (wrong redirects) and `rotation` (links with a new token).
To plan a wave: `walk` lists the links, `ledger` gives each a state, `crawl` chooses, and `conclusion` ends the run.
Both use `succession`, which finds the known document that a new address continues.
"""

from collections.abc import Mapping, Sequence

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from monitor.collectors.protocol import ParsedPage, Request
from monitor.collectors.site.crawl import next_wave, remember_links
from monitor.collectors.site.landings import MustWaitError
from monitor.collectors.site.parsing import parse_page
from monitor.models import Connection, Job, Run


class SiteCollector:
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

    def read(self, job: Job) -> ParsedPage:
        try:
            return parse_page(job, pages_are_documents=self.pages_are_documents)
        except MustWaitError as error:
            return ParsedPage(waits_for=error.awaited)
