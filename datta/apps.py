from importlib import import_module

from django.apps import AppConfig


class DattaConfig(AppConfig):
    name = "datta"

    def ready(self) -> None:
        # Every process publishes through this app; the package itself must stay light for `datta diff`.
        import_module("datta.celery")
