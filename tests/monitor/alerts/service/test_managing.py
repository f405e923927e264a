"""Channels, subscriptions, feeds and the log, through the API and the admin."""

import re
from urllib.parse import urlsplit

import pytest
from django.test import Client
from lxml import etree, html
from standardwebhooks import Webhook

from audit.models import AuditEvent
from monitor.accounts.service import create_user
from monitor.models.alerts import Channel, Delivery, Incident, Subscription
from monitor.sources.service import context_named
from tests.support.alerts import deliver, subscribe, sync
from tests.support.pages import law
from tests.support.receivers import Hook

ATOM = {"a": "http://www.w3.org/2005/Atom"}


class Person(Client):
    def __init__(self, role, name=None):
        super().__init__()
        self.user, _ = create_user(name or role, role, email=f"{name or role}@example.org")
        self.force_login(self.user)

    def api(self, method, path, body=None):
        return getattr(self, method)(f"/api/v1/{path}", body or {}, content_type="application/json")


@pytest.fixture
def admin(transactional_db):
    return Person("admin")


def test_a_channel_and_a_subscription_are_all_it_takes(admin, source, origin):
    hook = Hook(origin, "/s3cret")
    created = admin.api("post", "channels/", {"name": "ERP", "kind": "WEBHOOK", "url": hook.url}).json()
    assert admin.api("post", "subscriptions/", {"channel": created["id"]}).status_code == 201
    origin.serve("/lei", law(15))
    sync(source)

    [request] = hook.requests
    event = Webhook(created["secret"]).verify(request.body, dict(request.headers))
    assert event["changes"] == [admin.api("get", f"changes/{event['changes'][0]['id']}/").json()]
    [logged] = admin.api("get", f"deliveries/?change={event['changes'][0]['id']}").json()["results"]
    assert (logged["status"], logged["message_id"]) == ("SENT", event["id"])

    pages = ["/api/v1/channels/", "/admin/alerts/channel/", f"/admin/alerts/channel/{created['id']}/change/"]
    shown = "".join(admin.get(page).text for page in pages) + str(list(AuditEvent.objects.values()))
    assert shown.count("ERP") >= 4
    assert "s3cret" not in shown
    assert created["secret"] not in shown


def test_renaming_a_channel_keeps_its_secrets(admin, hook):
    assert admin.api("patch", f"channels/{hook.channel.pk}/", {"name": "Novo"}).json()["name"] == "Novo"
    assert admin.api("patch", f"channels/{hook.channel.pk}/", {"kind": "EMAIL"}).status_code == 400
    assert admin.api("patch", f"channels/{hook.channel.pk}/", {"secret": "curto"}).status_code == 400
    assert admin.post(f"/admin/alerts/channel/{hook.channel.pk}/change/", {"name": "Outro"}).status_code == 302
    assert admin.api("post", f"channels/{hook.channel.pk}/test/").json()[0]["status"] == "SENT"
    assert hook.types() == ["test"]


def test_each_role_may_do_only_its_part(hook, source, origin):
    viewer, curator = Person("viewer"), Person("curator")
    origin.serve("/lei", law(15))
    sync(source)
    channel, delivery = hook.channel.pk, Delivery.objects.get().pk
    expected = [
        ("post", "channels/", {"name": "X", "kind": "EMAIL", "url": "a@example.org"}, 403, 403),
        ("post", f"channels/{channel}/test/", None, 403, 403),
        ("delete", f"channels/{channel}/", None, 403, 403),
        ("get", "channels/", None, 403, 200),
        ("post", "subscriptions/", {"channel": channel}, 403, 201),
        ("post", "subscriptions/", {"keywords": ["tarifa"]}, 201, 201),
        ("patch", f"subscriptions/{hook.subscription.pk}/", {"enabled": False}, 404, 200),
        ("post", f"deliveries/{delivery}/retry/", None, 403, 200),
        ("get", f"incidents/?connection={source.pk}&open=true", None, 200, 200),
    ]
    for method, path, body, *statuses in expected:
        assert [person.api(method, path, body).status_code for person in (viewer, curator)] == statuses, path
    own = viewer.api("get", "subscriptions/").json()["results"]
    assert [subscription["via"] for subscription in own] == ["EMAIL"]
    assert curator.api("get", f"subscriptions/{own[0]['id']}/").status_code == 404
    assert viewer.api("patch", f"subscriptions/{own[0]['id']}/", {"channel": channel}).status_code == 403
    assert curator.post(f"/admin/alerts/channel/{channel}/test/").status_code == 403
    assert viewer.post(f"/admin/alerts/delivery/{delivery}/cancel/").status_code == 403

    deliver()
    first, second = hook.events()
    assert first["id"] == second["id"]


def test_a_subscription_that_could_never_match_is_refused(admin, source):
    mistakes = {
        "articles": {"articles": ["quinto"]},
        "keywords": {"keywords": ['""']},
        "context": {"connection": source.pk, "context": context_named("Outro").pk},
        "changes": {"changes": False, "incidents": False},
        "non_field_errors": {"via": "CHANNEL"},
    }
    for field, body in mistakes.items():
        assert list(admin.api("post", "subscriptions/", body).json()) == [field]


def test_a_feed_shows_changes_and_incidents_until_its_address_is_revoked(source, origin):
    viewer, anyone = Person("viewer"), Client()
    created = viewer.api("post", "subscriptions/", {"via": "FEED", "articles": ["2"]}).json()
    address = urlsplit(created["feed_url"]).path
    for body, status in ((law("&lt;b&gt;15"), 200), (law("&lt;b&gt;15").replace("anual", "mensal"), 200), ("", 403)):
        origin.serve("/lei", body, status)
        sync(source)

    incident, change = etree.fromstring(anyone.get(address).content).findall("a:entry", ATOM)
    assert incident.findtext("a:title", namespaces=ATOM).startswith("Incidente")
    assert "<b>15" in html.fromstring(change.findtext("a:summary", namespaces=ATOM)).text_content()
    assert not Delivery.objects.exists()

    renewed = urlsplit(viewer.api("post", f"subscriptions/{created['id']}/feed/").json()["feed_url"]).path
    assert [anyone.get(path).status_code for path in (address, renewed)] == [404, 200]
    viewer.post(f"/admin/alerts/subscription/{created['id']}/revoke_feed/")
    assert anyone.get(renewed).status_code == 404


def test_an_admin_sets_up_a_webhook_on_screen(admin, origin):
    hook = Hook(origin)
    refused = admin.post("/admin/alerts/channel/add/", {"name": "ERP", "kind": "WEBHOOK", "url": "ftp://s3cret"})
    assert "deve começar com http" in refused.text
    assert 'value="ftp://s3cret"' in refused.text  # so that a typo can be corrected

    created = admin.post("/admin/alerts/channel/add/", {"name": "ERP", "kind": "WEBHOOK", "url": hook.url}, follow=True)
    channel = Channel.objects.get()
    assert re.search(r"whsec_[^<]+", created.text)[0] == channel.secret
    assert "Teste entregue" in admin.post(f"/admin/alerts/channel/{channel.pk}/test/", follow=True).text

    form = {"receive": channel.pk, "frequency": "DAILY", "changes": "on", "enabled": "on"}
    assert "não é o endereço" in admin.post("/admin/alerts/subscription/add/", form | {"articles": "x"}).text
    admin.post("/admin/alerts/subscription/add/", form | {"articles": "art. 5º, 300-a", "keywords": "a, b\r\ne-CAC"})
    assert Subscription.objects.values_list("channel", "articles", "keywords").get() == (
        channel.pk,
        ["Art. 5º", "Art. 300-A"],
        ["a, b", "e-CAC"],
    )
    admin.post(f"/admin/alerts/channel/{channel.pk}/delete/", {"post": "yes"})
    assert not Channel.objects.exists()


def test_a_viewer_sees_their_own_alerts_on_screen(source, hook, origin, mailbox):
    fiscal, rh = Person("viewer", "fiscal"), Person("viewer", "rh")
    subscription = subscribe(owner=fiscal.user)
    for status in (200, 403):
        origin.serve("/lei", law(15), status)
        sync(source)
    own = Delivery.objects.get(user=fiscal.user, kind="CHANGES")
    expected = {
        "subscription/": "Todas as fontes",
        f"subscription/add/?connection={source.pk}": "fiscal@example.org",
        f"subscription/{subscription.pk}/change/": "Criar um feed",
        "delivery/": "Entregue",
        f"delivery/{own.pk}/change/": "Altera o art. 2º",
        "incident/?open=1": "bloqueia",
        f"incident/{Incident.objects.get().pk}/change/": "O que fazer",
    }
    for path, text in expected.items():
        assert text in fiscal.get(f"/admin/alerts/{path}").text, path
    assert rh.get(f"/admin/alerts/delivery/{own.pk}/change/").status_code == 404
    assert fiscal.get("/admin/alerts/channel/").status_code == 403


def test_a_shared_subscription_made_personal_is_the_editors_and_shows_no_one_elses_address(admin, hook):
    curator, shared = Person("curator"), subscribe(hook.channel, owner=admin.user)
    assert admin.user.email not in curator.get(f"/admin/alerts/subscription/{shared.pk}/change/").text
    mine = curator.api("patch", f"subscriptions/{shared.pk}/", {"channel": None}).json()
    assert (mine["owner"], mine["via"]) == ("curator", "EMAIL")


def test_a_subscription_turned_into_a_feed_gets_an_address(admin):
    path = f"subscriptions/{admin.api('post', 'subscriptions/', {}).json()['id']}/"
    assert admin.api("patch", path, {"via": "FEED"}).json()["feed_url"]
    admin.api("delete", f"{path}feed/")
    assert not admin.api("patch", path, {"keywords": ["tarifa"]}).json()["feed_url"]
