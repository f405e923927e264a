from datta import config

_config = config.load()

DEFAULT_FROM_EMAIL = _config.email_from
DATTA_EMAIL_URL = _config.email_url
# Whom the watchdog tells when it cannot ask the database.
DATTA_WATCHDOG_FILE = _config.home / "watchdog-recipients"
