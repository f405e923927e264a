from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class LegislativeConfig(AppConfig):
    name = "ingestion.legislative"
    verbose_name = _("Legislativo")
