import json

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from ingestion.models import Source
from monitor.common.secrets import decrypt, encrypt
from monitor.schedule import Schedule
from monitor.schedule.cron import MAX_LENGTH

MAX_DEPTH = 5
PATTERNS_HELP = _("Um por linha: um trecho do endereço, em que * vale qualquer coisa.")


class Connection(Source):
    """A registered source. It shares its id with the `Source` that its documents belong to."""

    class Type(models.TextChoices):
        WEB_SOURCE = "WEB_SOURCE", _("Fonte Web Monitorada")

    class Strategy(models.TextChoices):
        SCRAPE_TEXT = "SCRAPE_TEXT", _("Raspar texto")
        DOWNLOAD_FILES = "DOWNLOAD_FILES", _("Baixar arquivos")
        API_CURSOR = "API_CURSOR", _("API com cursor")

    type = models.CharField(_("tipo"), max_length=20, choices=Type, default=Type.WEB_SOURCE)
    url = models.CharField(_("URL raiz"), max_length=2000)
    strategy = models.CharField(
        _("estratégia de coleta"), max_length=20, choices=Strategy, default=Strategy.SCRAPE_TEXT
    )
    connector = models.CharField(_("conector"), max_length=40, blank=True)
    options = models.JSONField(_("opções do conector"), default=dict, blank=True)
    max_depth = models.PositiveSmallIntegerField(
        _("profundidade máxima"),
        default=1,
        validators=[MaxValueValidator(MAX_DEPTH)],
        help_text=_("0 verifica só a URL raiz; 1, também as páginas que ela aponta."),
    )
    max_pages = models.PositiveIntegerField(
        _("máximo de páginas por sync"), default=25, validators=[MinValueValidator(1)]
    )
    max_list_pages = models.PositiveSmallIntegerField(
        _("páginas de cada lista"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text=_("De uma lista paginada, ler só as primeiras páginas. Em branco, todas."),
    )
    include_patterns = models.TextField(_("seguir somente os endereços"), blank=True, help_text=PATTERNS_HELP)
    exclude_patterns = models.TextField(_("não seguir os endereços"), blank=True, help_text=PATTERNS_HELP)
    revision_pattern = models.CharField(
        _("revisão no nome do arquivo"),
        max_length=200,
        blank=True,
        help_text=_("Expressão regular da parte do endereço que muda a cada revisão de um mesmo documento."),
    )
    ignore_robots = models.BooleanField(
        _("ignorar robots.txt"), default=False, help_text=_("Também ignora o Crawl-delay. Fica na auditoria.")
    )
    render_in_browser = models.BooleanField(
        _("renderizar em navegador"), default=False, help_text=_("Para listas desenhadas por JavaScript.")
    )
    extra_ca = models.TextField(
        _("autoridades certificadoras adicionais"), blank=True, help_text=_("Certificados PEM, como os da ICP-Brasil.")
    )
    allow_old_tls = models.BooleanField(
        _("aceitar TLS antigo"),
        default=False,
        db_default=False,
        help_text=_("Para servidores sem criptografia atual. O certificado continua verificado. Fica na auditoria."),
    )
    user_agent = models.CharField(
        _("User-Agent"),
        max_length=300,
        blank=True,
        default="",
        db_default="",
        validators=[RegexValidator(r"\A[!-~]([ -~]*[!-~])?\Z", _("Use uma linha sem acentos nem espaços nas pontas."))],
        help_text=_("Como o DATTA se apresenta a esta fonte. Em branco, vale o padrão."),
    )
    encrypted_credentials = models.TextField(blank=True, editable=False)
    login_url = models.CharField(
        _("endereço do login"),
        max_length=2000,
        blank=True,
        default="",
        db_default="",
        help_text=_("Para sites que pedem login: a página do formulário, no mesmo servidor da URL raiz."),
    )
    encrypted_login_fields = models.TextField(blank=True, default="", db_default="", editable=False)

    fingerprint = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("criada em"), auto_now_add=True)
    archived_at = models.DateTimeField(_("arquivada em"), null=True, blank=True, editable=False)
    cursor = models.JSONField(default=dict, editable=False)
    trusts_validators = models.BooleanField(_("confia em ETag e Last-Modified"), default=True, editable=False)

    class Meta:
        verbose_name = _("conexão")
        verbose_name_plural = _("conexões")
        ordering = ["-pk"]
        permissions = [
            ("SOURCE_MONITOR_VIEW", "Ver fontes, histórico, documentos e mudanças"),
            ("SOURCE_MONITOR_RUN", "Verificar agora e reconciliar"),
            ("SOURCE_MONITOR_MANAGE", "Criar e editar fontes e agendas, decidir sobre mudanças"),
        ]

    @property
    def credential_headers(self) -> dict[str, str]:
        return json.loads(decrypt(self.encrypted_credentials)) if self.encrypted_credentials else {}

    @credential_headers.setter
    def credential_headers(self, headers: dict[str, str]) -> None:
        self.encrypted_credentials = encrypt(json.dumps(headers)) if headers else ""

    @property
    def login_fields(self) -> dict[str, str]:
        return json.loads(decrypt(self.encrypted_login_fields)) if self.encrypted_login_fields else {}

    @login_fields.setter
    def login_fields(self, fields: dict[str, str]) -> None:
        self.encrypted_login_fields = encrypt(json.dumps(fields)) if fields else ""

    @property
    def has_credentials(self) -> bool:
        return bool(self.encrypted_credentials or self.encrypted_login_fields)


class Monitoring(models.Model):
    """When a source is checked, and what happens to what is found."""

    class Policy(models.TextChoices):
        REINGERIR_AUTO = "REINGERIR_AUTO", _("Reingerir")
        APENAS_NOTIFICAR = "APENAS_NOTIFICAR", _("Apenas notificar")

    SETTINGS = (
        "enabled",
        "cron",
        "timezone",
        "window_start",
        "window_end",
        "change_policy",
        "reconciliation_cron",
        "max_silence_days",
    )

    connection = models.OneToOneField(Connection, models.PROTECT, primary_key=True, related_name="monitoring")
    enabled = models.BooleanField(_("monitoramento habilitado"), default=True)
    cron = models.CharField(_("agenda"), max_length=MAX_LENGTH, default="0 0 6 * * *")
    timezone = models.CharField(_("fuso horário"), max_length=64, default="America/Sao_Paulo")
    window_start = models.TimeField(_("início"), null=True, blank=True)
    window_end = models.TimeField(_("fim"), null=True, blank=True)
    change_policy = models.CharField(
        _("política ao detectar mudança"), max_length=20, choices=Policy, default=Policy.REINGERIR_AUTO
    )
    reconciliation_cron = models.CharField(
        _("agenda da reconciliação"),
        max_length=MAX_LENGTH,
        default="0 0 7 * * SUN",
        blank=True,
        help_text=_("Em branco, a fonte só é reconciliada a pedido."),
    )
    max_silence_days = models.PositiveSmallIntegerField(
        _("avisar após dias sem novidade"), null=True, blank=True, validators=[MinValueValidator(1)]
    )
    last_check_at = models.DateTimeField(_("última verificação"), null=True, editable=False)
    last_sync = models.ForeignKey("Sync", models.PROTECT, null=True, editable=False, related_name="+", db_index=False)
    next_check_at = models.DateTimeField(_("próxima verificação"), null=True, editable=False, db_index=True)
    next_reconciliation_at = models.DateTimeField(_("próxima reconciliação"), null=True, editable=False, db_index=True)

    class Meta:
        verbose_name = _("monitoramento")
        verbose_name_plural = _("monitoramentos")

    def __str__(self) -> str:
        return self.cron

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.cron, self.timezone, self.window_start, self.window_end)

    @property
    def reconciliation_schedule(self) -> Schedule | None:
        if not self.reconciliation_cron:
            return None
        return Schedule(self.reconciliation_cron, self.timezone, self.window_start, self.window_end)
