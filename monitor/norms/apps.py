from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class NormsConfig(AppConfig):
    name = "monitor.norms"
    verbose_name = _("Normas")

    def import_models(self) -> None:
        super().import_models()
        self.models_module = import_module("monitor.models.norms")

    def ready(self) -> None:
        from ingestion.versions.decisions import changes_decided
        from ingestion.versions.recording import changes_recorded
        from monitor.accounts.memberships import audience_changed
        from monitor.engine.queue.waking import ticked
        from monitor.engine.runs.closing import runs_closed
        from monitor.norms import queue, service, worker

        changes_recorded.connect(queue.add_recorded)
        changes_decided.connect(queue.add_decided)
        audience_changed.connect(queue.add_shared)
        audience_changed.connect(service.restrict_names)
        runs_closed.connect(worker.on_runs_closed)
        ticked.connect(worker.BACKLOG.on_tick)
