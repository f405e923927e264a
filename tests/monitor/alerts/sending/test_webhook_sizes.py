import json

import pytest

from monitor.models.alerts import Delivery
from tests.support.alerts import deliver, queue, retry
from tests.support.large_changes import add_change, articles
from tests.support.origin import Response


def told(hook):
    return [change for event in hook.events() for change in event["changes"]]


@pytest.mark.parametrize("limit", [1_000_000, 100_000, 5000])
def test_a_large_law_and_a_small_amendment_both_arrive_whatever_the_receiver_takes(source, hook, origin, limit):
    origin.handle("/hook", lambda request: Response(status=413 if len(request.body) > limit else 200))
    law, amendment = add_change(source, articles(3000, 600), "NEW"), add_change(source, articles(2, 600))
    queue(hook.channel, law, amendment)
    deliver()

    large, small = told(hook)
    assert (large["id"], large["abridged"], large["provisions_total"]) == (law.pk, True, 3000)
    assert large["provisions"] == law.provisions[: len(large["provisions"])] != []
    assert large["full_url"].endswith(f"/api/v1/changes/{law.pk}/")
    assert (small["provisions"], small["abridged"]) == (amendment.provisions, False)
    assert limit < 1_000_000 or len(hook.requests) == 2


def test_the_parts_keep_their_order_and_their_ids_across_retries(source, hook):
    hook.channel.max_body_kb, hook.status = 10, 503
    hook.channel.save()
    changes = [add_change(source, articles(3, 1000)) for _ in range(7)]
    queue(hook.channel, *changes[:6])
    queue(hook.channel, changes[6])
    deliver()
    refused = {request.headers["webhook-id"]: json.loads(request.body) for request in hook.requests}
    hook.status = 200
    retry()

    assert {event["id"]: event for event in hook.events()} == refused
    assert [(change["id"], change["abridged"]) for change in told(hook)] == [(each.pk, False) for each in changes]
    assert max(len(request.body) for request in hook.requests) <= 10_000


def test_an_abridged_change_keeps_the_article_that_is_followed(source, hook):
    queue(hook.channel, add_change(source, articles(2000, 600)), matches=[1899])
    deliver()
    assert [provision["article"] for provision in told(hook)[0]["provisions"]] == ["1900"]


def test_a_receiver_that_calls_a_large_body_a_bad_request_gets_a_smaller_one(source, hook, origin):
    origin.handle("/hook", lambda request: Response(status=400 if len(request.body) > 100_000 else 200))
    queue(hook.channel, add_change(source, articles(200, 600)))
    for _ in range(4):
        retry()
    assert told(hook)[0]["abridged"]


def test_a_413_to_everything_ends_in_a_back_off(source, hook, settings):
    settings.DATTA_RETRY_DELAY, hook.status = 600, 413
    queue(hook.channel, add_change(source, articles(100, 600)))
    deliver()
    assert len(hook.requests) < 9
    assert Delivery.objects.values_list("status", "failures").get() == ("PENDING", 1)
