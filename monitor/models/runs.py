"""The permanent record of what was checked, and with what result."""

from typing import ClassVar

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.models.connections import Connection


class Outcome(models.TextChoices):
    UNCHANGED = "UNCHANGED", _("Sem mudança")
    NEW = "NEW", _("Novo")
    MODIFIED = "MODIFIED", _("Alterado")
    REMOVED = "REMOVED", _("Removido")
    RESTORED = "RESTORED", _("Restabelecido")
    DRIFTED = "DRIFTED", _("Divergente")
    BROKEN = "BROKEN", _("Link morto")
    LEFT_OUT = "LEFT_OUT", _("Deixado de fora")  # it failed, but was waived or turned out to be a former address
    BLOCKED = "BLOCKED", _("Bloqueado")
    FAILED = "FAILED", _("Falhou")


UNVERIFIED = (Outcome.BLOCKED, Outcome.FAILED)


class Problem(models.TextChoices):
    """Why a URL could not be verified."""

    NETWORK = "NETWORK", _("Sem resposta")
    HTTP = "HTTP", _("Erro HTTP")
    NOT_FOUND = "NOT_FOUND", _("Não encontrado")
    REFUSED = "REFUSED", _("Acesso recusado")
    ROBOTS = "ROBOTS", _("Proibido pelo robots.txt")
    CREDENTIAL = "CREDENTIAL", _("Credencial recusada")
    CERTIFICATE = "CERTIFICATE", _("Certificado recusado")
    ADDRESS = "ADDRESS", _("Endereço não permitido")
    TOO_LARGE = "TOO_LARGE", _("Acima do limite")
    IMPOSTOR = "IMPOSTOR", _("Página de bloqueio, erro ou manutenção")
    EMPTY_SHELL = "EMPTY_SHELL", _("Página desenhada por JavaScript")
    LANDING = "LANDING", _("Redireciona para outra página")
    STRUCTURE = "STRUCTURE", _("Estrutura inesperada")
    CRASH = "CRASH", _("Derrubou o processamento")
    INTERNAL = "INTERNAL", _("Erro interno")
    OTHER = "OTHER", _("Outra causa")


class Run(models.Model):
    """One pass over a source: a sync or a reconciliation. A source has one at a time."""

    class Kind(models.TextChoices):
        SYNC = "SYNC", _("Sync")
        RECONCILIATION = "RECONCILIATION", _("Reconciliação")

    class Trigger(models.TextChoices):
        SCHEDULED = "SCHEDULED", _("Agendada")
        MANUAL = "MANUAL", _("Manual")
        ON_CREATE = "ON_CREATE", _("No cadastro")

    class Status(models.TextChoices):
        RUNNING = "RUNNING", _("Executando")
        COMPLETED = "COMPLETED", _("Concluído")
        NO_CHANGES = "NO_CHANGES", _("Sem mudanças")
        PARTIAL = "PARTIAL", _("Parcial")
        FAILED = "FAILED", _("Falhou")
        MATCHED = "MATCHED", _("Confere")
        DRIFTED = "DRIFTED", _("Divergente")

    PROGRESS_FIELDS = ("state", "note", "error", "problem", "pages_skipped", "list_emptied")  # a collector may set them

    connection = models.ForeignKey(
        Connection, models.PROTECT, related_name="runs", db_index=False, verbose_name=_("fonte")
    )
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.SYNC)
    trigger = models.CharField(_("gatilho"), max_length=10, choices=Trigger)
    triggered_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+", verbose_name=_("pedido por")
    )
    status = models.CharField(_("situação"), max_length=10, choices=Status, default=Status.RUNNING)
    started_at = models.DateTimeField(_("início"), default=timezone.now, db_index=True)
    finished_at = models.DateTimeField(_("fim"), null=True, blank=True)
    pages_checked = models.PositiveIntegerField(_("páginas verificadas"), default=0)
    pages_failed = models.PositiveIntegerField(_("páginas com falha"), default=0)
    pages_skipped = models.PositiveIntegerField(_("páginas além do limite"), default=0)
    documents_new = models.PositiveIntegerField(_("documentos novos"), default=0)
    documents_changed = models.PositiveIntegerField(_("documentos alterados"), default=0)
    missing = models.PositiveIntegerField(_("faltantes"), default=0)
    extra = models.PositiveIntegerField(_("sobrando"), default=0)
    different = models.PositiveIntegerField(_("diferentes"), default=0)
    error = models.TextField(_("erro"), blank=True)
    # The main cause of its failures. Empty when there was none, whatever the page limit left out.
    problem = models.CharField(_("causa"), max_length=12, choices=Problem, blank=True, default="", db_default="")
    note = models.TextField(_("observação"), blank=True)
    list_emptied = models.BooleanField(default=False)  # a list that had entries has none
    cancelled = models.BooleanField(_("cancelado"), default=False)
    aborted = models.BooleanField(default=False)  # a vital request failed, or the run was cancelled
    state = models.JSONField(default=dict)  # the collector's own, between waves
    # Set once incidents have taken account of how it ended.
    assessed = models.BooleanField(default=False)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["connection"], condition=Q(status="RUNNING"), name="one_run_per_source")
        ]
        indexes = [
            models.Index(fields=["connection", "-id"], name="run_history"),
            models.Index(fields=["id"], condition=Q(assessed=False), name="run_to_assess"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} · {timezone.localtime(self.started_at):%d/%m/%Y %H:%M:%S}"

    @property
    def is_running(self) -> bool:
        return self.status == self.Status.RUNNING

    @property
    def is_reconciliation(self) -> bool:
        return self.kind == self.Kind.RECONCILIATION

    @property
    def log_context(self) -> dict[str, int]:
        return {"source": self.connection_id, "sync": self.pk}

    def abort(self, error: str) -> None:
        self.aborted, self.error = True, error


class SyncManager(models.Manager["Sync"]):
    def get_queryset(self) -> models.QuerySet["Sync"]:
        return super().get_queryset().filter(kind=Run.Kind.SYNC)


class Sync(Run):
    objects: ClassVar[SyncManager] = SyncManager()

    class Meta:
        proxy = True
        verbose_name = _("verificação")
        verbose_name_plural = _("verificações")


class ReconciliationManager(models.Manager["Reconciliation"]):
    def get_queryset(self) -> models.QuerySet["Reconciliation"]:
        return super().get_queryset().filter(kind=Run.Kind.RECONCILIATION)


class Reconciliation(Run):
    objects: ClassVar[ReconciliationManager] = ReconciliationManager()

    class Meta:
        proxy = True
        verbose_name = _("reconciliação")
        verbose_name_plural = _("reconciliações")


class Check(models.Model):
    """The proof that one URL was looked at. Written when its job ends; closing the run may mark it as left out."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="checks")
    target = models.ForeignKey("Target", models.PROTECT, related_name="+", db_index=False)
    checked_at = models.DateTimeField(_("verificada em"))
    http_status = models.PositiveSmallIntegerField(_("status HTTP"), null=True, blank=True)
    outcome = models.CharField(_("resultado"), max_length=10, choices=Outcome)
    problem = models.CharField(_("causa"), max_length=12, choices=Problem, blank=True)
    error = models.TextField(_("erro"), blank=True)

    class Meta:
        verbose_name = _("página verificada")
        verbose_name_plural = _("páginas verificadas")
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.get_outcome_display()


class Detection(models.Model):
    """The outbox: a sync found a change. Written with the change; `routed` once its deliveries exist."""

    change = models.OneToOneField(Change, models.PROTECT, primary_key=True, related_name="detection")
    run = models.ForeignKey(Run, models.PROTECT, related_name="detections")
    routed = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["run"], condition=Q(routed=False), name="detection_to_route")]

    def __str__(self) -> str:
        return str(self.change)


class Finding(models.Model):
    """Where a reconciliation found the source and the store to disagree."""

    class Kind(models.TextChoices):
        MISSING = "MISSING", _("Na fonte, mas não no acervo")
        EXTRA = "EXTRA", _("No acervo, mas não na fonte")
        DIFFERENT = "DIFFERENT", _("Diferente")
        DAMAGED = "DAMAGED", _("Original corrompido")

    run = models.ForeignKey(Run, models.PROTECT, related_name="findings")
    kind = models.CharField(_("tipo"), max_length=10, choices=Kind)
    subject = models.TextField(_("item"))
    detail = models.TextField(_("detalhe"), blank=True)

    class Meta:
        verbose_name = _("divergência")
        verbose_name_plural = _("divergências")
        ordering = ["id"]

    def __str__(self) -> str:
        return self.subject
