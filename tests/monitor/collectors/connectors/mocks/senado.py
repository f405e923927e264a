"""A synthetic Senado, shaped after recorded answers; its list of parties has no recording behind it.

It has none of the deprecated paths, and refuses an unknown parameter, which the real one would silently ignore.
"""

from tests.monitor.collectors.connectors.contract import days_ago
from tests.monitor.collectors.connectors.mocks.house import HouseMock, RefusedError, day


class SenadoMock(HouseMock):
    connector = "senado"
    base_path = "/dadosabertos"
    matter_path = "/processo/{}"

    def data(self, path, query):
        match path:
            case ["senador", "lista", "atual"]:
                people = [self._senator(number) for number in self.people]
                stamp = {"Versao": str(len(self.origin.log))}
                return {"ListaParlamentarEmExercicio": {"Metadados": stamp, "Parlamentares": {"Parlamentar": people}}}
            case ["composicao", "lista", "partidos"]:
                party = {"Codigo": "1", "Sigla": "PA", "Nome": "Partido A"}
                return {"ListaPartidos": {"Partidos": {"Partido": party}}}
            case ["comissao", "lista", "colegiados"]:
                body = {"Codigo": "180", "Sigla": "CAE", "Nome": "Comissão de Assuntos Econômicos"}
                return {"ListaColegiados": {"Colegiados": {"Colegiado": [body]}}}
            case ["processo"]:
                return [self._mention(n) for n, matter in self.matters.items() if _is_selected(n, matter, query)]
            case ["processo", number]:
                return self._process(int(number))
            case ["votacao"]:
                first, last = _span(query, "dataInicio", "dataFim")
                return [self._vote(n, vote) for n, vote in self.votes.items() if first <= vote["on"] < last]
        raise KeyError(path)

    def _senator(self, number):
        keys = ("CodigoParlamentar", "NomeParlamentar", "SiglaPartidoParlamentar", "UfParlamentar")
        return {"IdentificacaoParlamentar": dict(zip(keys, (str(number), *self.person(number)), strict=True))}

    def _mention(self, number):
        return {"id": number, "identificacao": f"PL {number}/2025", "dataUltimaAtualizacao": self._updated(number)}

    def _updated(self, number):
        matter = self.matters[number]
        return f"{_last_day(matter)}T10:{matter['edits']:02}:00.286"

    def _process(self, number):
        matter = self.matters[number]
        steps = [
            {"id": n, "data": f"{on} 10:00:00", "descricao": text, "colegiado": {}}
            for n, (on, text) in enumerate(matter["steps"], 1)
        ]
        return {
            "id": number,
            "identificacao": f"PL {number}/2025",
            "sigla": "PL",
            "numero": str(number),
            "ano": 2025,
            "situacaoAtual": matter["status"],
            "conteudo": {"ementa": matter["summary"]},
            "documento": {"dataApresentacao": matter["presented"]},
            "autuacoes": [{"informesLegislativos": steps + steps[:1]}],
            "dthUltimaAtualizacao": f"{self._updated(number)}000",
        }

    def _vote(self, number, vote):
        keys = ("codigoParlamentar", "nomeParlamentar", "siglaPartidoParlamentar", "siglaUFParlamentar")
        ballots = [
            dict(zip(keys, (person, *self.person(person)), strict=True), siglaVotoParlamentar=said)
            for person, said in vote["ballots"].items()
        ]
        row = {"codigoSessaoVotacao": number, "dataSessao": vote["on"], "idProcesso": 8, "identificacao": "PL 8/2025"}
        return row | {"descricaoVotacao": "Votação nominal do texto.", "resultadoVotacao": "A", "votos": ballots}


def _last_day(matter):
    return max(on for on, _text in matter["steps"])


def _is_selected(number, matter, query):
    match sorted(query):
        case ["numdias"] if 1 <= int(query["numdias"][0]) <= 30:
            return _last_day(matter) >= days_ago(int(query["numdias"][0]))
        case ["tramitando"]:
            return matter["open"]
        case ["idProcesso"] if len(query["idProcesso"]) <= 100:
            return str(number) in query["idProcesso"]
        case ["dataFimApresentacao" as end, start]:
            first, last = _span(query, start, end)
            return first <= matter["presented"] <= last
        case ["dataFimDeliberacao" as end, start]:
            first, last = _span(query, start, end)
            return not matter["open"] and first <= _last_day(matter) <= last
    raise RefusedError(query)


def _span(query, start, end):
    if query.keys() != {start, end} or (day(query, end) - day(query, start)).days > 365:
        raise RefusedError(query)
    return day(query, start), day(query, end)
