"""One module per official API."""

from monitor.collectors.connectors.base import Connector
from monitor.collectors.connectors.camara import Camara
from monitor.collectors.connectors.dou import Dou
from monitor.collectors.connectors.inlabs import Inlabs
from monitor.collectors.connectors.ons import Ons
from monitor.collectors.connectors.querido_diario import QueridoDiario
from monitor.collectors.connectors.senado import Senado

CONNECTORS: dict[str, Connector] = {
    "camara": Camara(),
    "senado": Senado(),
    "ons": Ons(),
    "inlabs": Inlabs(),
    "dou": Dou(),
    "querido-diario": QueridoDiario(),
}
