from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class LegislativeConfig(AppConfig):
    name = "monitor.legislative"
    label = "congress"  # `ingestion.legislative`, which holds the tables, has the other
    verbose_name = _("Legislativo")
