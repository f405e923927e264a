from django.db import models
from django.db.models import Q

from ingestion.models import Change, Document


class PendingAnalysis(models.Model):
    """A reason to read a document's norms. A sync only adds rows, so it never waits for the pass."""

    document = models.ForeignKey(Document, models.DO_NOTHING, related_name="+", db_constraint=False)
    # The news that it is for. A first capture or a second reading has none, and tells no one.
    change = models.ForeignKey(
        Change, models.DO_NOTHING, null=True, blank=True, related_name="+", db_index=False, db_constraint=False
    )
    is_urgent = models.BooleanField(default=False, db_default=False)  # news, or a curator's decision

    class Meta:
        app_label = "norms"
        indexes = [
            models.Index(fields=["document"], condition=Q(is_urgent=True), name="pending_analysis_urgent"),
            models.Index(fields=["change"], condition=~Q(change=None), name="pending_analysis_change"),
        ]

    def __str__(self) -> str:
        return str(self.document_id)


class AnalysisClaim(models.Model):
    """A document that a worker is reading, or that waits to be tried again."""

    document = models.OneToOneField(
        Document, models.DO_NOTHING, primary_key=True, related_name="+", db_constraint=False
    )
    attempts = models.PositiveIntegerField(default=0)
    not_before = models.DateTimeField(null=True, blank=True)

    class Meta:
        app_label = "norms"

    def __str__(self) -> str:
        return str(self.document_id)
