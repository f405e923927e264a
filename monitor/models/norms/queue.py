from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from ingestion.models import Change, Document


class PendingAnalysis(models.Model):
    """A reason to read a document's norms. A sync only adds rows, so it never waits for the pass."""

    document = models.ForeignKey(Document, models.DO_NOTHING, related_name="+", db_constraint=False)
    # The news that it is for. A first capture or a second reading has none, and tells no one.
    change = models.ForeignKey(
        Change, models.DO_NOTHING, null=True, blank=True, related_name="+", db_index=False, db_constraint=False
    )
    is_urgent = models.BooleanField(default=False, db_default=False)  # news, or a curator's correction
    attempts = models.PositiveIntegerField(default=0, db_default=0)
    not_before = models.DateTimeField(db_default=Now())

    class Meta:
        app_label = "norms"
        indexes = [
            models.Index(fields=["is_urgent", "id"], name="pending_analysis_order"),
            models.Index(fields=["change"], condition=~Q(change=None), name="pending_analysis_change"),
        ]

    def __str__(self) -> str:
        return str(self.document_id)
