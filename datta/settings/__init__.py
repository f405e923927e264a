"""Django's settings, from the environment variables that `datta.config` declares."""

from importlib.metadata import version
from pathlib import Path

import dj_database_url

from datta import config, logs
from datta.settings.api import *  # noqa: F403
from datta.settings.mail import *  # noqa: F403
from datta.settings.screens import *  # noqa: F403
from datta.settings.web import *  # noqa: F403

_config = config.load()

SECRET_KEY = _config.secret_key
REDIS_URL = _config.redis_url
DATTA_VERSION = version("datta-monitor")
DATTA_BASE_URL = _config.base_url
DATTA_ALLOWED_NETWORKS = _config.allowed_networks
DATTA_HOST_RATE = _config.host_rate
DATTA_FETCH_TIMEOUT = _config.fetch_timeout
DATTA_MAX_DOWNLOAD_BYTES = _config.max_download_bytes
DATTA_MAX_PAGES_LIMIT = _config.max_pages_limit
DATTA_MANUAL_SYNCS_PER_HOUR = _config.manual_syncs_per_hour
DATTA_CONTACT = _config.contact
DATTA_PING_URL = _config.ping_url
DATTA_TIMESTAMP_URL = _config.timestamp_url
DATTA_TIMESTAMP_CA = _config.timestamp_ca
DATTA_HEARTBEAT_TIMEOUT = _config.heartbeat_timeout
DATTA_RETRY_DELAY = _config.retry_delay
DATTA_LEASE_SECONDS = _config.lease_seconds

INSTALLED_APPS = [
    "datta",
    "monitor",
    "monitor.health",
    "monitor.importing",
    "monitor.reports",
    "monitor.alerts",
    "monitor.proof",
    "monitor.research",
    "monitor.legislative",
    "monitor.norms",
    "monitor.documents",
    "monitor.triage",
    "monitor.sources",
    "monitor.ui",
    "monitor.engine",
    "monitor.accounts",
    "ingestion",
    "ingestion.legislative",
    "ingestion.search",
    "audit",
    *SCREEN_APPS,  # noqa: F405
    *API_APPS,  # noqa: F405
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "django_celery_beat",
    "pgtrigger",
]

DATABASES = {"default": dj_database_url.parse(_config.database_url, conn_max_age=600, conn_health_checks=True)}
DATABASES["default"]["ENGINE"] = "monitor.accounts.scoped_db"
DATABASES["default"]["OPTIONS"] = {
    "connect_timeout": 5,
    # Without these, a dropped network would hang a query for the kernel's default of fifteen minutes.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
    **DATABASES["default"].get("OPTIONS", {}),
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

LANGUAGE_CODE = "pt-br"
LANGUAGES = [("pt-br", "Português"), ("en", "English")]
LOCALE_PATHS = [Path(__file__).parent.parent / "locale"]
TIME_ZONE = "America/Sao_Paulo"

CELERY_BROKER_URL = _config.broker_url
LOG_LEVEL = _config.log_level
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "datta.logs.LineFormatter", "as_json": _config.log_format == "json"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": LOG_LEVEL},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"filters": [logs.is_not_a_health_report]},
        "celery": {"level": "WARNING"},
        "django_celery_beat": {"level": "WARNING"},
    },
}
