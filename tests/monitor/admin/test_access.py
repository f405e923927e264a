import re
from datetime import UTC, datetime
from pathlib import Path

from django.contrib.auth import authenticate
from django.contrib.auth.models import User

from audit import log
from audit.models import AuditEvent
from monitor.accounts.roles import role_of
from monitor.accounts.tokens import issue_token, user_of_token
from monitor.admin.audit_wording import ACTIONS
from monitor.models import ApiToken, Run
from monitor.sources.monitoring import update_monitoring
from monitor.sources.service import context_named, ensure_source
from tests.support.screens import at


def test_a_viewer_sees_why_controls_are_missing(viewer, source, pending):
    screen = viewer.open(at("monitor_connection_change", source))
    assert "Você não tem permissão para alterar o monitoramento desta fonte" in screen.text
    assert "Você não tem permissão para executar o monitoramento desta fonte" in screen.text
    change = viewer.open(at("ingestion_change_change", pending))
    assert "Você não tem permissão para revisar" in change.text
    assert not screen.texts("#content form[method=post]")
    assert change.texts("#content form[method=post] button") == ["Adicionar nota"]
    assert at("auth_user_changelist") not in screen.links()


def test_the_server_refuses_a_viewer_and_audits_each_refusal(viewer, source, pending):
    of_source = (
        "change",
        "edit",
        "monitoring",
        "upcoming",
        "reconciliation",
        "archive",
        "unarchive",
        "sync",
        "reconcile",
    )
    addresses = [
        *(at(f"monitor_connection_{view}", source) for view in (*of_source, "delete")),
        *(at(f"ingestion_change_{view}", pending) for view in ("change", "approve", "reject", "review", "ignore")),
        *(at(name) for name in ("monitor_connection_add", "ingestion_context_add", "ingestion_change_changelist")),
        at("monitor_connection_preset", "constituicao"),
        at("monitor_sync_cancel", Run.objects.first()),
        at("ingestion_context_change", source.context),
    ]
    responses = {address: viewer.post(address) for address in addresses}
    assert {address: response.status_code for address, response in responses.items()} == dict.fromkeys(addresses, 403)
    assert "Você não tem permissão para" in responses[addresses[0]].text
    assert AuditEvent.objects.filter(action="ACCESS.DENIED", actor="vera").count() == len(addresses)


def test_a_link_never_acts(curator, source, pending):
    for address in (at("monitor_connection_sync", source), at("ingestion_change_approve", pending)):
        assert curator.get(address)["Location"].endswith("/change/")


def test_only_admins_manage_users(curator, viewer):
    addresses = [at("auth_user_changelist"), at("auth_user_add"), at("auth_user_change", viewer.user)]
    assert {curator.get(address).status_code for address in addresses} == {403}
    assert {curator.post(a).status_code for a in (*addresses, at("auth_user_password", viewer.user))} == {403}


def test_groups_and_the_schedulers_tables_are_not_offered(administrator):
    for address in ("/admin/auth/group/", "/admin/django_celery_beat/periodictask/"):
        assert administrator.get(address).status_code == 404


def test_an_admin_creates_a_user_changes_the_role_and_resets_the_password(administrator):
    [first] = administrator.submit(at("auth_user_add"), username="estagio", role="viewer").texts("#secret")
    user = authenticate(username="estagio", password=first)
    assert administrator.submit(at("auth_user_add"), username="estagio", role="admin").texts(".dt-error")

    administrator.submit(at("auth_user_change", user), role="curator", email="estagio@example.org", is_active="on")
    [second] = administrator.submit(at("auth_user_password", user)).texts("#secret")
    user = User.objects.get(username="estagio")
    assert (role_of(user), user.email) == ("curator", "estagio@example.org")
    assert (user.check_password(first), user.check_password(second)) == (False, True)
    audited = AuditEvent.objects.filter(actor="gestao", details__user="estagio").values_list("action", flat=True)
    assert set(audited) == {"USER.CREATED", "USER.ROLE_CHANGED", "USER.UPDATED", "USER.PASSWORD_RESET"}


def test_an_admin_cannot_lock_themselves_out(administrator):
    address = at("auth_user_change", administrator.user)
    for values in ({"role": "viewer", "is_active": "on"}, {"role": "admin"}):
        assert "seu próprio acesso" in administrator.submit(address, **values).text
    assert User.objects.filter(is_superuser=True, is_active=True).exists()


def test_a_token_is_shown_once_and_revoked_by_its_owner_alone(viewer, curator):
    address = at("monitor_apitoken_changelist")
    [token] = viewer.submit(address, _issue="").texts("#secret")
    assert user_of_token(token) == viewer.user
    assert token not in viewer.open(address).html

    revoke = at("monitor_apitoken_revoke", ApiToken.objects.get())
    assert token[:12] not in curator.open(address).html
    assert curator.post(revoke).status_code == 404
    viewer.submit(revoke)
    assert user_of_token(token) is None


def test_the_audit_log_reads_as_words_and_others_see_only_what_concerns_sources(administrator, curator, origin):
    source, _created = ensure_source(curator.user, url=origin.url(), context=context_named("Energia"))
    update_monitoring(source, curator.user, cron="0 0 */6 * * *", change_policy="APENAS_NOTIFICAR")
    issue_token(curator.user)
    issued, updated, registered = AuditEvent.objects.all()[:3]

    assert curator.open(at("audit_auditevent_change", updated)).texts("tbody td") == [
        *("Agenda", "Diário às 06:00", "A cada 6 horas"),
        *("Política ao detectar mudança", "Reingerir", "Apenas notificar"),
    ]
    assert {"Energia", "Raspar texto"} <= set(curator.open(at("audit_auditevent_change", registered)).texts("dd"))
    assert len(curator.open(at("audit_auditevent_changelist")).texts("#result_list tbody tr")) == 2
    assert curator.get(at("audit_auditevent_change", issued)).status_code == 404
    assert "Token emitido" in administrator.open(at("audit_auditevent_change", issued)).text


def test_times_in_an_events_details_are_shown_as_local_times(administrator):
    event = log.record("SYSTEM.BACKUP_RESTORED", None, taken_at=datetime(2026, 3, 3, 12, tzinfo=UTC))
    assert "Feita em03/03/2026 09:00" in administrator.open(at("audit_auditevent_change", event)).text


def test_every_audited_action_has_a_name_on_screen():
    root = Path(__file__).parents[3]
    code = [file.read_text() for app in ("datta", "monitor", "ingestion") for file in (root / app).rglob("*.py")]
    written = {action for text in code for action in re.findall(r'"([A-Z]{4,}\.[A-Z_]{4,})"', text)}
    assert written - ACTIONS.keys() == set()
