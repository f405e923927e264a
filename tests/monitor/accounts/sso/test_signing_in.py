from itertools import combinations

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.test import Client

from audit import log
from audit.models import AuditEvent
from ingestion.models import Context
from monitor.accounts.password_pages import AskForLinkForm
from monitor.accounts.roles import PERMISSIONS, Role, role_of
from monitor.accounts.service import create_user, reset_password, update_user
from monitor.accounts.sso.groups import role_for
from monitor.models import Identity
from tests.support.api import browser_as, registered, user_as
from tests.support.screens import at

pytestmark = pytest.mark.slow


def is_in(client):
    return client.get("/api/v1/contexts/").status_code == 200


def test_a_person_is_their_subject_whatever_name_or_email_they_have(provider):
    local, _password = create_user("admin", "admin", email="chefe@example.org")
    provider.knows("s1", "todos", preferred_username="Admin", email=local.email)
    provider.knows("s2", "todos", preferred_username="admin", email=local.email, email_verified=False)
    provider.knows("s3", "todos", preferred_username="ana (terminal)", email="sem arroba")
    for subject in ("s1", "s2", "s3"):
        assert is_in(provider.signs_in(subject)[0])
    provider.knows("s1", "todos", preferred_username="outro", email="novo@example.org")
    provider.signs_in("s1")
    assert [(user.username, user.email, role_of(user)) for user in User.objects.order_by("pk")] == [
        ("admin", local.email, "admin"),
        ("Admin-2", "novo@example.org", "viewer"),
        ("admin-3", "", "viewer"),
        ("ana.terminal", "", "viewer"),
    ]
    Identity.objects.update(issuer="https://former.example.org")
    assert provider.signs_in("s1")[0].session["_auth_user_id"] == str(User.objects.get(username="outro").pk)


def test_groups_give_and_take_only_their_own_memberships(provider, policies, settings):
    by_hand, everyones = Context.objects.create(name="À mão", restricted=True), Context.objects.create(name="Aberto")
    settings.DATTA_OIDC_CONTEXTS = [("jurídico", str(policies.pk)), ("jurídico", "Aberto"), ("jurídico", "Nenhum")]
    source = registered()
    type(source).objects.update(context=policies)
    log.record("SOURCE.UPDATED", None, source.pk)  # the chain's head is now hidden from a visitor
    provider.knows("ana", "regulação", "jurídico")
    provider.signs_in("ana")
    ana = User.objects.get(username="ana")
    by_hand.members.add(ana)
    assert (role_of(ana), set(ana.contexts.all())) == ("curator", {policies, by_hand})
    provider.knows("ana", "todos")
    provider.signs_in("ana")
    assert (role_of(ana), set(ana.contexts.all())) == ("viewer", {by_hand})
    assert list(Context.objects.filter(restricted=False, pk__in=[policies.pk, everyones.pk])) == [everyones]
    assert not list(log.broken_links())


def test_several_groups_give_exactly_the_sum_of_their_roles(settings):
    settings.DATTA_OIDC_ROLES = [(f"g-{role}", role) for role in Role.values]
    assert role_for(["viewer", "G-viewer"]) is None
    for roles in (roles for size in (1, 2, 3) for roles in combinations(Role, size)):
        role = role_for([f"g-{role}" for role in roles])
        assert set(PERMISSIONS[role]) == {permission for each in roles for permission in PERMISSIONS[each]}
        assert (role == Role.ADMIN) == (Role.ADMIN in roles)


@pytest.mark.parametrize(
    ("claim", "claims", "status"),
    [
        ("groups", {"groups": "todos"}, 302),
        ("realm_access.roles", {"realm_access": {"roles": ["todos", 7, None]}}, 302),
        ("https://example.org/groups", {"https://example.org/groups": ["todos"]}, 302),
        ("groups", {"groups": "todos-os-outros"}, 403),
        ("groups", {"groups": None}, 403),
        ("groups", {"groups": None, "_claim_names": {"groups": "src1"}}, 400),
    ],
)
def test_groups_are_read_as_providers_send_them(provider, settings, claim, claims, status):
    settings.DATTA_OIDC_GROUPS_CLAIM = claim
    provider.knows("ana", **claims)
    assert (provider.signs_in("ana")[1].status_code, User.objects.count()) == (status, status == 302)


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(provider):
    provider.knows("ana", "todos")
    own, other = Client(), Client()
    back = provider.way_back(own, "ana", next="//elsewhere.example.org/")
    provider.way_back(other, "ana")
    assert (other.get(back).status_code, is_in(other)) == (400, False)
    assert (own.get(back)["Location"], is_in(own)) == ("/admin/", True)
    assert own.get(back).status_code == 400
    assert own.session.get_expiry_age() <= 12 * 3600


def test_a_token_that_is_not_for_this_sign_in_is_refused(provider):
    provider.knows("ana", "todos")
    seen = []
    provider.edit_tokens = lambda tokens: seen.append(tokens) or tokens
    provider.signs_in("ana")
    signature = seen[0]["id_token"].rpartition(".")[2]
    edits = [
        (400, lambda tokens: seen[0]),  # rightly signed, with another nonce
        (400, lambda tokens: tokens | {"id_token": f"{tokens['id_token'].rpartition('.')[0]}.{signature}"}),
        (400, lambda tokens: tokens | {"id_token": "texto"}),
        (502, lambda tokens: {"access_token": "x", "userinfo": {"sub": "ana", "groups": ["ti"]}}),
    ]
    for status, provider.edit_tokens in edits:
        client, response = provider.signs_in("ana")
        assert (response.status_code, is_in(client)) == (status, False)


def test_a_provider_that_fails_is_named_and_local_logins_go_on(provider, settings, client):
    state = provider.way_back(client, "ana").rpartition("state=")[2]
    denied = client.get("/sso/return/", {"state": state, "error": "access_denied", "error_description": "Ligue já"})
    assert ("access_denied" in denied.text, "Ligue já" in denied.text) == (True, False)
    settings.DATTA_OIDC_ISSUER += "/"
    assert "DATTA_OIDC_ISSUER" in client.get("/sso/start/").text
    provider.down = True
    assert client.get("/sso/start/").status_code == 502
    client.post("/admin/login/", {"username": "local", "password": create_user("local", "admin")[1]})
    assert is_in(client)
    settings.DATTA_OIDC_ISSUER = ""
    assert (client.get("/sso/start/").status_code, "/sso/" in Client().get("/admin/login/").text) == (404, False)


def test_no_password_or_role_can_be_set_around_the_provider(provider):
    provider.knows("ana", "todos")
    client, _response = provider.signs_in("ana")
    ana, admin = User.objects.get(), user_as("admin")
    for attempt in (lambda: reset_password(ana, admin), lambda: update_user(ana, admin, role="admin")):
        with pytest.raises(ValidationError):
            attempt()
    assert "provedor de identidade" in browser_as("admin").post(at("auth_user_password", ana), follow=True).text
    assert not User.objects.get(pk=ana.pk).has_usable_password()
    assert list(AskForLinkForm().get_users(ana.email)) == []
    assert "conta da empresa" in client.get("/admin/second-factor/", follow=True).text


@pytest.mark.parametrize("groups", [["todos"], []], ids=["active", "suspended"])
def test_signing_in_does_not_undo_an_admins_deactivation(provider, groups):
    for held in (["todos"], groups):
        provider.knows("ana", *held)
        provider.signs_in("ana")
    page, admin = at("auth_user_change", User.objects.get()), browser_as("admin")
    assert admin.post(page, {"email": "ana@example.org"}).status_code == 302
    provider.knows("ana", "todos")
    assert provider.signs_in("ana")[1].status_code == 403
    assert admin.post(page, {"email": "ana@example.org", "is_active": "on"}).status_code == 302
    assert is_in(provider.signs_in("ana")[0])
    assert AuditEvent.objects.filter(action="USER.UPDATED", actor="admin").count() == 2
