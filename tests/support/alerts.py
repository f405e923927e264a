"""Runs the alerts' own loop in the test's process."""

from django.contrib.auth.models import User

from monitor.alerts import shifts
from monitor.alerts.calls import SWEPT_KEY
from monitor.alerts.channels import prepare_channel, save_channel
from monitor.alerts.models import Channel, Delivery, Subscription
from monitor.alerts.retries import hurry
from monitor.alerts.subscriptions import save_subscription
from monitor.outside import redis_client
from tests.support import engine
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
    """One shift, with the sweep that is otherwise made once a minute."""
    redis_client().delete(SWEPT_KEY)
    shifts.work()


def retry():
    hurry(Delivery.objects.all())
    deliver()


def sync(source):
    run = engine.sync(source)
    deliver()
    return run
