from datetime import UTC, datetime

import pgtrigger
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from ingestion.db.compression import unpack
from ingestion.db.loading import QuickLoadingModel
from ingestion.models.sources import Source


def never_deleted() -> pgtrigger.Trigger:
    return pgtrigger.Protect(name="never_deleted", operation=pgtrigger.Delete)


def moment_key(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()


class Document(QuickLoadingModel):
    source = models.ForeignKey(Source, models.PROTECT, related_name="documents", verbose_name=_("fonte"))
    key = models.TextField(_("identidade"))
    url = models.TextField(_("endereço"))
    title = models.TextField(_("título"), blank=True)
    listed = models.BooleanField(_("listado na fonte"), default=True)
    # The page that shows it in a frame or as an embedded file. That page's followers hear of its changes.
    part_of = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    verified_at = models.DateTimeField(_("verificado em"), null=True, blank=True)
    # False from when its history or its reading changes until its passages have caught up.
    indexed = models.BooleanField(default=False)
    # The dates in its history that a backfill gave and no check saw: the capture's name, by `moment_key`.
    imported_moments = models.JSONField(null=True, blank=True, editable=False)

    class Meta:
        verbose_name = _("documento")
        verbose_name_plural = _("documentos")
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="document_key")]
        indexes = [models.Index(fields=["id"], condition=Q(indexed=False), name="document_to_index")]

    def __str__(self) -> str:
        return self.title or self.url

    def imported_from(self, moment: datetime | None) -> str | None:
        """The name of the capture that this date came with; None for a date of DATTA's own."""
        names: dict[str, str] | None = self.imported_moments
        return names.get(moment_key(moment)) if names and moment else None

    def imported_among(self, **dates: datetime | None) -> list[str]:
        return [name for name, moment in dates.items() if self.imported_from(moment) is not None]


class Original(models.Model):
    """Bytes as a source served them, compressed and addressed by their hash."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.BigIntegerField(_("tamanho"))
    packed = models.BinaryField()

    class Meta:
        triggers = [pgtrigger.Protect(name="immutable", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return self.sha256

    @property
    def data(self) -> bytes:
        return unpack(self.packed)


class RevocationCause(models.TextChoices):
    REVOKED = "REVOKED", _("Revogada")
    LAPSED = "LAPSED", _("Sem vigência")


class Snapshot(QuickLoadingModel):
    """One answer worth keeping, with what was read in it. The reading is only a cache."""

    original = models.ForeignKey(Original, models.PROTECT, related_name="snapshots", db_index=False)
    url = models.TextField(_("endereço"))
    headers = models.JSONField(default=list)  # [name, value] pairs, as received
    content_type = models.TextField(blank=True)
    captured_at = models.DateTimeField(_("capturado em"))
    metadata = models.JSONField(default=dict, blank=True)  # what the source states about it, such as validity dates

    READING_FIELDS = (
        *("reader", "title", "format", "charset", "unreadable", "revocation", "revocation_cause"),
        *("fingerprint", "aside_fingerprint", "packed_reading"),
    )

    reader = models.CharField(max_length=64)
    title = models.TextField(_("título"), blank=True)
    format = models.CharField(_("formato"), max_length=20)
    charset = models.CharField(_("codificação"), max_length=40, blank=True)
    unreadable = models.TextField(_("por que o texto não foi lido"), blank=True)
    # What the source says if the whole norm is out of force; empty if it says no such thing.
    revocation = models.TextField(blank=True, default="", db_default="")
    revocation_cause = models.CharField(max_length=10, choices=RevocationCause, blank=True, default="", db_default="")
    fingerprint = models.CharField(max_length=128)
    aside_fingerprint = models.CharField(max_length=128, default="", db_default="")
    packed_reading = models.BinaryField()

    class Meta:
        triggers = [never_deleted()]

    def __str__(self) -> str:
        return self.url


class VersionQuerySet(models.QuerySet["Version"]):
    def at(self, moment: datetime) -> "VersionQuerySet":
        return self.filter(Q(valid_to__gt=moment) | Q(valid_to=None), valid_from__lte=moment)


class Version(QuickLoadingModel):
    """A text that the source showed from `valid_from` until `valid_to`."""

    document = models.ForeignKey(
        Document, models.PROTECT, related_name="versions", db_index=False, verbose_name=_("documento")
    )
    number = models.PositiveIntegerField(_("número"))
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="versions", db_index=False)
    in_force = models.BooleanField(_("atual"), default=True)
    valid_from = models.DateTimeField(_("vista desde"))
    valid_to = models.DateTimeField(_("substituída em"), null=True, blank=True)
    # Empty while the source still shows it: the document's `verified_at` is then the answer.
    left_after = models.DateTimeField(null=True, blank=True)

    objects = VersionQuerySet.as_manager()

    class Meta:
        verbose_name = _("versão")
        verbose_name_plural = _("versões")
        ordering = ["-valid_from", "-number"]
        constraints = [
            models.UniqueConstraint(fields=["document"], condition=Q(in_force=True), name="one_version_in_force"),
            models.UniqueConstraint(
                fields=["document", "number"], name="version_number", deferrable=models.Deferrable.DEFERRED
            ),
            models.CheckConstraint(
                condition=Q(in_force=True, valid_to=None)
                | Q(in_force=False, valid_to__isnull=False, valid_to__gte=F("valid_from")),
                name="version_interval",
            ),
        ]
        triggers = [never_deleted()]

    def __str__(self) -> str:
        return _("Versão %(number)d") % {"number": self.number}

    @property
    def last_seen_at(self) -> datetime:
        return self.left_after or self.document.verified_at or self.valid_from
