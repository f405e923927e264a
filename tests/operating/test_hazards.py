import gzip
import itertools
import json
import os
from contextlib import contextmanager, suppress

import pytest

from tests.chaos import invariants
from tests.ingestion.reading.files.builders import pdf
from tests.operating.sites import Site, checks, register, start_sync, version_counts
from tests.support.origin import Origin, Response
from tests.support.pages import law
from tests.support.waiting import wait_until

MB = 1 << 20


@pytest.fixture(scope="module")
def hostile(plant):
    """One sync of a site whose good laws stand among every hazard: its source, its result and its checks."""
    with Origin() as origin:
        site = Site(origin, 12, "/kills-fetch", "/kills-ingest", "/endless", "/bomb", "/scan.pdf")
        origin.serve("/kills-fetch", law("KILLS-FETCH"))
        origin.serve("/kills-ingest", law("KILLS-INGEST"))
        origin.handle("/endless", lambda request: Response(itertools.repeat(b"<p>Art. 1</p>" * 5000)))
        origin.serve("/bomb", gzip.compress(bytes(16 * MB)) * 256, headers={"Content-Encoding": "gzip"})
        origin.serve("/scan.pdf", pdf("q 595 0 0 842 0 0 cm /P Do Q", picture=(2, 1, b"\0\xff")), content_type=None)
        source, sync = register(plant.api, site.url)
        yield source, plant.api.wait_for_sync(sync, 120), checks(plant.api, sync)


def test_the_neighbours_of_every_hazard_are_versioned(plant, hostile):
    source, sync, _ = hostile
    assert (sync["status"], sync["pages_failed"]) == ("PARTIAL", 5)
    with plant.database() as database:
        assert version_counts(database, source) == [1] * 12


@pytest.mark.parametrize("path", ["/kills-fetch", "/kills-ingest"])
def test_a_url_that_kills_its_worker_is_given_up_as_an_incident(plant, hostile, path):
    source, _, checked = hostile
    assert checked[path]["outcome"] == "FAILED"
    assert "interrompido 4 vezes" in checked[path]["error"]
    [incident] = wait_until(lambda: plant.api.results("incidents/", connection=source), interval=0.2)
    assert incident["resolved_at"] is None


@pytest.mark.parametrize("path", ["/endless", "/bomb"])
def test_a_body_past_the_limit_is_refused_by_name(hostile, path):
    assert hostile[2][path]["outcome"] == "FAILED"
    assert "20 MB" in hostile[2][path]["error"]


def test_a_hung_reader_is_ended_with_its_ocr_program(plant, hostile):
    assert "interrompida por passar de" in hostile[2]["/scan.pdf"]["error"]
    assert "sleep" not in [process.name() for process in plant.descendants("ingest")]


def test_log_lines_name_the_source_and_the_sync(plant, hostile):
    source, sync, _ = hostile
    events = [json.loads(line) for line in plant.output.splitlines() if line.startswith("{")]
    refusal = next(event for event in events if "/bomb" in event["message"])
    assert (refusal["source"], refusal["sync"]) == (source, sync["id"])
    assert "/healthz" not in plant.output


@contextmanager
def filled(disk):
    filler = disk / "filler"
    with filler.open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(MB))
    try:
        yield
    finally:
        filler.unlink()


def test_a_full_disk_gives_no_all_clear_and_the_same_sync_ends_whole(plant, disk, origin):
    if not os.path.ismount(disk):
        pytest.skip("mounting a small disk needs root")
    site = Site(origin, 8, "/anexo")
    origin.serve("/anexo", law())
    source, first = register(plant.api, site.url)
    plant.api.wait_for_sync(first)
    site.days = 45
    origin.serve("/anexo", law(45) + f"<!-- {os.urandom(MB).hex()} -->")  # fits in no free corner of a table
    site.open.clear()
    sync = start_sync(plant.api, source)
    wait_until(lambda: len(origin.requests("/lei0")) == 2)
    with filled(disk):
        site.open.set()
        wait_until(lambda: "No space left" in plant.output)
        wait_until(lambda: not plant.healthy(), 20, interval=0.3)
        assert "disco" in plant.run("status", check=False).stdout
    ended = plant.api.wait_for_sync(sync)
    assert (ended["status"], ended["documents_changed"]) == ("COMPLETED", 9)
    with plant.database() as database:
        assert version_counts(database, source) == [2] * 8
        assert list(invariants.histories_are_whole(database)) == []
