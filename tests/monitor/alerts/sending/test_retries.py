"""When a failed message is tried again, and what people are told about it."""

import json
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from monitor.alerts.routing import router
from monitor.alerts.sending.sender import Sender
from monitor.alerts.service.channels import prepare_channel, save_channel, send_test
from monitor.alerts.service.subscriptions import cancel_delivery, retry_delivery
from monitor.models.alerts import Delivery, Incident
from tests.support.alerts import add_channel, deliver, let_pass, queue, retry, stated_wait, subscribe, sync
from tests.support.large_changes import add_change, articles
from tests.support.origin import Response
from tests.support.pages import law
from tests.support.receivers import Hook
from tests.support.screens import Visitor, at
from tests.support.waiting import wait_until


@pytest.fixture
def post(source, hook, settings):
    settings.DATTA_RETRY_DELAY = 100
    return lambda summary="": queue(hook.channel, add_change(source, articles(1, 20), summary=summary))


@pytest.fixture
def other(hook, origin):
    """A second webhook, which hears of the first one's trouble."""
    receiver = Hook(origin, "/other")
    subscribe(add_channel("WEBHOOK", receiver.url), changes=False)
    return receiver


@pytest.mark.parametrize("waiting", [2, 12])
def test_waits_double_however_many_messages_wait_and_their_order_is_kept(post, hook, waiting):
    hook.status = 503
    ids = [str(post().message_id) for _ in range(waiting)]
    deliver()
    for rounds, expected in enumerate((100, 200, 400, 800)):
        assert stated_wait() == pytest.approx(expected, abs=20)
        let_pass(expected - 30)
        deliver()
        assert len(hook.requests) == waiting + 2 * rounds
        let_pass(30)
        deliver()

    hook.status = 200
    let_pass(1600)
    deliver()
    assert [event["id"] for event in hook.events()] == ids


def test_new_messages_neither_lengthen_nor_restart_the_wait(post, hook):
    hook.status = 503
    for _ in range(8):
        post()
        deliver()
    assert stated_wait() == pytest.approx(100, abs=20)
    assert not Incident.objects.exists()


def test_a_message_that_arrives_during_a_retry_after_waits_for_it(post, hook, origin):
    origin.handle("/hook", lambda request: Response(status=429, headers={"Retry-After": "600"}))
    for _ in range(3):
        post()
        deliver()
    assert len(hook.requests) == 1
    assert stated_wait() == pytest.approx(600, abs=20)


@pytest.mark.parametrize("status", [422, 500, 503])
@pytest.mark.parametrize("by_hand", [False, True])
def test_a_message_that_always_fails_keeps_no_other_from_its_retry(post, hook, origin, status, by_hand):
    answers = iter([503, 200])
    origin.handle("/hook", lambda request: Response(status=status if b"ruim" in request.body else next(answers)))
    admin, refused, second = Visitor("ana", "admin"), post("ruim"), post()
    deliver()
    if by_hand:
        admin.submit(at("alerts_delivery_retry", second))
    else:
        let_pass(100)
    deliver()
    assert dict(Delivery.objects.values_list("pk", "status")) == {refused.pk: "PENDING", second.pk: "SENT"}
    assert admin.open(at("alerts_channel_changelist")).texts(".field-health") == ["Falhou"]


def test_an_answer_from_the_old_address_does_not_hold_back_a_corrected_channel(post, hook, origin):
    hook.status, corrected, sender = 410, Hook(origin, "/new"), Sender()
    post()
    sender.dispatch()
    prepare_channel(hook.channel, corrected.url)
    save_channel(hook.channel, None)
    sender.collect(10)
    assert corrected.types() == ["changes"]
    assert not Incident.objects.exists()


@pytest.mark.parametrize("mended_by", ["address", "test"])
def test_a_410_disables_a_webhook_until_it_is_mended_and_loses_nothing(post, hook, other, mended_by, admin_user):
    hook.status = 410
    for _ in range(2):
        waiting = post()
        retry()
    assert len(hook.requests) == 1
    assert "410" in other.events("incident.opened")[0]["incident"]["detail"]
    with pytest.raises(ValidationError, match="desativado"):
        retry_delivery(Delivery.objects.get(pk=waiting.pk), admin_user)

    hook.status = 200
    hook.channel.refresh_from_db()
    if mended_by == "test":
        send_test(hook.channel, None)
    else:
        prepare_channel(hook.channel, hook.url)
        save_channel(hook.channel, None)
    deliver()
    assert len(hook.events("changes")) == 2
    assert other.types() == ["incident.opened", "incident.resolved"]


def test_cancelling_what_is_stuck_is_no_recovery_but_a_later_delivery_is(post, hook, other, admin_user):
    hook.status, stuck = 503, post()
    for _ in range(5):
        retry()
    cancel_delivery(stuck, admin_user)
    deliver()
    assert (other.types(), Incident.objects.get().resolved_at) == (["incident.opened"], None)

    hook.status = 200
    send_test(hook.channel, None)
    deliver()
    assert other.types() == ["incident.opened", "incident.resolved"]


def test_cancelling_the_one_message_that_a_working_channel_refuses_ends_it_quietly(post, origin, other, admin_user):
    origin.handle("/hook", lambda request: Response(status=422 if b"ruim" in request.body else 200))
    stuck = post("ruim")
    for _ in range(5):
        retry()
    post()
    deliver()
    cancel_delivery(stuck, admin_user)
    deliver()
    assert other.types() == ["incident.opened"]
    assert Incident.objects.get().resolved_at


def test_a_digest_leaves_by_the_clock(source, origin, monkeypatch):
    hook = Hook(origin)
    subscribe(add_channel("WEBHOOK", hook.url), frequency="DAILY")
    eight_o_clock = []

    def soon(frequency, now):
        eight_o_clock.append(timezone.now() + timedelta(seconds=1))
        return eight_o_clock[0]

    monkeypatch.setattr(router, "digest_time", soon)
    monkeypatch.setattr(router.waking, "call", deliver)  # in place of the worker that the tick wakes
    origin.serve("/lei", law(15))
    sync(source)
    wait_until(lambda: router.waking.call_if_needed() or hook.requests)
    digest = Delivery.objects.get(kind="DIGEST", status="SENT", attempts=1)
    assert digest.attempted_at >= eight_o_clock[0]
    assert json.loads(hook.requests[0].body)["changes"][0]["summary"] == "Altera o art. 2º"
