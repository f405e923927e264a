import json
import logging
import threading
from contextlib import suppress
from datetime import timedelta
from unittest import mock

import hypothesis
import pytest
from django.core.exceptions import ValidationError
from django.db.models.functions import Now
from django.utils import timezone
from hypothesis import strategies as st
from lxml import html
from markdown_it import MarkdownIt

from monitor.alerts.routing.reach import nobody_is_told
from monitor.alerts.routing.router import route_closed_runs
from monitor.alerts.sending.sender import Sender
from monitor.alerts.service.channels import delete_channel, prepare_channel, save_channel, send_test
from monitor.alerts.transports import attempt, chat
from monitor.alerts.transports.protocol import Destination, Message
from monitor.alerts.wording import notices
from monitor.models.alerts import Channel, Delivery, Incident
from monitor.net.guard import AddressGuard
from tests.support import engine
from tests.support.alerts import add_channel, deliver, retry, subscribe, sync
from tests.support.norm_pass import run_pass
from tests.support.origin import Response
from tests.support.pages import law
from tests.support.receivers import SECRET, Hook, text_of
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

MARKUP = "tensão <69 kV & >2,3 kV <b>negrito</b> {{ 7*7 }}"
DISCORD, TEAMS = f"discord://{'1' * 24}/{'t' * 64}", "workflows://example.org:443/abc/def"
TEST = Message("1", notices.Notice("Teste", [notices.Section("Teste", [], [])], "http://datta.test/"))


def apprise_url(hook):
    return hook.url.replace("http://", "json://")


@pytest.fixture
def changed(source, origin):
    origin.serve("/lei", law(15))
    return source


def test_an_email_carries_the_change_itself(changed, mailbox, settings):
    subscribe(add_channel("EMAIL", "mailto:fiscal@example.org"))
    sync(changed)

    [message] = mailbox.messages
    change = Delivery.objects.get(status="SENT").changes.get()
    page = html.fromstring(text_of(message, "html"))
    assert message["Subject"].strip() == "[DATTA] Lei nº 1.234, de 2020: Altera o art. 2º"
    assert [page.findtext(f".//{tag}").strip() for tag in ("del", "ins")] == ["30", "15"]
    redline = f"{settings.DATTA_BASE_URL}/admin/ingestion/change/{change.pk}/change/"
    for expected in ("prazo de 30 dias", "prazo de 15 dias", redline, changed.url):
        assert expected in text_of(message)


def test_source_text_stays_text_in_every_channel(source, hook, origin, mailbox):
    room = Hook(origin, "/room")
    subscribe(add_channel("EMAIL", "fiscal@example.org"))
    subscribe(add_channel("APPRISE", apprise_url(room)))
    escaped = MARKUP.replace("&", "&amp;").replace("<", "&lt;")
    origin.serve("/lei", law(f"{escaped} @everyone", title="Lei &lt;i&gt;&#13;&#10;Bcc: x@example.org"))
    sync(source)

    [message] = mailbox.messages
    page = html.fromstring(text_of(message, "html"))
    assert MARKUP in text_of(message)
    assert MARKUP in page.text_content()
    assert not page.xpath("//i | //ins/b")
    assert message["Bcc"] is None
    assert any(MARKUP in provision["new"] for provision in hook.events()[0]["changes"][0]["provisions"])
    assert MARKUP in room.bodies()[0]["message"]
    assert "@everyone" not in room.bodies()[0]["message"]


def test_a_long_change_is_summarised_for_chat_and_whole_in_a_webhook(source, hook, origin, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 2000)
    room = Hook(origin, "/room")
    subscribe(add_channel("APPRISE", apprise_url(room)))
    wording = " ".join(f"condição{number}" for number in range(2000))
    origin.serve("/lei", law(wording))
    sync(source)

    [posted] = room.bodies()
    assert len(posted["message"]) <= 2000
    assert "Art. 2º" in posted["message"]
    assert posted["message"].endswith(source.url)
    assert wording in hook.events()[0]["changes"][0]["provisions"][0]["new"]


@pytest.mark.parametrize(
    "url",
    [
        "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
        DISCORD,
        TEAMS,
        "tgram://123456789:abcdefg_hijklmnop/12345",
        f"twilio://AC{'a' * 32}:{'b' * 32}@15550001111/15550002222",
    ],
)
def test_a_notice_is_one_message_within_each_services_limit(url):
    """Nothing is sent: Apprise is asked how many messages it would need."""
    excerpts = [notices.Excerpt(f"Art. {number}", MARKUP * 20, MARKUP * 21) for number in range(30)]
    link = "http://datta.test/m/1"
    notice = notices.Notice("Assunto", [notices.Section("Lei", ["Altera"], [("Ver", link)], excerpts)] * 3, link)
    service = chat.service_at(url)
    body, form = chat.written_for(service, notice)
    [call] = service._build_send_calls(body=body, body_format=form, overflow="split")
    assert link in call["body"]


@pytest.mark.parametrize("url", [DISCORD, TEAMS])
def test_source_text_is_not_read_as_markdown_and_links_still_work(url):
    line, link = f"{MARKUP} *a* _b_ [clique](http://x.test) `c` &amp;", "http://datta.test/lei_1-a.htm"
    body, _ = chat.written_for(
        chat.service_at(url), notices.Notice("", [notices.Section(line, [], [("Ver", link)])], link)
    )
    shown = html.fromstring(MarkdownIt().render(body))
    assert line in shown.text_content()
    assert [element.tag for element in shown.iterdescendants()] == ["br"]
    assert body.endswith(link)


def test_only_the_refused_recipient_is_retried_and_with_the_same_id(changed, mailbox):
    subscribe(add_channel("EMAIL", "mailto:fiscal@example.org,rh@example.org,eva@example.org"))
    mailbox.refused = {"rh@example.org"}
    sync(changed)
    waiting = Delivery.objects.get(status="PENDING")
    assert (waiting.address, len(mailbox.messages)) == ("rh@example.org", 2)
    assert "550" in waiting.error

    mailbox.refused = set()
    retry()
    assert len(mailbox.messages) == 3
    assert str(waiting.message_id) in mailbox.to("rh@example.org")[0]["Message-ID"]


def test_a_failing_channel_backs_off_is_reported_elsewhere_and_loses_nothing(changed, hook, mailbox, settings):
    settings.DATTA_RETRY_DELAY = 60
    subscribe(add_channel("EMAIL", "fiscal@example.org"), changes=False)
    hook.status = 500
    sync(changed)
    deliver()
    assert len(hook.requests) == 1
    for _ in range(4):
        retry()
    assert hook.channel.deliveries.get().next_attempt_at > timezone.now() + timedelta(minutes=15)
    assert "HTTP 500" in text_of(mailbox.messages[0])

    hook.status = 200
    retry()
    assert {request.headers["webhook-id"] for request in hook.requests[:6]} == {hook.events()[0]["id"]}
    assert Incident.objects.get(kind="CHANNEL_FAILING").resolved_at
    assert ["Resolvido" in message["Subject"] for message in mailbox.messages] == [False, True]


def test_a_message_that_is_always_refused_holds_up_no_other(changed, hook, origin):
    origin.handle("/hook", lambda request: Response(status=200 if b"10 dias" in request.body else 413))
    sync(changed)
    origin.serve("/lei", law(10))
    sync(changed)
    retry()
    assert list(Delivery.objects.order_by("pk").values_list("status", flat=True)) == ["PENDING", "SENT"]


def test_retry_after_is_honoured(changed, hook, origin):
    origin.handle("/hook", lambda request: Response(status=429, headers={"Retry-After": "600"}))
    sync(changed)
    assert Delivery.objects.get().next_attempt_at > timezone.now() + timedelta(minutes=9)


def test_a_hanging_channel_delays_no_other(changed, origin):
    second_arrived, waits = threading.Event(), []
    hanging = origin.handle("/hanging", lambda request: waits.append(second_arrived.wait(10)) or Response())
    healthy = origin.handle("/healthy", lambda request: second_arrived.set() or Response())
    subscribe(add_channel("WEBHOOK", hanging))
    subscribe(add_channel("WEBHOOK", healthy))
    sync(changed)
    assert waits == [True]


def test_a_sender_that_froze_is_replaced_and_cannot_undo_the_delivery(changed, hook):
    engine.sync(changed)
    run_pass()
    route_closed_runs()
    hook.status = 500
    frozen = Sender()
    frozen.dispatch()
    wait_until(lambda: hook.requests and hook.requests[0].status)
    hook.status = 200
    deliver()
    assert len(hook.requests) == 1  # its lease still holds
    assert Delivery.objects.get().next_attempt_at < timezone.now() + timedelta(seconds=28)

    Delivery.objects.update(next_attempt_at=Now())
    deliver()
    frozen.collect(5)
    assert [request.headers["webhook-id"] for request in hook.requests] == [hook.events()[0]["id"]] * 2
    assert Delivery.objects.values_list("status", "error").get() == ("SENT", "")


def test_messages_that_are_slow_to_compose_leave_time_to_renew_the_leases(changed, origin, settings):
    hooks = [Hook(origin, f"/{number}") for number in range(3)]
    for hook in hooks:
        subscribe(add_channel("WEBHOOK", hook.url))
    engine.sync(changed)
    run_pass()
    route_closed_runs()
    settings.DATTA_LEASE_SECONDS = 0.001
    sender = Sender()
    sender.dispatch()
    assert len(sender.in_progress) == 1
    sender.collect(5)
    settings.DATTA_LEASE_SECONDS = 25
    deliver()
    assert [len(hook.requests) for hook in hooks] == [1, 1, 1]


def test_a_corrected_address_gets_what_was_waiting_and_a_deleted_channel_nothing(changed, hook, mailbox):
    channel = add_channel("EMAIL", "anna@example.org")
    subscribe(channel)
    mailbox.refused, hook.status = {"anna@example.org"}, 500
    sync(changed)

    prepare_channel(channel, "fiscal@example.org")
    save_channel(channel, None)
    delete_channel(hook.channel, None)
    deliver()
    assert len(mailbox.to("fiscal@example.org")) == 1
    assert sorted(Delivery.objects.values_list("status", flat=True)) == ["CANCELLED", "SENT"]


def test_a_webhook_follows_no_redirect_and_its_address_is_never_logged(db, origin, caplog):
    caplog.set_level(logging.DEBUG)
    url = origin.serve("/t0ps3cret", "", 307, headers={"Location": "/elsewhere"})
    for channel in (add_channel("WEBHOOK", url), add_channel("APPRISE", url.replace("http:", "json:"))):
        [delivery] = send_test(channel, None)
        assert delivery.status == "FAILED"
        assert "t0ps3cret" not in json.dumps([delivery.error, list(Channel.objects.values())], default=str)
    assert not origin.requests("/elsewhere")
    assert "t0ps3cret" not in caplog.text


def test_the_address_really_dialled_is_checked(origin, mailbox, settings):
    room = Hook(origin)
    destinations = [
        Destination("APPRISE", apprise_url(room)),
        Destination("EMAIL", mailbox.url, address="a@example.org"),
    ]
    assert [attempt(destination, TEST) for destination in destinations] == [None, None]

    settings.DATTA_ALLOWED_NETWORKS = ()
    for destination in destinations:
        assert "DATTA_ALLOWED_NETWORKS" in str(attempt(destination, TEST))
    assert (len(room.requests), len(mailbox.messages)) == (1, 1)


@pytest.mark.parametrize(
    ("kind", "url"),
    [
        ("WEBHOOK", "http://127.0.0.1/hook"),
        ("WEBHOOK", "file:///nothing"),
        ("APPRISE", "json://127.0.0.1/hook"),
        ("APPRISE", "ntfy://localhost/topic"),
        ("APPRISE", "syslog://"),
        ("APPRISE", "dbus://"),
        ("APPRISE", "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ?template=/nothing"),
        ("APPRISE", "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ?%74emplate%20=/nothing"),
        ("APPRISE", "unknown://x"),
        ("APPRISE", "json://["),
        ("EMAIL", "mailto:"),
        ("EMAIL", "fiscal@example.org, rh"),
        ("EMAIL", "fiscal@example.org%0ABcc:x"),
        ("EMAIL", "smtp://127.0.0.1?to=fiscal@example.org"),
    ],
)
def test_a_bad_or_internal_address_is_refused_on_save(kind, url, settings):
    settings.DATTA_ALLOWED_NETWORKS = ()
    with pytest.raises(ValidationError) as refusal:
        prepare_channel(Channel(name="Equipe", kind=kind), url)
    assert list(refusal.value.message_dict) == ["url"]


PIECES = st.sampled_from(
    [*"/:@?&=%[],. é\\#-", "a", "127.0.0.1", "a" * 70, "99999", "%00", "to=", "a@example.org", "\n"]
)
STARTS = st.sampled_from(
    ["", "mailto:", "smtp://", "http://", "json://", "slack://", "tgram://", "ntfy://", "matrix://"]
)


@hypothesis.settings(derandomize=True, max_examples=300, deadline=None)
@hypothesis.given(st.sampled_from(Channel.Kind.values), STARTS, st.lists(PIECES, max_size=8).map("".join))
def test_any_address_is_either_kept_or_refused_with_a_reason(kind, start, rest):
    channel = Channel(name="Equipe", kind=kind)
    with mock.patch.object(AddressGuard, "_look_up", return_value=["127.0.0.1"]), suppress(ValidationError):
        prepare_channel(channel, start + rest)
        assert channel.url == (start + rest).strip()


def test_it_is_known_when_an_incident_would_reach_nobody(changed, origin, settings):
    settings.DATTA_EMAIL_URL = ""
    assert "Nenhum canal" in nobody_is_told()
    subscribe(add_channel("EMAIL", "fiscal@example.org"), changes=False)
    assert "DATTA_EMAIL_URL" in nobody_is_told()
    hook = Hook(origin)
    subscribe(add_channel("WEBHOOK", hook.url))
    assert nobody_is_told() == ""

    hook.status = 500
    sync(changed)
    for _ in range(4):
        retry()
    assert "falhando" in nobody_is_told()


def test_a_receiver_that_answers_at_length_has_received(origin):
    url = origin.serve("/echo", "x" * 2_000_000)
    assert attempt(Destination("WEBHOOK", url, SECRET), Message("1", body=b"{}")) is None


def test_a_receiver_back_from_an_outage_gets_its_messages_in_order(changed, hook, origin, settings):
    settings.DATTA_RETRY_DELAY = 600
    hook.status = 503
    sync(changed)
    hook.status = 200
    origin.serve("/lei", law(10))
    sync(changed)
    assert [event["changes"][0]["provisions"][0]["new"][-8:] for event in hook.events()] == ["15 dias.", "10 dias."]
