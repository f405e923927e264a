"""The Câmara's JSON, turned into the common model."""

from typing import Any, NamedTuple
from urllib.parse import parse_qs

from ingestion.legislative import records
from monitor.collectors.connectors.houses.values import choice_of, count_at, day_at, id_at, prose_at, time_at
from monitor.collectors.connectors.shapes import json_of, list_at, number_at, object_at, text_at, unexpected, value_at

PAGE_SIZE = 100
MOST_PAGES = 10_000
RESULTS = {"1": records.APPROVED, "0": records.REJECTED}
CHOICES = {"Artigo 17": records.PRESENT}  # whoever presides does not vote


class Envelope(NamedTuple):
    rows: list[Any]
    has_next: bool
    next_page: int  # 0 when not stated
    last_page: int  # likewise


def envelope(body: bytes) -> Envelope:
    data = json_of(body)
    if not isinstance(rows := value_at(data, "dados"), list):
        raise unexpected("dados")
    # Without links, a full page would pass for the last one.
    links = list_at(data, "links", required=len(rows) == PAGE_SIZE)
    addresses = {text_at(link, "rel"): text_at(link, "href") for link in links}
    next_page, last_page = (_page_number(addresses.get(rel, "")) for rel in ("next", "last"))
    return Envelope(rows, bool(addresses.get("next")), next_page, last_page)


def _page_number(link: str) -> int:
    """All that is taken from a link: it is never followed, since it may name another host."""
    number = number_at({"pagina": parse_qs(link.partition("?")[2]).get("pagina", [""])[0]}, "pagina") or 0
    if number > MOST_PAGES:
        raise unexpected("links")
    return number


def detail(body: bytes) -> records.Matter:
    row = object_at(json_of(body), "dados")
    if "statusProposicao" not in row:
        raise unexpected("dados", "statusProposicao")
    return matter(row)


def legislator(row: Any) -> records.Legislator:
    return records.Legislator(
        id_at(row, "id"),
        text_at(row, "nome", required=True),
        text_at(row, "siglaPartido"),
        text_at(row, "siglaUf"),
        text_at(row, "email"),
    )


def party(row: Any) -> records.Party:
    return records.Party(id_at(row, "id"), text_at(row, "sigla", required=True), text_at(row, "nome"))


def body(row: Any) -> records.Body:
    acronym = text_at(row, "sigla")
    name = text_at(row, "nome", required=not acronym)
    return records.Body(id_at(row, "id"), acronym, name, text_at(row, "tipoOrgao"))


def matter(row: Any) -> records.Matter:
    kind, number, year = text_at(row, "siglaTipo", required=True), text_at(row, "numero"), count_at(row, "ano")
    year = "" if year == "0" else year
    return records.Matter(
        source_id=id_at(row, "id"),
        designation=f"{kind} {number}".strip() + (f"/{year}" if year else ""),
        status=text_at(row, "statusProposicao", "descricaoSituacao"),
        kind=kind,
        number=number,
        year=year,
        summary=prose_at(row, "ementa"),
        keywords=prose_at(row, "keywords"),
        presented_on=day_at(row, "dataApresentacao"),
        text_url=text_at(row, "urlInteiroTeor"),
    )


def step(row: Any) -> records.Step:
    """Its `descricaoSituacao` is left out: every step shows the matter's present status."""
    return records.Step(
        source_id=count_at(row, "sequencia"),
        occurred_at=time_at(row, "dataHora", required=True),
        body=text_at(row, "siglaOrgao"),
        kind=text_at(row, "descricaoTramitacao"),
        description=prose_at(row, "despacho"),
        text_url=text_at(row, "url"),
    )


def vote(row: Any) -> records.Vote:
    record_id = id_at(row, "id")
    matter_id, dash, _sequence = record_id.partition("-")  # a vote is numbered within its matter
    return records.Vote(
        source_id=record_id,
        result=RESULTS.get(text_at(row, "aprovacao"), ""),
        held_on=day_at(row, "data", required=True),
        body=text_at(row, "siglaOrgao"),
        matter_source_id=matter_id if dash else "",
        subject=prose_at(row, "proposicaoObjeto"),
        description=prose_at(row, "descricao"),
    )


def ballot(row: Any) -> records.Ballot:
    deputy = object_at(row, "deputado_")
    if "tipoVoto" not in row:
        raise unexpected("tipoVoto")
    return records.Ballot(
        id_at(deputy, "id"),
        text_at(deputy, "nome"),
        text_at(deputy, "siglaPartido"),
        text_at(deputy, "siglaUf"),
        *choice_of(text_at(row, "tipoVoto"), CHOICES),
    )
