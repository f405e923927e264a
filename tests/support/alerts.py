"""Runs the alerts' own loop in the test's process."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import F, Min
from django.utils import timezone

from monitor.alerts import worker
from monitor.alerts.routing import reach
from monitor.alerts.sending.retries import hurry, pending
from monitor.alerts.service.channels import prepare_channel, save_channel
from monitor.alerts.service.subscriptions import save_subscription
from monitor.alerts.waking import SWEPT_KEY
from monitor.common.clients import redis_client
from monitor.models.alerts import Channel, Delivery, DeliveryItem, Subscription
from tests.support import engine
from tests.support.norm_pass import run_pass
from tests.support.receivers import SECRET


def add_channel(kind, url, name="Equipe"):
    channel = Channel(name=name, kind=kind)
    prepare_channel(channel, url, SECRET if kind == "WEBHOOK" else "")
    save_channel(channel, None)
    return channel


def subscribe(channel=None, owner=None, **values):
    owner = owner or User.objects.get_or_create(username="root", defaults={"is_superuser": True})[0]
    subscription = Subscription(owner=owner, channel=channel, **({"via": "CHANNEL"} if channel else {}) | values)
    save_subscription(subscription, owner)
    return subscription


def deliver():
    """Run the worker until it is idle, with the sweep that is otherwise made once a minute."""
    run_pass()
    redis_client().delete(SWEPT_KEY)
    worker.work()


def retry():
    hurry(Delivery.objects.all())
    deliver()


def queue(channel, *changes, matches=None):
    """One message with these changes, as routing would leave it."""
    [recipient] = reach.of_channel(channel)
    delivery = recipient.delivery(Delivery.Kind.CHANGES)
    delivery.save()
    DeliveryItem.objects.bulk_create(DeliveryItem(delivery=delivery, change=each, matches=matches) for each in changes)
    return delivery


def let_pass(seconds):
    """Age every delivery, since the database's clock cannot be moved."""
    times = ("created_at", "next_attempt_at", "attempted_at", "quiet_until")
    Delivery.objects.update(**{name: F(name) - timedelta(seconds=seconds) for name in times})


def stated_wait():
    """Seconds until the next attempt that the log shows."""
    return (pending().aggregate(next=Min("next_attempt_at"))["next"] - timezone.now()).total_seconds()


def sync(source):
    run = engine.sync(source)
    deliver()
    return run
