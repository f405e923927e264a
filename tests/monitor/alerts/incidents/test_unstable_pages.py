from datetime import timedelta

import pytest
from django.db.models.functions import Now

from monitor.models.alerts import Incident
from monitor.sources.service import set_archived
from tests.support import engine
from tests.support.alerts import add_channel, deliver, subscribe
from tests.support.pages import law


@pytest.fixture
def show(source, origin):
    """One sync for each of these wordings."""

    def one_sync_each(*days):
        for each in days:
            origin.serve("/lei", law(each))
            engine.sync(source)
        deliver()

    return one_sync_each


def told(hook):
    return [int(event["changes"][0]["provisions"][0]["new"].split()[-2]) for event in hook.events("changes")]


def test_three_amendments_are_news_further_flips_one_notice_and_a_third_text_news(show, source, hook):
    show(15, 30, 15)
    assert (told(hook), Incident.objects.count()) == ([15, 30, 15], 0)
    show(30, 15)
    show(30, 15)
    assert hook.types()[3:] == ["incident.opened"]
    assert hook.events()[-1]["incident"]["kind"] == "UNSTABLE"
    assert source.documents.get().versions.count() == 8

    show(5)
    assert told(hook)[3:] == [5]
    assert Incident.objects.get().resolved_at


def test_each_resting_place_is_told_after_twice_the_wait_of_the_last(show, hook):
    show(15, 30, 15, 30)
    show(30)
    assert told(hook)[3:] == [30]
    show(15, 15)
    assert told(hook)[4:] == []
    show(15)
    assert told(hook)[4:] == [15]
    assert hook.events("incident.resolved") == []

    show(15)
    Incident.objects.update(seen_at=Now() - timedelta(hours=2))
    deliver()
    assert hook.types()[6:] == ["incident.resolved"]


def test_the_last_text_is_told_even_if_the_source_is_never_checked_again(show, source, hook):
    show(15, 30, 15, 30)
    Incident.objects.update(seen_at=Now() - timedelta(days=3))
    deliver()
    assert told(hook)[3:] == [30]

    show(15)
    set_archived(source, None, archived=True)
    deliver()
    assert told(hook)[4:] == [15]
    assert Incident.objects.get().resolved_at


def test_the_notice_goes_only_to_those_whose_filters_the_flips_pass(show, mailbox):
    subscribe(add_channel("EMAIL", "fiscal@example.org"), articles=["2"])
    subscribe(add_channel("EMAIL", "rh@example.org"), keywords=["tarifa"])
    show(15, 30, 15, 30)
    assert "instável" in mailbox.to("fiscal@example.org")[-1]["Subject"]
    assert mailbox.to("rh@example.org") == []
