"""Trying a site before it is saved: what DATTA would read at the root, and where it would go from there."""

from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from redis import RedisError

from audit import log
from ingestion.identity import identify
from ingestion.reading import Reading, SelectorMissedError, impostor_reason, read
from monitor.browser import as_shown
from monitor.collectors.protocol import CollectorError
from monitor.collectors.web import PAGE_FORMATS
from monitor.collectors.web.links import Leads, followable, url_filter
from monitor.models import Connection
from monitor.net.errors import FetchError, HostBusyError
from monitor.net.messages import Response
from monitor.net.urls import host_of
from monitor.polite import PoliteClient
from monitor.secrets import WrongSecretError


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

    @property
    def pages_needed(self) -> int:
        return 1 + len(self.links)

    @property
    def pages_beyond_limit(self) -> int:
        return max(self.pages_needed - self.max_pages, 0)


def preview_source(connection: Connection, actor: User | None) -> Preview:
    """Fetch the root of a source that has passed `check_source`, storing nothing. Raises PreviewError."""
    if connection.strategy == Connection.Strategy.API_CURSOR:
        raise PreviewError(_("A prévia vale para páginas e arquivos. Uma API é testada na primeira verificação."))
    log.record("SOURCE.PREVIEWED", actor, connection.pk, url=connection.url)
    response = _fetch(connection)
    try:
        content_type = response.headers.get("content-type", "")
        reading = read(response.body, response.url, content_type=content_type, rules=connection.rules)
    except SelectorMissedError:
        raise PreviewError(_("O seletor de “Ler somente” não encontra nada nesta página.")) from None
    preview = Preview(reading, response.url, connection.max_pages, impostor_reason(reading, None, response.url) or "")
    if reading.format in PAGE_FORMATS:
        _choose_links(preview, connection)
    return preview


def _fetch(connection: Connection) -> Response:
    try:
        response = as_shown(connection, PoliteClient(connection).get(connection.url))
    except (CollectorError, FetchError, HostBusyError, WrongSecretError) as error:
        raise PreviewError(str(error)) from None
    except RedisError:
        raise PreviewError(_("O Redis não responde, e sem ele o DATTA não consulta nenhuma fonte.")) from None
    if response.status not in (200, 203):
        raise PreviewError(_("A fonte respondeu com HTTP %(status)d.") % {"status": response.status})
    return response


def _choose_links(preview: Preview, connection: Connection) -> None:
    collects_files = connection.strategy == Connection.Strategy.DOWNLOAD_FILES
    found = followable(preview.reading, {host_of(connection.url), host_of(preview.final_url)})
    found.pop(connection.url, None)
    if connection.max_depth == 0:
        found = {url: leads for url, leads in found.items() if collects_files and leads != Leads.PAGE}
    is_wanted = url_filter(connection)
    wanted = [url for url, leads in found.items() if is_wanted(url, leads)]
    preview.filtered_out = len(found) - len(wanted)
    preview.links = {url: found[url] for url in _newest_revisions(wanted, connection.revision_pattern)}
    opens_pages = connection.max_depth > (0 if collects_files else 1)
    kinds = set(preview.links.values())
    preview.goes_deeper = Leads.SITEMAP in kinds or (opens_pages and Leads.PAGE in kinds)


def _newest_revisions(urls: list[str], revision_pattern: str) -> list[str]:
    identities = {url: identify(url, revision_pattern) for url in urls}
    newest = {identities[url].key: url for url in sorted(urls, key=lambda url: identities[url].revision)}
    return [url for url in urls if newest[identities[url].key] == url]
