from django.db import models
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.models.alerts.channels import Subscription


class ClippingEntry(models.Model):
    """A change that waits for its subscription's next clipping. It is deleted when that becomes a delivery."""

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="clipped", db_index=False)
    change = models.ForeignKey(Change, models.PROTECT, related_name="+", db_index=False)
    matches = models.JSONField(null=True)  # as in a delivery's items
    reasons = models.JSONField(null=True)

    class Meta:
        app_label = "alerts"
        verbose_name = _("item do próximo clipping")
        verbose_name_plural = _("itens do próximo clipping")
        constraints = [models.UniqueConstraint(fields=["subscription", "change"], name="clipping_entry")]

    def __str__(self) -> str:
        return str(self.change)
