"""Câmara dos Deputados."""

from collections.abc import Iterable, Sequence

from monitor.collectors.connectors.base import Connector, Get, Probed
from monitor.collectors.protocol import Harvest, Item, Request
from monitor.models import Connection, Run


class Camara(Connector):
    label = "Câmara dos Deputados"
    default_url = "https://dadosabertos.camara.leg.br/api/v2"

    def opening_requests(self, run: Run) -> Sequence[Request]:
        raise NotImplementedError

    def reconciliation_requests(self, run: Run) -> Sequence[Request]:
        raise NotImplementedError

    def read(self, item: Item) -> Harvest:
        raise NotImplementedError

    def probe(self, connection: Connection, get: Get) -> Iterable[Probed]:
        raise NotImplementedError
