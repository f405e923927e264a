"""Senado Federal."""

from collections.abc import Iterable, Sequence

from monitor.collectors.connectors.base import Connector, Get, Probed
from monitor.collectors.protocol import Harvest, Item, Request
from monitor.models import Connection, Run


class Senado(Connector):
    label = "Senado Federal"
    default_url = "https://legis.senado.leg.br/dadosabertos"

    def opening_requests(self, run: Run) -> Sequence[Request]:
        raise NotImplementedError

    def reconciliation_requests(self, run: Run) -> Sequence[Request]:
        raise NotImplementedError

    def read(self, item: Item) -> Harvest:
        raise NotImplementedError

    def probe(self, connection: Connection, get: Get) -> Iterable[Probed]:
        raise NotImplementedError
