from types import SimpleNamespace
from urllib.parse import urlsplit

import hypothesis
import orjson
from hypothesis import strategies as st

from monitor.documents.api.abridging import abridge, size_of
from tests.support.api import api_as
from tests.support.engine import add_source
from tests.support.large_changes import add_change, articles
from tests.support.pages import law


def test_lists_abridge_only_large_changes_and_link_to_the_whole(transactional_db, origin):
    source, viewer = add_source(origin.serve("/lei", law()), max_depth=0), api_as("viewer")
    sizes = {add_change(source, articles(count, 1000)).pk: count for count in (3000, 5, 900, 100)}
    for address in ("changes/", "changes/feed/"):
        response = viewer.get(f"/api/v1/{address}")
        assert len(response.content) < 1_000_000
        listed = {sizes[change["id"]]: change for change in response.json()["results"] if change["id"] in sizes}
        assert {count for count, change in listed.items() if change["abridged"]} == {900, 3000}
        assert (len(listed[100]["provisions"]), listed[100]["full_url"]) == (100, None)

    whole = viewer.get(urlsplit(listed[3000]["full_url"]).path).json()
    assert (len(whole["provisions"]), whole["abridged"], listed[3000]["provisions_total"]) == (3000, False, 3000)
    asked = viewer.get("/api/v1/changes/?max_provisions=5000").json()["results"]
    assert not any(change["abridged"] for change in asked)


ENTRIES = st.lists(st.text(max_size=60).map(lambda text: {"new": text}), max_size=12)


@hypothesis.settings(derandomize=True, max_examples=150, deadline=None)
@hypothesis.given(st.tuples(*[ENTRIES] * 5), st.integers(80, 1500))
def test_an_abridged_change_fits_keeps_its_beginning_and_says_when_anything_is_missing(whole, room):
    provisions, links, aside, amends, confirms = whole
    text = orjson.dumps(provisions).decode()
    change = SimpleNamespace(provisions_json=text, shown_links=links, aside=aside, is_abridged=False)
    change.amends, change.confirms = amends, confirms
    abridge(change, room)
    kept = orjson.loads(change.provisions_json), change.shown_links, change.aside, change.amends, change.confirms
    assert size_of(change) <= room
    assert all(part == entries[: len(part)] for part, entries in zip(kept, whole, strict=True))
    assert change.is_abridged == (kept != whole)
