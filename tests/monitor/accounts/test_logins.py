from datetime import timedelta

import pytest
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.test import Client, RequestFactory
from django.utils import timezone

from audit.models import AuditEvent
from monitor.accounts import logins
from monitor.accounts.request_origin import client_ip
from tests.support.api import user_as

PASSWORD = "cavalo-correto-bateria"
HOME, STRANGER = "192.0.2.1", "198.51.100.1"


@pytest.fixture(autouse=True)
def _admin(db, _quick_passwords):
    user = user_as("admin")
    user.set_password(PASSWORD)
    user.save()


def log_in(address, password=PASSWORD, name="admin"):
    return Client().post("/admin/login/", {"username": name, "password": password}, REMOTE_ADDR=address)


def test_logins_are_audited_without_what_may_be_a_password():
    log_in(HOME), log_in(STRANGER, "errada"), log_in(STRANGER, "x", name=PASSWORD)
    events = list(AuditEvent.objects.filter(action__startswith="USER.LOG").order_by("pk"))
    assert [(event.action, event.actor, event.details.get("user"), event.details["address"]) for event in events] == [
        ("USER.LOGGED_IN", "admin", None, HOME),
        ("USER.LOGIN_FAILED", "", "admin", STRANGER),
        ("USER.LOGIN_FAILED", "", None, STRANGER),
    ]
    assert PASSWORD not in str(events[-1].details)


def test_guessing_is_stopped_for_a_while_at_that_address_alone(monkeypatch):
    assert [log_in(STRANGER, "errada").status_code for _ in range(6)] == [200] * 5 + [429]
    refused = log_in(STRANGER, name=" ａｄｍｉｎ ")
    assert (refused.status_code, refused["Retry-After"]) == (429, "900")
    assert "Muitas tentativas" in refused.text
    assert log_in(HOME).status_code == 302
    later = timezone.now() + timedelta(minutes=16)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert log_in(STRANGER).status_code == 302


def test_failures_dated_by_a_clock_that_ran_ahead_neither_block_nor_hide_later_ones(monkeypatch):
    ahead = timezone.now() + timedelta(days=400)
    with monkeypatch.context() as clock:
        clock.setattr(timezone, "now", lambda: ahead)
        assert [log_in(STRANGER, "errada").status_code for _ in range(6)][-1] == 429
    assert [log_in(STRANGER, "errada").status_code for _ in range(6)] == [200] * 5 + [429]


def test_a_login_clears_expired_sessions():
    Session.objects.create(session_key="antiga", expire_date=timezone.now() - timedelta(1))
    log_in(HOME), log_in(HOME)
    assert (Session.objects.count(), Session.objects.filter(pk="antiga").exists()) == (2, False)


def test_a_login_forgives_earlier_slips():
    for _ in range(2):
        assert [log_in(HOME, password).status_code for password in [*"abcd", PASSWORD]] == [200] * 4 + [302]


def test_strangers_cannot_lock_a_user_out_of_a_familiar_address(monkeypatch):
    monkeypatch.setattr(logins, "FAILURES_PER_NAME", 3)
    log_in(HOME)
    assert [log_in(f"198.51.100.{number}", "errada").status_code for number in range(4)] == [200] * 3 + [429]
    assert log_in(HOME).status_code == 302


def test_one_address_cannot_try_many_names(monkeypatch):
    monkeypatch.setattr(logins, "FAILURES_PER_ADDRESS", 3)
    assert [log_in(STRANGER, "errada", name).status_code for name in "abcd"] == [200] * 3 + [429]


def test_a_forwarded_address_is_believed_only_from_our_proxy(settings):
    def seen(peer):
        return client_ip(RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=f"{HOME}, {STRANGER}"))

    assert [seen("127.0.0.1"), seen("::ffff:127.0.0.1"), seen("2001:db8::5")] == [*["127.0.0.1"] * 2, "2001:db8::/64"]
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    assert [seen("127.0.0.1"), seen("200.1.1.1")] == [STRANGER, "200.1.1.1"]


def test_weak_passwords_are_refused():
    validate_password(PASSWORD)
    for password in ("curta", "918273645546372", "qwerty123456"):
        with pytest.raises(ValidationError):
            validate_password(password)
