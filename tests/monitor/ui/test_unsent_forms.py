import json

import pytest
from django.contrib.sessions.models import Session
from django.test import Client

from audit.models import AuditEvent
from ingestion.versions.decisions import reject
from monitor.accounts.roles import change_role
from monitor.accounts.service import create_user
from monitor.common.secrets import decrypt
from monitor.ui import unsent_forms
from tests.support.api import march, registered, show
from tests.support.pages import law
from tests.support.screens import Screen, Visitor, at

pytestmark = pytest.mark.slow

NOTE, PASSWORD = "Afeta o contrato <b>7</b>", "cavalo-correto-bateria"


@pytest.fixture
def change(db):
    source = registered()
    show(source, law(30), march(1))
    return show(source, law(15), march(2), hold=True)


@pytest.fixture
def curator(db):
    visitor = Visitor("curadoria", "curator")
    visitor.user.set_password(PASSWORD)
    visitor.user.save()
    visitor.force_login(visitor.user)
    visitor.open("/admin/")
    return visitor


def log_in_at(client, redirection, name="curadoria", password=PASSWORD):
    return Screen(client.post(redirection["Location"], {"username": name, "password": password}, follow=True))


def kept_on(screen):
    return [json.loads(values) for values in screen.texts("#unsent-values")]


@pytest.mark.parametrize(
    "referer", ["http://testserver{page}?page=1", "https://example.org/", "http://testserver//example.org/", ""]
)
def test_after_an_expired_session_the_note_is_back_on_its_page(curator, change, referer):
    page = at("ingestion_change_change", change)
    Session.objects.all().delete()
    sent = {"note": NOTE, "password": "s3gredo"}
    redirection = curator.post(at("ingestion_change_approve", change), sent, HTTP_REFERER=referer.format(page=page))
    stored = Session.objects.get().get_decoded()[unsent_forms.KEY]
    assert "contrato" not in stored
    assert "s3gredo" not in decrypt(stored)
    screen = log_in_at(curator, redirection)
    assert (screen.path, kept_on(screen)) == (page, [{"note": [NOTE]}])
    assert NOTE in screen.texts("#unsent-texts")[0]
    change.refresh_from_db()
    assert change.status == "PENDING"
    assert not kept_on(curator.open(page))


def test_a_button_that_met_an_expired_session_is_said_to_have_done_nothing(curator, change):
    Session.objects.all().delete()
    assert "não foi salvo" in log_in_at(curator, curator.post(at("ingestion_change_approve", change))).html


def test_each_open_tab_gets_its_own_text_back_for_an_hour(curator, change, monkeypatch):
    Session.objects.all().delete()
    redirection = curator.post(at("ingestion_change_approve", change), {"note": NOTE})
    curator.post(at("alerts_subscription_add"), {"keywords": "tarifa"})
    curator.post(at("ingestion_context_add"), {"name": "Energia"})
    assert kept_on(log_in_at(curator, redirection)) == [{"note": [NOTE]}]
    assert kept_on(curator.open(at("alerts_subscription_add"))) == [{"keywords": ["tarifa"]}]
    monkeypatch.setattr(unsent_forms, "KEPT_SECONDS", 0)
    assert not kept_on(curator.open(at("ingestion_context_add")))


def test_a_note_is_not_shown_to_whoever_logs_in_next(curator, change):
    Session.objects.all().delete()
    redirection = curator.post(at("ingestion_change_approve", change), {"note": NOTE})
    assert "contrato" not in log_in_at(curator, redirection, "outra", create_user("outra", "curator")[1]).html


def test_strangers_and_other_sites_get_nothing_kept(curator, change):
    address = at("ingestion_change_approve", change)
    Session.objects.all().delete()
    Client().post(address, {"note": NOTE})
    for origin in ("https://example.org", "null"):
        curator.post(address, {"note": NOTE}, HTTP_ORIGIN=origin)
    assert not Session.objects.exists()


def test_a_link_on_the_page_of_a_refusal_keeps_the_page_and_the_note(curator, change):
    address = at("ingestion_change_reject", change)
    reject(change, create_user("outra", "curator")[0])
    assert curator.post(address, {"note": NOTE}).status_code != 302
    response = curator.get(address, {"page": "1"}, follow=True)
    assert response.redirect_chain == [(at("ingestion_change_change", change) + "?page=1", 302)]
    assert kept_on(Screen(response)) == [{"note": [NOTE]}]


@pytest.mark.parametrize("refusal", ["role", "csrf"])
def test_a_forbidden_form_shows_the_note_and_the_way_back(curator, change, refusal):
    if refusal == "role":
        change_role(curator.user, "viewer", None)
    curator.handler.enforce_csrf_checks = refusal == "csrf"
    page = at("ingestion_change_change", change)
    response = curator.post(
        at("ingestion_change_approve", change), {"note": NOTE}, HTTP_REFERER=f"http://testserver{page}"
    )
    assert response.status_code == 403
    assert "contrato &lt;b&gt;7" in response.text
    assert f'href="{page}"' in response.text
    assert kept_on(curator.open(page)) == [{"note": [NOTE]}]


def test_reloading_a_page_that_shows_a_secret_issues_nothing(db):
    admin, other = Visitor("chefia", "admin"), create_user("outra", "viewer")[0]
    forms = [
        (at("monitor_apitoken_changelist"), {"_issue": ""}),
        (at("auth_user_add"), {"username": "nova", "role": "viewer"}),
        (at("auth_user_password", other), {}),
        (at("auth_user_password", admin.user), {}),
        (
            at("alerts_channel_add"),
            {"name": "ERP", "kind": "WEBHOOK", "url": "http://127.0.0.1:9/", "max_body_kb": 256},
        ),
    ]
    for address, values in forms:
        response = admin.post(address, values)
        assert response.status_code == 302, address
        events, page = AuditEvent.objects.count(), response["Location"]
        waiting = str([session.get_decoded() for session in Session.objects.all()]) + str(response.cookies)
        admin.get(page, HTTP_HX_REQUEST="true")
        [secret] = admin.open(page).texts("#secret")
        assert secret not in waiting + admin.open(page).html
        assert AuditEvent.objects.count() == events
