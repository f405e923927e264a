import csv
import io
import random
from datetime import timedelta

import lxml.html
import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from monitor.accounts.memberships import set_access
from monitor.accounts.service import create_user
from monitor.alerts.clipping.closing import close_due_clippings
from monitor.alerts.norms.dates import Calendar
from monitor.alerts.routing.preview import preview
from monitor.alerts.service.problems import Problems
from monitor.alerts.service.subscriptions import save_subscription
from monitor.alerts.wording.clippings import message_of
from monitor.engine.runs.starting import request_run
from monitor.models.alerts import ClippingEntry, Delivery, Subscription
from monitor.norms.calendar import upcoming
from tests.monitor.collectors.connectors.mocks.dou import ANEEL, DouMock
from tests.monitor.collectors.connectors.mocks.inlabs import MAINTENANCE, InlabsMock
from tests.monitor.collectors.connectors.mocks.publisher import today
from tests.support.alerts import add_channel, deliver, subscribe, sync
from tests.support.engine import work
from tests.support.origin import Origin
from tests.support.receivers import Hook, text_of
from tests.support.research import catch_up
from tests.support.screens import Visitor, at

MME, HEALTH = "Ministério de Minas e Energia/Gabinete", "Ministério da Saúde/Gabinete"
CLIPPING = {"frequency": "CLIPPING", "digest_cron": "0 8 * * MON-FRI", "digest_title": "Energia", "incidents": False}


@pytest.fixture
def inlabs(transactional_db, origin):
    mock = InlabsMock(origin)
    mock.source = mock.add_source(start_date=today().isoformat(), sections=["do1", "do2"])
    deliver()
    return mock


@pytest.fixture
def team(transactional_db, mailbox):
    return add_channel("EMAIL", "equipe@example.org")


def strike_the_hour(minutes_ago=0):
    Subscription.objects.exclude(digest_due_at=None).update(
        digest_due_at=timezone.now() - timedelta(minutes=minutes_ago)
    )
    deliver()


def rows_of(message):
    [attachment] = message.iter_attachments()
    return list(csv.DictReader(io.StringIO(attachment.get_content().removeprefix("\ufeff")), delimiter=";"))


def test_a_clipping_is_one_message_by_term_and_body_with_places_marks_and_a_csv_of_text(inlabs, team, mailbox):
    subscribe(team, keywords=["tarifa", "leilão"], excluded_kinds=["Extrato"], digest_csv=True, **CLIPPING)
    subscribe(team, query='"outorga" & "eólica" !"revoga"', **CLIPPING)
    inlabs.publish("a", text="<p>Fixa a TARIFA &lt;script&gt; do leilão.</p>", title="=1+1")
    inlabs.publish("b", text="<p>Revê a tarifa social.</p>", body=MME, section="DO1E")
    inlabs.publish("c", text="<p>Art. 1º Dá outorga.</p><p>Art. 2º A usina é eólica.</p>")
    inlabs.publish("d", text="<p>Art. 1º Dá outorga eólica.</p><p>Art. 2º Revoga a anterior.</p>")
    inlabs.publish("e", text="<p>Paga a tarifa.</p>", kind="Extrato de Contrato")
    sync(inlabs.source)
    assert mailbox.messages == []
    strike_the_hour()
    deliver()
    [message] = mailbox.messages
    assert message["Subject"].strip() == f"[DATTA] Energia, {today():%d/%m/%Y}: 3 publicações"
    page = lxml.html.fromstring(text_of(message, "html"))
    outline = [each.text for each in page.cssselect("h3, h4, .dt-clipped > b")]
    query = '"outorga" & "eólica" !"revoga"'
    assert outline == [query, ANEEL, "PORTARIA C", "leilão", ANEEL, "=1+1", "tarifa", ANEEL, "=1+1", MME, "PORTARIA B"]
    assert [mark.text_content() for mark in page.cssselect("mark")] == [
        "outorga",
        "eólica",
        "leilão",
        "TARIFA",
        "tarifa",
    ]
    assert not page.cssselect("script")
    assert "Seção 1 (extra) · edição 170 · página 20" in text_of(message)
    assert "Revê a «tarifa» social." in text_of(message)
    assert [(row["Termo"], row["Título"], row["Página"]) for row in rows_of(message)][1] == ("leilão", "'=1+1", "20")
    visitor, address = Visitor("vera", "viewer"), at("alerts_delivery_change", Delivery.objects.get())
    assert visitor.open(address).texts("#content h3") == [query, "leilão", "tarifa"]
    assert b"PORTARIA B" in b"".join(visitor.get(address, {"csv": ""}).streaming_content)
    assert not ClippingEntry.objects.exists()


def test_composing_a_clipping_takes_as_many_queries_for_many_acts_as_for_one(inlabs, team, mailbox):
    subscribe(team, keywords=["tarifa"], digest_csv=True, **CLIPPING)
    counts = []
    for acts in ("a", "bcdefgh"):
        for name in acts:
            inlabs.publish(name, text=f"<p>Fixa a tarifa {name}.</p>")
        sync(inlabs.source)
        strike_the_hour()
        with CaptureQueriesContext(connection) as queries:
            assert len(message_of(Delivery.objects.latest("pk"), with_csv=True).entries) == len(acts)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_by_both_routes_each_clipping_holds_exactly_the_acts_that_it_selects_once(inlabs, team, mailbox):
    chance, vocabulary = random.Random(19), ["tarifa", "outorga", "multa", "leilão"]
    values = {"bodies": ["Minas e Energia", "Energia Elétrica", "Saúde"], "kinds": ["Portaria", "Conjunta", "Edital"]}
    values["sections"] = ["do1", "do2", "do1e", "extra"]
    queries = {
        "": lambda has: True,
        '"tarifa" & "multa"': lambda has: {"tarifa", "multa"} <= has,
        '("outorga" | "multa") !"leilão"': lambda has: has & {"outorga", "multa"} and "leilão" not in has,
    }
    wanted = {}
    while len(wanted) < 15:
        filters = {
            prefix + name: chance.sample(some, chance.choice([0, 0, 1, 2]))
            for name, some in values.items()
            for prefix in ("", "excluded_")
        }
        filters["query"], title = chance.choice(list(queries)), f"n{len(wanted)}"
        try:
            subscribe(team, **CLIPPING | filters | {"digest_title": title, "digest_csv": True})
        except ValidationError:
            continue
        wanted[title] = filters
    acts = {}
    with Origin() as other:
        site = DouMock(other)
        sources = [inlabs.source, site.add_source(start_date=today().isoformat(), sections=["do1", "do2"])]
        for number in range(30):
            body, kind = chance.choice([ANEEL, MME, HEALTH]), chance.choice(["Portaria", "Portaria Conjunta", "Edital"])
            section, has = chance.choice(["DO1", "DO2", "DO1E", "DO2E"]), chance.sample(vocabulary, 2)
            title = f"{kind} a{number}".upper()
            text = f"<p>{title}</p><p>Art. 1º Trata de {has[0]}.</p><p>Art. 2º Trata de {has[1]}.</p>"
            for mock in chance.choice([[inlabs], [site], [inlabs, site]]):
                mock.publish(f"a{number}", body=body, kind=kind, section=section, text=text)
            names = f"{section[:3].lower()} {section.lower()} {'extra' * section.endswith('E')}"
            acts[title] = {"bodies": body, "kinds": kind, "sections": names}, set(has)
        for source in sources:
            sync(source)
    strike_the_hour()
    sent = {message["Subject"].split()[1].rstrip(","): rows_of(message) for message in mailbox.messages}
    assert len(sent) > 5
    for title, filters in wanted.items():
        selected = [
            act
            for act, (stated, has) in acts.items()
            if queries[filters["query"]](has)
            and all(not filters[name] or any(each in stated[name] for each in filters[name]) for name in values)
            and not any(each in stated[name] for name in values for each in filters[f"excluded_{name}"])
        ]
        assert sorted(row["Título"] for row in sent.get(title, ())) == sorted(selected), filters


def test_nothing_today_is_said_only_when_every_source_was_verified(inlabs, team, mailbox):
    def said():
        strike_the_hour()
        return mailbox.messages[-1]["Subject"].partition(": ")[2], text_of(mailbox.messages[-1])

    subscription = subscribe(team, keywords=["tarifa"], sections=["do1"], digest_when_empty=True, **CLIPPING)
    subscribe(team, keywords=["tarifa"], **CLIPPING | {"digest_title": "Calado"})
    sync(inlabs.source)
    assert (said()[0], len(mailbox.messages)) == ("nada hoje", 1)
    reasons = {"não foi verificada neste período": said()}
    inlabs.edition_faults[today(), "DO1E"] = MAINTENANCE
    sync(inlabs.source)
    reasons["foi parcial"] = said()
    inlabs.edition_faults.clear()
    subscription.sections = ["do1", "do3"]
    save_subscription(subscription, subscription.owner)
    assert [problem.code for problem in Problems().of(subscription)] == ["NO_GAZETTE"]
    sync(inlabs.source)
    reasons["nenhuma fonte coleta a seção 3"] = said()
    inlabs.publish("a", section="DO3", text="<p>Fixa a tarifa.</p>")
    inlabs.add_source(start_date=today().isoformat(), sections=["do3"])
    sync(inlabs.source)
    reasons["captura inicial"] = said()
    for reason, (subject, text) in reasons.items():
        assert (subject, reason in text, "nada hoje" in text.lower()) == ("verificação incompleta", True, False)


def test_a_clipping_waits_for_a_sync_under_way_but_not_for_ever(inlabs, origin):
    hook = Hook(origin)
    subscribe(add_channel("WEBHOOK", hook.url), digest_when_empty=True, **CLIPPING)
    inlabs.publish("a")
    run = request_run(inlabs.source, None)
    strike_the_hour()
    assert hook.events() == []
    type(run).objects.update(started_at=timezone.now() - timedelta(hours=1))
    strike_the_hour(minutes_ago=31)
    work()
    strike_the_hour()
    late, whole = hook.events("changes")
    assert (late["changes"], late["clipping"]["unverified"]) == (
        [],
        [{"connection": run.connection_id, "reason": "UNFINISHED"}],
    )
    assert (len(whole["changes"]), whole["clipping"]["complete"]) == (1, True)


def test_the_calendar_and_the_preview_select_the_same_acts_as_the_alerts(inlabs, team):
    for number, body in enumerate([ANEEL, f"{ANEEL}/Ouvidoria"], 1):
        title = f"RESOLUÇÃO NORMATIVA ANEEL Nº 1.10{number}, DE 2 DE JANEIRO DE 2026"
        effect = "Art. 2º Esta Resolução entra em vigor após decorridos 15 (quinze) dias de sua publicação."
        text = f"<p>{title}</p><p>Art. 1º Dá outorga.</p><p>{effect}</p>"
        inlabs.publish(str(number), title=title, kind="Resolução", body=body, text=text)
    sync(inlabs.source)
    catch_up()
    subscription = subscribe(team, connection=inlabs.source, excluded_bodies=["Ouvidoria"])
    entries = upcoming(today(), today() + timedelta(days=30))
    assert (len(entries), ["1.101" in each.norm.name for each in Calendar(entries).of(subscription)]) == (2, [True])
    subscription.query = '"outorga" & "publicação"'
    assert preview(subscription).count == 1


def test_what_was_gathered_goes_out_when_the_frequency_changes(inlabs, team, mailbox):
    subscription = subscribe(team, digest_when_empty=True, **CLIPPING)
    inlabs.publish("a")
    sync(inlabs.source)
    subscription.frequency = "SYNC"
    save_subscription(subscription, subscription.owner)
    deliver()
    [message] = mailbox.messages
    assert "O prazo é de 30 dias" in text_of(message)
    assert Subscription.objects.values_list("digest_due_at", "digest_cron").get() == (None, "")


def test_a_clipping_names_only_what_its_recipient_may_see_when_it_is_sent(inlabs, mailbox):
    reader = create_user("leda", "viewer")[0]
    reader.email = "leda@example.org"
    reader.save()
    subscribe(owner=reader, digest_when_empty=True, **CLIPPING)
    inlabs.publish("a")
    sync(inlabs.source)
    set_access(inlabs.source.context, None, members=[create_user("outra", "curator")[0]])
    strike_the_hour()
    [text] = map(text_of, mailbox.messages)
    assert ("PORTARIA" in text, inlabs.source.name in text, "nenhuma fonte" in text) == (False, False, True)


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("sections", {"sections": ["do4"]}),
        ("bodies", {"bodies": ["?"]}),
        ("excluded_kinds", {"kinds": ["Portaria Conjunta"], "excluded_kinds": ["portaria"]}),
        ("excluded_sections", {"sections": ["do1e"], "excluded_sections": ["extra"]}),
        ("digest_cron", CLIPPING | {"digest_cron": "0 0 31 6 *"}),
        ("digest_cron", {"digest_cron": "0 8 * * *"}),
    ],
)
def test_what_could_never_alert_or_would_be_ignored_is_refused(admin_user, field, values):
    with pytest.raises(ValidationError) as refusal:
        subscribe(owner=admin_user, **values)
    assert list(refusal.value.message_dict) == [field]


@pytest.mark.parametrize("frequency", [CLIPPING, {"incidents": False}])
def test_an_act_that_a_second_route_brings_later_is_not_told_again(inlabs, team, mailbox, frequency):
    subscribe(team, **frequency)
    with Origin() as other:
        site = DouMock(other)
        second = site.add_source(start_date=today().isoformat())
        for name, words in {"x": "Defiro o pedido.", "y": "Arquivo o processo."}.items():
            site.publish(name, text=f"<p>DESPACHO</p><p>{words}</p><p>MARIA DA SILVA</p>")
            site.rows[name]["title"] = "DESPACHO"
        inlabs.publish("x", title="DESPACHO", text="<p>DESPACHO</p><p>Defiro o pedido.</p>")
        sync(inlabs.source)
        strike_the_hour()
        subscribe(add_channel("EMAIL", "nova@example.org"), **frequency)
        sync(second)
        strike_the_hour()
    told = [(each["To"], "Defiro" in text_of(each), "Arquivo o" in text_of(each)) for each in mailbox.messages]
    assert sorted(told) == [
        ("equipe@example.org", False, True),
        ("equipe@example.org", True, False),
        ("nova@example.org", True, True),
    ]


def test_two_clippings_that_waited_for_the_receiver_each_keep_their_acts_and_their_verdict(inlabs, origin):
    hook = Hook(origin)
    subscribe(add_channel("WEBHOOK", hook.url), digest_when_empty=True, **CLIPPING)
    inlabs.publish("a")
    sync(inlabs.source)
    for _day in range(2):
        Subscription.objects.update(digest_due_at=timezone.now())
        close_due_clippings()
    assert hook.events() == []
    deliver()
    sent = [(len(each["changes"]), each["clipping"]["complete"]) for each in hook.events("changes")]
    assert sent == [(1, True), (0, False)]
