"""Checking that a source still answers as expected, with a few requests and storing nothing."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from redis import RedisError

from audit import log
from monitor.collectors import collector_for
from monitor.collectors.connectors.base import Connector, Probed
from monitor.collectors.source_client import SourceClient
from monitor.common.secrets import WrongSecretError
from monitor.models import Connection
from monitor.net.errors import FetchError, HostBusyError
from monitor.net.messages import Response
from monitor.sources.preview import PreviewError, preview_source

PATIENCE = 30.0


def probe_source(connection: Connection, actor: User | None) -> Iterator[Probed]:
    collector = collector_for(connection)
    if isinstance(collector, Connector):
        log.record("SOURCE.PREVIEWED", actor, connection.pk, url=connection.url)
        client = cache(partial(SourceClient, connection, PATIENCE))  # one, so that it logs in once
        yield from collector.probe(connection, partial(_get, client))
    else:
        yield _probe_site(connection, actor)


def _get(client: Callable[[], SourceClient], url: str) -> Response:
    try:
        return client().get(url)
    except (HostBusyError, WrongSecretError) as error:
        raise FetchError(str(error)) from None
    except RedisError:
        raise FetchError(_("O Redis não responde, e sem ele o DATTA não consulta nenhuma fonte.")) from None


def _probe_site(connection: Connection, actor: User | None) -> Probed:
    result = partial(Probed, _("URL raiz"), connection.url)
    try:
        preview = preview_source(connection, actor)
    except PreviewError as error:
        return result(False, str(error))
    if trouble := preview.doubt or preview.reading.unreadable:
        return result(False, trouble)
    counts = {"provisions": len(preview.reading.provisions), "links": len(preview.links)}
    return result(True, _("trechos de texto: %(provisions)d; endereços a seguir: %(links)d") % counts)
