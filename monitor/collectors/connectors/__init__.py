"""One module per official API."""

from monitor.collectors.protocol import Collector

CONNECTORS: dict[str, Collector] = {}
