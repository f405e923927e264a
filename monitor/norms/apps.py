from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class NormsConfig(AppConfig):
    name = "monitor.norms"
    verbose_name = _("Normas")

    def import_models(self) -> None:
        super().import_models()
        self.models_module = import_module("monitor.models.norms")
