"""Whether DATTA can do its job and, if not, which part is to blame."""

from contextlib import suppress
from typing import NamedTuple

from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from monitor import heartbeat
from monitor.alerts.reach import unreadable_channels

SECRET_KEY = "secret_key"

# Each of these carries the signs of life of those after it: once one stops, the rest cannot be heard.
CHAIN = (("database", "redis"), (heartbeat.SCHEDULER,), ("worker:control",))


class Fault(NamedTuple):
    part: str
    problem: str
    remedy: str


def parts_alive() -> dict[str, bool]:
    """`heartbeat.status()`, and whether the secret key opens every channel: no alert leaves by one that it does not."""
    alive = heartbeat.status()
    if alive["database"]:
        with suppress(Error):  # before the migrations have run
            alive[SECRET_KEY] = not unreadable_channels()
    return alive


def root_causes(alive: dict[str, bool]) -> list[Fault]:
    """The parts of `parts_alive()` that are down by their own fault."""
    for parts in (*CHAIN, alive):
        if down := [part for part in parts if not alive[part]]:
            return [Fault(part, *_explained(part)) for part in down]
    return []


@csrf_exempt
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    alive = parts_alive()
    faults = root_causes(alive)
    if not faults:
        return JsonResponse({"status": "ok", "alive": list(alive)})
    report = {
        "status": "down",
        "cause": faults[0].part,
        "detail": " ".join(fault.problem for fault in faults),
        "failing": [part for part in alive if not alive[part]],
    }
    return JsonResponse(report, status=503, json_dumps_params={"ensure_ascii": False})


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
