from typing import ClassVar

import pgtrigger
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from ingestion.models.documents import Document, Snapshot, Version, never_deleted


class ContentChanges(models.Manager["Change"]):
    """The default manager. It leaves out minor changes, so that no list, count or feed shows them by accident."""

    def get_queryset(self) -> models.QuerySet["Change"]:
        return super().get_queryset().filter(minor=False)


class Change(models.Model):
    """A difference between what the source showed and the version then in force."""

    class Kind(models.TextChoices):
        NEW = "NEW", _("Novo")
        MODIFIED = "MODIFIED", _("Alterado")
        REMOVED = "REMOVED", _("Removido")
        RESTORED = "RESTORED", _("Restabelecido")

    class Status(models.TextChoices):
        APPLIED = "APPLIED", _("Aplicada")
        PENDING = "PENDING", _("Pendente")
        REJECTED = "REJECTED", _("Rejeitada")
        SUPERSEDED = "SUPERSEDED", _("Superada")

    document = models.ForeignKey(Document, models.PROTECT, related_name="changes", verbose_name=_("documento"))
    kind = models.CharField(_("tipo"), max_length=10, choices=Kind)
    status = models.CharField(_("situação"), max_length=10, choices=Status)
    # A first capture: it is in the history and the feed, and alerts no one.
    baseline = models.BooleanField(_("captura inicial"), default=False)
    # Only text set aside from the content changed: it makes no version, and waits for no one.
    minor = models.BooleanField(_("mudança menor"), default=False, db_default=False)
    url = models.TextField(_("endereço"))
    detected_at = models.DateTimeField(_("detectada em"))
    previously_seen_at = models.DateTimeField(_("estado anterior visto em"), null=True, blank=True)
    # For a change that was not applied: when the source stopped showing it.
    shown_until = models.DateTimeField(_("exibida pela fonte até"), null=True, blank=True)
    doubt = models.TextField(_("por que pede um curador"), blank=True)
    # The change that people were last told of, when that one was never applied.
    supersedes = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    # The source took back the change that this one supersedes. The difference is from that text, and applies nothing.
    withdrawal = models.BooleanField(_("recuo da fonte"), default=False, db_default=False)
    # For each rejected change that it repeats: {"change": id, "places": [path, …]}.
    rejected_wording = models.JSONField(default=list, db_default=[], blank=True)

    old_version = models.ForeignKey(Version, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    new_version = models.ForeignKey(Version, models.PROTECT, null=True, blank=True, related_name="changes")
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    summary = models.TextField(_("resumo"), blank=True)
    provisions = models.JSONField(_("dispositivos"), default=list, blank=True)
    links = models.JSONField(_("links"), default=list, blank=True)
    aside = models.JSONField(_("fora do conteúdo"), default=list, db_default=[], blank=True)

    decided_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        verbose_name=_("decidida por"),
    )
    decided_at = models.DateTimeField(_("decidida em"), null=True, blank=True)
    reviewed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        verbose_name=_("revisada por"),
    )
    reviewed_at = models.DateTimeField(_("revisada em"), null=True, blank=True)
    review_note = models.TextField(_("nota da revisão"), blank=True)  # the text of the latest of `notes`
    feed_position = models.BigIntegerField(null=True, blank=True, unique=True)

    objects = ContentChanges()
    with_minor: ClassVar[models.Manager["Change"]] = models.Manager()

    class Meta:
        verbose_name = _("mudança")
        verbose_name_plural = _("mudanças")
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["document"],
                condition=Q(shown_until=None) & ~Q(status="APPLIED"),
                name="one_unapplied_change_shown",
            )
        ]
        indexes = [
            models.Index(fields=["id"], condition=Q(status="PENDING"), name="change_pending"),
            models.Index(fields=["id"], condition=Q(baseline=False, reviewed_at=None), name="change_to_review"),
            models.Index(fields=["detected_at"], condition=Q(baseline=False), name="change_news"),
            models.Index(fields=["id"], condition=Q(minor=True), name="change_minor"),
        ]
        triggers = [never_deleted()]

    def __str__(self) -> str:
        return self.summary or self.get_kind_display()

    def get_status_display(self) -> str:  # type: ignore[no-redef]
        if self.status == self.Status.SUPERSEDED and self.withdrawal:
            return str(_("Recuo da fonte"))
        return str(self.Status(self.status).label)

    @property
    def can_be_approved(self) -> bool:
        """A rejection can be undone for as long as the source shows that text."""
        return self.status in (self.Status.PENDING, self.Status.REJECTED) and self.shown_until is None

    @property
    def as_told(self) -> "Change | ToldDifference":
        """The kind and summary that alerts give. `told_rows` has the provisions and links."""
        if self.withdrawal or not (self.supersedes_id or self.kind == self.Kind.RESTORED):
            return self
        return ToldDifference.objects.defer("provisions", "links").filter(pk=self.pk).first() or self

    @property
    def told_rows(self) -> "models.QuerySet[Change] | models.QuerySet[ToldDifference]":
        """The one row that holds the provisions and links that alerts quote."""
        return type(self.as_told)._base_manager.filter(pk=self.pk)


class Note(models.Model):
    """What a curator wrote about a change. Notes are added, never replaced."""

    MAX_LENGTH = 10_000

    change = models.ForeignKey(Change, models.PROTECT, related_name="notes")
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False, verbose_name=_("autor")
    )
    text = models.TextField(_("nota"))
    created_at = models.DateTimeField(_("escrita em"))

    class Meta:
        verbose_name = _("nota")
        verbose_name_plural = _("notas")
        ordering = ["id"]
        triggers = [pgtrigger.Protect(name="immutable", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return self.text


class ToldDifference(models.Model):
    """How a change differs from the unapplied one that it supersedes. Alerts quote this, since people saw that one."""

    change = models.OneToOneField(Change, models.PROTECT, primary_key=True, related_name="told")
    kind = models.CharField(_("tipo"), max_length=10, choices=Change.Kind)
    previously_seen_at = models.DateTimeField(_("estado anterior visto em"), null=True, blank=True)
    summary = models.TextField(_("resumo"), blank=True)
    provisions = models.JSONField(_("dispositivos"), default=list, blank=True)
    links = models.JSONField(_("links"), default=list, blank=True)

    class Meta:
        triggers = [never_deleted()]

    def __str__(self) -> str:
        return self.summary or self.get_kind_display()
