from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class AlertsConfig(AppConfig):
    name = "monitor.alerts"
    verbose_name = _("Alertas")

    def ready(self) -> None:
        from django.contrib.auth.models import User
        from django.db.models.signals import post_save

        from ingestion.versioning import changes_applied
        from monitor.alerts import accounts, calls, clock, routing
        from monitor.engine.clock import clock_went_back
        from monitor.engine.closing import runs_closed
        from monitor.engine.waking import ticked

        changes_applied.connect(routing.route_approved)
        post_save.connect(accounts.on_user_saved, User)
        clock_went_back.connect(clock.resume)
        runs_closed.connect(calls.call)
        ticked.connect(calls.call_if_needed)
