from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from ingestion.models import Document
from ingestion.reading.structure.address import Address, address_of
from monitor.models.norms.identities import Norm


class Citation(models.Model):
    """One norm or provision that a document cites, in the text that `DocumentNorm.snapshot` names."""

    # No constraints: a code has thousands of rows, and neither documents nor norms are ever deleted.
    document = models.ForeignKey(Document, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    path = models.TextField(_("dispositivo"))
    position = models.PositiveIntegerField()  # of the provision, in the reading
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()  # equal to `start` for the inner members of a range
    # Empty only when a document that is no known norm cites itself.
    norm = models.ForeignKey(
        Norm, models.DO_NOTHING, null=True, blank=True, related_name="citations", db_index=False, db_constraint=False
    )
    target = models.TextField(_("dispositivo citado"), blank=True)  # empty when the whole norm is meant
    article = models.TextField(blank=True)  # the target's, as `Provision.article` spells it
    is_internal = models.BooleanField(default=False)  # cites the document that it is in

    class Meta:
        app_label = "norms"
        verbose_name = _("citação")
        verbose_name_plural = _("citações")
        indexes = [
            models.Index(fields=["document", "norm"], name="citation_document"),
            models.Index(fields=["norm", "id"], condition=Q(norm__isnull=False), name="citation_norm"),
            models.Index(fields=["norm", "article", "id"], condition=Q(norm__isnull=False), name="citation_article"),
        ]

    def __str__(self) -> str:
        return self.path

    @property
    def address(self) -> Address:
        return address_of(self.target)


class CitingDocument(models.Model):
    """How often a document cites a norm other than its own. A norm's page lists these, and never counts citations."""

    norm = models.ForeignKey(Norm, models.PROTECT, related_name="citing", db_index=False)
    document = models.ForeignKey(Document, models.PROTECT, related_name="+")
    count = models.PositiveIntegerField(_("citações"))

    class Meta:
        app_label = "norms"
        constraints = [models.UniqueConstraint(fields=["norm", "document"], name="citing_document")]

    def __str__(self) -> str:
        return str(self.document)
