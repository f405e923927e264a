"""Someone who signs in once, and never again."""

import time
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client
from oidc_provider_mock._storage import Client as Registration

from monitor.accounts.roles import role_of
from monitor.accounts.sso import rechecking
from monitor.accounts.tokens import issue_token
from monitor.alerts.routing import reach
from monitor.models import Identity
from tests.support.identity_provider import signed
from tests.support.receivers import Mailbox

pytestmark = pytest.mark.slow


class Ana:
    def __init__(self, provider):
        provider.knows("ana", "regulação", "jurídico")
        self.browser, _response = provider.signs_in("ana")
        self.program = Client(headers={"Authorization": f"Token {issue_token(self.user)}"})

    @property
    def user(self):
        return User.objects.get(username="ana")

    def has(self):
        ways = {
            name: getattr(self, name).get("/api/v1/contexts/").status_code == 200 for name in ("browser", "program")
        }
        return {name for name, works in (ways | {"alerts": reach.of_user(self.user)}).items() if works}


EVERYTHING = {"browser", "program", "alerts"}


def wait(**period):
    gone = timedelta(**period)
    Identity.objects.update(checked_at=F("checked_at") - gone, confirmed_at=F("confirmed_at") - gone)
    rechecking.recheck_due()


@pytest.fixture
def mailbox(settings):
    server = Mailbox()
    settings.DATTA_EMAIL_URL = server.url
    yield server
    server.close()


def test_a_removed_group_takes_its_role_and_membership_and_the_last_takes_all(provider, policies, mailbox):
    ana = Ana(provider)
    wait(days=100)
    assert (ana.has(), role_of(ana.user), list(ana.user.contexts.all())) == (EVERYTHING, "curator", [policies])
    provider.knows("ana", "todos")
    wait(minutes=16)
    assert (ana.has(), role_of(ana.user), list(ana.user.contexts.all())) == (EVERYTHING, "viewer", [])
    provider.knows("ana", "jurídico")
    wait(minutes=16), wait(minutes=16)
    assert (ana.has(), role_of(ana.user), list(ana.user.contexts.all())) == (set(), None, [])
    assert [message["Subject"] for message in mailbox.to("ana@example.org")] == ["[DATTA] O seu acesso foi suspenso"]
    provider.knows("ana", "todos")
    provider.signs_in("ana")
    assert ana.has() == {"alerts"}


def test_a_revoked_offline_grant_suspends_until_the_next_sign_in(provider, monkeypatch):
    monkeypatch.setattr(Registration, "SCOPES_SUPPORTED", (*Registration.SCOPES_SUPPORTED, "offline_access"))
    ana = Ana(provider)
    provider.revokes("ana")
    wait(minutes=16)
    assert ana.has() == set()
    provider.signs_in("ana")
    assert ana.has() == {"program", "alerts"}


@pytest.mark.parametrize("trouble", ["session ended", "provider down", "groups not repeated"])
def test_someone_unconfirmed_is_warned_and_then_suspended(provider, mailbox, trouble):
    ana = Ana(provider)
    if trouble == "session ended":
        provider.revokes("ana")
    elif trouble == "groups not repeated":
        provider.knows("ana", groups=None)
    provider.down = trouble == "provider down"
    wait(days=6)
    assert (ana.has() | {"browser"}, "browser" in ana.has()) == (EVERYTHING, trouble != "session ended")
    assert not mailbox.messages
    wait(days=2), wait(days=2)
    assert (len(mailbox.messages), "alerts" in ana.has()) == (1, True)
    wait(days=5)
    assert (len(mailbox.messages), ana.has()) == (2, set())


@pytest.mark.parametrize(
    ("claims", "role"),
    [({"groups": ["todos"]}, "viewer"), ({}, None), ({"groups": ["ti"], "sub": "outra"}, "curator")],
    ids=["other groups", "no groups", "someone else"],
)
def test_groups_that_come_only_in_a_renewed_id_token(provider, claims, role):
    ana = Ana(provider)
    provider.knows("ana", groups=None)
    usual = {"iss": provider.url, "sub": "ana", "aud": "d", "iat": int(time.time()), "exp": int(time.time()) + 60}
    provider.edit_tokens = lambda tokens: tokens | {"id_token": signed(usual | claims)}
    wait(minutes=16)
    assert role_of(ana.user) == role


def test_new_settings_apply_even_with_no_answer(provider, policies, settings):
    ana = Ana(provider)
    provider.down, settings.DATTA_OIDC_ROLES, settings.DATTA_OIDC_CONTEXTS = True, [("regulação", "viewer")], []
    wait(minutes=16)
    assert (role_of(ana.user), list(ana.user.contexts.all())) == ("viewer", [])


def test_a_rotated_refresh_token_is_kept_though_the_next_request_fails(provider):
    ana = Ana(provider)
    before = rechecking.Grant.unsealed(Identity.objects.get().grant).refresh_token
    assert before not in Identity.objects.get().grant
    provider.edit_tokens = lambda tokens: setattr(provider, "down", True) or tokens | {"refresh_token": "novo"}
    wait(minutes=16)
    assert (rechecking.Grant.unsealed(Identity.objects.get().grant).refresh_token, ana.has()) == ("novo", EVERYTHING)


def test_an_answer_about_a_former_grant_does_not_end_a_new_sign_in(provider):
    ana = Ana(provider)
    stale = Identity.objects.get()
    provider.revokes("ana")
    provider.signs_in("ana")
    rechecking.recheck(stale)
    assert ana.has() == EVERYTHING
