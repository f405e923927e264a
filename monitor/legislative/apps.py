from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class LegislativeConfig(AppConfig):
    name = "monitor.legislative"
    label = "congress"  # "legislative" is taken by `ingestion.legislative`, which holds the tables
    verbose_name = _("Legislativo")
