"""The outbox of messages, which is also their log."""

from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.models.alerts.channels import Channel
from monitor.models.alerts.incidents import Incident


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def undelivered(self) -> "DeliveryQuerySet":
        """Those in the queue, and those kept for a disabled channel."""
        return self.filter(status__in=["PENDING", "FAILED"]).exclude(kind="TEST")


class Delivery(models.Model):
    """One message to one recipient. Who was told of a change: `change.deliveries` with status SENT."""

    class Kind(models.TextChoices):
        CHANGES = "CHANGES", _("Mudanças")
        DIGEST = "DIGEST", _("Resumo")
        OPENED = "OPENED", _("Incidente")
        REMINDER = "REMINDER", _("Lembrete de incidente")
        RESOLVED = "RESOLVED", _("Incidente resolvido")
        EFFECT = "EFFECT", _("Lembrete de vigência")
        ASSIGNED = "ASSIGNED", _("Pendência atribuída")
        DUE_SOON = "DUE_SOON", _("Lembrete de prazo")
        OVERDUE = "OVERDUE", _("Prazo vencido")
        REPORT = "REPORT", _("Relatório")
        TEST = "TEST", _("Teste")

    class Status(models.TextChoices):
        PENDING = "PENDING", _("Na fila")
        SENT = "SENT", _("Entregue")
        FAILED = "FAILED", _("Falhou")
        CANCELLED = "CANCELLED", _("Cancelada")

    class Failure(models.TextChoices):
        UNAVAILABLE = "UNAVAILABLE"  # it waits with the recipient's other messages
        REFUSED = "REFUSED"  # it waits alone

    message_id = models.UUIDField(_("identificador"), default=uuid4, editable=False)
    kind = models.CharField(_("tipo"), max_length=10, choices=Kind)
    recipient = models.TextField(_("destinatário"))  # the channel's or the user's name, at the time
    channel = models.ForeignKey(
        Channel, models.SET_NULL, null=True, blank=True, related_name="deliveries", verbose_name=_("canal")
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("usuário")
    )
    address = models.TextField(_("e-mail"), blank=True)
    lane = models.TextField()  # the same for all messages to one recipient, which go one at a time
    changes = models.ManyToManyField(Change, through="DeliveryItem", related_name="deliveries")
    incident = models.ForeignKey(
        Incident, models.PROTECT, null=True, blank=True, related_name="deliveries", verbose_name=_("incidente")
    )
    calendar = models.JSONField(null=True, editable=False)  # the dates that an EFFECT reminds of
    clipping = models.JSONField(null=True, editable=False)  # the title, period and coverage of a DIGEST that is one

    status = models.CharField(_("situação"), max_length=10, choices=Status, default=Status.PENDING)
    created_at = models.DateTimeField(_("criada em"), default=timezone.now)
    # While it is being sent, this is the end of the sender's lease.
    next_attempt_at = models.DateTimeField(_("próxima tentativa"), db_default=Now())
    holder = models.UUIDField(null=True, editable=False)
    attempts = models.PositiveIntegerField(_("tentativas"), default=0)
    error = models.TextField(_("último erro"), blank=True)
    sent_at = models.DateTimeField(_("entregue em"), null=True, blank=True)
    attempted_at = models.DateTimeField(null=True, editable=False)
    failure = models.CharField(max_length=12, choices=Failure, blank=True, default="", db_default="", editable=False)
    failures = models.PositiveIntegerField(default=0, db_default=0, editable=False)  # each one doubles the wait
    quiet_until = models.DateTimeField(null=True, editable=False)  # the end of the receiver's Retry-After
    max_bytes = models.PositiveIntegerField(null=True, editable=False)  # once a larger body was turned away

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        app_label = "alerts"
        verbose_name = _("entrega")
        verbose_name_plural = _("entregas")
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["next_attempt_at"], condition=Q(status="PENDING"), name="delivery_due"),
            models.Index(fields=["lane", "created_at", "id"], condition=Q(status="PENDING"), name="delivery_lane"),
            models.Index(fields=["lane"], condition=Q(status="PENDING", failure="UNAVAILABLE"), name="delivery_outage"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} · {self.recipient}"

    @property
    def current_address(self) -> str:
        return (self.user and self.user.email) or self.address

    def address_for(self, user: User) -> str:
        """A channel's addresses are for admins to see."""
        return self.address if user.is_superuser or user.pk == self.user_id else ""


class DeliveryItem(models.Model):
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="items", db_index=False)
    change = models.ForeignKey(Change, models.PROTECT, related_name="+")
    matches = models.JSONField(null=True)  # positions of the provisions that passed the filters; null for all
    reasons = models.JSONField(null=True)  # the amendments, bills and citations that brought it; null for none
    excerpts = models.JSONField(null=True)  # in a clipping: by term, a text and the spans to mark in it

    class Meta:
        app_label = "alerts"
        verbose_name = _("mudança avisada")
        verbose_name_plural = _("mudanças avisadas")
        constraints = [models.UniqueConstraint(fields=["delivery", "change"], name="delivery_item")]

    def __str__(self) -> str:
        return str(self.change)
