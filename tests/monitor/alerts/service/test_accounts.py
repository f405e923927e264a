"""What deactivating someone, or changing her address, does to alerts."""

from importlib import import_module
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.test import Client

from monitor.accounts.service import create_user
from monitor.alerts.service.subscriptions import retry_delivery, set_feed
from monitor.models.alerts import Delivery, Incident, Subscription
from tests.support.alerts import deliver, let_pass, retry, subscribe, sync
from tests.support.pages import law

DAY = 86_400


@pytest.fixture
def eva(transactional_db):
    return create_user("eva", "curator", email="eva@example.org")[0]


def edit(user, **values):
    vars(user).update(values)
    user.save()


def read(url):
    return Client().get(urlsplit(url).path)


@pytest.mark.parametrize("values", [{"is_active": False}, {"email": ""}])
def test_her_digest_and_her_bounces_are_cancelled_for_good(eva, source, origin, mailbox, values):
    subscribe(owner=eva)
    subscribe(owner=eva, frequency="DAILY")
    mailbox.refused = {eva.email}
    origin.serve("/lei", law(15))
    sync(source)
    for _ in range(4):
        retry()
    edit(eva, **values)
    with pytest.raises(ValidationError):
        retry_delivery(Delivery.objects.first(), eva)

    mailbox.refused = set()
    edit(eva, is_active=True, email="eva@example.org")
    let_pass(DAY)
    deliver()
    assert mailbox.messages == []
    assert [delivery.status for delivery in Delivery.objects.all()] == ["CANCELLED"] * 2


def test_an_account_deactivated_behind_the_programs_back_gets_nothing_either(eva, source, origin, mailbox):
    subscribe(owner=eva, frequency="DAILY")
    origin.serve("/lei", law(15))
    sync(source)
    User.objects.update(is_active=False)
    let_pass(DAY)
    deliver()
    assert (mailbox.messages, Delivery.objects.get().status) == ([], "CANCELLED")


def test_mail_follows_a_corrected_address_at_once_and_the_log_names_it(eva, source, origin, mailbox, settings):
    settings.DATTA_RETRY_DELAY, mailbox.refused = 600, {eva.email}
    subscribe(owner=eva)
    origin.serve("/lei", law(15))
    sync(source)
    edit(eva, email="eva.lima@example.org")
    deliver()
    assert [message["To"] for message in mailbox.messages] == [Delivery.objects.get().address] == [eva.email]


def test_the_addresses_she_created_stop_and_the_team_is_told_while_the_others_go_on(eva, hook, source, origin):
    root = hook.subscription.owner
    own, teams, set_up_by_her = subscribe(owner=eva, via="FEED"), hook.subscription, subscribe(hook.channel, eva)
    set_feed(teams, eva, enabled=True)
    set_feed(set_up_by_her, root, enabled=True)
    urls = [each.feed_url for each in (own, teams, set_up_by_her)]
    for is_active in (False, True):
        edit(eva, is_active=is_active)
        assert [read(url).status_code for url in urls] == [404, 404, 200]

    origin.serve("/lei", law(15))
    sync(source)
    assert [event["incident"]["kind"] for event in hook.events("incident.opened")] == ["FEED_REVOKED"]
    set_feed(teams, root, enabled=True)
    assert "Altera o art. 2º" in read(teams.feed_url).text
    assert Incident.objects.get().resolved_at


def test_the_upgrade_names_each_feeds_issuer_and_keeps_a_failing_channels_incident(eva, hook, source, origin, settings):
    migration = import_module("monitor.alerts.migrations.0004_fill_retries_and_feed_issuers")
    own = subscribe(via="FEED")
    set_feed(hook.subscription, eva, enabled=True)
    settings.DATTA_RETRY_DELAY, hook.status = 600, 503
    origin.serve("/lei", law(15))
    sync(source)
    for _ in range(4):
        retry()
    User.objects.filter(pk=eva.pk).update(is_active=False)
    Subscription.objects.update(feed_issued_by=None)
    Delivery.objects.update(failures=0, failure="", attempted_at=None)
    Incident.objects.update(state={"lanes": [Delivery.objects.get().lane]})

    migration.keep_back_offs(apps, None)
    migration.name_feed_issuers(apps, None)
    deliver()
    feeds = set(Subscription.objects.values_list("pk", "feed_issued_by", "feed_revoked"))
    assert feeds == {(own.pk, own.owner_id, False), (hook.subscription.pk, eva.pk, True)}
    assert (Incident.objects.get().resolved_at, Delivery.objects.get().failures) == (None, 5)
