from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from django import forms
from django.core.exceptions import ValidationError
from django.utils import translation
from hypothesis import given, settings
from hypothesis import strategies as st
from rest_framework import serializers

from ingestion.versions.history import parse_moment
from tests.support.api import API, api_as

ZONE = "America/Sao_Paulo"


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.dates(date(1969, 1, 1), date(2068, 12, 31)), st.sampled_from(["pt-br", "en"]))
def test_a_date_needs_no_leading_zeros_wherever_it_is_typed(day, language):
    typed, short = f"{day.day}/{day.month}/{day.year}", f"{day.day}/{day.month}/{day:%y}"
    with translation.override(language):
        assert {forms.DateField().clean(text) for text in (typed, short)} == {day}
    assert serializers.DateField().run_validation(typed) == day
    assert {parse_moment(text, ZONE).date() for text in (typed, short, typed.replace("/", "."))} == {day}


@pytest.mark.parametrize("text", ["1/3/2026 9:00", "1º/3/2026 às 9h", "01/03/26, 09h00", "1/3/2026 9:00:00 03:00"])
def test_a_time_may_follow_it(text):
    zone = "Etc/GMT-3" if text.endswith("03:00") else ZONE
    assert parse_moment(text, ZONE) == datetime(2026, 3, 1, 9, tzinfo=ZoneInfo(zone))


@pytest.mark.parametrize("text", ["31/2/2026", "3/13/2026", "3/3/202", "3/3/20266", "3/3", "3/3/2026 25:00"])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(ValidationError):
        parse_moment(text, ZONE)


def test_the_api_names_the_filter_whose_date_is_wrong(db):
    client = api_as("viewer")
    for path in ("changes", "audit-events", "votes"):
        assert client.get(f"{API}{path}/?since=3/3/2026").status_code == 200
        assert list(client.get(f"{API}{path}/?since=3/3/2026&until=ontem").json()) == ["until"]
