"""What is still to be told about norms."""

from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.models.norms import Norm, PendingAnalysis
from monitor.models.runs import Detection


class NormFollowUpQuerySet(models.QuerySet["NormFollowUp"]):
    def unread(self) -> "NormFollowUpQuerySet":
        return self.filter(_is_unread())

    def due(self) -> "NormFollowUpQuerySet":
        """With no join: on statistics from before a large import, one compared every change with every detection."""
        is_unrouted = models.Exists(Detection.objects.filter(change=models.OuterRef("change"), routed=False))
        return self.filter(~_is_unread(), ~is_unrouted)


def _is_unread() -> models.Exists:
    return models.Exists(PendingAnalysis.objects.filter(change=models.OuterRef("change")))


class NormFollowUp(models.Model):
    """A change whose followers must be looked for again, once the norms' pass has read it."""

    change = models.ForeignKey(Change, models.PROTECT, related_name="+")
    # The norm that the document was until this change. Its followers are told, though it is that norm no more.
    former_norm = models.ForeignKey(Norm, models.PROTECT, null=True, related_name="+", db_index=False)
    created_at = models.DateTimeField(db_default=Now())

    objects = NormFollowUpQuerySet.as_manager()

    class Meta:
        app_label = "alerts"
        verbose_name = _("aviso de norma a dar")
        verbose_name_plural = _("avisos de norma a dar")

    def __str__(self) -> str:
        return str(self.change)


class EffectReminder(models.Model):
    """The one reminder of a day on which a norm, or part of it, takes effect."""

    norm = models.ForeignKey(Norm, models.PROTECT, related_name="+", db_index=False)
    on = models.DateField()
    due_at = models.DateTimeField(null=True)  # empty once it is sent, or if the day was learnt too late

    class Meta:
        app_label = "alerts"
        verbose_name = _("lembrete de vigência")
        verbose_name_plural = _("lembretes de vigência")
        constraints = [models.UniqueConstraint(fields=["on", "norm"], name="one_reminder_each")]

    def __str__(self) -> str:
        return f"{self.norm} · {self.on}"
