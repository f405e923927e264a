from datetime import date
from typing import Any

import pgtrigger
from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.models.alerts import Delivery, Subscription

FIELDS = ("verdict", "assignee", "due_on", "done")


class Verdict(models.TextChoices):
    AFFECTS = "AFFECTS", _("Afeta")
    NO_EFFECT = "NO_EFFECT", _("Não afeta")


class TriageValues(models.Model):
    """What people edit. `revision` counts the edits."""

    verdict = models.CharField(_("parecer"), max_length=10, choices=Verdict, blank=True)
    assignee = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+", verbose_name=_("responsável")
    )
    due_on = models.DateField(_("prazo"), null=True, blank=True)
    done = models.BooleanField(_("concluída"), default=False)
    revision = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True

    @property
    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS}

    def in_words(self, name: str) -> str:
        """One of `FIELDS`, with its label."""
        match name:
            case "verdict":
                return _("Parecer: %s") % self.get_verdict_display() if self.verdict else str(_("Sem parecer"))
            case "assignee":
                return _("Responsável: %s") % self.assignee if self.assignee else str(_("Sem responsável"))
            case "due_on":
                return _("Prazo: %s") % f"{self.due_on:%d/%m/%Y}" if self.due_on else str(_("Sem prazo"))
        return str(_("Concluída") if self.done else _("Reaberta"))


# Work lasts until someone closes it. A change that affects the company is work even before it is assigned.
_IS_OPEN = Q(done=False) & (Q(verdict=Verdict.AFFECTS) | Q(assignee__isnull=False) | Q(due_on__isnull=False))


class TriageQuerySet(models.QuerySet["Triage"]):
    def open(self) -> "TriageQuerySet":
        """The nearest date first."""
        return self.filter(_IS_OPEN).order_by(F("due_on").asc(nulls_last=True), "pk")

    def overdue(self) -> "TriageQuerySet":
        return self.open().filter(due_on__lt=timezone.localdate())

    def listed(self) -> "TriageQuerySet":
        related = self.select_related("change__document__source__context", "assignee", "verdict_by", "done_by")
        return related.defer("change__provisions", "change__links")


class Triage(TriageValues):
    """Where a change stands now. A change that no one has triaged has no row."""

    change = models.OneToOneField(Change, models.PROTECT, primary_key=True, related_name="triage")
    verdict_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    verdict_at = models.DateTimeField(null=True)
    done_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    done_at = models.DateTimeField(null=True, db_index=True)

    objects = TriageQuerySet.as_manager()

    class Meta:
        verbose_name = _("triagem")
        verbose_name_plural = _("triagens")
        indexes = [models.Index(fields=["due_on"], condition=_IS_OPEN, name="triage_open")]

    def __str__(self) -> str:
        return str(self.change)

    @property
    def is_open(self) -> bool:
        return not self.done and bool(self.verdict == Verdict.AFFECTS or self.assignee_id or self.due_on)

    @property
    def is_overdue(self) -> bool:
        return not self.done and (self.due_on or date.max) < timezone.localdate()

    @property
    def state(self) -> str:
        """Of the work, in words; empty when there is none."""
        if self.done:
            return str(_("Concluída"))
        return str(_("Atrasada") if self.is_overdue else _("Em aberto") if self.is_open else "")


class TriageStep(TriageValues):
    """The values after one edit. Steps are the history, and tell what someone saw when they began an edit."""

    change = models.ForeignKey(Change, models.PROTECT, related_name="triage_steps", db_index=False)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False)
    made_at = models.DateTimeField()
    edited = models.JSONField()  # names among `FIELDS`

    class Meta:
        ordering = ["revision"]
        constraints = [models.UniqueConstraint(fields=["change", "revision"], name="triage_revision")]
        triggers = [pgtrigger.Protect(name="immutable", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return "; ".join(map(self.in_words, self.edited))


class AssigneeNotice(models.Model):
    """A message that the assignee is owed. It is deleted in the transaction that makes its delivery."""

    KINDS = (Delivery.Kind.ASSIGNED, Delivery.Kind.OVERDUE, Delivery.Kind.DUE_SOON)  # each also says what the next do

    triage = models.ForeignKey(Triage, models.CASCADE, related_name="notices")
    kind = models.CharField(max_length=10)
    send_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.kind

    @classmethod
    def due(cls) -> models.QuerySet["AssigneeNotice"]:
        return cls.objects.filter(send_at__lte=timezone.now())


class Priority(models.IntegerChoices):
    """Why a change comes first in the inbox, the strongest reason first."""

    PROVISION = 1, _("Dispositivo acompanhado")
    QUERY = 2, _("Consulta da equipe")
    FOLLOWED = 3, _("Norma ou documento acompanhado")
    AFFECTED = 4, _("Documento que já nos afetou")
    AMENDS = 5, _("Altera norma do acervo")
    NORM = 6, _("Texto de norma alterado")
    CONSTITUTION = 7, _("Emenda constitucional")


class SubscriptionMatch(models.Model):
    """A change passed the filters of a subscription that asks for something in particular."""

    change = models.ForeignKey(Change, models.PROTECT, related_name="+", db_index=False)
    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="+")
    priority = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["change", "subscription"], name="one_match_each")]

    def __str__(self) -> str:
        return str(Priority(self.priority).label)
