"""Whether DATTA can do its job."""

from contextlib import suppress

from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from monitor.alerts.routing.reach import unreadable_channels
from monitor.common import heartbeat
from monitor.common.faults import SECRET_KEY, root_causes


def parts_alive() -> dict[str, bool]:
    """`heartbeat.status()`, and whether the secret key opens every channel: no alert leaves by one that it does not."""
    alive = heartbeat.status()
    if alive["database"]:
        with suppress(Error):  # before the migrations have run
            alive[SECRET_KEY] = not unreadable_channels()
    return alive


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
