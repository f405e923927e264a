"""Asking a house one thing at a time, and reading the answer as a sync would."""

from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from ingestion.legislative.records import Record
from ingestion.legislative.wording import name_of
from monitor.collectors.connectors.base import Get, Probed, probed
from monitor.collectors.protocol import CollectorError
from monitor.net.messages import Response


class Prober:
    def __init__(self, get: Get, unwrap: Callable[[bytes], list[Any]]) -> None:
        self.get = get
        self.unwrap = unwrap
        self.found: list[Any] = []  # in the last list

    def rows(self, what: str, url: str, parse: Callable[[Any], Any], *, may_be_empty: bool = True) -> Probed:
        def describe(response: Response) -> str:
            self.found = [parse(row) for row in self.unwrap(response.body)]
            if not self.found and not may_be_empty:
                raise CollectorError(_("A lista veio vazia."))
            return _("registros lidos: %d") % len(self.found)

        self.found = []
        return probed(self.get, what, url, describe)

    def one(self, what: str, url: str, parse: Callable[[bytes], Record]) -> Probed:
        return probed(self.get, what, url, lambda response: name_of(parse(response.body)))
