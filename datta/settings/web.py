from urllib.parse import urlsplit

from datta import config

_config = config.load()

ROOT_URLCONF = "datta.urls"
ALLOWED_HOSTS = ["localhost", "127.0.0.1", urlsplit(_config.base_url).hostname, *_config.allowed_hosts]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
