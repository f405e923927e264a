import base64
import hmac
from datetime import timedelta

import pytest
from django.contrib.auth import authenticate
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from audit.models import AuditEvent
from monitor.accounts.logins import SecondFactorNeededError
from monitor.accounts.password_pages import LinkTokens
from monitor.accounts.service import PASSWORD_RESET, set_password
from monitor.models import SecondFactor
from tests.support.api import browser_as
from tests.support.screens import Visitor, at

pytestmark = pytest.mark.slow

PAGE, ASKING, PASSWORD = "/admin/second-factor/", "/admin/login/code/", "cavalo-correto-bateria"


@pytest.fixture
def wait(monkeypatch):
    now = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: now[0])
    return lambda **period: now.insert(0, now[0] + timedelta(**period))


def code_of(key):
    """RFC 6238, as a phone computes it."""
    mac = hmac.digest(base64.b32decode(key), (int(timezone.now().timestamp()) // 30).to_bytes(8), "sha1")
    return f"{(int.from_bytes(mac[mac[-1] & 15 :][:4]) & 0x7FFFFFFF) % 10**6:06d}"


@pytest.fixture
def ana(db, wait):
    ana = Visitor("ana", "admin")
    set_password(ana.user, PASSWORD, None, PASSWORD_RESET)
    ana.force_login(ana.user)
    ana.elsewhere = after_password()
    ana.key = ana.open(PAGE).texts("#key")[0].replace(" ", "")
    for token, password in (("1", PASSWORD), (code_of(ana.key), "errada")):
        assert ana.submit(PAGE, token=token, password=password).texts("[role=alert].dt-error, [role=alert].dt-note")
    ana.codes = ana.submit(PAGE, token=code_of(ana.key), password=PASSWORD).texts("#secret")[0].split()
    wait(seconds=30)
    return ana


def after_password(password=PASSWORD):
    client = Client()
    client.post("/admin/login/", {"username": "ana", "password": password, "next": PAGE})
    return client


def is_in(client):
    return client.get("/api/v1/contexts/").status_code == 200


def enters(code, password=PASSWORD):
    client = after_password(password)
    assert not is_in(client)
    response = client.post(ASKING, {"token": code})
    assert response.get("Location") == (PAGE if is_in(client) else None)
    return is_in(client)


def test_each_code_works_once_and_only_after_the_password(ana, wait):
    assert (is_in(ana), is_in(ana.elsewhere)) == (True, False)
    assert after_password("errada").post(ASKING, {"token": code_of(ana.key)})["Location"] == "/admin/login/"
    code = code_of(ana.key)
    assert [enters(typed) for typed in ("çã", f" {code[:3]} {code[3:]}", code)] == [False, True, False]
    assert [enters(typed) for typed in (ana.codes[0].upper(), ana.codes[0], ana.codes[1])] == [True, False, True]
    assert AuditEvent.objects.filter(action="USER.LOGGED_IN").count() == 1 + 3
    wait(seconds=30)
    late = code_of(ana.key)
    wait(seconds=60)
    assert not enters(late)
    wait(hours=-1)
    assert enters(code_of(ana.key))
    stored = str([*SecondFactor.objects.values(), *AuditEvent.objects.values()])
    assert not any(secret in stored for secret in (ana.key, ana.codes[2], ana.codes[2].replace("-", "")))


def test_guessing_gets_ever_slower_and_a_new_password_does_not_help(ana, wait):
    assert not any(enters("1") for _ in range(5))
    set_password(ana.user, PASSWORD, None, PASSWORD_RESET)
    assert not enters(code_of(ana.key))
    wait(seconds=61)
    enters("1"), wait(seconds=61)
    assert not enters(code_of(ana.key))
    assert enters(ana.codes[0])
    assert enters(code_of(ana.key))


def test_no_route_goes_around_it(ana):
    with pytest.raises(SecondFactorNeededError):
        authenticate(username="ana", password=PASSWORD)
    ana.user.refresh_from_db()
    waiting, client, new = after_password(), Client(), "outra-senha-bem-longa"
    token = LinkTokens().make_token(ana.user)
    link = reverse("password_reset_confirm", args=[urlsafe_base64_encode(str(ana.user.pk).encode()), token])
    client.post(client.get(link)["Location"], {"new_password1": new, "new_password2": new})
    waiting.post(ASKING, {"token": code_of(ana.key)})
    assert [is_in(client), is_in(waiting), is_in(after_password(new))] == [False] * 3
    assert enters(code_of(ana.key), new)


def test_renewing_and_turning_off_need_a_code(ana):
    ana.submit(PAGE, token="1", _remove="")
    ana.submit(at("auth_user_second-factor", ana.user))
    fresh = ana.submit(PAGE, token=code_of(ana.key), _renew="").texts("#secret")[0].split()
    assert (enters(ana.codes[0]), enters(fresh[0])) == (False, True)
    ana.submit(PAGE, token=fresh[1], _remove="")
    assert is_in(after_password())


@pytest.mark.parametrize("helper", ["admin", "operator"])
def test_someone_who_lost_everything_is_helped_on_the_record(ana, helper):
    assert browser_as("curator").post(at("auth_user_second-factor", ana.user)).status_code == 403
    if helper == "admin":
        browser_as("admin").post(at("auth_user_second-factor", ana.user))
    else:
        call_command("secondfactor", "ana", "--remove")
    assert is_in(after_password())
    assert AuditEvent.objects.get(action="USER.SECOND_FACTOR_REMOVED").actor


def test_recovery_codes_outlive_the_installations_secret(ana, settings):
    settings.SECRET_KEY = "outro" * 10
    assert (enters(code_of(ana.key)), enters(ana.codes[0])) == (False, True)
