import hashlib
import json
from datetime import UTC

import pgtrigger
from django.db import models
from django.utils.translation import gettext_lazy as _


class AuditEvent(models.Model):
    """One entry of the log. Its hash covers the previous entry's, so no entry can change or vanish unnoticed."""

    action = models.CharField(_("ação"), max_length=64)
    actor = models.CharField(_("autor"), max_length=150, blank=True)
    occurred_at = models.DateTimeField(_("quando"))
    source_id = models.BigIntegerField(_("fonte"), null=True, blank=True, db_index=True)
    details = models.JSONField(_("detalhes"), default=dict)
    previous_hash = models.CharField(_("hash anterior"), max_length=64, unique=True)
    hash = models.CharField(_("hash"), max_length=64)

    class Meta:
        verbose_name = _("evento de auditoria")
        verbose_name_plural = _("eventos de auditoria")
        ordering = ["-id"]
        indexes = [models.Index(fields=["action", "-id"]), models.Index(fields=["occurred_at"])]
        triggers = [
            pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete),
        ]

    def __str__(self) -> str:
        return self.action

    def computed_hash(self) -> str:
        moment = self.occurred_at.astimezone(UTC).isoformat(timespec="microseconds")
        fields = [self.previous_hash, self.action, self.actor, moment, self.source_id, self.details]
        return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
