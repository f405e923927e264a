"""One module per official API."""

from monitor.collectors.connectors.base import Connector
from monitor.collectors.connectors.camara import Camara
from monitor.collectors.connectors.senado import Senado

CONNECTORS: dict[str, Connector] = {
    "camara": Camara(),
    "senado": Senado(),
}
