from datetime import date, timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ingestion import norms
from ingestion.models import Context, Document, Snapshot
from ingestion.norms.norm import PROVISIONAL_MEASURE, norm_of_urn

PROVISIONAL_TERM = timedelta(days=120)
LONGEST_VACANCY_YEARS = 2


class Norm(models.Model):
    """A law or other act, above the documents that show it. One that is only cited or followed has a row too."""

    class Status(models.TextChoices):
        IN_FORCE = "IN_FORCE", _("Em vigor")
        NOT_YET_IN_FORCE = "NOT_YET_IN_FORCE", _("Ainda não está em vigor")
        REVOKED = "REVOKED", _("Revogada")
        LAPSED = "LAPSED", _("Sem vigência")
        UNKNOWN = "UNKNOWN", _("Situação desconhecida")

    key = models.TextField(unique=True)  # the URN with the year alone
    urn = models.TextField(_("URN"))
    # As open documents cite it, or as it was typed. It stands until one of the norm's own documents gives the day.
    cited_urn = models.TextField(editable=False)
    name = models.TextField(_("norma"))
    ementa = models.TextField(_("ementa"), blank=True)
    published_on = models.DateField(_("publicada em"), null=True, blank=True)
    effective_on = models.DateField(_("em vigor a partir de"), null=True, blank=True)
    effect_clause = models.TextField(_("cláusula de vigência"), blank=True)
    # The parts with a date of their own: {"on": an ISO date or null, "clause": its words, "provisions": [path, …]}.
    stages = models.JSONField(default=list, blank=True)
    # What its documents say of it, whatever the day. `status` is what to show.
    stated_status = models.CharField(max_length=16, choices=Status, default=Status.UNKNOWN)
    revoked_by = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="+", db_index=False, verbose_name=_("revogada por")
    )
    revoked_on = models.DateField(_("revogada a partir de"), null=True, blank=True)

    class Meta:
        app_label = "norms"
        verbose_name = _("norma")
        verbose_name_plural = _("normas")
        ordering = ["-id"]
        indexes = [models.Index(fields=["effective_on"], condition=~Q(effective_on=None), name="norm_effective")]

    def __str__(self) -> str:
        return self.name

    @property
    def value(self) -> norms.Norm:
        """As `ingestion.norms` takes it."""
        value = norm_of_urn(self.urn)
        assert value, self.urn
        return value

    @property
    def status(self) -> "Norm.Status":
        today = timezone.localdate()
        if self.stated_status in (self.Status.REVOKED, self.Status.LAPSED):
            return self.Status(self.stated_status)
        if self.revoked_by_id and self.revoked_on is None:
            return self.Status.UNKNOWN  # the revoking act does not settle from when
        if self.revoked_on and self.revoked_on <= today:
            return self.Status.REVOKED
        if self.effective_on and self.effective_on > today:
            return self.Status.NOT_YET_IN_FORCE
        if self._may_have_lapsed(today):
            return self.Status.UNKNOWN
        return self.Status(self.stated_status)

    def _may_have_lapsed(self, today: date) -> bool:
        """A medida provisória lapses or becomes a law, and the gazette's page of it never says which."""
        since = self.published_on or self.value.signed_on
        return self.value.kind == PROVISIONAL_MEASURE and (since is None or today - since > PROVISIONAL_TERM)

    @property
    def popular_names(self) -> list[str]:
        shipped = [name for name, norm in norms.POPULAR_NAMES.items() if norm.key == self.key]
        return list(dict.fromkeys([*shipped, *(each.name for each in self.names.all())]))


class PopularName(models.Model):
    """A name that a text states or a curator gave. The well-known ones are in `ingestion.norms`."""

    norm = models.ForeignKey(Norm, models.PROTECT, related_name="names", verbose_name=_("norma"))
    name = models.TextField(_("nome"))
    slug = models.TextField()
    # The text that states it. A curator's name has none.
    document = models.ForeignKey(Document, models.PROTECT, null=True, blank=True, related_name="+")
    # For a curator's name of a norm that only restricted contexts know: one of those. It has a row for each.
    context = models.ForeignKey(Context, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)

    class Meta:
        app_label = "norms"
        verbose_name = _("nome popular")
        verbose_name_plural = _("nomes populares")
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["slug"], condition=Q(document=None, context=None), name="one_norm_for_an_open_name"
            ),
            models.UniqueConstraint(fields=["slug", "context"], name="one_norm_for_a_restricted_name"),
        ]

    def __str__(self) -> str:
        return self.name


class DocumentNorm(models.Model):
    """Which norm a document is. A document that the pass has not read yet has no row."""

    class State(models.TextChoices):
        IDENTIFIED = "IDENTIFIED", _("Identificada")
        UNSURE = "UNSURE", _("A confirmar")
        NOT_A_NORM = "NOT_A_NORM", _("Não é uma norma")

    document = models.OneToOneField(
        Document, models.PROTECT, primary_key=True, related_name="identity", verbose_name=_("documento")
    )
    state = models.CharField(_("situação"), max_length=10, choices=State, default=State.NOT_A_NORM)
    # Set only when IDENTIFIED.
    norm = models.ForeignKey(
        Norm, models.PROTECT, null=True, blank=True, related_name="identities", verbose_name=_("norma")
    )
    name = models.TextField(_("como se apresenta"), blank=True)
    issuer = models.TextField(_("quem a edita"), blank=True)
    # What this document says of its norm. The norm's own columns are drawn from all of its documents.
    facts = models.JSONField(default=dict, blank=True)
    # The text that was read, which the citations' positions refer to. It may be that of a pending change.
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    edition = models.TextField(blank=True)  # the versions of the pass and of the reader, with the source's rules

    # With `corrected_at`, a curator's word overrules the text. An empty URN then says that it is no norm.
    corrected_urn = models.TextField(blank=True)
    corrected_at = models.DateTimeField(_("corrigida em"), null=True, blank=True)
    corrected_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        verbose_name=_("corrigida por"),
    )

    class Meta:
        app_label = "norms"
        verbose_name = _("identificação")
        verbose_name_plural = _("identificações")
        indexes = [models.Index(fields=["document"], condition=Q(state="UNSURE"), name="identity_unsure")]

    def __str__(self) -> str:
        return self.name or self.get_state_display()
