from datetime import UTC, datetime

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.models import Document
from ingestion.versions.decisions import reject
from ingestion.versions.history import parse_moment, text_at
from tests.support.api import march, registered, show, user_as
from tests.support.pages import law

ZONE = "America/Sao_Paulo"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-03", "2026-03-04T02:59:59.999999"),
        (" 03/03/2026 ", "2026-03-04T02:59:59.999999"),
        ("04/03/2026 14:30", "2026-03-04T17:30"),
        ("2026-03-03T00:00", "2026-03-03T03:00"),
        ("2026-03-03T14:30:00Z", "2026-03-03T14:30"),
        ("2026-03-03T14:30:00.5 01:00", "2026-03-03T13:30:00.5"),
        ("2019-02-16", "2019-02-17T02:59:59.999999"),  # a day of 25 hours
    ],
)
def test_a_moment_is_read_as_people_write_it(text, expected):
    assert parse_moment(text, ZONE).astimezone(UTC) == datetime.fromisoformat(f"{expected}Z")


@settings(derandomize=True)
@given(st.text() | st.datetimes().map(str) | st.dates().map(str))
def test_any_text_is_a_usable_moment_or_is_refused(text):
    try:
        assert parse_moment(text, ZONE).astimezone(UTC)
    except ValidationError:
        assert not text.startswith(("19", "20")) or len(text) < 10


def test_the_text_is_confirmed_only_between_two_checks_that_saw_it(db):
    source = registered()
    for day, html in ((2, law(30)), (4, law(30)), (6, law(15)), (8, None), (10, law(15))):
        show(source, html, march(day))
    found = {day: text_at(Document.objects.get(), march(day)) for day in (1, 3, 5, 6, 9, 11)}
    assert {day: (then.version and then.version.number, then.confirmed) for day, then in found.items()} == {
        1: (None, False),
        3: (1, True),
        5: (1, False),
        6: (2, True),
        9: (None, False),
        11: (3, False),
    }
    assert (found[5].version.last_seen_at, found[5].version.valid_to) == (march(4), march(6))
    assert "30 dias" in found[5].reading.text


def test_what_the_source_showed_instead_is_told(db):
    source = registered()
    show(source, law(30), march(2))
    rejected = show(source, law(15), march(4), hold=True)
    reject(rejected, user_as("curator"))
    for day in (6, 8):
        show(source, law(30), march(day), hold=True)
    found = [text_at(Document.objects.get(), march(day)) for day in (3, 5, 7)]
    assert [(list(then.unapplied_changes), then.confirmed) for then in found] == [
        ([], False),
        ([rejected], False),
        ([], True),
    ]
