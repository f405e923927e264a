from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class AlertsConfig(AppConfig):
    name = "monitor.alerts"
    verbose_name = _("Alertas")

    def import_models(self) -> None:
        super().import_models()
        self.models_module = import_module("monitor.models.alerts")

    def ready(self) -> None:
        from django.contrib.auth.models import User
        from django.db.models.signals import post_save

        from ingestion.versions.recording import changes_applied
        from monitor.alerts import clock, waking
        from monitor.alerts.norms import awaiting
        from monitor.alerts.routing import router
        from monitor.alerts.service import accounts
        from monitor.engine.queue.waking import ticked
        from monitor.engine.runs.clock import clock_went_back
        from monitor.engine.runs.closing import runs_closed
        from monitor.norms import signals

        changes_applied.connect(router.route_approved)
        post_save.connect(accounts.on_user_saved, User)
        clock_went_back.connect(clock.resume)
        runs_closed.connect(waking.call)
        ticked.connect(waking.call_if_needed)
        signals.changes_handled.connect(waking.call)
        signals.identity_lost.connect(awaiting.on_finding)
        for finding in (signals.amendments_announced, signals.amendments_compared, signals.bills_announced):
            finding.connect(awaiting.on_finding)
