from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class AlertsConfig(AppConfig):
    name = "monitor.alerts"
    verbose_name = _("Alertas")

    def ready(self) -> None:
        from ingestion.versioning import changes_applied
        from monitor.alerts import calls, routing
        from monitor.engine.closing import runs_closed
        from monitor.engine.waking import ticked

        changes_applied.connect(routing.route_approved)
        runs_closed.connect(calls.call)
        ticked.connect(calls.call_if_needed)
