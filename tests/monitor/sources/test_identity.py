import hashlib
import json

import pytest
from django.core.exceptions import ValidationError

from monitor.models import Connection
from monitor.sources.service import context_named, ensure_source, update_source

URL = "http://127.0.0.1:9/lei"
pytestmark = pytest.mark.django_db


def ensure(**values):
    return ensure_source(None, url=URL, context=context_named("Leis"), **values)


def test_each_selector_of_one_address_is_a_source():
    wanted = [{"include_selector": "#a"}, {"include_selector": "#b"}, {}, {"exclude_selector": "#a"}]
    first = [ensure(**values) for values in wanted]
    assert all(created for _source, created in first)
    assert [ensure(**values) for values in wanted] == [(source, False) for source, _created in first]


def test_a_fingerprint_stored_without_the_selector_still_matches():
    source, _created = ensure(include_selector="#a")
    parts = [URL, [""], "SCRAPE_TEXT", source.context_id, "", {}]
    Connection.objects.update(fingerprint=hashlib.sha256(json.dumps(parts).encode()).hexdigest())
    assert ensure(include_selector="#a") == ensure() == (source, False)
    assert ensure(include_selector="#b")[1]


def test_a_source_that_a_curator_narrowed_is_still_found_unless_the_whole_page_is_asked_for():
    source, _created = ensure()
    update_source(source, None, include_selector="#a")
    assert ensure() == ensure(include_selector="#a") == (source, False)
    whole, created = ensure(include_selector="")
    assert created
    assert ensure(include_selector="") == (whole, False)


@pytest.mark.parametrize(("one", "other"), [("", "#a"), ("#a", ""), ("#a", "#b")])
def test_an_edit_cannot_make_two_sources_the_same(one, other):
    source, _created = ensure(include_selector=one)
    ensure(include_selector=other)
    with pytest.raises(ValidationError, match="Já existe"):
        update_source(source, None, include_selector=other)
