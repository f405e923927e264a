from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class LegislativeConfig(AppConfig):
    name = "ingestion.legislative"
    verbose_name = _("Legislativo")

    def ready(self) -> None:
        from ingestion.legislative.projection import on_changes_applied
        from ingestion.versions.recording import changes_applied

        changes_applied.connect(on_changes_applied)
