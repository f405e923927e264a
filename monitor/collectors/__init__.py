"""Every way of collecting, in one table."""

from django.utils.translation import gettext as _

from monitor.collectors.connectors import CONNECTORS
from monitor.collectors.protocol import Collector, CollectorError
from monitor.collectors.site import SiteCollector
from monitor.models import Connection

COLLECTORS: dict[tuple[str, str], Collector] = {
    (Connection.Strategy.SCRAPE_TEXT, ""): SiteCollector(pages_are_documents=True),
    (Connection.Strategy.DOWNLOAD_FILES, ""): SiteCollector(pages_are_documents=False),
    **{(Connection.Strategy.API_CURSOR, name): connector for name, connector in CONNECTORS.items()},
}


def collector_for(connection: Connection) -> Collector:
    if collector := COLLECTORS.get((connection.strategy, connection.connector)):
        return collector
    if connection.strategy != Connection.Strategy.API_CURSOR:
        raise CollectorError(_("Só a estratégia “API com cursor” usa conector."))
    raise CollectorError(_("Escolha um destes conectores: %(names)s.") % {"names": ", ".join(CONNECTORS)})
