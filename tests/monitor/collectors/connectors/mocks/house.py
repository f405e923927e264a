"""What the mocks of both houses share, so that one test can tell the same story to either."""

from datetime import date
from urllib.parse import parse_qs, urlsplit

import orjson

from tests.monitor.collectors.connectors.contract import Service, days_ago
from tests.support.origin import Response

PEOPLE = {1: ("Parlamentar Um", "PA", "AC"), 2: ("Parlamentar Dois", "PB", "SP")}


class RefusedError(Exception):
    pass


def day(query, name, default=None):
    if name not in query:
        return default
    if len(text := query[name][0]) != 10:
        raise RefusedError(name)
    return date.fromisoformat(text)


class HouseMock(Service):
    """All its data is synthetic. Both houses use the same ids, as the real ones may."""

    def __init__(self, origin):
        super().__init__(origin)
        self.people = dict(PEOPLE)
        self.matters, self.votes = {}, {}
        self.add_matter(8, days_ago(2))
        self.add_vote(1, days_ago(1))

    def add_matter(self, number, on, **values):
        self.matters[number] = {
            "status": "Aguardando Despacho",
            "summary": "Dispõe sobre a tarifa de energia.",
            "presented": on,
            "steps": [(on, "Apresentação do projeto.")],
            "open": True,
            "edits": 0,
        } | values

    def move(self, number, status, on=None):
        matter = self.matters[number]
        matter.update(status=status, edits=matter["edits"] + 1)
        matter["steps"].append((on or days_ago(0), "Despacho da Mesa."))

    def add_vote(self, number, on, ballots=None):
        self.votes[number] = {"on": on, "ballots": {1: "Sim", 2: "Não"} if ballots is None else ballots}

    def add(self):
        self.add_matter(max(self.matters) + 1, days_ago(0))

    def amend(self):
        self.move(8, "Pronta para Pauta")
        return "PL 8/2025: situação mudou de “Aguardando Despacho” para “Pronta para Pauta”"

    def person(self, number):
        """Ballots also name people who are not on the roster."""
        return self.people.get(number) or PEOPLE.get(number, (f"Suplente {number}", "PC", "BA"))

    def answer(self, request):
        if "application/json" not in request.headers.get("Accept", ""):
            return Response("<xml/>", content_type="application/xml")
        address = urlsplit(request.path)
        try:
            data = self.data(address.path.removeprefix(self.base_path).strip("/").split("/"), parse_qs(address.query))
            status = 200
        except RefusedError as error:
            data, status = {"status": 400, "detail": str(error)}, 400
        except KeyError:
            data, status = {"status": 404}, 404
        return Response(orjson.dumps(data), status, "application/json", {"Retry-After": "30"})
