"""Who is told of an amending act, and what they read."""

from datetime import timedelta

import icalendar
import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.test import Client
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.legislative import records
from ingestion.legislative.storing import RecordStore
from ingestion.reading.structure import parse_address
from monitor.alerts import worker
from monitor.alerts.norms import awaiting
from monitor.alerts.norms.following import AmendedProvision
from monitor.models import Detection, Run
from monitor.models.alerts import Delivery, DeliveryItem, EffectReminder, Incident, NormFollowUp, Subscription
from monitor.models.norms import Amendment, AnalysisClaim
from monitor.norms import steps
from monitor.norms.service import norm_named
from tests.monitor.collectors.connectors.mocks.dou import DouMock
from tests.support import engine
from tests.support.alerts import add_channel, deliver, subscribe, sync
from tests.support.api import API, api_as, user_as
from tests.support.norm_pass import LAW, LAW_URN, act, law, wording
from tests.support.pages import paragraphs
from tests.support.receivers import Hook, text_of
from tests.support.screens import Visitor, at


class World:
    """A law on its portal, and the DOU."""

    def __init__(self, origin):
        self.origin, self.dou, self.hooks = origin, DouMock(origin), 0
        self.dou.publish("outro")
        self.gazette = self.dou.add_source()
        self.portal = engine.add_source(origin.serve("/lei", law()), max_depth=0)
        deliver()
        self.document, self.norm = self.portal.documents.get(), norm_named(LAW)

    def follower(self, **filters):
        self.hooks += 1
        hook = Hook(self.origin, f"/hook{self.hooks}")
        hook.subscription = subscribe(add_channel("WEBHOOK", hook.url), **filters)
        return hook

    def reader(self, name="eva", role="viewer", **filters):
        User.objects.filter(pk=user_as(role, name).pk).update(email=f"{name}@example.org")
        return subscribe(owner=User.objects.get(username=name), **filters)

    def publish(self, page, name="ato"):
        text = page.partition("</h1>")[2].partition("</main>")[0]
        self.dou.publish(name, kind="Lei", body="Atos do Poder Legislativo", text=text)
        self.dou.rows[name]["title"] = text.removeprefix("<p>").partition("</p>")[0]
        return engine.sync(self.gazette)

    def show(self, page):
        self.origin.serve("/lei", page)
        sync(self.portal)


@pytest.fixture
def world(transactional_db, origin):
    return World(origin)


def changes(hook):
    return [change for event in hook.events("changes") for change in event["changes"]]


def targets(hook):
    return [[each["target"] for each in change["amends"]] for change in changes(hook)]


def test_an_act_in_the_dou_alerts_the_follower_of_the_amended_article_and_not_of_another(world):
    both, second = ["Art. 1º", "Art. 2º"], ["Art. 2º"]
    expected = {
        world.follower(document=world.document, articles=["2"]): [second],
        world.follower(document=world.document, articles=["3"]): [],
        world.follower(norm=world.norm, articles=["2", "3"]): [second],
        world.follower(norm=world.norm, keywords=["20 dias"]): [second],
        world.follower(norm=world.norm): [both],
        world.follower(norm=norm_named("LGPD")): [],
        world.follower(norm=world.norm, changes=False): [],
        world.follower(connection=world.portal): [both],
        world.follower(): [both],
    }
    world.publish(act({1: 5, 2: 20}))
    deliver()
    assert [targets(hook) for hook in expected] == list(expected.values())

    [told] = changes(next(iter(expected)))
    assert told["connection"] == world.gazette.pk
    assert (told["amends"][0]["text"], told["amends"][0]["urn"]) == (wording(2, 20), LAW_URN)
    shown = api_as("viewer").get(f"{API}changes/{told['id']}/").json()
    assert shown["amends"][1:] == told["amends"]

    # Another source shows the same act later.
    other = engine.add_source(world.origin.serve("/copia", paragraphs("Em breve, a lei do dia.")), max_depth=0)
    world.origin.serve("/copia", act({1: 5, 2: 20}))
    sync(other)
    assert [targets(hook) for hook in expected][:-1] == list(expected.values())[:-1]


def test_people_read_the_redline_and_the_date_and_later_that_the_portal_confirms_it(world, mailbox):
    world.reader(norm=world.norm, articles=["2"])
    feed, hook = world.reader("rui", norm=world.norm, via="FEED"), world.follower(norm=world.norm)
    world.publish(act({1: 5, 2: 20}, effect="em 1º de março de 2099"))
    deliver()
    world.show(law((5, 20, 10)))

    announced, confirmed = mailbox.to("eva@example.org")
    assert "Altera o art. 2º da Lei nº 7.001" in announced["Subject"]
    assert f"Antes: {wording(2, 10)}\nPelo ato: {wording(2, 20)}" in text_of(announced).replace("\r", "")
    assert "Em vigor a partir de 01/03/2099." in text_of(announced)
    assert wording(1, 5) not in text_of(announced)
    assert ">20 </ins>" in text_of(announced, "html")
    assert f"Confirma o aviso de {timezone.localdate():%d/%m/%Y}" in text_of(confirmed)
    first, later = changes(hook)
    assert {each["change"] for each in later["confirms"]} == {first["id"]}
    # The feed is written at each request, and the act's redline outlives the consolidation.
    assert Client().get(feed.feed_url).text.count("&gt;10 &lt;/del&gt;") == 4


def test_a_provisional_measure_with_no_date_and_no_rule_is_quoted(world, mailbox):
    world.reader(norm=norm_named("CDC"), articles=["6"])
    world.reader("rui", norm=norm_named("CDC"), articles=["7"])
    partial = "Fica revogada a parte final do art. 6º da Lei nº 8.078, de 11 de setembro de 1990."
    clause = "Esta Medida Provisória entra em vigor 10 dias úteis após a sua publicação."
    enacted = "O PRESIDENTE DA REPÚBLICA, no uso da atribuição que lhe confere o art. 62, adota a seguinte Medida:"
    heading = "MEDIDA PROVISÓRIA Nº 1.900, DE 2 DE MARÇO DE 2026"
    world.publish(paragraphs(heading, "Revoga dispositivo.", enacted, f"Art. 1º {partial}", f"Art. 2º {clause}"))
    deliver()

    [message] = mailbox.messages
    for words in ("provisória)", f"O ato diz: “{partial}”", clause, "não guarda o texto"):
        assert words in text_of(message)


def test_the_followers_of_a_norm_are_told_of_the_change_that_makes_its_page_another(world):
    hook = world.follower(norm=world.norm)
    for days in (20, 30):
        world.show(law((10, days, 10)).replace("7.001", "7.002"))
    assert [change["provisions"][-1]["new"] for change in changes(hook)] == [wording(2, 20)]


def test_a_first_capture_tells_no_one(world):
    hook = world.follower(norm=world.norm)
    tomorrow = timezone.localdate() + timedelta(days=1)
    engine.add_source(world.origin.serve("/ato", act({2: 20}, effect=f"em {tomorrow:%d/%m/%Y}")), max_depth=0)
    deliver()
    assert Amendment.objects.get().effective_on == tomorrow
    assert hook.events() == []


def test_a_slow_or_failing_pass_delays_an_ordinary_alert_briefly_and_loses_nothing(world, monkeypatch):
    everything, article = world.follower(), world.follower(norm=world.norm, articles=["2"], incidents=False)
    world.reader(frequency="DAILY", incidents=False)
    feed = world.reader("rui", via="FEED")
    with monkeypatch.context() as patch:
        patch.setattr(steps.Step, "read", lambda *_: 1 / 0)
        patch.setattr(awaiting, "LONGEST_WAIT", timedelta(hours=1))
        run = world.publish(act({2: 20}))
        worker.work()
        assert changes(everything) == []
        Run.objects.filter(pk=run.pk).update(finished_at=F("finished_at") - awaiting.LONGEST_WAIT)
        deliver()
        assert (targets(everything), targets(article)) == ([[]], [])
        NormFollowUp.objects.update(created_at=F("created_at") - timedelta(hours=1))
        deliver()
        assert Incident.objects.get(resolved_at=None).kind == "NORMS_UNREAD"

    AnalysisClaim.objects.all().delete()
    deliver()
    deliver()
    assert (targets(everything), targets(article)) == ([[], ["Art. 2º"]], [["Art. 2º"]])
    assert sorted(everything.types()[1:]) == ["changes", "incident.opened", "incident.resolved"]
    for entry in (DeliveryItem.objects.get(delivery__kind="DIGEST"), feed.entries.get()):
        assert (entry.reasons["is_direct"], entry.reasons["amendments"]) == (True, [Amendment.objects.get().pk])
    assert not NormFollowUp.objects.exists()


def test_the_alert_of_a_page_that_is_no_legal_text_does_not_wait_for_the_pass(world, monkeypatch):
    page = engine.add_source(world.origin.serve("/avisos", paragraphs("As inscrições vão até junho.")), max_depth=0)
    hook = world.follower()
    monkeypatch.setattr(steps.Step, "read", lambda *_: 1 / 0)
    monkeypatch.setattr(awaiting, "LONGEST_WAIT", timedelta(hours=1))
    world.origin.serve("/avisos", paragraphs("As inscrições vão até julho."))
    engine.sync(page)
    worker.work()
    assert targets(hook) == [[]]


def test_a_webhook_gets_reminders_only_if_it_asks(world):
    api, channel = api_as("admin"), add_channel("WEBHOOK", Hook(world.origin, "/hook").url).pk

    def save(pk=None, **values):
        send, path = (api.patch, f"{pk}/") if pk else (api.post, "")
        return send(f"{API}subscriptions/{path}", values, format="json").json()

    plain, asking, personal = save(channel=channel), save(channel=channel, reminders=True), save(norm="LGPD")
    assert [each["reminders"] for each in (plain, asking, personal)] == [False, True, True]
    assert save(asking["id"], articles=["2"])["reminders"]
    assert not save(personal["id"], channel=channel)["reminders"]

    ana = Visitor("ana", "admin")
    [form] = ana.open(at("alerts_subscription_add")).tree.cssselect("#subscription_form")
    ana.post(at("alerts_subscription_add"), dict(form.form_values()) | {"receive": channel})
    assert not Subscription.objects.get(owner=ana.user, channel=channel).reminders


def test_a_divergent_text_is_brought_to_curators_until_the_portal_mends_it(world, mailbox):
    world.reader(norm=world.norm)
    world.reader("rui", "curator", norm=norm_named("CLT"))
    world.publish(act({2: 20}))
    deliver()
    world.show(law((10, 21, 10)))

    [warning] = mailbox.to("rui@example.org")
    assert wording(2, 20) in text_of(warning)
    assert wording(2, 21) in text_of(warning)
    _announced, diverging = mailbox.to("eva@example.org")
    assert "a fonte diverge" in text_of(diverging)
    assert "Confirma" not in text_of(diverging)
    world.show(law((10, 20, 10)))
    assert Incident.objects.get().resolved_at


def test_bills_and_impact_are_told_only_to_those_who_ask(world, mailbox):
    clauses = [f"Art. {number}º A empresa cumpre o art. {number + 1}º da {LAW}." for number in (1, 2)]
    policy = engine.add_source(world.origin.serve("/politica", paragraphs(*clauses)), max_depth=0)
    world.reader(connection=policy, articles=["1"], impact=True)
    world.reader("lia", connection=policy, articles=["2"], impact=True)
    world.reader("rui", norm=world.norm, bills=True, changes=False)
    world.reader("ana", connection=policy)
    unasked = world.follower(norm=world.norm, articles=["1"])
    run = world.publish(act({2: 20}))
    deliver()
    world.show(law((10, 10, 30)))
    store = RecordStore(world.gazette, "camara", "matter")
    matter = records.Matter("1", "PL 1/2026", "Na comissão", summary=f"Altera a {LAW}.")
    with transaction.atomic():
        [bill] = store.keep(store.capture([matter], "http://127.0.0.1:9/", timezone.now(), ()), hold=False)
    Detection.objects.create(run=run, change=bill)
    deliver()

    told = {message["To"][:3]: text_of(message) for message in mailbox.messages}
    assert (len(mailbox.messages), changes(unasked)) == (3, [])
    assert "Art. 1º cita o que mudou (Lei nº 7.001, de 2010, Art. 2º)" in told["eva"]
    assert "Art. 2º cita o que mudou (Lei nº 7.001, de 2010, Art. 3º)" in told["lia"]
    assert "Proposição que alteraria: Lei nº 7.001" in told["rui"]


def test_a_date_is_in_the_calendar_of_its_followers_who_are_reminded_once(world, mailbox):
    day = timezone.localdate() + timedelta(days=20)
    mine, other = (world.reader(name, norm=world.norm, articles=[n], via="FEED") for name, n in ("a2", "b3"))
    world.reader(norm=world.norm), world.reader(document=world.document)
    hook, silent = world.follower(norm=world.norm), [world.follower(), world.follower(norm=world.norm, reminders=False)]
    world.publish(act({2: 20}, effect=f"em {day:%d/%m/%Y}"))
    deliver()

    def events(subscription):
        return icalendar.Calendar.from_ical(Client().get(subscription.calendar_url).content).events

    [event] = events(mine)
    assert (event.start, event["summary"], events(other)) == (day, "Lei nº 9.001, de 2026 entra em vigor", [])
    assert Client().get(mine.calendar_url.replace(mine.feed_token, other.feed_token)).status_code == 404

    assert timezone.localdate(EffectReminder.objects.get().due_at) == day - timedelta(days=7)
    EffectReminder.objects.update(due_at=timezone.now())
    deliver()
    deliver()
    _announced, reminder = mailbox.messages
    assert reminder["Subject"].endswith(f"Lembrete: Lei nº 9.001, de 2026 entra em vigor ({day:%d/%m/%Y})")
    assert [each["calendar"][0]["on"] for each in hook.events("calendar")] == [day.isoformat()]
    assert [each.types() for each in silent] == [["changes"]] * 2
    page = at("alerts_delivery_change", Delivery.objects.filter(kind="EFFECT").first())
    assert "entra em vigor" in Visitor("ana", "admin").open(page).text


def test_a_norm_is_followed_by_what_a_person_types(world):
    api = api_as("viewer")

    def post(**values):
        return api.post(f"{API}subscriptions/", values, format="json").json()

    made = post(norm="LGPD")
    assert (made["norm"], made["bills"], made["impact"]) == ("urn:lex:br:federal:lei:2018-08-14;13709", False, False)
    assert post(norm=made["norm"])["norm"] == made["norm"]
    assert api.patch(f"{API}subscriptions/{made['id']}/", {"articles": ["7"]}, format="json").json()["norm"]
    assert api.patch(f"{API}subscriptions/{made['id']}/", {"norm": None}, format="json").json()["norm"] is None
    assert "não reconhecida" in str(post(norm="a lei do meu bairro"))
    assert "não é desta norma" in str(post(norm="LGPD", document=world.document.pk))
    for filters, codes in [
        ({"norm": "Lei 7.001/2010", "articles": ["2"]}, []),
        ({"norm": "Lei 7.001/2010", "articles": ["99"]}, ["ARTICLE_MISSING"]),
        ({"norm": "LGPD", "articles": ["99"]}, []),
        ({"norm": "LGPD", "connection": world.portal.pk}, ["NORM_ELSEWHERE"]),
    ]:
        assert [each["code"] for each in post(**filters)["problems"]] == codes

    ana = Visitor("ana", "admin")
    [form] = ana.open(f"{at('alerts_subscription_add')}?norm={world.norm.pk}").tree.cssselect("#subscription_form")
    assert form.fields["norm"] == "Lei nº 7.001, de 2010"
    ana.post(at("alerts_subscription_add"), dict(form.form_values()))
    assert Subscription.objects.get(owner=ana.user).norm == world.norm


_PLACES = st.tuples(
    st.sampled_from(["Art. 1º", "Art. 1º-A", "Art. 10", "Art. 11"]), st.integers(0, 2), st.integers(0, 2)
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(_PLACES, _PLACES, st.sampled_from(["WORDED", "REVOKED", "OTHER"]))
def test_an_amendment_touches_what_holds_it_and_unless_it_is_a_wording_what_it_holds(followed, amended, kind):
    mine, theirs = (
        [article, *[f"§ {paragraph}º"] * bool(paragraph), *["I" * inciso] * bool(inciso)]
        for article, paragraph, inciso in (followed, amended)
    )
    amendment = AmendedProvision(Amendment(kind=kind, target=", ".join(theirs)), texts=None)
    expected = theirs[: len(mine)] == mine or (kind != "WORDED" and mine[: len(theirs)] == theirs)
    assert amendment.touches(parse_address(", ".join(mine))) == expected


@pytest.mark.parametrize(
    ("values", "followed", "expected"),
    [
        ({"kind": "REVOKED"}, "7", True),
        ({"kind": "WORDED", "target": "Ementa"}, "7", False),
        ({"kind": "OTHER", "target": "Capítulo IX", "text": "CAPÍTULO IX"}, "7", False),
        ({"kind": "OTHER", "target": "Capítulo IX", "text": "Fica revogado o Capítulo IX."}, "7", True),
        ({"kind": "OTHER", "text": "Onde se lê “ministro”, leia-se “agência”."}, "7", True),
        ({"kind": "REVOKED", "target": "Art. 5º", "runs_on": True}, "5-A", True),
        ({"kind": "RENUMBERED", "target": "Art. 5º", "new_target": "Art. 7º"}, "7", True),
        ({"kind": "WORDED", "target": "ADCT, Art. 7º"}, "7", False),
    ],
)
def test_amendments_that_name_no_single_provision(values, followed, expected):
    assert AmendedProvision(Amendment(**values), texts=None).touches(parse_address(followed)) == expected
