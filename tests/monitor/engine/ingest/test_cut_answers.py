"""A cut answer is a failed check, and neither it nor the recovery is a change."""

import pytest

from ingestion.models import Change
from tests.ingestion.reading.files.builders import column, pdf
from tests.support.engine import add_source, sync

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]

PDF = pdf(column(["Art. 1º O prazo é de dez dias."]))
CSV = b"classe;tarifa\nA;1,50\nB;2,50\nC;3,50\n"
LONG_CSV = CSV + b"".join(b"D%d;4,50\n" % number for number in range(40))
FATAL = "<br><b>Fatal error</b>: Out of memory in <b>/a.php</b> on line <b>3</b>"


@pytest.mark.parametrize(
    ("whole", "cut"),
    [(PDF, PDF[:300]), (PDF, PDF + b"\n9 0 obj\n<<"), (CSV, CSV[:24]), (LONG_CSV, CSV)],
    ids=["half", "saved", "csv", "lines"],
)
def test_a_cut_file_fails_until_it_is_whole_again(origin, whole, cut):
    source = add_source(origin.serve("/lei", whole), max_depth=0)
    origin.serve("/lei", cut)
    assert [sync(source).status for _ in range(2)] == ["FAILED"] * 2
    assert "If-None-Match" not in origin.requests("/lei")[-1].headers
    origin.serve("/lei", whole)
    assert sync(source).status == "NO_CHANGES"
    assert not Change.objects.exclude(kind="NEW").exists()


@pytest.mark.parametrize(("whole", "rows"), [(CSV, 2), (LONG_CSV, 23)], ids=["short", "long"])
def test_deleting_the_last_rows_is_a_change_unless_the_connection_may_have_dropped(origin, whole, rows):
    source = add_source(origin.serve("/lei", whole), max_depth=0)
    shorter = b"".join(whole.splitlines(keepends=True)[:rows])
    origin.handle("/lei", lambda request: request.connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + shorter))
    assert sync(source).status == "FAILED"
    origin.serve("/lei", shorter)
    assert sync(source).documents_changed == 1


def test_a_table_that_stays_much_shorter_becomes_a_pending_change(origin):
    source = add_source(origin.serve("/lei", LONG_CSV), max_depth=0)
    origin.serve("/lei", CSV)
    for _ in range(3):
        sync(source)
    assert list(Change.objects.exclude(kind="NEW").values_list("kind", "status")) == [("MODIFIED", "PENDING")]


@pytest.mark.parametrize("strategy", ["SCRAPE_TEXT", "DOWNLOAD_FILES"])
def test_an_index_that_ends_in_an_error_fails_at_first_capture(origin, strategy):
    origin.serve("/a.pdf", PDF)
    source = add_source(origin.serve("/", f"<html><body><a href='/a.pdf'>Lei 1</a>{FATAL}"), strategy=strategy)
    assert sync(source).status == "FAILED"
