"""Trying a site before it is saved: what DATTA would read at the root, and where it would go from there."""

from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from redis import RedisError

from audit import log
from ingestion.reading import Reading, SelectorMissedError, impostor_reason, read
from monitor.collectors.browser import as_shown
from monitor.collectors.protocol import CollectorError
from monitor.collectors.site.landings import first_landing
from monitor.collectors.site.links import LAST_PAGE, SAME_LEVEL, Leads, Listing, Rule, Scope, links_of, list_page_after
from monitor.collectors.site.parsing import PAGE_FORMATS
from monitor.collectors.source_client import SourceClient
from monitor.common.secrets import WrongSecretError
from monitor.engine.fetch.refresh import follow_refresh
from monitor.models import Connection
from monitor.net.errors import FetchError, HostBusyError
from monitor.net.messages import Response
from monitor.net.urls import host_of

MOST_LIST_PAGES_OPENED = 5


class PreviewError(Exception):
    """The root could not be read; the message tells a curator why."""


@dataclass
class Preview:
    reading: Reading
    final_url: str
    max_pages: int
    doubt: str = ""  # why the page looks like a block, error or maintenance notice
    links: dict[str, Leads] = field(default_factory=dict)  # those that a sync would follow
    filtered_out: int = 0  # by the source's URL patterns
    goes_deeper: bool = False  # the linked pages may add addresses of their own
    list_pages: int = 1  # how many pages of the root's list a sync would read, as far as the preview saw
    list_goes_on: bool = False

    @property
    def pages_needed(self) -> int:
        """An estimate, which assumes that each page of a list holds as many links as the first."""
        return self.list_pages * (1 + len(self.links))

    @property
    def list_pages_within_limit(self) -> int:
        return max(self.max_pages // (1 + len(self.links)), 1)

    @property
    def pages_beyond_limit(self) -> int:
        return max(self.pages_needed - self.max_pages, 0)


def preview_source(connection: Connection, actor: User | None) -> Preview:
    """Fetch the root of a source that has passed `check_source`, storing nothing. Raises PreviewError."""
    if connection.strategy == Connection.Strategy.API_CURSOR:
        raise PreviewError(_("A prévia vale para páginas e arquivos. Uma API é testada na primeira verificação."))
    log.record("SOURCE.PREVIEWED", actor, connection.pk, url=connection.url)
    response = _fetch(connection, connection.url)
    reading = _reading_of(response, connection)
    doubt = first_landing(connection.url, response.url) or impostor_reason(reading, None, response.url)
    preview = Preview(reading, response.url, connection.max_pages, doubt or "")
    if reading.format in PAGE_FORMATS:
        _choose_links(preview, connection)
    return preview


def _reading_of(response: Response, connection: Connection) -> Reading:
    try:
        content_type = response.headers.get("content-type", "")
        return read(response.body, response.url, content_type=content_type, rules=connection.rules)
    except SelectorMissedError:
        raise PreviewError(_("O seletor de “Ler somente” não encontra nada nesta página.")) from None


def _fetch(connection: Connection, url: str) -> Response:
    try:
        client = SourceClient(connection)
        response = as_shown(connection, follow_refresh(client, client.get(url)))
    except (CollectorError, FetchError, HostBusyError, WrongSecretError) as error:
        raise PreviewError(str(error)) from None
    except RedisError:
        raise PreviewError(_("O Redis não responde, e sem ele o DATTA não consulta nenhuma fonte.")) from None
    if response.status not in (200, 203):
        raise PreviewError(_("A fonte respondeu com HTTP %(status)d.") % {"status": response.status})
    return response


def _choose_links(preview: Preview, connection: Connection) -> None:
    scope = Scope(connection)
    found = _links(preview.reading, preview.final_url, connection)
    rules = {url: scope.rule_against(url, link.leads, 0) for url, link in found.items()}
    preview.filtered_out = sum(rule == Rule.PATTERN for rule in rules.values())
    followed = [link for url, link in found.items() if rules[url] is None]
    preview.links = {link.url: link.leads for link in followed if link.leads != Leads.LIST_PAGE}
    kinds = set(preview.links.values())
    preview.goes_deeper = not kinds.isdisjoint(SAME_LEVEL) or (scope.opens(1) and Leads.PAGE in kinds)
    _count_list_pages(preview, connection, [link for link in followed if link.leads == Leads.LIST_PAGE])


def _count_list_pages(preview: Preview, connection: Connection, pager: list[Listing]) -> None:
    """A pager seldom shows its last page, so follow it for a few pages or until the page limit is passed."""
    most, current, seen = connection.max_list_pages or LAST_PAGE, 1, {connection.url, preview.final_url}
    for _page in range(MOST_LIST_PAGES_OPENED):
        numbered = {list_page_after(current, link.label): link.url for link in pager if link.url not in seen}
        seen.update(link.url for link in pager)
        onward = max((number for number in numbered if current < number < LAST_PAGE), default=None)
        preview.list_goes_on = onward is not None and onward < most
        if onward is None:
            return
        preview.list_pages = current = min(onward, most)
        if not preview.list_goes_on or preview.pages_beyond_limit:
            return
        try:
            response = _fetch(connection, numbered[onward])
            found = _links(_reading_of(response, connection), response.url, connection)
        except PreviewError:
            return
        pager = [link for link in found.values() if link.leads == Leads.LIST_PAGE]


def _links(reading: Reading, page_url: str, connection: Connection) -> dict[str, Listing]:
    found = links_of(reading, page_url, {host_of(connection.url), host_of(page_url)})
    found.pop(connection.url, None)
    return found
