"""How each source is doing, worked out in the database so that lists can sort and filter by it."""

from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import Case, QuerySet, When
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from monitor.models import Connection, Run
from monitor.models.alerts.incidents import open_incidents
from monitor.ui.templatetags.screens import badge

LATE_AFTER = timedelta(minutes=10)


class Health(models.IntegerChoices):
    """A source's condition, the worst first."""

    FAILED = 1, _("Falhou")
    PARTIAL = 2, _("Parcial")
    LATE = 3, _("Atrasada")
    INCIDENT = 4, _("Com incidente")
    UNCHECKED = 5, _("Ainda não verificada")
    PAUSED = 6, _("Pausada")
    HEALTHY = 7, _("Saudável")
    ARCHIVED = 8, _("Arquivada")

    @property
    def is_bad(self) -> bool:
        return self < Health.UNCHECKED

    @property
    def badge(self) -> SafeString:
        tones = {Health.FAILED: "bad", Health.HEALTHY: "good"}
        return badge(self.label, tones.get(self, "warning" if self.is_bad else "plain"))


def with_health(connections: QuerySet[Connection]) -> QuerySet[Any]:
    return connections.annotate(
        health=Case(
            When(archived_at__isnull=False, then=Health.ARCHIVED.value),
            When(monitoring__last_sync__status=Run.Status.FAILED, then=Health.FAILED.value),
            When(monitoring__last_sync__status=Run.Status.PARTIAL, then=Health.PARTIAL.value),
            When(monitoring__next_check_at__lt=timezone.now() - LATE_AFTER, then=Health.LATE.value),
            When(pk__in=open_incidents().values("connection"), then=Health.INCIDENT.value),
            When(monitoring__enabled=False, then=Health.PAUSED.value),
            When(monitoring__last_sync=None, then=Health.UNCHECKED.value),
            default=Health.HEALTHY.value,
        )
    )


def schedule_badge(connection: Connection) -> SafeString:
    if connection.monitoring.enabled and not connection.archived_at:
        return badge(_("Monitorada"), "info")
    return badge(_("Sem agenda"))
