from django.apps import AppConfig


class ResearchConfig(AppConfig):
    name = "monitor.research"

    def ready(self) -> None:
        from monitor.engine.queue.waking import ticked
        from monitor.engine.runs.closing import runs_closed
        from monitor.research import indexer

        runs_closed.connect(indexer.INDEXING.call_if_free)
        ticked.connect(indexer.INDEXING.on_tick)
