from datetime import timedelta
from itertools import pairwise

import pytest
from django.utils import timezone

from ingestion.models import Change
from monitor.accounts.memberships import set_access
from monitor.alerts.routing import router
from monitor.alerts.wording.notices import of_changes
from monitor.models import Detection
from monitor.triage import inbox, service
from tests.support.alerts import add_channel, queue, subscribe
from tests.support.api import API, api_as, show, user_as
from tests.support.norm_pass import run_pass
from tests.support.pages import page
from tests.support.screens import at
from tests.support.triage import changed, source_in

pytestmark = pytest.mark.slow

LAW = "LEI Nº 9.100, DE 3 DE MARÇO DE 2010"


def published(source, key, *paragraphs):
    change = show(source, page("".join(f"<p>{each}</p>" for each in paragraphs)), timezone.now(), key=key)
    Change.objects.filter(pk=change.pk).update(baseline=False)
    return change


def notices(gazette, count, start=0):
    text = "Extrato do contrato de limpeza número {}, firmado nesta data entre as partes."
    return [published(gazette, f"extrato{n}", text.format(n)) for n in range(start, start + count)]


def law(source, days):
    opening = ["Presidência da República", LAW, "O PRESIDENTE DA REPÚBLICA Faço saber que o Congresso Nacional decreta"]
    articles = [f"Art. 1º O prazo é de {days} dias.", "Art. 2º Esta Lei entra em vigor na data de sua publicação."]
    return published(source, "lei", *opening, *articles)


def amending_act(gazette):
    return published(
        gazette,
        "ato",
        "LEI Nº 15.900, DE 5 DE MAIO DE 2026",
        "O PRESIDENTE DA REPÚBLICA Faço saber que o Congresso Nacional decreta",
        "Art. 1º O art. 1º da Lei nº 9.100, de 3 de março de 2010, passa a vigorar com a seguinte redação:",
        "“Art. 1º O prazo é de 5 dias.” (NR)",
        "Art. 2º Esta Lei entra em vigor na data de sua publicação.",
    )


def route(*changes):
    rows = [Detection(change=each, run=each.document.source.connection.runs.get()) for each in changes]
    Detection.objects.bulk_create(rows)
    router.create_deliveries(router.find_interests(router.load_detections(Detection.objects.all())))


def earlier(change, client=None):
    answer = (client or api_as("viewer")).get(f"{API}changes/{change.pk}/earlier-verdicts/")
    return [(each["id"], each["places"]) for each in answer.json()["results"]]


def test_what_matters_comes_first_and_a_gazettes_day_is_one_line(curator, portal):
    gazette = source_in("Diários", "DOU")
    Change.objects.filter(pk=law(portal, 30).pk).update(baseline=True)
    amended, followed, unfollowed = law(portal, 20), changed(portal, fee=12), changed(portal, days=2, fee=12)
    act = amending_act(gazette)
    wanted = published(gazette, "aviso", "Aviso de consulta pública sobre os dados abertos do setor elétrico.")
    subscribe(via="FEED", document=followed.document, articles=["2"])
    subscribe(via="FEED", keywords=["dados abertos"])
    subscribe(via="FEED", connection=gazette)
    promulgated = "As Mesas da Câmara dos Deputados e do Senado Federal promulgam a seguinte Emenda:"
    title, article = "EMENDA CONSTITUCIONAL Nº 150, DE 5 DE MAIO DE 2026", "Art. 1º Fica criado o fundo das águas."
    constitutional = published(gazette, "emenda", title, promulgated, article)
    crowd = notices(gazette, 12)
    run_pass()
    route(amended, followed, unfollowed, act, wanted, *crowd)

    expected = (followed, wanted, act, amended, constitutional, unfollowed)
    in_order = [at("ingestion_change_change", each) for each in expected]
    for address in ("/admin/", "/admin/inbox/"):
        screen = curator.open(address)
        assert [link.get("href") for link in screen.tree.cssselect(".dt-inbox-row a")] == in_order
        assert screen.texts(".dt-day summary") == [f"DOU · {timezone.localdate():%d/%m/%Y} 12 mudanças"]
    for here, following in pairwise(in_order[:4]):
        assert curator.open(here).tree.xpath("//a[contains(., 'Próxima a revisar')]/@href") == [following]


def test_dismissing_a_day_leaves_what_arrived_after_it_was_opened(curator, viewer):
    gazette = source_in("Diários", "DOU")
    notices(gazette, 5)
    [address] = [link for link in curator.open("/admin/inbox/").links() if "/day/" in link]
    values = curator.open(address).values("não nos afetam")
    [late] = notices(gazette, 1, start=5)
    screen = curator.submit("/admin/inbox/triage/", **values, verdict="NO_EFFECT")
    assert screen.tree.xpath("//*[@class='dt-inbox-row']//a/@href") == [at("ingestion_change_change", late)]
    assert not viewer.open(address).texts("#day input, #day button")
    assert {viewer.get("/admin/inbox/day/", {"source": 1, "on": on}).status_code for on in ("x", "9999-12-31")} == {404}


def test_changes_outside_the_groups_can_be_ticked_by_curators(curator, viewer):
    notices(source_in("Diários", "DOU"), 5)
    assert not curator.open("/admin/inbox/").texts("#ungrouped")
    [alone] = notices(source_in("Diários", "DOE"), 1)
    screen = curator.open("/admin/inbox/")
    assert screen.tree.xpath("//input[@form = //form[@action='/admin/inbox/triage/']/@id]/@value") == [str(alone.pk)]
    assert not viewer.open("/admin/inbox/").texts("#others input, #others button")
    assert not curator.open("/admin/").texts("#inbox input")


def test_a_later_change_points_to_the_verdict_on_the_same_provision_only(viewer, portal, change):
    service.edit(change, user_as("curator"), {"verdict": "AFFECTS"})
    elsewhere, other_document = changed(portal, fee=12, days=5), changed(portal, "outra", fee=13)
    again = changed(portal, fee=14, days=5)
    assert [earlier(each) for each in (change, elsewhere, other_document)] == [[], [], []]
    assert earlier(again) == [(change.pk, ["Art. 2º"])]
    assert viewer.open(at("ingestion_change_change", again)).texts("#earlier a") == ["Art. 2º"]
    [section] = of_changes(queue(add_channel("EMAIL", "equipe@example.org"), again)).sections
    assert section.lines[-1] == "Parecer anterior sobre Art. 2º: Afeta."


def test_the_verdict_on_an_act_is_shown_when_the_law_is_consolidated(portal):
    gazette, lead = source_in("Diários", "DOU"), user_as("curator")
    law(portal, 30)
    run_pass()
    act = amending_act(gazette)
    run_pass()
    service.edit(act, lead, {"verdict": "NO_EFFECT"})
    consolidated = law(portal, 5)
    run_pass()
    assert earlier(consolidated) == [(act.pk, ["Art. 1º"])]
    set_access(gazette.context, None, members=[lead])
    assert earlier(consolidated) == []


def test_each_role_has_a_short_menu_that_still_reaches_every_list(viewer, curator, administrator):
    def menu(visitor):
        return visitor.open("/admin/").tree.xpath("//*[@class='dt-groups']//a/@href")

    assert len(menu(viewer)) < len(menu(curator)) <= len(menu(administrator)) <= 12
    assert "/admin/inbox/" in menu(curator)
    assert at("ingestion_change_changelist") in menu(viewer)
    tabs = {tab for link in menu(administrator) for tab in [link, *administrator.open(link).links()]}
    lists = ("ingestion_version", "ingestion_context", "monitor_reconciliation", "alerts_channel", "legislative_party")
    assert {at(f"{name}_changelist") for name in (*lists, "monitor_apitoken")} <= tabs
    assert at("alerts_channel_changelist") not in viewer.open(at("alerts_subscription_changelist")).links()


def test_the_home_page_shows_an_older_day_when_all_the_latest_changes_come_first(portal, monkeypatch):
    monkeypatch.setattr(inbox, "LATEST_GROUPED", 1)
    [old] = notices(source_in("Diários", "DOU"), 1)
    Change.objects.filter(pk=old.pk).update(detected_at=timezone.now() - timedelta(9))
    Change.objects.filter(pk=law(portal, 30).pk).update(baseline=True)
    law(portal, 20), law(portal, 10)
    run_pass()
    assert [day.changes for day in inbox.latest_days(5)] == [[old]]
