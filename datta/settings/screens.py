from pathlib import Path

from django.templatetags.static import static

import monitor

SCREEN_APPS = ["unfold", "django.contrib.admin.apps.SimpleAdminConfig"]  # `datta.urls` loads the screens
FORMAT_MODULE_PATH = "datta.locale"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(monitor.__file__).parent / "admin/templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            # These use the admin. Unfold loads every `templatetags` package while it is itself being imported.
            "libraries": {"frame": "monitor.admin.frame", "norms": "monitor.norms.admin.tags"},
        },
    }
]

_BLUES = "#eff5fe #dbe8fc #bcd5fa #8fbaf5 #74a9f2 #4286e3 #1f5fbf #1a4f9f #1a4382 #1b3a6b #122546"
_WEIGHTS = (50, *range(100, 1000, 100), 950)

UNFOLD = {
    "SITE_TITLE": "DATTA",
    "SITE_HEADER": "DATTA",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": lambda request: static("datta/mark.svg")}],
    "SHOW_HISTORY": False,
    "COLORS": {"primary": dict(zip(map(str, _WEIGHTS), _BLUES.split(), strict=True))},
    "STYLES": [lambda request: static("datta/datta.css"), lambda request: static("datta/frame.css")],
    "SCRIPTS": [lambda request: static("datta/datta.js"), lambda request: static("datta/forms.js")],
    "DASHBOARD_CALLBACK": "monitor.admin.dashboard.dashboard",
}
