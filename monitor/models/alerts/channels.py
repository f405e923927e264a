"""Where messages can go, and who wants which."""

from collections.abc import Collection

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change, Context, Document
from monitor.common.secrets import WrongSecretError, decrypt, encrypt
from monitor.models import Connection
from monitor.models.norms import Norm
from monitor.schedule.cron import MAX_LENGTH

DEFAULT_BODY_KB = 500


class Channel(models.Model):
    """A shared destination, set up by an admin."""

    class Kind(models.TextChoices):
        EMAIL = "EMAIL", _("E-mail")
        WEBHOOK = "WEBHOOK", _("Webhook")
        APPRISE = "APPRISE", _("Slack, Teams, Telegram e outros (Apprise)")

    name = models.CharField(_("nome"), max_length=200)
    kind = models.CharField(_("tipo"), max_length=10, choices=Kind)
    encrypted_url = models.TextField(editable=False)
    encrypted_secret = models.TextField(blank=True, editable=False)
    # Apart from the URL, so that routing never depends on decrypting anything.
    addresses = models.JSONField(_("destinatários"), default=list, editable=False)
    has_own_server = models.BooleanField(default=False, editable=False)
    max_body_kb = models.PositiveIntegerField(
        _("tamanho máximo da mensagem (kB)"),
        default=DEFAULT_BODY_KB,
        db_default=DEFAULT_BODY_KB,
        validators=[MinValueValidator(4), MaxValueValidator(100_000)],
        help_text=_("Só para webhooks. O que passar disso é dividido em várias mensagens, ou abreviado."),
    )
    disabled_at = models.DateTimeField(_("desativado em"), null=True, editable=False)
    created_at = models.DateTimeField(_("criado em"), auto_now_add=True)

    class Meta:
        app_label = "alerts"
        verbose_name = _("canal")
        verbose_name_plural = _("canais")
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def url(self) -> str:
        return decrypt(self.encrypted_url)

    @url.setter
    def url(self, url: str) -> None:
        self.encrypted_url = encrypt(url)

    @property
    def secret(self) -> str:
        return decrypt(self.encrypted_secret) if self.encrypted_secret else ""

    @secret.setter
    def secret(self, secret: str) -> None:
        self.encrypted_secret = encrypt(secret) if secret else ""

    def unreadable_secrets(self) -> list[str]:
        """Which of "url" and "secret" were stored under another DATTA_SECRET_KEY."""
        unreadable = []
        for name in ("url", "secret"):
            try:
                getattr(self, name)
            except WrongSecretError:
                unreadable.append(name)
        return unreadable


class SubscriptionQuerySet(models.QuerySet["Subscription"]):
    def active(self) -> "SubscriptionQuerySet":
        """A shared channel's subscription outlives its author's account; a personal one does not."""
        return self.filter(Q(channel__isnull=False) | Q(owner__is_active=True), enabled=True)


class Subscription(models.Model):
    """Who is told of which changes. Each filter that is filled in narrows it."""

    class Via(models.TextChoices):
        EMAIL = "EMAIL", _("Meu e-mail")
        FEED = "FEED", _("Somente feed Atom")
        CHANNEL = "CHANNEL", _("Canal compartilhado")

    class Frequency(models.TextChoices):
        SYNC = "SYNC", _("A cada verificação")
        DAILY = "DAILY", _("Resumo diário (08:00)")
        WEEKLY = "WEEKLY", _("Resumo semanal (segunda 08:00)")
        CLIPPING = "CLIPPING", _("Clipping, com agenda própria")

    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, related_name="subscriptions", verbose_name=_("assinante")
    )
    via = models.CharField(_("receber por"), max_length=10, choices=Via, default=Via.EMAIL)
    channel = models.ForeignKey(
        Channel, models.CASCADE, null=True, blank=True, related_name="subscriptions", verbose_name=_("canal")
    )
    context = models.ForeignKey(
        Context, models.PROTECT, null=True, blank=True, related_name="+", verbose_name=_("contexto")
    )
    connection = models.ForeignKey(
        Connection, models.PROTECT, null=True, blank=True, related_name="subscriptions", verbose_name=_("fonte")
    )
    document = models.ForeignKey(
        Document, models.PROTECT, null=True, blank=True, related_name="+", verbose_name=_("documento")
    )
    norm = models.ForeignKey(Norm, models.PROTECT, null=True, blank=True, related_name="+", verbose_name=_("norma"))
    articles = models.JSONField(_("artigos"), default=list, blank=True)
    # Numbers saved by an earlier release, which may have dropped their dots. Saving the subscription confirms them.
    articles_to_confirm = models.JSONField(default=list, blank=True, editable=False)
    keywords = models.JSONField(_("palavras e expressões"), default=list, blank=True)
    query = models.TextField(_("pesquisa"), blank=True, default="", db_default="")
    ACT_FILTERS = ("bodies", "excluded_bodies", "sections", "excluded_sections", "kinds", "excluded_kinds")
    bodies = models.JSONField(_("órgãos"), default=list, db_default=[], blank=True)
    excluded_bodies = models.JSONField(_("exceto os órgãos"), default=list, db_default=[], blank=True)
    sections = models.JSONField(_("seções"), default=list, db_default=[], blank=True)
    excluded_sections = models.JSONField(_("exceto as seções"), default=list, db_default=[], blank=True)
    kinds = models.JSONField(_("tipos de ato"), default=list, db_default=[], blank=True)
    excluded_kinds = models.JSONField(_("exceto os tipos de ato"), default=list, db_default=[], blank=True)
    frequency = models.CharField(_("frequência"), max_length=10, choices=Frequency, default=Frequency.SYNC)
    CLIPPING_OPTIONS = ("digest_cron", "digest_title", "digest_csv", "digest_when_empty")
    digest_cron = models.CharField(
        _("agenda do clipping"),
        max_length=MAX_LENGTH,
        blank=True,
        default="",
        db_default="",
        help_text=_("Um cron, como 0 8 * * MON-FRI. Em branco, todo dia às 08:00."),
    )
    digest_title = models.CharField(
        _("título do clipping"),
        max_length=150,
        blank=True,
        default="",
        db_default="",
        help_text=_("Assinaturas com o mesmo destino, agenda e título saem em uma só mensagem."),
    )
    digest_csv = models.BooleanField(_("anexar planilha (CSV) ao e-mail"), default=False, db_default=False)
    digest_when_empty = models.BooleanField(
        _("enviar mesmo sem publicações"),
        default=False,
        db_default=False,
        help_text=_("Diz “nada hoje” se todas as fontes foram verificadas; senão, diz quais não foram."),
    )
    digest_since = models.DateTimeField(null=True, editable=False)  # where the period of the next clipping starts
    digest_due_at = models.DateTimeField(_("próximo clipping"), null=True, editable=False)
    changes = models.BooleanField(_("avisar de mudanças"), default=True)
    minor = models.BooleanField(
        _("avisar de mudanças menores"),
        default=False,
        db_default=False,
        help_text=_("Quando só muda o que está fora do conteúdo, como um menu ou um aviso na lateral."),
    )
    bills = models.BooleanField(
        _("avisar de proposições"),
        default=False,
        db_default=False,
        help_text=_("Quando surge uma proposição que alteraria uma norma acompanhada."),
    )
    impact = models.BooleanField(
        _("avisar de impacto"),
        default=False,
        db_default=False,
        help_text=_("Quando muda algo que os dispositivos acompanhados citam."),
    )
    # Off in the subscriptions that are older than reminders, whose receivers may not expect one.
    reminders = models.BooleanField(
        _("lembrar das datas de vigência"),
        default=True,
        db_default=False,
        help_text=_("Uma semana antes. Só vale com um contexto, uma fonte, um documento ou uma norma."),
    )
    incidents = models.BooleanField(
        _("avisar de incidentes"), default=True, help_text=_("Quando não for possível verificar. Chegam na hora.")
    )
    enabled = models.BooleanField(_("ativa"), default=True)
    FEED_FIELDS = ("feed_key", "feed_issued_by", "feed_revoked")
    feed_key = models.CharField(max_length=32, blank=True, editable=False)
    feed_issued_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", editable=False
    )
    # A revoked feed has no address, and goes on gathering changes for the next one.
    feed_revoked = models.BooleanField(default=False, db_default=False, editable=False)
    created_at = models.DateTimeField(_("criada em"), auto_now_add=True)

    objects = SubscriptionQuerySet.as_manager()

    hidden: frozenset[int] = frozenset()  # the contexts that it may not tell of, once it is loaded for routing

    class Meta:
        app_label = "alerts"
        verbose_name = _("assinatura")
        verbose_name_plural = _("assinaturas")
        ordering = ["-id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(via="CHANNEL", channel__isnull=False) | (~Q(via="CHANNEL") & Q(channel=None)),
                name="subscription_channel",
                violation_error_message=_("Escolha um canal se, e somente se, for receber por canal compartilhado."),
            )
        ]

    def __str__(self) -> str:
        parts: list[object] = list(filter(None, [self.norm, self.document or self.connection or self.context]))
        parts = parts or [_("Todas as fontes")]
        parts += ["; ".join(self.articles)] if self.articles else []
        parts += [", ".join(f"“{keyword}”" for keyword in self.keywords)] if self.keywords else []
        parts += [self.query] if self.query else []
        parts += [", ".join(names) for names in (self.bodies, self.sections, self.kinds) if names]
        return " · ".join(map(str, parts))

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        """A norm is typed and not chosen, so it may be one that the person sees only once she follows it."""
        super().clean_fields({*(exclude or ()), "norm"})

    @property
    def named_context_id(self) -> int | None:
        """The context of the narrowest thing that it follows."""
        source = self.document.source if self.document else self.connection
        return source.context_id if source else self.context_id

    @property
    def is_clipping(self) -> bool:
        return self.frequency == self.Frequency.CLIPPING

    @property
    def filters_acts(self) -> bool:
        return any(getattr(self, name) for name in self.ACT_FILTERS)

    @property
    def wants_only_acts(self) -> bool:
        return bool(self.bodies or self.sections or self.kinds)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.context_id or self.connection_id or self.document_id or self.norm_id)

    @property
    def feed_token(self) -> str:
        """Derived, so that a copy of the database does not open the feed."""
        return salted_hmac("datta.feeds", self.feed_key, algorithm="sha256").hexdigest()[:40]

    @property
    def feed_url(self) -> str:
        return self._secret_url("alerts-feed")

    @property
    def calendar_url(self) -> str:
        return self._secret_url("alerts-calendar")

    def _secret_url(self, route: str) -> str:
        if not self.feed_key or self.feed_revoked:
            return ""
        return f"{settings.DATTA_BASE_URL}{reverse(route, args=[self.pk, self.feed_token])}"


class FeedEntry(models.Model):
    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="entries", db_index=False)
    change = models.ForeignKey(Change, models.PROTECT, related_name="+", db_index=False)
    matches = models.JSONField(null=True)  # as in a delivery's items
    reasons = models.JSONField(null=True)

    class Meta:
        app_label = "alerts"
        verbose_name = _("item do feed")
        verbose_name_plural = _("itens do feed")
        constraints = [models.UniqueConstraint(fields=["subscription", "change"], name="feed_entry")]

    def __str__(self) -> str:
        return str(self.change)
