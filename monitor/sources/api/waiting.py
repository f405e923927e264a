"""`?wait=`: holding an answer until a run ends, on threads that the web server keeps for that."""

import math
import threading

from django.conf import settings
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from monitor.engine.runs.waiting import wait_for_end
from monitor.models import Run

LONGEST_WAIT_SECONDS = 50  # proxies usually give up at 60

_places = threading.BoundedSemaphore(settings.WEB_WAITING_THREADS)


class WaitSerializer(serializers.Serializer[None]):
    wait = serializers.FloatField(
        default=0, min_value=0, help_text=_("Espera o fim da execução por até tantos segundos, e no máximo 50.")
    )

    def validate_wait(self, seconds: float) -> float:
        if math.isnan(seconds):
            self.fields["wait"].fail("invalid")
        return min(seconds, LONGEST_WAIT_SECONDS)


def hold_answer(run: Run, seconds: float) -> dict[str, str]:
    """Return the headers for the answer. With every place taken it does not wait, and tells the client to."""
    if not (seconds and run.is_running):
        return {}
    if not _places.acquire(blocking=False):
        return {"Retry-After": "1"}
    try:
        wait_for_end(run, seconds)
    finally:
        _places.release()
    return {}
