from typing import ClassVar

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from ingestion import norms
from ingestion.models import Change, Document
from ingestion.reading.structure.address import Address, address_of
from monitor.models.norms.identities import Norm


class AmendmentState(models.TextChoices):
    ANNOUNCED = "ANNOUNCED", _("Ainda não consolidada")
    CONSOLIDATED = "CONSOLIDATED", _("Consolidada")
    DIVERGENT = "DIVERGENT", _("Divergente")
    OVERTAKEN = "OVERTAKEN", _("Superada por ato posterior")


class StandingAmendments(models.Manager["Amendment"]):
    def get_queryset(self) -> models.QuerySet["Amendment"]:
        return super().get_queryset().filter(withdrawn=False)


class Amendment(models.Model):
    """One thing that an act does to another norm. It has one row, however many sources show the act."""

    class Kind(models.TextChoices):
        WORDED = "WORDED", _("Nova redação")
        REVOKED = "REVOKED", _("Revogação")
        RENUMBERED = "RENUMBERED", _("Renumeração")
        OTHER = "OTHER", _("Outra alteração")

    State = AmendmentState

    act = models.ForeignKey(Document, models.PROTECT, related_name="+", verbose_name=_("documento do ato"))
    act_norm = models.ForeignKey(Norm, models.PROTECT, related_name="amendments_made", verbose_name=_("ato"))
    path = models.TextField(_("onde o ato o diz"))
    position = models.PositiveIntegerField(default=0)  # among the act's amendments
    norm = models.ForeignKey(Norm, models.PROTECT, related_name="amendments", verbose_name=_("norma alterada"))
    kind = models.CharField(_("tipo"), max_length=10, choices=Kind)
    target = models.TextField(_("dispositivo"), blank=True)  # empty when the whole norm is meant
    article = models.TextField(blank=True)  # the target's, as `Provision.article` spells it
    new_target = models.TextField(_("novo número"), blank=True)
    runs_on = models.BooleanField(default=False)
    text = models.TextField(_("redação do ato"), blank=True)
    effective_on = models.DateField(_("em vigor a partir de"), null=True, blank=True)
    is_provisional = models.BooleanField(_("provisória"), default=False)
    in_force = models.BooleanField(default=True)  # False when the publisher has since struck this part of the act
    # The act no longer says it, or was taken for another. The row stays, because alerts may name it.
    withdrawn = models.BooleanField(default=False)

    # These three sum up its comparisons.
    state = models.CharField(_("situação"), max_length=12, choices=State, default=State.ANNOUNCED)
    found = models.TextField(_("redação da fonte"), blank=True)  # when DIVERGENT
    confirmed_by = models.ForeignKey(Change, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)

    announced_by = models.ForeignKey(Change, models.PROTECT, null=True, blank=True, related_name="amendments")

    objects = StandingAmendments()
    with_withdrawn: ClassVar[models.Manager["Amendment"]] = models.Manager()

    class Meta:
        app_label = "norms"
        verbose_name = _("alteração")
        verbose_name_plural = _("alterações")
        ordering = ["id"]
        indexes = [
            models.Index(fields=["effective_on"], name="amendment_effective"),
            models.Index(fields=["id"], condition=Q(state="DIVERGENT"), name="amendment_divergent"),
            models.Index(fields=["norm"], condition=Q(kind="REVOKED", target=""), name="amendment_revoking"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.target or self.norm}"

    @property
    def address(self) -> Address:
        """Empty for the whole norm, its ementa or a heading."""
        return address_of(self.target)

    @property
    def value(self) -> norms.Amendment:
        """As `ingestion.norms` takes it."""
        return norms.Amendment(
            self.path,
            self.norm.value,
            norms.AmendmentKind(self.kind),
            self.target or None,
            self.text,
            self.new_target or None,
            self.runs_on,
            self.effective_on,
            self.is_provisional,
            self.in_force,
        )


class Comparison(models.Model):
    """An amendment held against one document of the amended norm. One portal may be ahead of another."""

    amendment = models.ForeignKey(Amendment, models.CASCADE, related_name="comparisons", db_index=False)
    document = models.ForeignKey(Document, models.PROTECT, related_name="+")
    state = models.CharField(_("situação"), max_length=12, choices=AmendmentState)
    found = models.TextField(_("redação da fonte"), blank=True)  # the document's wording in force at the target
    # The document's change that brought this state. Empty when the text was already so.
    change = models.ForeignKey(Change, models.PROTECT, null=True, blank=True, related_name="comparisons")

    class Meta:
        app_label = "norms"
        constraints = [models.UniqueConstraint(fields=["amendment", "document"], name="one_comparison_each")]

    def __str__(self) -> str:
        return self.get_state_display()


class Bill(models.Model):
    """A bill whose ementa says that it would amend a norm. It has one row, however many sources show the bill."""

    norm = models.ForeignKey(Norm, models.PROTECT, related_name="bills", db_index=False, verbose_name=_("norma"))
    key = models.TextField(db_index=True)  # its documents' key, which names the house and the house's own id
    document = models.ForeignKey(Document, models.PROTECT, related_name="+", verbose_name=_("documento"))
    designation = models.TextField(_("proposição"))
    ementa = models.TextField(_("ementa"))
    status = models.TextField(_("situação"), blank=True)
    presented_on = models.DateField(_("apresentada em"), null=True, blank=True)
    announced_by = models.ForeignKey(Change, models.PROTECT, null=True, blank=True, related_name="bills")

    class Meta:
        app_label = "norms"
        verbose_name = _("proposição")
        verbose_name_plural = _("proposições")
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["norm", "document"], name="one_bill_each")]

    def __str__(self) -> str:
        return self.designation
