"""What is known of the text that pages show outside their content."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from ingestion.db.loading import QuickLoadingModel
from ingestion.models.changes import Change
from ingestion.models.documents import Document, Snapshot
from ingestion.models.sources import Source


class AsideState(QuickLoadingModel):
    """What a page showed aside at its last check. A page has one from the first time that this changes."""

    document = models.OneToOneField(Document, models.PROTECT, primary_key=True, related_name="+")
    since = models.DateTimeField()  # when the page was first seen, so that only later checks are counted
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="+", db_index=False)  # the last bytes kept
    rules = models.JSONField()  # what it was read with
    reader = models.CharField(max_length=64)
    content_fingerprint = models.CharField(max_length=128)
    fingerprint = models.CharField(max_length=128)
    packed = models.BinaryField()  # all the blocks, written once
    # A noisy page rewrites these two at each check. They are kept small so that Postgres updates the row in place.
    packed_edits = models.BinaryField()  # from `packed` to the blocks last seen
    evidence = models.JSONField()  # for each place, the recent syncs in which it changed

    def __str__(self) -> str:
        return str(self.document)


class SharedChange(models.Model):
    """Another page that showed a minor change in the same sync. Its bytes are not kept again."""

    change = models.ForeignKey(Change, models.PROTECT, related_name="shared", db_index=False)
    document = models.ForeignKey(Document, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["change", "document"], name="shared_change")]

    def __str__(self) -> str:
        return str(self.document)


class RegionRule(models.Model):
    """How one region of a source's pages is treated. An undone rule stays, so that it is not learnt again."""

    class Kind(models.TextChoices):
        VOLATILE = "VOLATILE", _("Muda a quase toda verificação")
        TEMPLATE = "TEMPLATE", _("Faz parte do modelo do site")
        IGNORED = "IGNORED", _("Ignorada")
        CONTENT = "CONTENT", _("Lida como conteúdo")

    source = models.ForeignKey(Source, models.PROTECT, related_name="region_rules", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    region = models.TextField(_("região"))  # a CSS selector
    sample = models.TextField(_("exemplo"), blank=True)
    created_at = models.DateTimeField()
    created_by = models.ForeignKey(  # empty when it was learnt
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    undone_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("regra de região")
        verbose_name_plural = _("regras de região")
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["source", "kind", "region"], name="region_rule")]

    def __str__(self) -> str:
        return self.region
