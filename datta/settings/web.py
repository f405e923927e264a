from urllib.parse import urlsplit

from datta import config

_config = config.load()
_site = urlsplit(_config.base_url)

ROOT_URLCONF = "datta.urls"
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", _site.hostname, *_config.allowed_hosts]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "monitor.ui.middleware.protect_content",
    "monitor.ui.middleware.choose_language",
    "monitor.ui.whole_exports.finish_before_sending",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "monitor.ui.middleware.InputLimits",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "monitor.accounts.visibility.scope_requests",
    "monitor.ui.middleware.audit_refusals",
    "monitor.ui.unsent_forms.keep_unsent_forms",
    "monitor.ui.middleware.DenyByDefault",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

# Served straight from the packages, so there is nothing to collect.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_ALLOW_ALL_ORIGINS = False

WEB_THREADS = 8  # of each process, always left for pages and endpoints
WEB_WAITING_THREADS = 16  # and those that may wait for a sync to end

DATA_UPLOAD_MAX_MEMORY_SIZE = 2 * 2**20  # an API body, or a form without its files
MAX_UPLOAD_BYTES = 32 * 2**20  # a form with its files

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
AUTHENTICATION_BACKENDS = ["monitor.accounts.logins.ThrottledBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 3600
DATTA_OIDC_ISSUER = _config.oidc_issuer
DATTA_OIDC_CLIENT_ID = _config.oidc_client_id
DATTA_OIDC_CLIENT_SECRET = _config.oidc_client_secret
DATTA_OIDC_SCOPES = _config.oidc_scopes
DATTA_OIDC_GROUPS_CLAIM = _config.oidc_groups_claim
DATTA_OIDC_ROLES = _config.oidc_roles
DATTA_OIDC_CONTEXTS = _config.oidc_contexts
DATTA_OIDC_GRACE_DAYS = _config.oidc_grace_days
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LANGUAGE_COOKIE_SAMESITE = "Lax"

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'self'",
        "script-src 'self' 'unsafe-eval'",  # Alpine, in the admin's theme, evaluates its attributes
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self' data:",
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)
CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc.lower()}"]

# DATTA speaks plain HTTP, so an https address means that a proxy ends TLS in front of it.
if _site.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _site.netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz/?$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    # Asking browsers to preload a domain is hard to undo, and is for its owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
