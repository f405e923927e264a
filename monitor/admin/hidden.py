"""Takes out the screens that other packages register: roles replace groups, and schedules belong to sources."""

from importlib import import_module

from django.apps import apps
from django.contrib import admin

for label in ("auth", "django_celery_beat"):
    app = apps.get_app_config(label)
    import_module(f"{app.name}.admin")
    admin.site.unregister([model for model in app.get_models() if admin.site.is_registered(model)])
