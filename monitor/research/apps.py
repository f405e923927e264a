from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ResearchConfig(AppConfig):
    name = "monitor.research"
    verbose_name = _("Pesquisa")

    def ready(self) -> None:
        from monitor.engine.closing import runs_closed
        from monitor.engine.waking import ticked
        from monitor.research import shifts

        runs_closed.connect(shifts.call)
        ticked.connect(shifts.call_if_needed)
