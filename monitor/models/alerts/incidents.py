from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.models import Connection, Run


class Incident(models.Model):
    """Something that may keep DATTA from seeing or reporting a change. It is open until `resolved_at` is set."""

    class Kind(models.TextChoices):
        SYNC_FAILED = "SYNC_FAILED", _("A verificação falhou")
        URLS_FAILING = "URLS_FAILING", _("Há endereços com falha")
        BLOCKED = "BLOCKED", _("A fonte bloqueia o acesso")
        UNAVAILABLE = "UNAVAILABLE", _("A fonte exibe página de bloqueio, erro ou manutenção")
        STRUCTURE_CHANGED = "STRUCTURE_CHANGED", _("A estrutura da fonte mudou")
        CREDENTIAL_REFUSED = "CREDENTIAL_REFUSED", _("A credencial foi recusada")
        CERTIFICATE_REFUSED = "CERTIFICATE_REFUSED", _("O certificado foi recusado")
        PAGE_LIMIT = "PAGE_LIMIT", _("O limite de páginas deixa endereços sem verificar")
        OVERDUE = "OVERDUE", _("A verificação está atrasada")
        SILENT = "SILENT", _("A fonte está sem novidades há mais tempo que o esperado")
        DRIFT = "DRIFT", _("O acervo diverge da fonte")
        RECONCILIATION_FAILED = "RECONCILIATION_FAILED", _("A reconciliação falhou")
        UNSTABLE = "UNSTABLE", _("Página instável")
        CHANNEL_FAILING = "CHANNEL_FAILING", _("Um canal não consegue entregar")
        FEED_REVOKED = "FEED_REVOKED", _("O endereço de um feed deixou de valer")
        DIVERGENT = "DIVERGENT", _("O texto consolidado diverge do ato alterador")
        NORMS_UNREAD = "NORMS_UNREAD", _("Há mudanças cujas normas não foram lidas")
        MONITOR_DOWN = "MONITOR_DOWN", _("O monitoramento parou")

    # What it is about, such as "check:12". The kind may change while the same trouble lasts.
    topic = models.CharField(max_length=60)
    kind = models.CharField(_("tipo"), max_length=24, choices=Kind)
    connection = models.ForeignKey(
        Connection, models.PROTECT, null=True, blank=True, related_name="incidents", verbose_name=_("fonte")
    )
    title = models.TextField(_("incidente"))
    detail = models.TextField(_("o que aconteceu"), blank=True)
    advice = models.TextField(_("o que fazer"), blank=True)
    run = models.ForeignKey(
        Run, models.PROTECT, null=True, blank=True, related_name="+", db_index=False, verbose_name=_("verificação")
    )
    # The change held for a curator, or an unstable page's latest flip.
    change = models.ForeignKey(
        Change, models.PROTECT, null=True, blank=True, related_name="+", db_index=False, verbose_name=_("mudança")
    )
    state = models.JSONField(default=dict, blank=True)  # whatever its topic needs to remember
    opened_at = models.DateTimeField(_("aberto em"), default=timezone.now)
    seen_at = models.DateTimeField(_("observado por último em"), default=timezone.now)
    resolved_at = models.DateTimeField(_("resolvido em"), null=True, blank=True)
    reminders = models.PositiveIntegerField(_("lembretes"), default=0)
    remind_at = models.DateTimeField(_("próximo lembrete"), null=True, blank=True)

    class Meta:
        app_label = "alerts"
        verbose_name = _("incidente")
        verbose_name_plural = _("incidentes")
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["topic"], condition=Q(resolved_at=None), name="incident_open")]

    def __str__(self) -> str:
        return self.title


def open_incidents() -> models.QuerySet[Incident]:
    return Incident.objects.filter(resolved_at=None)
