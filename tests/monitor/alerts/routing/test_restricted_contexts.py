"""Who is told of what happens in a restricted context."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.legislative import records
from ingestion.legislative.storing import RecordStore
from monitor.accounts.memberships import set_access, set_membership
from monitor.alerts.clipping.closing import close_due_clippings
from monitor.alerts.incidents.batch import incident_batch
from monitor.alerts.norms.reminders import remind_of_dates
from monitor.alerts.routing.router import route_closed_runs
from monitor.alerts.sending import sender
from monitor.alerts.service.problems import Problems
from monitor.alerts.service.subscriptions import retry_delivery, save_subscription, set_feed
from monitor.alerts.transports.protocol import SendError
from monitor.models import Connection, Detection, Run
from monitor.models.alerts import Delivery, DeliveryItem, EffectReminder, Incident, Subscription
from monitor.models.norms import Amendment, Citation, Norm
from monitor.norms import calendar, texts
from monitor.norms.service import add_name, norm_named
from monitor.sources.service import context_named, ensure_source
from monitor.triage.models import SubscriptionMatch
from tests.support.alerts import add_channel, deliver, let_pass, subscribe
from tests.support.api import API, api_as, user_as
from tests.support.norm_pass import LAW, PRESIDENT, act, capture, law, run_pass
from tests.support.pages import paragraphs
from tests.support.receivers import Hook, text_of

pytestmark = pytest.mark.slow

SECRET = "xyzzy"


class Company:
    """An open source with a law, and a restricted one. Marta is a member, and Otto is not."""

    def __init__(self, mailbox):
        self.mailbox = mailbox
        self.marta, self.otto = person("marta"), person("otto")
        self.open, self.closed = (
            ensure_source(None, url=f"http://127.0.0.1:9/{name}", context=context_named(name))[0]
            for name in ("aberto", SECRET)
        )
        Run.objects.update(status="COMPLETED", assessed=True, finished_at=timezone.now())
        self.context = self.closed.context
        set_access(self.context, None, members=[self.marta])
        capture(self.open, "lei", law(), baseline=True, at=timezone.now() - timedelta(30))
        run_pass()

    def publish(self, source, html=None, key="aviso"):
        change = capture(source, key, html or paragraphs(f"Aviso de {source.context} sobre prazos de resposta."))
        run = source.runs.create(trigger="MANUAL", status="COMPLETED", assessed=True, finished_at=timezone.now())
        Detection.objects.create(run=run, change=change)
        run_pass()
        route_closed_runs()
        return change

    def mail(self, name):
        deliver()
        return "\n".join(each["Subject"] + text_of(each) for each in self.mailbox.to(f"{name}@example.org"))

    def remove_marta(self):
        set_membership(self.context, self.marta, None, member=False)


def person(name):
    User.objects.filter(pk=user_as("curator", name).pk).update(email=f"{name}@example.org")
    return User.objects.get(username=name)


@pytest.fixture
def company(db, mailbox):
    return Company(mailbox)


def test_only_members_hear_of_changes_and_incidents(company):
    for user in (company.marta, company.otto):
        subscribe(owner=user)
    company.publish(company.closed)
    with incident_batch() as batch:
        batch.report(Incident(topic="falha", kind="DRIFT", connection=company.closed, title=SECRET))
    company.publish(company.open)
    assert "aberto" in company.mail("otto")
    assert SECRET not in company.mail("otto")
    assert f"Aviso de {SECRET}" in company.mail("marta")
    assert Incident.objects.get().deliveries.get().user == company.marta
    assert Delivery.objects.filter(user=company.otto).count() == 1


@pytest.mark.parametrize("frequency", ["SYNC", "DAILY", "WEEKLY"])
def test_a_removed_member_gets_none_of_what_was_queued_and_all_the_rest(company, frequency):
    subscribe(owner=company.marta, frequency=frequency)
    company.publish(company.closed)
    news = company.publish(company.open)
    company.remove_marta()
    let_pass(8 * 86_400)
    assert "Aviso de aberto" in company.mail("marta")
    assert SECRET not in company.mail("marta")
    assert [each.change for each in DeliveryItem.objects.filter(delivery__status="SENT")] == [news]
    assert not Delivery.objects.undelivered().exists()


def test_what_was_queued_while_the_context_was_open_is_withheld_and_cannot_be_sent_again(company):
    set_access(company.context, None, restricted=False)
    subscribe(owner=company.otto)
    company.publish(company.closed)
    set_access(company.context, None, members=[company.marta])
    assert company.mail("otto") == ""
    retry_delivery(Delivery.objects.get(status="CANCELLED"), user_as("admin"))
    assert company.mail("otto") == ""


def test_a_shared_channel_hears_only_while_a_member_names_the_context(company, origin):
    everything, named = Hook(origin, "/todos"), Hook(origin, "/juridico")
    subscribe(add_channel("WEBHOOK", everything.url), company.otto)
    subscription = subscribe(add_channel("WEBHOOK", named.url), company.marta, connection=company.closed)
    company.publish(company.closed)
    deliver()
    assert (everything.types(), named.types()) == ([], ["changes"])

    company.publish(company.closed, key="na-fila")
    company.remove_marta()
    company.publish(company.closed, key="depois")
    deliver()
    assert named.types() == ["changes"]
    assert [each.code for each in Problems().of(subscription)] == ["OWNER_NOT_MEMBER"]

    save_subscription(subscription, user_as("admin"))
    company.publish(company.closed, key="retomada")
    deliver()
    assert (everything.types(), named.types()) == ([], ["changes"] * 2)


def test_a_plain_webhook_gets_all_that_its_owner_sees(company, origin):
    hooks = {user: Hook(origin, f"/{user}") for user in (user_as("admin"), company.marta, company.otto)}
    for user, hook in hooks.items():
        subscribe(add_channel("WEBHOOK", hook.url, str(user)), user)
    company.publish(company.closed)
    deliver()
    assert [len(hook.types()) for hook in hooks.values()] == [1, 1, 0]
    company.publish(company.closed, key="na-fila")
    company.remove_marta()
    deliver()
    assert [len(hook.types()) for hook in hooks.values()] == [2, 1, 0]


@pytest.mark.parametrize(("edit", "is_told"), [("channel", False), ("context", False), ("minor", True)])
def test_a_non_member_who_redirects_or_widens_a_webhook_gains_nothing(company, origin, edit, is_told):
    hook = Hook(origin, "/otto")
    his, other = add_channel("WEBHOOK", hook.url), add_channel("WEBHOOK", Hook(origin, "/outro").url, "Outro")
    scope = {"context": company.open.context} if edit == "context" else {}
    subscription = subscribe(other if edit == "channel" else his, company.marta, **scope)
    body = {edit: {"channel": his.pk, "context": None, "minor": True}[edit]}
    assert api_as("curator", "otto").patch(f"{API}subscriptions/{subscription.pk}/", body).status_code == 200
    company.publish(company.closed)
    deliver()
    assert bool(hook.types()) is is_told


def test_members_are_warned_of_what_a_channel_leaves_out(company):
    channel = add_channel("EMAIL", "mailto:todos@example.org")
    address = f"{API}subscriptions/{subscribe(channel, company.marta).pk}/"
    marta, otto = api_as("curator", "marta"), api_as("curator", "otto")
    [problem] = marta.get(address).json()["problems"]
    assert (problem["code"], SECRET in problem["message"]) == ("RESTRICTED_LEFT_OUT", True)
    assert otto.get(address).json()["problems"] == []
    subscribe(channel, company.marta, context=company.context)
    assert marta.get(address).json()["problems"] == []


def test_a_mailbox_in_two_channels_gets_what_either_may_tell(company):
    subscribe(add_channel("EMAIL", "mailto:juridico@example.org"))
    subscribe(add_channel("EMAIL", "mailto:juridico@example.org", "Jurídico"), company.marta, context=company.context)
    subscribe(add_channel("EMAIL", "mailto:todos@example.org", "Todos"))
    company.publish(company.closed)
    assert (SECRET in company.mail("juridico"), company.mail("todos")) == (True, "")


def test_a_feed_shows_what_its_owner_sees_now_and_a_shared_one_only_what_is_open(company):
    whole = subscribe(owner=company.marta, via="FEED")
    narrow = subscribe(owner=company.marta, via="FEED", context=company.context)
    shared = subscribe(add_channel("WEBHOOK", "http://127.0.0.1:9/"), company.marta, context=company.context)
    set_feed(shared, company.marta, enabled=True)
    company.publish(company.closed)

    def read(url):
        answer = Client().get(url)
        return answer.status_code, SECRET in answer.text

    assert [read(each.feed_url) for each in (whole, narrow, shared)] == [(200, True), (200, True), (404, False)]
    known_to_others = shared.feed_url
    shared.channel, shared.via = None, "FEED"
    save_subscription(shared, company.marta)
    assert (read(known_to_others), read(shared.feed_url)) == ((404, False), (200, True))
    company.remove_marta()
    addresses = (whole.feed_url, narrow.feed_url, narrow.calendar_url)
    assert [read(url) for url in addresses] == [(200, False), (404, False), (404, False)]


def test_an_act_that_a_restricted_source_shows_first_is_still_news_to_the_others(company):
    subscribe(owner=company.otto, norm=norm_named(LAW), impact=True)
    company.publish(company.closed, act({2: f"20 {SECRET}"}))
    assert company.mail("otto") == ""
    company.publish(company.open, act({2: 20}))
    assert "20 dias" in company.mail("otto")
    assert SECRET not in company.mail("otto")


@pytest.mark.parametrize("frequency", ["SYNC", "DAILY"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_member_is_told_once_of_an_act_that_both_sides_show(company, frequency, order):
    capture(company.open, "politica", paragraphs(f"Cumprimos o art. 2º da {LAW}."), baseline=True)
    for user in (company.marta, company.otto):
        subscribe(owner=user, norm=norm_named(LAW), frequency=frequency)
        subscribe(owner=user, document=company.open.documents.get(key="politica"), impact=True, frequency=frequency)
    for source in (company.closed, company.open)[::order]:
        company.publish(source, act({2: 20}))
    let_pass(2 * 86_400)
    assert [company.mail(name).count("20 dias") for name in ("marta", "otto")] == [1, 1]
    assert DeliveryItem.objects.filter(delivery__status="SENT").count() == 2
    assert not Delivery.objects.undelivered().exists()


@pytest.mark.parametrize("case", ["left", "joined", "reworded"])
def test_an_act_is_told_from_the_open_source_unless_the_same_words_reached_her(company, case):
    subscribe(owner=company.marta, norm=norm_named(LAW))
    set_membership(company.context, company.marta, None, member=case != "joined")
    company.publish(company.closed, act({2: 25 if case == "reworded" else 20}))
    shown = company.publish(company.open, act({2: 20}))
    set_membership(company.context, company.marta, None, member=case != "left")
    assert company.mail("marta").count("20 dias") == 1
    assert shown.deliveries.get().status == "SENT"


@pytest.mark.parametrize("order", [1, -1])
def test_a_digest_keeps_the_open_copy_for_a_member_who_leaves_before_it_is_tried_again(company, monkeypatch, order):
    subscribe(owner=company.marta, norm=norm_named(LAW), frequency="DAILY")
    for source in (company.closed, company.open)[::order]:
        company.publish(source, act({2: 20}))
    let_pass(2 * 86_400)
    with monkeypatch.context() as outage:
        outage.setattr(sender, "attempt", lambda *_: SendError("Fora do ar"))
        assert company.mail("marta") == ""
    company.remove_marta()
    let_pass(3600)
    assert company.mail("marta").count("20 dias") == 1


@pytest.mark.parametrize(("order", "messages"), [(1, 2), (-1, 1)])
def test_a_shared_channel_always_gets_the_open_copy_of_an_act(company, origin, order, messages):
    hook = Hook(origin, "/normas")
    subscribe(add_channel("WEBHOOK", hook.url), company.marta, norm=norm_named(LAW))
    for source in (company.closed, company.open)[::order]:
        company.publish(source, act({2: 20}))
    deliver()
    assert len(hook.types()) == messages
    assert [each["status"] for each in api_as("curator", "otto").get(f"{API}deliveries/").json()["results"]] == ["SENT"]


def norm_as(name, typed):
    [norm] = api_as("curator", name).get(f"{API}norms/", {"urn": typed}).json()["results"]
    return norm


def test_the_day_in_a_urn_comes_from_texts_that_the_reader_sees(company):
    company.publish(company.closed, act({2: 20}))
    company.publish(company.closed, paragraphs("Vale a Lei nº 6.001, de 2 de maio de 2005."), key="cita")
    company.publish(company.open, paragraphs("Valem a Lei nº 9.001, de 2026, e a Lei nº 6.001, de 2005."))
    copied = norm_as("marta", "Lei 9.001/2026")["urn"]
    assert copied.endswith(":2026-03-01;9001")
    assert api_as("curator", "marta").post(f"{API}subscriptions/", {"norm": copied}).status_code == 201
    assert norm_as("otto", "Lei 9.001/2026")["urn"].endswith(":2026;9001")
    assert norm_as("otto", "Lei 6.001/2005")["urn"].endswith(":2005;6001")
    company.publish(company.open, paragraphs("Vale a Lei nº 9.001, de 2 de março de 2026."), key="cita")
    assert norm_as("otto", "Lei 9.001/2026")["urn"].endswith(":2026-03-02;9001")
    assert norm_as("marta", "Lei 9.001/2026")["urn"] == copied


def test_a_restricted_act_revokes_a_law_for_members_alone(company):
    before = norm_as("otto", LAW)
    company.publish(company.closed, act({}, revokes="a a"))
    assert (norm_as("otto", LAW), norm_as("marta", LAW)["status"]) == (before, "REVOKED")


def test_a_restricted_copy_does_not_put_a_law_in_force(company):
    heading = f"LEI Nº 9.005, DE 2 DE JANEIRO DE {timezone.localdate().year}"
    text = (heading, "Dispõe sobre prazos.", PRESIDENT, "Art. 1º O prazo é de um dia.")
    company.publish(company.open, paragraphs(*text))
    before = norm_as("otto", heading)
    company.publish(company.closed, paragraphs(*text, "Art. 2º Esta Lei entra em vigor na data de sua publicação."))
    assert (norm_as("otto", heading), norm_as("marta", heading)["status"]) == (before, "IN_FORCE")


def cited_by(source, text):
    document = capture(source, "nota", paragraphs(text)).document
    run_pass()
    return list(Citation.objects.filter(document=document).values_list("norm__name", flat=True))


def test_a_name_that_a_restricted_text_states_is_read_only_in_its_context(company):
    company.publish(company.closed, act({2: 20}).replace(", passa a", " (Lei dos Balcões), passa a"))
    text = "Seguimos o art. 3º da Lei dos Balcões."
    assert (cited_by(company.open, text), cited_by(company.closed, text)) == ([], ["Lei nº 7.001, de 2010"])


@pytest.mark.parametrize("is_restricted_later", [False, True])
def test_a_name_given_to_a_hidden_norm_is_free_for_the_others(company, is_restricted_later):
    def give(name, typed):
        address = f"{API}norms/{norm_as(name, typed)['id']}/names/"
        return api_as("curator", name).post(address, {"name": "Lei dos Balcões"}).status_code

    company.publish(company.closed, act({2: 20}))
    set_access(company.context, None, restricted=not is_restricted_later)
    assert give("marta", "Lei 9.001/2026") == 201
    set_access(company.context, None, members=[company.marta])
    assert cited_by(company.open, "Seguimos a Lei dos Balcões.") == []
    assert give("marta", LAW) == 400
    assert give("otto", LAW) == 201
    text = "Seguimos o art. 1º da Lei dos Balcões."
    assert cited_by(company.open, text) == ["Lei nº 7.001, de 2010"]
    assert cited_by(company.closed, text) == ["Lei nº 9.001, de 2026"]


def test_a_name_given_to_a_norm_that_is_only_followed_is_read_everywhere(company):
    add_name(norm_named("Lei 6.001/2005"), "Lei dos Balcões", company.otto)
    assert cited_by(company.open, "Seguimos a Lei dos Balcões.") == [Norm.objects.get(names__isnull=False).name]


def test_the_wording_of_a_restricted_copy_matches_no_keyword_of_a_non_member(company):
    for days in (9, 10):  # a text that has changed is preferred for the former wording
        capture(company.closed, "copia", law((days, f"10 {SECRET}", 10)), baseline=True)
    for user in (company.otto, company.marta):
        subscribe(owner=user, norm=norm_named(LAW), keywords=[SECRET])
    change = company.publish(company.open, act({2: 20}))
    assert [each.user for each in change.deliveries.all()] == [company.marta]


def test_a_restricted_text_puts_no_open_change_first_in_the_inbox(company):
    capture(company.closed, "politica", paragraphs(f"Art. 9º Cumprimos o art. 2º da {LAW}."), baseline=True)
    subscribe(owner=company.marta, impact=True, articles=["art. 9"])
    change = company.publish(company.open, act({2: 20}))
    assert (change.deliveries.get().user, SubscriptionMatch.objects.count()) == (company.marta, 0)


def test_an_act_that_both_sides_hold_is_listed_once(company):
    day = timezone.localdate() + timedelta(20)
    closed, shown = (
        company.publish(source, act({2: 20}, effect=f"em {day:%d/%m/%Y}")) for source in (company.closed, company.open)
    )
    for client in (api_as("admin"), api_as("curator", "marta"), api_as("curator", "otto")):
        assert [each["act"] for each in client.get(f"{API}amendments/").json()["results"]] == [shown.document_id]
    assert api_as("admin").get(f"{API}amendments/", {"change": closed.pk}).json()["count"] == 1
    assert [len(entry.amendments) for entry in calendar.upcoming()] == [1]
    assert len(texts.unconsolidated(company.open.documents.get(key="lei"))) == 1


def test_a_restricted_act_does_not_alter_the_state_of_an_open_amendment(company):
    def state():
        return [each["state"] for each in api_as("curator", "otto").get(f"{API}amendments/").json()["results"]]

    company.publish(company.open, act({2: 20}))
    company.publish(company.open, law((10, 30, 10)), key="lei")
    before = state()
    company.publish(company.closed, act({2: 30}, 9002))
    assert state() == before == ["DIVERGENT"]


def test_an_act_shared_with_a_context_that_is_then_restricted_stays_known(company):
    set_access(company.context, None, restricted=False)
    for source in (company.closed, company.open):
        shown = company.publish(source, act({2: 20}))
    assert Amendment.objects.count() == 1
    set_access(company.context, None, members=[company.marta])
    run_pass()
    [amendment] = api_as("curator", "otto").get(f"{API}amendments/").json()["results"]
    assert amendment["act"] == shown.document_id
    set_access(company.context, None, restricted=False)
    run_pass()
    assert Amendment.objects.count() == 1


def test_a_restricted_text_neither_brings_an_alert_nor_is_quoted_in_one(company):
    capture(company.closed, "politica", paragraphs(f"Art. 1º A {SECRET} cumpre o art. 2º da {LAW}."), baseline=True)
    capture(company.closed, "copia", law((10, f"10 {SECRET}", 10)), baseline=True)
    for user in (company.marta, company.otto):
        subscribe(owner=user, impact=True)
    company.publish(company.open, act({2: 20}))
    capture(company.closed, "copia", law((10, f"21 {SECRET}", 10)))
    company.publish(company.closed, law((10, f"22 {SECRET}", 10)), key="copia")
    assert "Impacto" in company.mail("marta")
    assert "20 dias" in company.mail("otto")
    assert SECRET not in company.mail("otto")
    assert "Impacto" not in company.mail("otto")


def test_a_divergence_from_a_restricted_act_is_told_only_to_members(company):
    company.publish(company.closed, act({2: f"20 {SECRET}"}))
    company.publish(company.open, law((10, 21, 10)), key="lei")
    assert SECRET in company.mail("marta")
    assert company.mail("otto") == ""
    assert api_as("curator", "otto").get(f"{API}incidents/").json()["count"] == 0


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_reminder_of_a_restricted_act_reaches_only_those_who_are_still_members(company, is_removed):
    day = timezone.localdate() + timedelta(20)
    capture(company.closed, "ato", act({2: 20}, effect=f"em {day:%d/%m/%Y}"), baseline=True)
    run_pass()
    for user in (company.marta, company.otto):
        subscribe(owner=user, norm=norm_named(LAW))
    remind_of_dates()
    EffectReminder.objects.update(due_at=timezone.now())
    remind_of_dates()
    assert Delivery.objects.get().user == company.marta
    if is_removed:
        company.remove_marta()
    assert ("Lembrete" in company.mail("marta"), company.mail("otto")) == (not is_removed, "")


def test_a_non_member_may_follow_a_norm_that_only_hidden_documents_know_and_learns_nothing_of_it(company):
    company.publish(company.closed, act({2: 20}))
    otto = api_as("curator", "otto")
    assert otto.post(f"{API}subscriptions/", {"norm": "Lei 9.001/2026"}).status_code == 201
    [norm] = otto.get(f"{API}norms/", {"urn": "Lei 9.001/2026"}).json()["results"]
    assert (norm["ementa"], norm["status"], norm["documents"]) == ("", "UNKNOWN", [])
    assert api_as("viewer").get(f"{API}norms/{norm['id']}/").status_code == 404


def test_an_empty_clipping_of_restricted_sources_is_neither_listed_nor_sent_to_a_former_member(company):
    clipping = {"frequency": "CLIPPING", "digest_cron": "0 8 * * *", "digest_title": SECRET, "digest_when_empty": True}
    subscribe(owner=company.marta, context=company.context, **clipping)
    Subscription.objects.update(digest_due_at=timezone.now() - timedelta(hours=1))
    close_due_clippings()
    marta = api_as("curator", "marta")
    assert marta.get(f"{API}deliveries/").json()["count"] == 1
    company.remove_marta()
    assert (marta.get(f"{API}deliveries/").json()["count"], company.mail("marta")) == (0, "")


STEPS = ("publish", "publish", "send", "leave", "join", "open", "restrict")


def test_whatever_the_order_a_change_goes_to_those_who_saw_it_when_it_was_found_and_when_it_is_sent(company):
    subscribe(owner=company.marta, frequency="DAILY")
    subscribe(owner=company.otto)

    @settings(max_examples=8, deadline=None, derandomize=True, database=None)
    @given(st.lists(st.sampled_from(STEPS), min_size=4, max_size=8))
    @transaction.atomic
    def check(steps):
        company.mailbox.messages.clear()
        is_open, is_member, queued, owed = False, True, set(), set()
        for number, step in enumerate([*steps, "send"]):
            seeing = {"marta", "otto"} if is_open else {"marta"} if is_member else set()
            if step == "publish":
                company.publish(company.closed, paragraphs(f"Aviso {SECRET}{number} sobre prazos."), key=str(number))
                queued |= {(name, str(number)) for name in seeing}
            elif step == "send":
                let_pass(2 * 86_400)
                deliver()
                owed, queued = owed | {each for each in queued if each[0] in seeing}, set()
            elif step in ("leave", "join"):
                set_membership(company.context, company.marta, None, member=step == "join")
                is_member = step == "join" and not is_open
            else:
                is_open = step == "open"
                is_member &= not is_open
                set_access(company.context, None, restricted=not is_open)
        told = {(name, n) for name in ("marta", "otto") for n in re.findall(rf"{SECRET}(\d)", company.mail(name))}
        assert told == owed
        transaction.set_rollback(True)

    check()


def test_a_bill_that_both_sides_hold_is_seen_and_announced_on_each_side(company):
    Connection.objects.update(connector="camara")
    subscribe(owner=company.marta, norm=norm_named(LAW), bills=True)
    matter = records.Matter("1", "PL 1/2026", "Na comissão", summary=f"Altera a {LAW}.")
    for source in (company.closed, company.open):
        store = RecordStore(source, "camara", "matter")
        [change] = store.keep(store.capture([matter], "http://127.0.0.1:9/", timezone.now(), ()), hold=False)
        run_pass()
        assert change.bills.count() == 1
        Detection.objects.create(run=source.runs.first(), change=change)
        route_closed_runs()
    assert company.mail("marta").count("Ainda não é lei") == 1
    otto = api_as("curator", "otto")
    for name in ("matters", "bills"):
        assert [each["document"] for each in otto.get(f"{API}{name}/").json()["results"]] == [change.document_id]
