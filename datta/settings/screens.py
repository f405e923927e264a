SCREEN_APPS = ["unfold", "django.contrib.admin"]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

UNFOLD = {
    "SITE_TITLE": "DATTA",
    "SITE_HEADER": "DATTA",
    "SHOW_HISTORY": False,
    "STYLES": ["/static/datta/datta.css"],
}
