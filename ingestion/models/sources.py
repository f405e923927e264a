import unicodedata
from functools import lru_cache

import pgtrigger
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

from ingestion.db.alphabet import folded
from ingestion.reading.model import Rules

NAME_TAKEN = _("Já existe um contexto com este nome.")


def tidy_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


class ContextQuerySet(models.QuerySet["Context"]):
    def named(self, name: str) -> "ContextQuerySet":
        """Find a context whatever the case and accents. A restricted one comes first, then the one typed."""
        name = tidy_name(name)
        alike = self.alias(plain=folded("name")).filter(plain=folded(models.Value(name)))
        return alike.order_by("-restricted", models.Case(models.When(name__iexact=name, then=0), default=1), "pk")


class Context(models.Model):
    """A subject that groups sources, such as "Setor elétrico"."""

    name = models.CharField(_("nome"), max_length=200)
    # Apart from `members`, so that a context that loses its last member stays closed.
    restricted = models.BooleanField(_("restrito"), default=False, db_default=False)
    members = models.ManyToManyField(
        settings.AUTH_USER_MODEL, blank=True, related_name="contexts", verbose_name=_("membros")
    )

    objects = ContextQuerySet.as_manager()

    class Meta:
        verbose_name = _("contexto")
        verbose_name_plural = _("contextos")
        ordering = [folded("name").asc(), "name"]
        constraints = [
            # Refusing a restricted context's name would tell a non-member that it exists.
            models.UniqueConstraint(
                Lower("name"),
                condition=models.Q(restricted=False),
                name="context_name",
                violation_error_message=NAME_TAKEN,
            )
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        self.name = tidy_name(self.name)
        alike = Context.objects.named(self.name).values_list("pk", flat=True)
        if alike and self.pk not in alike:
            raise ValidationError({"name": NAME_TAKEN})


class Source(models.Model):
    """Where documents belong and how they are read. A connection adds where and when to look."""

    RULE_FIELDS = ("include_selector", "exclude_selector", "content_selector", "ignore_patterns", "charset")

    name = models.CharField(_("nome"), max_length=200, blank=True)
    context = models.ForeignKey(Context, models.PROTECT, related_name="sources", verbose_name=_("contexto"))
    include_selector = models.CharField(
        _("ler somente"),
        max_length=1000,
        blank=True,
        help_text=_("Seletor CSS, XPath ou JSONPath do conteúdo. Raramente é preciso."),
    )
    exclude_selector = models.CharField(
        _("não ler"), max_length=1000, blank=True, help_text=_("Seletor CSS, XPath ou JSONPath das partes a descartar.")
    )
    content_selector = models.CharField(
        _("ler também"),
        max_length=1000,
        blank=True,
        db_default="",
        default="",
        help_text=_("Seletor CSS ou XPath das partes que são conteúdo, embora pareçam menu, rodapé ou lateral."),
    )
    # The regions learnt to be the site's template, kept here so that reading a page asks for nothing more.
    template_selector = models.TextField(default="", db_default="", blank=True, editable=False)
    ignore_patterns = models.TextField(
        _("trechos a ignorar"), blank=True, help_text=_("Expressões regulares, uma por linha.")
    )
    charset = models.CharField(
        _("codificação"), max_length=40, blank=True, help_text=_("Só se os acentos saírem errados. Ex.: windows-1252.")
    )

    class Meta:
        verbose_name = _("fonte")
        verbose_name_plural = _("fontes")
        triggers = [pgtrigger.Protect(name="never_deleted", operation=pgtrigger.Delete)]

    def __str__(self) -> str:
        return self.name

    @property
    def rules(self) -> Rules:
        regions = self.content_selector, self.template_selector
        return _rules(self.include_selector, self.exclude_selector, self.ignore_patterns, self.charset, *regions)


@lru_cache(maxsize=256)  # a sync asks several times for each URL
def _rules(include_selector: str, exclude_selector: str, ignore_patterns: str, *others: str) -> Rules:
    return Rules(include_selector, exclude_selector, lines_of(ignore_patterns), *others)


def lines_of(text: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in text.splitlines() if line.strip())
