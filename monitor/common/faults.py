"""Which part of DATTA is to blame when several are silent, and what to do about it."""

from typing import NamedTuple

from django.utils.translation import gettext as _

from monitor.common import heartbeat

SECRET_KEY = "secret_key"


# Each of these passes on the heartbeats of those after it, so when one stops the later ones only seem to be down.
CHAIN = (("database", "redis"), (heartbeat.SCHEDULER,), ("worker:control",))


class Fault(NamedTuple):
    part: str
    problem: str
    remedy: str


def root_causes(alive: dict[str, bool]) -> list[Fault]:
    """The parts that are down by their own fault."""
    for parts in (*CHAIN, alive):
        if down := [part for part in parts if not alive[part]]:
            return [Fault(part, *_explained(part)) for part in down]
    return []


def _explained(part: str) -> tuple[str, str]:
    match part:
        case "database":
            remedy = _("Inicie `datta up`, ou confira DATABASE_URL, o Postgres e o espaço no disco dele.")
            return _("O banco de dados não responde ou não aceita gravações."), remedy
        case "redis":
            return _("O Redis não responde."), _("Inicie `datta up`, ou confira REDIS_URL e o Redis. Nada se perde.")
        case heartbeat.SCHEDULER:
            return _("O agendador (beat) não dá sinal de vida."), _("Inicie o beat, ou reinicie `datta up`.")
        case "secret_key":
            problem = _("Há canais guardados com outra DATTA_SECRET_KEY, e nenhum aviso sai por eles.")
            return problem, _("Restaure a chave anterior, ou cadastre de novo o endereço de cada canal.")
    queue = {"queue": part.removeprefix("worker:")}
    return (
        _("Nenhum worker atende a fila %(queue)s.") % queue,
        _("Inicie um worker para a fila %(queue)s, ou reinicie `datta up`.") % queue,
    )
