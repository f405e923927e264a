"""A cut answer is a failed check, and neither it nor the recovery is a change."""

import pytest

from ingestion.models import Change
from tests.ingestion.reading.files.builders import column, pdf
from tests.support.engine import add_source, sync

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]

PDF = pdf(column(["Art. 1º O prazo é de dez dias."]))
CSV = b"classe;tarifa\nA;1,50\nB;2,50\nC;3,50\n"
FATAL = "<br><b>Fatal error</b>: Out of memory in <b>/a.php</b> on line <b>3</b>"


@pytest.mark.parametrize(
    ("whole", "cut"), [(PDF, PDF[:300]), (PDF, PDF + b"\n9 0 obj\n<<"), (CSV, CSV[:24])], ids=["half", "saved", "csv"]
)
def test_a_cut_file_fails_until_it_is_whole_again(origin, whole, cut):
    source = add_source(origin.serve("/lei", whole), max_depth=0)
    origin.serve("/lei", cut)
    assert [sync(source).status for _ in range(2)] == ["FAILED"] * 2
    assert "If-None-Match" not in origin.requests("/lei")[-1].headers
    origin.serve("/lei", whole)
    assert sync(source).status == "NO_CHANGES"
    assert not Change.objects.exclude(kind="NEW").exists()


@pytest.mark.parametrize("strategy", ["SCRAPE_TEXT", "DOWNLOAD_FILES"])
def test_an_index_that_ends_in_an_error_fails_at_first_capture(origin, strategy):
    origin.serve("/a.pdf", PDF)
    source = add_source(origin.serve("/", f"<html><body><a href='/a.pdf'>Lei 1</a>{FATAL}"), strategy=strategy)
    assert sync(source).status == "FAILED"
