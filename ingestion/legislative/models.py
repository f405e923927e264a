"""The typed tables. Only `projection` writes them.

Records name each other by the house's own ids, with no foreign key: a ballot may be of someone no longer on the
roster, and a vote may be on a matter from before the first load.
"""

from django.db import models
from django.db.models.functions import Upper
from django.utils.translation import gettext_lazy as _

from ingestion.legislative import records
from ingestion.legislative.searching import searched_column, searched_index
from ingestion.models import Document


class House(models.TextChoices):
    CAMARA = "camara", _("Câmara")
    SENADO = "senado", _("Senado")


class Projected(models.Model):
    source = models.CharField(_("casa"), max_length=20, choices=House)
    source_id = models.CharField(_("código na fonte"), max_length=60)
    active = models.BooleanField(_("consta na fonte"), default=True)
    document = models.ForeignKey(Document, models.PROTECT, related_name="+", verbose_name=_("histórico"))
    updated_at = models.DateTimeField(_("atualizado em"))  # when the source was first seen to show these values
    digest = models.CharField(max_length=64, editable=False)  # of the original that they come from

    class Meta:
        abstract = True
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["source_id", "source"], name="%(class)s_source_id")]


class Legislator(Projected):
    name = models.TextField(_("nome"))
    party = models.TextField(_("partido"), blank=True)
    state = models.TextField(_("UF"), blank=True)
    email = models.TextField(_("e-mail"), blank=True)

    class Meta(Projected.Meta):
        verbose_name = _("parlamentar")
        verbose_name_plural = _("parlamentares")

    def __str__(self) -> str:
        return self.name


class Party(Projected):
    acronym = models.TextField(_("sigla"))
    name = models.TextField(_("nome"), blank=True)
    dissolved_on = models.DateField(_("extinto em"), null=True, blank=True)

    class Meta(Projected.Meta):
        verbose_name = _("partido")
        verbose_name_plural = _("partidos")

    def __str__(self) -> str:
        return self.acronym


class Body(Projected):
    acronym = models.TextField(_("sigla"), blank=True)
    name = models.TextField(_("nome"))
    kind = models.TextField(_("tipo"), blank=True)

    class Meta(Projected.Meta):
        verbose_name = _("órgão")
        verbose_name_plural = _("órgãos")

    def __str__(self) -> str:
        return self.acronym or self.name


class Matter(Projected):
    designation = models.TextField(_("identificação"))
    status = models.TextField(_("situação"), blank=True)
    kind = models.TextField(_("tipo"), blank=True)
    number = models.TextField(_("número"), blank=True)
    year = models.PositiveIntegerField(_("ano"), null=True, blank=True)
    summary = models.TextField(_("ementa"), blank=True)
    authors = models.TextField(_("autoria"), blank=True)
    keywords = models.TextField(_("indexação"), blank=True)
    presented_on = models.DateField(_("apresentada em"), null=True, blank=True)
    moved_on = models.DateField(_("última movimentação"), null=True, blank=True)
    text_url = models.TextField(_("inteiro teor"), blank=True)
    searched = searched_column("designation", "summary", "keywords", "authors")

    class Meta(Projected.Meta):
        verbose_name = _("proposição")
        verbose_name_plural = _("proposições")
        indexes = [
            models.Index(fields=["moved_on", "id"], name="matter_moved"),
            models.Index(fields=["kind"], name="matter_kind"),
            models.Index(fields=["year"], name="matter_year"),
            searched_index("matter_searched"),
        ]

    def __str__(self) -> str:
        return self.designation


class Step(models.Model):
    matter = models.ForeignKey(Matter, models.CASCADE, related_name="steps")
    source_id = models.CharField(_("código na fonte"), max_length=60, blank=True)
    occurred_at = models.DateTimeField(_("data e hora"))
    body = models.TextField(_("órgão"), blank=True)
    kind = models.TextField(_("tipo"), blank=True)
    description = models.TextField(_("descrição"), blank=True)
    text_url = models.TextField(_("documento"), blank=True)

    class Meta:
        verbose_name = _("tramitação")
        verbose_name_plural = _("tramitações")
        ordering = ["id"]

    def __str__(self) -> str:
        return self.kind or self.description


class Vote(Projected):
    held_on = models.DateField(_("data"))
    body = models.TextField(_("órgão"), blank=True)
    matter_source_id = models.CharField(_("código da proposição"), max_length=60, blank=True)
    subject = models.TextField(_("objeto"), blank=True)
    description = models.TextField(_("descrição"), blank=True)
    result = models.TextField(_("resultado"), blank=True)
    approved = models.BooleanField(_("aprovada"), null=True, blank=True)
    secret = models.BooleanField(_("secreta"))
    yes = models.PositiveIntegerField(_("sim"), null=True, blank=True)
    no = models.PositiveIntegerField(_("não"), null=True, blank=True)
    abstentions = models.PositiveIntegerField(_("abstenções"), null=True, blank=True)
    ballots_unavailable = models.BooleanField(_("votos indisponíveis"))
    searched = searched_column("subject", "description")

    class Meta(Projected.Meta):
        verbose_name = _("votação")
        verbose_name_plural = _("votações")
        indexes = [
            models.Index(fields=["held_on", "id"], name="vote_held"),
            models.Index(fields=["matter_source_id"], name="vote_matter"),
            searched_index("vote_searched"),
        ]

    def __str__(self) -> str:
        return _("Votação %(id)s") % {"id": self.source_id}


class Ballot(models.Model):
    class Choice(models.TextChoices):
        YES = "YES", _("Sim")
        NO = "NO", _("Não")
        ABSTENTION = "ABSTENTION", _("Abstenção")
        OBSTRUCTION = "OBSTRUCTION", _("Obstrução")
        SECRET = "SECRET", _("Voto secreto")
        PRESENT = "PRESENT", _("Presente, sem votar")
        ABSENT = "ABSENT", _("Ausente")
        OTHER = "OTHER", _("Outro")

    CHOICE_BY_WORD = {getattr(records, choice): choice for choice in Choice.values}

    vote = models.ForeignKey(Vote, models.CASCADE, related_name="ballots", db_index=False, verbose_name=_("votação"))
    legislator_source_id = models.CharField(_("código do parlamentar"), max_length=60)
    name = models.TextField(_("parlamentar"))
    party = models.TextField(_("partido"), blank=True)
    state = models.TextField(_("UF"), blank=True)
    choice = models.CharField(_("voto"), max_length=12, choices=Choice)
    stated = models.TextField(_("como a casa registrou"), blank=True)

    class Meta:
        verbose_name = _("voto")
        verbose_name_plural = _("votos")
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["vote", "legislator_source_id"], name="one_ballot_each")]
        indexes = [
            models.Index(fields=["legislator_source_id"], name="ballot_legislator"),
            models.Index(fields=["name"], name="ballot_name"),
            models.Index(Upper("party"), name="ballot_party"),
        ]

    def __str__(self) -> str:
        return f"{self.name}: {self.get_choice_display()}"

    @property
    def source(self) -> str:
        return self.vote.source

    @property
    def source_id(self) -> str:
        return f"{self.vote.source_id}:{self.legislator_source_id}"
