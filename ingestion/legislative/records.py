"""The common model. Every value is text, dates are ISO, and what a house does not state is empty."""

from typing import Any, NamedTuple

import orjson

APPROVED, REJECTED = "Aprovada", "Rejeitada"
YES, NO, ABSTENTION, OBSTRUCTION = "Sim", "Não", "Abstenção", "Obstrução"
SECRET, PRESENT, ABSENT, OTHER = "Voto secreto", "Presente, sem votar", "Ausente", "Outro"


class Legislator(NamedTuple):
    source_id: str
    name: str = ""
    party: str = ""
    state: str = ""
    email: str = ""


class Party(NamedTuple):
    source_id: str
    acronym: str = ""
    name: str = ""
    dissolved_on: str = ""


class Body(NamedTuple):
    source_id: str
    acronym: str = ""
    name: str = ""
    kind: str = ""


class Step(NamedTuple):
    source_id: str = ""  # may repeat within a matter
    occurred_at: str = ""
    body: str = ""
    kind: str = ""
    description: str = ""
    text_url: str = ""


class Matter(NamedTuple):
    source_id: str
    designation: str = ""
    status: str = ""
    kind: str = ""
    number: str = ""
    year: str = ""
    summary: str = ""
    authors: str = ""
    keywords: str = ""
    presented_on: str = ""
    text_url: str = ""
    steps: tuple[Step, ...] = ()


class Ballot(NamedTuple):
    source_id: str  # the legislator's
    name: str = ""
    party: str = ""
    state: str = ""
    choice: str = ""
    stated: str = ""  # the house's own word or code, where it is not that of `choice`


class Vote(NamedTuple):
    source_id: str
    result: str = ""
    held_on: str = ""
    body: str = ""
    matter_source_id: str = ""
    subject: str = ""
    description: str = ""
    secret: str = ""
    # Totals as the house states them; it does so only where they cannot be counted.
    yes: str = ""
    no: str = ""
    abstentions: str = ""
    ballots_unavailable: str = ""
    ballots: tuple[Ballot, ...] = ()


Record = Legislator | Party | Body | Matter | Vote
Part = Step | Ballot
KINDS: dict[str, type[Record]] = {kind.__name__.lower(): kind for kind in (Legislator, Party, Body, Matter, Vote)}
PARTS: dict[str, type[Part]] = {"steps": Step, "ballots": Ballot}

# The keys of stored originals, which is why they are never translated and must never change.
LABELS = {
    "source_id": "Código",
    "name": "Nome",
    "party": "Partido",
    "state": "UF",
    "email": "E-mail",
    "acronym": "Sigla",
    "dissolved_on": "Data de extinção",
    "kind": "Tipo",
    "occurred_at": "Data e hora",
    "body": "Órgão",
    "description": "Descrição",
    "text_url": "Inteiro teor",
    "designation": "Identificação",
    "status": "Situação",
    "number": "Número",
    "year": "Ano",
    "summary": "Ementa",
    "authors": "Autoria",
    "keywords": "Indexação",
    "presented_on": "Data de apresentação",
    "steps": "Tramitação",
    "choice": "Voto",
    "stated": "Registro",
    "result": "Resultado",
    "held_on": "Data",
    "matter_source_id": "Código da proposição",
    "subject": "Objeto",
    "secret": "Secreta",
    "yes": "Total de sim",
    "no": "Total de não",
    "abstentions": "Total de abstenções",
    "ballots_unavailable": "Votos indisponíveis",
    "ballots": "Votos",
}


def kind_of(record: Record) -> str:
    return type(record).__name__.lower()


def fields_of(record: Record) -> dict[str, str]:
    return {name: value for name, value in record._asdict().items() if name not in PARTS}


def parts_of(record: Record) -> tuple[Part, ...]:
    return record.steps if isinstance(record, Matter) else record.ballots if isinstance(record, Vote) else ()


def day_of(record: Record) -> str:
    """The date of the record's latest event; empty for a record with no dates."""
    if isinstance(record, Matter):
        return max([record.presented_on, *(step.occurred_at[:10] for step in record.steps)])
    return record.held_on if isinstance(record, Vote) else ""


def totals_of(vote: Vote) -> tuple[int, int, int] | None:
    """Yes, no and abstentions; None for a vote that was not counted."""
    if vote.yes or vote.no or vote.abstentions:
        return int(vote.yes or 0), int(vote.no or 0), int(vote.abstentions or 0)
    if vote.secret or not vote.ballots:
        return None
    choices = [ballot.choice for ballot in vote.ballots]
    return choices.count(YES), choices.count(NO), choices.count(ABSTENTION)


def tidied(record: Record) -> Record:
    """The record with its parts sorted and free of repeats, so that the house's order is never a change."""
    if isinstance(record, Matter):
        steps = sorted(set(record.steps), key=lambda step: (step.occurred_at, len(step.source_id), step))
        return record._replace(steps=tuple(steps))
    if isinstance(record, Vote):
        ballots = {ballot.source_id: ballot for ballot in sorted(record.ballots)}
        return record._replace(ballots=tuple(ballots.values()))
    return record


def completed(record: Record, previous: Record) -> Record:
    """The record with the parts that it had before and that an incomplete answer left out."""
    present = {part.source_id for part in parts_of(record)}
    kept: Any = tuple(part for part in parts_of(previous) if part.source_id not in present)
    if kept and isinstance(record, Matter):
        return record._replace(steps=record.steps + kept)
    if kept and isinstance(record, Vote):
        return record._replace(ballots=record.ballots + kept, ballots_unavailable="")
    return record


def to_bytes(record: Record) -> bytes:
    return orjson.dumps(_labelled(record), option=orjson.OPT_INDENT_2)


def from_bytes(kind: str, data: bytes) -> Record:
    record: Record = _unlabelled(KINDS[kind], orjson.loads(data))
    return record


def _labelled(record: Record | Part) -> dict[str, Any]:
    pairs: Any = zip(record._fields, record, strict=True)
    return {LABELS[name]: list(map(_labelled, value)) if name in PARTS else value for name, value in pairs if value}


def _unlabelled(shape: Any, stored: dict[str, Any]) -> Any:
    values = [stored.get(LABELS[name], "") for name in shape._fields]
    if part := PARTS.get(shape._fields[-1]):
        values[-1] = tuple(_unlabelled(part, row) for row in values[-1])
    return shape._make(values)
