import io
import os
import pwd
from datetime import timedelta
from importlib import import_module
from pathlib import Path

import pytest
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction
from django.test import Client
from django.utils import timezone

import monitor.migrations
from audit.models import AuditEvent
from monitor.accounts import logins
from monitor.accounts.management.commands import changepassword
from monitor.accounts.roles import role_of
from monitor.accounts.service import create_user, find_user, reset_password, update_user
from monitor.accounts.tokens import issue_token, user_of_token
from monitor.models import ApiToken, Run
from tests.support.api import registered
from tests.support.screens import Visitor, at

PASSWORD = "cavalo-correto-bateria"
TOKENS = "/admin/monitor/apitoken/"


@pytest.fixture
def admin(db):
    return Visitor("chefia", "admin")


@pytest.fixture
def curator(db):
    return Visitor("João", "curator")


def log_in(name, password):
    return Client().post("/admin/login/", {"username": name, "password": password}).status_code


def datta(*arguments):
    call_command(*arguments, stdout=(output := io.StringIO()), stderr=io.StringIO())
    return output.getvalue().strip()


@pytest.mark.parametrize("deactivated_before_the_upgrade", [False, True])
def test_reactivating_revives_no_session_or_token(admin, curator, deactivated_before_the_upgrade):
    token, others = issue_token(curator.user), issue_token(admin.user)
    if deactivated_before_the_upgrade:
        User.objects.filter(pk=curator.user.pk).update(is_active=False)
    else:
        admin.submit(at("auth_user_change", curator.user), role="curator")
    admin.submit(at("auth_user_change", curator.user), role="curator", is_active="on")
    assert find_user("joão").is_active
    assert (curator.get("/admin/").status_code, user_of_token(token)) == (302, None)
    assert (admin.get("/admin/").status_code, user_of_token(others)) == (200, admin.user)
    assert AuditEvent.objects.get(action="TOKEN.REVOKED").actor == "chefia"
    assert "João: ativo" in admin.open(at("audit_auditevent_changelist")).text


def test_an_open_page_does_not_undo_what_another_admin_did(admin, curator):
    address, other = at("auth_user_change", curator.user), Visitor("diretoria", "admin")
    stale = admin.open(address).values("Salvar")
    fresh = other.open(address).values("Salvar")
    del fresh["is_active"]
    other.submit(address, **fresh | {"role": "viewer"})
    admin.submit(address, **stale | {"email": "novo@example.org"})
    user = find_user("João")
    assert (user.email, user.is_active, role_of(user)) == ("novo@example.org", False, "viewer")


def test_two_admins_cannot_demote_each_other(admin):
    other = create_user("diretoria", "admin")[0]
    update_user(User.objects.get(pk=other.pk), admin.user, role="viewer")
    with pytest.raises(PermissionDenied):
        update_user(admin.user, other, role="viewer")


def test_an_admin_sees_and_revokes_anyones_token(admin, curator):
    token, own = issue_token(curator.user), issue_token(admin.user)
    assert token[:12] in admin.open(TOKENS).text
    hers = admin.open(TOKENS, user=curator.user.pk).text
    assert (token[:12] in hers, own[:12] in hers) == (True, False)
    assert own[:12] not in curator.open(TOKENS, user=admin.user.pk).text
    assert admin.get(TOKENS, {"user": "x"}).status_code == 404
    admin.submit(at("monitor_apitoken_revoke", curator.user.api_tokens.get()))
    assert user_of_token(token) is None


def test_tokens_expire(curator, monkeypatch):
    day = timezone.localdate() + timedelta(2)
    typed = f"{day.day}/{day.month}/{day.year}"
    [from_page] = curator.submit(TOKENS, _issue="", expires_at=typed).texts("#secret")
    expiring = [from_page, datta("token", "JOÃO", "--days", "2"), datta("token", "joão", "--expires", typed)]
    lasting = datta("token", "João")
    assert {user_of_token(token) for token in expiring} == {curator.user}
    assert "no futuro" in curator.submit(TOKENS, _issue="", expires_at="3/3/2020").text
    for wrong in (["--days", "0"], ["--days", "9" * 12], ["--expires", "ontem"], ["--expires", ""]):
        with pytest.raises(CommandError):
            datta("token", "João", *wrong)
    assert ApiToken.objects.count() == 4
    later = timezone.now() + timedelta(4)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert [user_of_token(token) for token in (*expiring, lasting)] == [None, None, None, curator.user]
    assert curator.open(TOKENS).text.count("Expirado") == 3
    assert datta("token", "João", "--list").count("datta_") == 1


@pytest.mark.parametrize("limit", ["FAILURES_PER_NAME_AND_ADDRESS", "FAILURES_PER_NAME", "FAILURES_PER_ADDRESS"])
def test_a_new_password_lifts_the_block_on_its_owner_alone(admin, curator, monkeypatch, limit):
    monkeypatch.setattr(logins, limit, 2)
    for name in ("joão", "JOÃO", "chefia", "Chefia"):
        log_in(name, "errada")
    assert log_in("João", "errada") == 429
    assert log_in("joÃo", reset_password(curator.user, admin.user)) == 302
    assert log_in("chefia", "errada") == 429


def test_the_operator_changes_a_password_and_lifts_the_block(curator, monkeypatch):
    assert [log_in("João", "errada") for _ in range(6)][-1] == 429
    monkeypatch.setattr(changepassword, "getpass", lambda prompt: "curta")
    with pytest.raises(CommandError, match="12"):
        datta("changepassword", "joão")
    monkeypatch.setattr(changepassword, "getpass", lambda prompt: PASSWORD)
    datta("changepassword", "joão")
    assert log_in("João", PASSWORD) == 302
    assert AuditEvent.objects.get(action="USER.PASSWORD_RESET").actor.endswith(" (terminal)")


def test_changing_ones_own_password_and_leaving_are_audited(db):
    user, old = create_user("ana", "viewer")
    client = Client()
    client.force_login(user)
    client.post(at("password_change"), {"old_password": old, "new_password1": PASSWORD, "new_password2": PASSWORD})
    assert client.get("/admin/").status_code == 200
    client.post(at("logout"))
    assert authenticate(username="ana", password=PASSWORD) == user
    assert list(AuditEvent.objects.values_list("action", "actor")[:2]) == [
        ("USER.LOGGED_OUT", "ana"),
        ("USER.PASSWORD_CHANGED", "ana"),
    ]


def test_a_name_is_taken_in_every_case(admin, curator):
    for name in ("João", "JOÃO", "joa\u0303o"):
        with pytest.raises(ValidationError):
            create_user(name, "viewer")
    assert "já existe" in admin.submit(at("auth_user_add"), username="joão", role="viewer").text
    with pytest.raises(CommandError, match="já existe"):
        datta("createsuperuser", "--noinput", "--username=JOÃO", "--email=a@example.org")
    with pytest.raises(IntegrityError), transaction.atomic():
        User.objects.create(username="joÃo")
    datta("createsuperuser", "--noinput", "--username=outra", "--email=a@example.org")
    assert AuditEvent.objects.first().details["user"] == "outra"


def test_old_accounts_that_differ_only_in_case_both_survive_the_upgrade(db):
    [file] = Path(monitor.migrations.__path__[0]).glob("*_names_in_any_case.py")
    migration = import_module(f"monitor.migrations.{file.stem}")
    with connection.schema_editor() as editor:
        migration.drop_index(None, editor)
        older, newer = (User.objects.create_user(name, password=name * 5) for name in ("ana", "Ana"))
        migration.create_index(None, editor)
    assert [authenticate(username=name, password=name * 5) for name in ("ana", "Ana")] == [older, newer]
    assert authenticate(username="Ana", password="ana" * 5) is None
    assert find_user("ANA") == older
    newer.save()
    with pytest.raises(ValidationError):
        create_user("ANA", "viewer")


def test_the_log_says_who_ran_a_command(curator, monkeypatch):
    monkeypatch.delenv("SUDO_USER", raising=False)
    source, account = registered(), pwd.getpwuid(os.getuid()).pw_name
    create_user("leitura", "viewer")
    for arguments, actor in (([], f"{account} (terminal)"), (["--user", "joão"], "João")):
        Run.objects.update(status="FAILED")
        with pytest.raises(CommandError, match="permissão"):
            datta("sync", source.pk, "--user", "leitura")
        datta("sync", source.pk, *arguments)
        event = AuditEvent.objects.filter(action="SOURCE.SYNC_REQUESTED").first()
        assert (event.actor, event.details["command"], event.details["system_account"]) == (
            actor,
            "datta sync",
            account,
        )
    issue_token(curator.user)
    assert AuditEvent.objects.first().actor == ""
