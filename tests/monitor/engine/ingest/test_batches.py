import gc
import weakref

import pytest

from monitor.engine.ingest import worker
from tests.support.engine import add_source
from tests.support.pages import index, law

pytestmark = pytest.mark.usefixtures("transactional_db")


def test_nothing_that_a_batch_read_is_in_memory_when_the_next_begins(origin, monkeypatch):
    snapshots, survivors, read = [], [], worker._read

    def watched(lease, jobs):
        survivors.append(sum(snapshot() is not None for snapshot in snapshots))
        pages = read(lease, jobs)
        snapshots.extend(weakref.ref(page.snapshot) for page in pages if page.snapshot)
        return pages

    monkeypatch.setattr(worker, "BATCH_SIZE", 1)
    monkeypatch.setattr(worker, "_read", watched)
    for path, days in (("/a", 10), ("/b", 20)):
        origin.serve(path, law(days))
    gc.disable()
    try:
        add_source(origin.serve("/", index("/a", "/b")))
    finally:
        gc.enable()
    assert (len(snapshots), survivors) == (3, [0, 0, 0])
