from datta import config

DEFAULT_FROM_EMAIL = config.load().email_from
