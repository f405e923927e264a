"""A synthetic Câmara, shaped after recorded answers, that refuses what the real one is known to refuse."""

from datetime import date
from urllib.parse import urlencode

from tests.monitor.collectors.connectors.contract import days_ago
from tests.monitor.collectors.connectors.mocks.house import HouseMock, RefusedError, day

PAGED = {"pagina", "itens", "ordem", "ordenarPor", "dataInicio", "dataFim"}


class CamaraMock(HouseMock):
    connector = "camara"
    base_path = "/api/v2"
    matter_path = "/proposicoes/{}"

    def data(self, path, query):
        if unknown := query.keys() - (PAGED if len(path) == 1 else set()):
            raise RefusedError(unknown)
        match path:
            case ["deputados"]:
                return self._page([self._deputy(number) for number in self.people], query)
            case ["partidos"]:
                return self._page([{"id": 1, "sigla": "PA", "nome": "Partido A"}], query)
            case ["orgaos"]:
                return self._page([{"id": 180, "sigla": "PLEN", "nome": "Plenário", "tipoOrgao": "Plenário"}], query)
            case ["proposicoes"]:
                return self._page(self._moved(query), query)
            case ["proposicoes", number]:
                status = {"descricaoSituacao": self.matters[int(number)]["status"]}
                return {"dados": self._matter(int(number)) | {"statusProposicao": status, "keywords": None}}
            case ["proposicoes", number, "tramitacoes"]:
                return {"dados": self._steps(self.matters[int(number)]), "links": []}
            case ["votacoes"]:
                return self._page(self._held(query), query)
            case ["votacoes", vote_id, "votos"]:
                ballots = self.votes[int(vote_id.partition("-")[2])]["ballots"].items()
                return {"dados": [{"tipoVoto": said, "deputado_": self._deputy(n)} for n, said in ballots], "links": []}
        raise KeyError(path)

    def _page(self, rows, query):
        size, number = min(int(query.get("itens", [15])[0]), 100), int(query.get("pagina", [1])[0])
        last = max(-(-len(rows) // size), 1)
        pages = {"self": number, "first": 1, "last": last} | ({"next": number + 1} if number < last else {})
        links = [
            {"rel": rel, "href": f"https://camara.invalid/lista?{urlencode(query | {'pagina': page}, doseq=True)}"}
            for rel, page in pages.items()
        ]
        return {"dados": rows[(number - 1) * size : number * size], "links": links}

    def _deputy(self, number):
        name, party, state = self.person(number)
        return {"id": number, "nome": name, "siglaPartido": party, "siglaUf": state, "cpf": "00000000191"}

    def _matter(self, number):
        matter = self.matters[number]
        row = {"id": number, "siglaTipo": "PL", "numero": number, "ano": 2025, "ementa": matter["summary"]}
        return row | {"dataApresentacao": f"{matter['presented']}T09:00"}

    def _steps(self, matter):
        return [
            {"dataHora": f"{on}T10:00", "sequencia": n, "despacho": text, "descricaoSituacao": matter["status"]}
            for n, (on, text) in enumerate(matter["steps"], 1)
        ]

    def _moved(self, query):
        first, last = _span(day(query, "dataInicio", days_ago(30)), day(query, "dataFim", days_ago(0)))
        moved = [n for n, matter in self.matters.items() if any(first <= on <= last for on, _ in matter["steps"])]
        return [self._matter(number) for number in sorted(moved)]

    def _held(self, query):
        first, end = day(query, "dataInicio", days_ago(30)), day(query, "dataFim")
        if end and end.year != first.year:
            raise RefusedError("As datas devem estar no mesmo ano")
        first, end = _span(first, end or date(first.year + 1, 1, 1))
        return [
            {"id": f"8-{n}", "data": vote["on"], "siglaOrgao": "PLEN", "descricao": "Aprovado o texto.", "aprovacao": 1}
            for n, vote in sorted(self.votes.items())
            if first <= vote["on"] < end
        ]


def _span(first, last):
    if (last - first).days > 89:
        raise RefusedError("A diferença entre as datas não pode ser maior que 3 meses")
    return first, last
