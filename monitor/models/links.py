"""What is kept about the addresses that could not be read."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ingestion.models import Original
from monitor.models.work import Target


class Waiver(models.Model):
    """A curator accepts that one address is not read. It ends when the address is read."""

    target = models.OneToOneField(Target, models.PROTECT, primary_key=True, related_name="waiver")
    reason = models.TextField(_("motivo"))
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.reason


class BlockPage(models.Model):
    """What an address served in place of its document. Copies that differ only in their numbers are kept once."""

    target = models.ForeignKey(Target, models.PROTECT, related_name="block_pages", db_index=False)
    mark = models.CharField(max_length=64)
    original = models.ForeignKey(Original, models.PROTECT, related_name="+", db_index=False)
    url = models.TextField()  # after redirects
    content_type = models.TextField()
    excerpt = models.TextField()
    first_seen_at = models.DateTimeField()
    last_seen_at = models.DateTimeField()

    class Meta:
        ordering = ["-last_seen_at"]
        constraints = [models.UniqueConstraint(fields=["target", "mark"], name="block_page")]

    def __str__(self) -> str:
        return self.excerpt
