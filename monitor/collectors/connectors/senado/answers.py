"""The Senado's JSON, turned into the common model."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ingestion.legislative import records
from monitor.collectors.connectors.houses.values import choice_of, count_at, day_at, id_at, prose_at, time_at
from monitor.collectors.connectors.shapes import each, json_of, list_at, object_at, text_at, unexpected
from monitor.collectors.protocol import CollectorError

RESULTS = {"A": records.APPROVED, "R": records.REJECTED}
CHOICES = {
    "Votou": records.SECRET,
    **dict.fromkeys(["P-NRV", "Presidente (art. 51 RISF)"], records.PRESENT),
    **dict.fromkeys(["AP", "LS", "MIS", "NCom", "LP", "LAP"], records.ABSENT),
}


class Mention(NamedTuple):
    """A process in a list."""

    source_id: str
    updated_at: str  # absent from over half of the open ones
    last_day: str  # the latest of its dates


def rows(body: bytes, *path: str) -> list[Any]:
    return list_at(json_of(body), *path)


def legislator(row: Any) -> records.Legislator:
    person = object_at(row, "IdentificacaoParlamentar")
    return records.Legislator(
        id_at(person, "CodigoParlamentar"),
        text_at(person, "NomeParlamentar", required=True),
        text_at(person, "SiglaPartidoParlamentar"),
        text_at(person, "UfParlamentar") or text_at(row, "Mandato", "UfParlamentar"),
        text_at(person, "EmailParlamentar"),
    )


def party(row: Any) -> records.Party:
    acronym = text_at(row, "Sigla", required=True)
    return records.Party(id_at(row, "Codigo"), acronym, text_at(row, "Nome"), day_at(row, "DataExtincao"))


def body(row: Any) -> records.Body:
    acronym = text_at(row, "Sigla")
    name = text_at(row, "Nome", required=not acronym)
    return records.Body(id_at(row, "Codigo"), acronym, name, text_at(row, "DescricaoTipoColegiado"))


def mention(row: Any) -> Mention:
    updated_at = time_at(row, "dataUltimaAtualizacao")
    days = [updated_at[:10], day_at(row, "dataSituacaoAtual"), day_at(row, "dataApresentacao")]
    return Mention(id_at(row, "id"), updated_at, max(days))


def matter(row: Any, errors: list[str]) -> records.Matter:
    if not any(key in row for key in ("autuacoes", "situacaoAtual", "conteudo")):
        raise unexpected("autuacoes")
    files = list_at(row, "autuacoes", required=False)
    reports = [report for file in files for report in list_at(file, "informesLegislativos", required=False)]
    keywords = prose_at(row, "documento", "indexacao").split(",")
    return records.Matter(
        source_id=id_at(row, "id"),
        designation=text_at(row, "identificacao", required=True),
        status=text_at(row, "situacaoAtual") or _last_status(files),
        kind=text_at(row, "sigla"),
        number=text_at(row, "numero"),
        year=count_at(row, "ano"),
        summary=prose_at(row, "conteudo", "ementa"),
        authors=prose_at(row, "documento", "resumoAutoria"),
        keywords=", ".join(filter(None, map(str.strip, keywords))),
        presented_on=day_at(row, "documento", "dataApresentacao"),
        text_url=_document_url(text_at(row, "documento", "url")),
        steps=tuple(each(reports, step, errors)),
    )


def step(row: Any) -> records.Step:
    documents = list_at(row, "documentosAssociados", required=False)
    return records.Step(
        source_id=id_at(row, "id", required=False),
        occurred_at=time_at(row, "data", required=True),
        body=text_at(row, "colegiado", "sigla"),
        description=prose_at(row, "descricao"),
        text_url=min(filter(None, (_document_url(text_at(document, "url")) for document in documents)), default=""),
    )


def vote(row: Any, errors: list[str]) -> records.Vote:
    result = text_at(row, "resultadoVotacao")
    return records.Vote(
        source_id=id_at(row, "codigoSessaoVotacao"),
        result=RESULTS.get(result, result),
        held_on=day_at(row, "dataSessao", required=True),
        body=text_at(row, "informeLegislativo", "siglaColegiado"),
        matter_source_id=id_at(row, "idProcesso", required=False),
        subject=text_at(row, "identificacao"),
        description=prose_at(row, "descricaoVotacao"),
        secret=records.YES if text_at(row, "votacaoSecreta") == "S" else "",
        yes=count_at(row, "totalVotosSim"),
        no=count_at(row, "totalVotosNao"),
        abstentions=count_at(row, "totalVotosAbstencao"),
        ballots=tuple(each(list_at(row, "votos", required=False), ballot, errors)),
    )


def ballot(row: Any) -> records.Ballot:
    record_id = id_at(row, "codigoParlamentar")
    if "siglaVotoParlamentar" not in row:
        raise unexpected("siglaVotoParlamentar")
    return records.Ballot(
        record_id,
        text_at(row, "nomeParlamentar"),
        text_at(row, "siglaPartidoParlamentar"),
        text_at(row, "siglaUFParlamentar"),
        *choice_of(text_at(row, "siglaVotoParlamentar"), CHOICES),
    )


def whole(parse: Callable[[Any, list[str]], records.Record], row: Any) -> records.Record:
    """Parse a matter or a vote, and raise if any step or ballot is bad."""
    errors: list[str] = []
    record = parse(row, errors)
    if errors:
        raise CollectorError(errors[0])
    return record


def _last_status(files: list[Any]) -> str:
    statuses = [status for file in files[:1] for status in list_at(file, "situacoes", required=False)]
    return text_at(sorted(statuses, key=lambda status: text_at(status, "inicio"))[-1], "descricao") if statuses else ""


def _document_url(url: str) -> str:
    """One document is linked under two host names and both schemes."""
    scheme_less = url.partition("://")[2].replace("legis.senado.gov.br/", "legis.senado.leg.br/", 1)
    return f"https://{scheme_less}" if scheme_less.startswith("legis.senado.leg.br/") else url
