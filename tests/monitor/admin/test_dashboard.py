from datetime import timedelta

from django.core.cache import cache
from django.utils import timezone

from ingestion.models import Change
from monitor.admin.dashboard import DAYS, ROWS
from monitor.common.dates import start_of_day
from monitor.models import Monitoring, Run
from monitor.sources.admin.condition import Health
from monitor.sources.service import context_named, ensure_source
from tests.support.api import browser_as
from tests.support.norm_pass import capture
from tests.support.pages import paragraphs


def add_source(number):
    return ensure_source(None, url=f"http://127.0.0.1:9/{number}", context=context_named("Tema"))[0]


def test_the_charts_count_by_local_day_and_old_changes_still_wait_for_review(db):
    source, today, instant = add_source(0), timezone.localdate(), timedelta.resolution
    Run.objects.update(started_at=timezone.now() - timedelta(2 * DAYS))
    first, last = start_of_day(today - timedelta(DAYS - 1)), start_of_day(today)
    for number, at in enumerate((first - instant, first, last - instant, last, last)):
        change = capture(source, str(number), paragraphs(f"Aviso {number} sobre prazos."), at=at)
        source.runs.create(trigger="MANUAL", status="FAILED" if number == 4 else "COMPLETED", started_at=at)
    Change.objects.filter(pk=change.pk).update(reviewed_at=timezone.now())
    cache.clear()
    shown = browser_as("viewer").get("/admin/").context
    for name in ("change_chart", "sync_chart"):
        assert [bar.total for bar in shown[name].bars] == [1, *[0] * (DAYS - 3), 1, 2]
    assert (shown["to_review"], shown["sync_chart"].bars[-1].troubled) == (4, 1)


def test_the_worst_sources_are_listed_first_and_then_the_newest(db):
    failed, *others = map(add_source, range(ROWS + 2))
    failed.runs.update(status="FAILED")
    Monitoring.objects.filter(pk=failed.pk).update(last_sync=failed.runs.get().pk)
    shown = browser_as("viewer").get("/admin/").context
    assert shown["sources"] == [(failed, Health.FAILED), *((each, Health.UNCHECKED) for each in others[:1:-1])]
    assert (shown["source_count"], shown["unhealthy"]) == (ROWS + 2, 1)
