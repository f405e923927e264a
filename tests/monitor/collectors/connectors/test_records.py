"""Windows, options, and the canonical form of records."""

from datetime import date, timedelta
from itertools import pairwise

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.diff import compare
from ingestion.legislative import records
from ingestion.legislative.wording import difference
from ingestion.reading import read
from monitor.collectors.connectors import CONNECTORS
from monitor.collectors.connectors.cursor import windows
from monitor.models import Connection
from tests.monitor.collectors.connectors.contract import days_ago

quick = settings(derandomize=True, max_examples=60, deadline=None)
TEXTS = st.sampled_from(["", "Sim", "Não", "Art. 1º (Revogado)", "§ 2º Vide Lei nº 1", "a | b", "<p>x</p>", "1", "1.0"])
STEPS = st.lists(st.builds(records.Step, TEXTS, st.just("2026-01-02T10:00:00"), description=TEXTS), max_size=3)
MATTERS = st.builds(records.Matter, st.just("8"), status=TEXTS, summary=TEXTS, steps=STEPS.map(tuple))


@quick
@given(st.dates(date(2000, 1, 1), date(2030, 1, 1)), st.integers(0, 800), st.integers(1, 90))
def test_windows_cover_every_day_once_and_never_cross_a_new_year(start, length, days):
    found = list(windows(start, start + timedelta(length), days))
    assert (found[0].start, found[-1].end) == (start, start + timedelta(length))
    assert all(later.start - earlier.end == timedelta(1) for earlier, later in pairwise(found))
    assert all(first.year == last.year and (last - first).days < days for first, last in found)


@quick
@given(MATTERS)
def test_a_record_comes_back_from_its_original_whatever_the_order_of_its_steps(matter):
    original = records.to_bytes(records.tidied(matter))
    assert original == records.to_bytes(records.tidied(matter._replace(steps=matter.steps[::-1] * 2)))
    assert records.from_bytes("matter", original) == records.tidied(matter)


@quick
@given(MATTERS, TEXTS, st.sampled_from(["status", "summary"]))
def test_any_new_value_is_a_change_both_to_the_reader_and_in_words(old, text, field):
    new = old._replace(**{field: text})
    readings = [read(records.to_bytes(matter)) for matter in (old, new)]
    assert (readings[0].fingerprint != readings[1].fingerprint and compare(*readings).changed) == (old != new)
    assert bool(difference(old, new).provisions) == (old != new)


def test_the_first_load_starts_thirty_days_back():
    connection = Connection(options={})
    CONNECTORS["camara"].validate(connection)
    assert connection.options == {"start_date": days_ago(30).isoformat()}


@pytest.mark.parametrize("options", [[1], {"start_date": "ontem"}, {"start_date": 5}, {"start_date": "2999-01-01"}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValidationError):
        CONNECTORS["senado"].validate(Connection(options=options))
