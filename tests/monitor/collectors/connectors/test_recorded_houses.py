"""The adapters against the houses' own specifications and recorded answers."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from ingestion.legislative import models, records
from monitor.collectors.connectors.camara import ROWS
from monitor.collectors.connectors.camara import answers as camara
from monitor.collectors.connectors.senado import ROSTERS
from monitor.collectors.connectors.senado import answers as senado
from tests.monitor.collectors.connectors.contract import days_ago, last_run, load, rewind
from tests.monitor.collectors.connectors.mocks.camara import CamaraMock
from tests.monitor.collectors.connectors.mocks.senado import SenadoMock
from tests.support.engine import reconcile, sync
from tests.support.origin import Response


@pytest.fixture
def sample(shared):
    return lambda name: (shared / "sources" / f"{name}.json").read_bytes()


@pytest.mark.parametrize(("mock_class", "prefix"), [(CamaraMock, "/api/v2"), (SenadoMock, "")])
def test_every_request_is_in_the_specification(sample, transactional_db, origin, mock_class, prefix):
    mock = mock_class(origin)
    paths = json.loads(sample(f"{mock.connector}/openapi"))["paths"]
    connection = load(mock, start_date=days_ago(31).isoformat())
    rewind(connection, 31)
    sync(connection)
    reconcile(connection)
    for request in origin.log:
        address = urlsplit(request.path)
        path = re.sub(r"/\d[\d-]*", "/{id}", address.path.removeprefix(prefix))
        operation = paths[path]["get"]
        assert not operation.get("deprecated")
        parameters = {parameter["name"]: parameter for parameter in operation.get("parameters", [])}
        for name, values in parse_qs(address.query).items():
            schema = parameters[name]["schema"]
            assert len(values) == 1 or schema["type"] == "array"
            assert schema["type"] != "integer" or values[0].isdecimal()
            assert not name.startswith("data") or re.fullmatch(r"\d{4}-\d\d-\d\d", values[0])
            assert name != "ordenarPor" or f"`{values[0]}`" in parameters[name]["description"]
    assert any("dataInicio" in request.path for request in origin.log)


def test_recorded_answers_load_end_to_end_whatever_their_dates(sample, transactional_db, origin):
    mock = SenadoMock(origin)
    answers = {
        "/senador/": sample("senado/senador-lista-atual"),
        "/comissao/": sample("senado/comissao-lista"),
        "/processo?": json.dumps(json.loads(sample("senado/processo-lista"))[:1]),
        "/processo/": sample("senado/processo-detalhe"),
        "/votacao": sample("senado/votacoes"),
    }
    for part, body in answers.items():
        mock.fail(part, Response(body, content_type="application/json"))
    connection = load(mock)
    assert last_run(connection).status == "COMPLETED"
    assert (models.Matter.objects.count(), models.Ballot.objects.count()) == (1, 9)
    assert (sync(connection).status, reconcile(connection).status) == ("NO_CHANGES", "MATCHED")


@pytest.mark.parametrize(
    ("name", "kind", "last_page"),
    [
        ("deputados-p1", "legislator", 9),
        ("partidos", "party", 1),
        ("orgaos-p1", "body", 37),
        ("proposicoes-p1", "matter", 60),
        ("votacoes-p1", "vote", 18),
    ],
)
def test_the_camaras_lists_are_read(sample, name, kind, last_page):
    envelope = camara.envelope(sample(f"camara/{name}"))
    assert (envelope.last_page, envelope.has_next) == (last_page, last_page > 1)
    assert len({ROWS[kind](row).source_id for row in envelope.rows}) > 1


def test_the_camaras_matters_are_read(sample):
    matter = camara.detail(sample("camara/proposicao-2653962"))
    assert (matter.designation, matter.status) == ("SOR 1/2026", "Aguardando Providências Internas")
    steps = [camara.step(row) for row in camara.envelope(sample("camara/proposicao-2653962-tramitacoes")).rows]
    assert (len(steps), steps[0].occurred_at) == (5, "2026-11-16T08:56:00")
    for source_id, row in json.loads(sample("camara/cache-proposicao-detalhe")).items():
        assert camara.detail(json.dumps({"dados": row}).encode()).source_id == source_id


def test_the_camaras_votes_are_read(sample):
    listed = json.loads(sample("camara/cache-proposicao-votacoes"))
    assert len([camara.vote(row) for rows in listed.values() for row in rows]) > 1000
    cast = json.loads(sample("camara/cache-votacao-votos"))
    choices = {camara.ballot(row).choice for rows in cast.values() for row in rows}
    assert choices == {records.YES, records.NO, records.ABSTENTION, records.PRESENT}
    assert camara.envelope(sample("camara/votos-simbolica")).rows == []


def test_the_senados_answers_are_read(sample):
    for name, kind, first in (("senador-lista-atual", "legislator", "5672"), ("comissao-lista", "body", "38")):
        _path, where, parse = ROSTERS[kind]
        assert first in [parse(row).source_id for row in senado.rows(sample(f"senado/{name}"), *where)]
    mentions = [senado.mention(row) for row in senado.rows(sample("senado/processo-lista"))]
    assert mentions[0] == ("8783695", "2026-07-14T15:50:50", "2026-07-14")
    matter = senado.whole(senado.matter, json.loads(sample("senado/processo-detalhe")))
    assert (matter.designation, matter.status, len(matter.steps)) == ("PL 8/2025", "AGUARDANDO DESPACHO", 1)
    votes = [senado.whole(senado.vote, row) for row in senado.rows(sample("senado/votacoes"))]
    assert [(vote.result, len(vote.ballots)) for vote in votes] == [("Aprovada", 3), ("Aprovada", 3), ("Rejeitada", 3)]
