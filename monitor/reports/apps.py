from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "monitor.reports"

    def ready(self) -> None:
        from monitor.alerts.sending.composers import COMPOSERS
        from monitor.engine.queue.waking import ticked
        from monitor.engine.runs.clock import clock_went_back
        from monitor.models.alerts import Delivery
        from monitor.reports import waking

        COMPOSERS[Delivery.Kind.REPORT] = "monitor.reports.mailing.notice_of"
        ticked.connect(waking.call_if_needed)
        clock_went_back.connect(waking.resume)
