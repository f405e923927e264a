import re
import threading
from datetime import datetime, timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client

from audit.models import AuditEvent
from monitor.accounts import password_pages
from monitor.accounts.service import create_user, update_user
from tests.support.receivers import Mailbox, text_of

PAGE = "/admin/password_reset/"
EMAIL, PASSWORD = "ana@example.org", "cavalo-correto-bateria"


@pytest.fixture
def mailbox(transactional_db, settings):
    server = Mailbox()
    settings.DATTA_EMAIL_URL, settings.DATTA_BASE_URL = server.url, "https://datta.example.org"
    create_user("ana", "viewer", email=EMAIL)
    yield server
    server.close()


def ask(email, **options):
    response = Client().post(PAGE, {"email": email}, **options)
    for thread in threading.enumerate():
        if thread.name == "password-link":
            thread.join()
    return response.status_code, response.get("Location")


def link_in(message):
    return re.search(r"^https://datta\.example\.org(/\S+)", text_of(message), re.MULTILINE)[1]


def opens(link):
    return "new_password1" in Client().get(link, follow=True).text


def test_a_link_sets_a_password_once_and_lifts_the_block(mailbox, monkeypatch):
    client, session = Client(), Client()
    session.force_login(User.objects.get())
    assert PAGE in client.get("/admin/login/").text
    assert [client.post("/admin/login/", {"username": "ana", "password": "x"}).status_code for _ in range(6)][-1] == 429
    ask(EMAIL.upper(), HTTP_HOST="localhost:1234")
    link = link_in(*mailbox.to(EMAIL))
    with monkeypatch.context() as later:
        later.setattr(password_pages.LinkTokens, "_now", lambda _self: datetime.now() + timedelta(minutes=61))  # noqa: DTZ005
        assert not opens(link)
    User.objects.update(is_active=False)
    assert not opens(link)
    User.objects.update(is_active=True)
    form = client.get(link)["Location"]
    assert client.post(form, {"new_password1": "curta", "new_password2": "curta"}).status_code == 200
    assert (
        "Senha trocada" in client.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD}, follow=True).text
    )
    assert client.post("/admin/login/", {"username": "ana", "password": PASSWORD}).status_code == 302
    assert not opens(link)
    assert session.get("/admin/").status_code == 302
    assert AuditEvent.objects.get(action="USER.PASSWORD_RECOVERED").actor == "ana"
    assert link.split("/")[-2] not in str(list(AuditEvent.objects.values()))


def test_reactivating_someone_does_not_revive_her_link(mailbox):
    ana, admin = User.objects.get(), create_user("gestao", "admin")[0]
    ask(EMAIL)
    assert opens(link := link_in(*mailbox.to(EMAIL)))
    for is_active in (False, True):
        update_user(ana, admin, is_active=is_active)
    assert not opens(link)
    ask(EMAIL)
    assert opens(link_in(mailbox.to(EMAIL)[-1]))


def test_the_answers_and_limits_do_not_tell_whose_an_email_is(mailbox, monkeypatch):
    User.objects.filter(pk=create_user("saiu", "viewer", email="saiu@example.org")[0].pk).update(is_active=False)
    create_user("devolve", "viewer", email="devolve@example.org")
    mailbox.refused.add("devolve@example.org")
    monkeypatch.setattr(password_pages, "LINKS_PER_ADDRESS", 12)
    for email in (EMAIL, "ninguem@example.org", "saiu@example.org", "devolve@example.org"):
        answers = [ask(email), ask(email.upper()), ask(email), ask(email, REMOTE_ADDR="192.0.2.1")]
        assert answers == [(302, f"{PAGE}done/")] * 3 + [(429, None)]
    assert [ask("outra@example.org")[0], ask("outra@example.org", REMOTE_ADDR="192.0.2.1")[0]] == [429, 302]
    assert [message["To"] for message in mailbox.messages] == [EMAIL] * 3
    failed = AuditEvent.objects.filter(action="USER.PASSWORD_LINK_SENT", details__delivered=False)
    assert {event.details["user"] for event in failed} == {"devolve"}


def test_without_a_mail_server_the_page_says_whom_to_ask(db, client):
    for response in (client.get(PAGE), client.post(PAGE, {"email": EMAIL})):
        assert "não tem servidor de e-mail" in response.text
        assert 'name="email"' not in response.text
