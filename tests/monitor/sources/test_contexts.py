"""Choosing who sees a context, through the API and the admin."""

import pytest
from django.core.management import CommandError, call_command

from audit.models import AuditEvent
from ingestion.models import Context
from monitor.accounts.memberships import set_access, set_membership
from monitor.sources.service import context_named, ensure_source
from tests.support.api import API, api_as, user_as
from tests.support.screens import Visitor, at

URL = "http://127.0.0.1:9/politica"


@pytest.fixture
def closed(db):
    context = context_named("Jurídico")
    set_access(context, None, members=[user_as("curator", "marta")])
    return context


def access(answer):
    assert answer.status_code < 300, answer.json()
    return answer.json()["members"], answer.json()["restricted"]


def test_members_restrict_a_context_and_an_empty_list_opens_it(db):
    admin, viewer = api_as("admin"), api_as("viewer")
    created = admin.post(f"{API}contexts/", {"name": "Jurídico", "members": ["ADMIN"]})
    assert (created.status_code, access(created)) == (201, (["admin"], True))
    address = f"{API}contexts/{created.json()['id']}/"
    assert viewer.get(address).status_code == 404
    assert access(admin.patch(address, {"members": ["viewer"]})) == access(viewer.get(address)) == (["viewer"], True)
    assert access(admin.patch(address, {"name": "Legal"})) == (["viewer"], True)
    assert access(admin.patch(address, {"members": []})) == ([], False)
    assert access(admin.patch(address, {"restricted": True})) == ([], True)


def test_no_request_opens_a_context_by_accident(closed):
    admin, address = api_as("admin"), f"{API}contexts/{closed.pk}/"
    assert admin.post(f"{API}contexts/", {"name": "juridico", "members": []}).status_code == 400
    assert admin.patch(address, {"members": ["ninguém"]}).status_code == 400
    assert admin.patch(address, {"members": ["marta"], "restricted": False}).status_code == 400
    assert access(admin.post(f"{API}contexts/", {"name": "juridico"})) == (["marta"], True)
    set_membership(closed, closed.members.get(), None, member=False)
    assert access(admin.put(address, admin.get(address).json())) == ([], True)
    assert access(admin.patch(address, {"members": []})) == ([], False)


def test_only_admins_change_access(closed):
    marta, address = api_as("curator", "marta"), f"{API}contexts/{closed.pk}/"
    for body in ({"members": []}, {"members": ["marta", "ninguém"]}, {"restricted": False}, {"name": "Outro"}):
        assert marta.patch(address, body).status_code == 403
    assert marta.post(f"{API}contexts/", {"name": "Meu", "members": ["marta"]}).status_code == 403
    assert access(marta.put(address, marta.get(address).json())) == (["marta"], True)
    assert Context.objects.get() == closed


def test_a_name_or_address_in_use_tells_a_non_member_nothing(closed):
    ensure_source(None, url=URL, context=closed)
    otto = api_as("curator", "otto")
    hidden, unknown = (otto.post(f"{API}connections/", {"url": URL, "context": pk}) for pk in (closed.pk, 10**9))
    assert (hidden.status_code, hidden.json()) == (400, unknown.json())
    twin = otto.post(f"{API}contexts/", {"name": "Jurídico"})
    assert twin.status_code == 201
    assert otto.post(f"{API}connections/", {"url": URL, "context": twin.json()["id"]}).status_code == 201
    assert context_named("Jurídico") == closed
    assert api_as("admin").patch(f"{API}contexts/{closed.pk}/", {"members": []}).status_code == 400


def test_only_an_admin_moves_a_source_out_and_never_by_a_mistyped_name(closed):
    source, other = ensure_source(None, url=URL, context=closed)[0], context_named("Aberto")
    assert api_as("curator", "marta").patch(f"{API}connections/{source.pk}/", {"context": other.pk}).status_code == 400
    admin, address = Visitor("gestao", "admin"), at("monitor_connection_edit", source)
    form = admin.open(address).values("Salvar")
    assert "Um contexto novo é aberto a todos" in admin.submit(address, **form | {"context": "Jurdico"}).text
    assert closed.sources.exists()
    admin.submit(address, **form | {"context": "Aberto"})
    assert other.sources.exists()


def test_an_admin_restricts_and_opens_a_context_on_its_page(db):
    admin, vera = Visitor("gestao", "admin"), Visitor("vera", "viewer")
    admin.submit(at("ingestion_context_add"), name="Jurídico", restricted="on", members=[vera.user.pk])
    context = Context.objects.get(restricted=True, members=vera.user)
    address = at("ingestion_context_change", context)
    assert "vera" in vera.open(address).text
    form = dict(admin.open(address).tree.get_element_by_id("context_form").form_values())

    def save(*left_out):
        return admin.submit(address, **{name: value for name, value in form.items() if name not in left_out}).text

    assert "Um contexto aberto não tem membros" in save("restricted")
    assert "Só administradores" in save("members")
    assert "Só administradores" in save()  # the page was opened before she was removed
    assert vera.get(address, follow=True).text.count("Jurídico") == 0
    assert "Todos" in save("members", "restricted")
    actions = AuditEvent.objects.filter(action__startswith="CONTEXT").order_by("pk").values_list("action", flat=True)
    assert [each[8:] for each in actions] == ["CREATED", "RESTRICTED", "MEMBER_ADDED", "MEMBER_REMOVED", "OPENED"]


@pytest.mark.parametrize(("role", "checks", "manages"), [("checker", True, False), ("editor", False, True)])
def test_checking_now_and_managing_sources_are_granted_apart(db, role, checks, manages):
    source = ensure_source(None, url=URL, context=context_named("Aberto"))[0]
    source.runs.update(status="COMPLETED")
    api, address = api_as(role), f"{API}connections/{source.pk}/"
    page = Visitor("ana", role).open(at("monitor_connection_change", source)).texts("button")
    assert ("Verificar agora" in " ".join(page), "Salvar monitoramento" in " ".join(page)) == (checks, manages)
    assert api.patch(address, {"name": "Outro"}).status_code == (200 if manages else 403)
    assert api.post(f"{address}sync/").status_code == (202 if checks else 403)


def test_a_check_in_a_non_members_name_finds_no_source(closed):
    source = ensure_source(None, url=URL, context=closed)[0]
    with pytest.raises(CommandError, match="Não há fonte"):
        call_command("sync", source.pk, user=user_as("curator", "otto").username)
