"""Beat's database scheduler, made to survive a clock that goes back."""

import time
from typing import Any

from django.utils import timezone
from django_celery_beat.schedulers import DatabaseScheduler, ModelEntry


class Entry(ModelEntry):
    def is_due(self) -> Any:
        """After the clock goes back, the last run lies in the future, and the task would wait until then."""
        now = timezone.now()
        if self.last_run_at and self.last_run_at > now:
            self.last_run_at = now
        return super().is_due()  # type: ignore[no-untyped-call]


class Scheduler(DatabaseScheduler):
    Entry = Entry
    _ticked_at = 0.0

    def tick(self, *args: Any, **kwargs: Any) -> Any:
        """Beat looks only at the entry that its heap says is next, and the heap is ordered by the old clock."""
        now = time.time()
        if now < self._ticked_at:
            self.populate_heap()
        self._ticked_at = now
        return super().tick(*args, **kwargs)
