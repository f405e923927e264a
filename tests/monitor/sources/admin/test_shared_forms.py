"""A form that was opened before someone else saved it changes only what was edited in it."""

import pytest
from django.core.management import call_command

from monitor.collectors.connectors import CONNECTORS
from monitor.models import Connection, Monitoring, Run
from monitor.sources.monitoring import schedule_warnings, update_monitoring
from monitor.sources.service import context_named, ensure_source, update_source
from monitor.ui.edits import OPENED
from tests.support.api import API, api_as
from tests.support.screens import Visitor, at

pytestmark = pytest.mark.slow

FORMS = {
    "monitoring": ("change", "Salvar monitoramento"),
    "reconciliation": ("change", "Salvar frequência"),
    "edit": ("edit", "Salvar"),
}


@pytest.fixture
def other(db):
    return Visitor("bruno", "curator")


@pytest.fixture
def idle(db, origin):
    source = ensure_source(None, url=origin.url(), context=context_named("Testes"), ignore_patterns="um\ndois")[0]
    Run.objects.update(status=Run.Status.NO_CHANGES)
    Monitoring.objects.update(last_sync=Run.objects.get().pk)
    return source


def opening(visitor, source, form):
    """Opens the form now, and returns how to send it later."""
    page, button = FORMS[form]
    values = visitor.open(at(f"monitor_connection_{page}", source)).values(button)
    return lambda to=form, **edits: visitor.submit(at(f"monitor_connection_{to}", source), **values | edits)


def stored():
    return Connection.objects.values().get() | Monitoring.objects.values().get()


EDITS = {
    "monitoring": [
        ({"change_policy": "APENAS_NOTIFICAR"}, {"change_policy": "APENAS_NOTIFICAR"}),
        ({"enabled": []}, {"enabled": False}),
        ({"preset": "custom", "cron": "0 30 8 * * *"}, {"cron": "0 30 8 * * *"}),
        ({"max_silence_days": "7"}, {"max_silence_days": 7}),
    ],
    "edit": [
        ({"ignore_patterns": "um\r\ndois\r\ntrês"}, {"ignore_patterns": "um\ndois\ntrês"}),
        ({"ignore_robots": "on"}, {"ignore_robots": True}),
        ({"max_pages": "99"}, {"max_pages": 99}),
        ({"name": "Outro nome"}, {"name": "Outro nome"}),
    ],
}


@pytest.mark.parametrize("form", EDITS)
@pytest.mark.parametrize("order", [1, -1])
def test_edits_from_pages_opened_together_all_stay(curator, idle, form, order):
    send, expected = opening(curator, idle, form), {}
    for edit, saved in [*EDITS[form][::order], ({}, {})]:
        assert not send(**edit).texts("[role=alert].dt-bad, .dt-error")
        expected |= saved
        assert expected.items() <= stored().items()


@pytest.mark.parametrize(
    ("form", "field", "column", "theirs", "ours", "said"),
    [
        ("monitoring", "preset", "cron", "0 0 */6 * * *", "0 0 6 * * MON", "A cada 6 horas"),
        ("reconciliation", "frequency", "reconciliation_cron", "never", "0 0 7 1 * *", "Só a pedido"),
        ("edit", "name", "name", "Nome de Carla", "Nome de Bruno", "Nome de Carla"),
    ],
)
def test_the_same_field_is_overwritten_only_after_a_warning(
    curator, other, idle, form, field, column, theirs, ours, said
):
    send = opening(other, idle, form)
    opening(curator, idle, form)(**{field: theirs})
    before = stored()
    warned = send(**{field: ours})
    assert said in warned.texts("p[role=alert]")[-1]
    assert stored() == before
    other.submit(at(f"monitor_connection_{form}", idle), **warned.values(FORMS[form][1]))
    assert stored()[column] == ours


def test_rules_are_merged_line_by_line(curator, idle):
    send = opening(curator, idle, "edit")
    update_source(idle, None, ignore_patterns="dois\ntrês")
    send(ignore_patterns="um\r\nquatro")
    assert stored()["ignore_patterns"] == "três\nquatro"


def test_a_credential_does_not_go_to_an_address_that_someone_else_set_meanwhile(curator, idle, origin):
    send = opening(curator, idle, "edit")
    update_source(idle, None, url=origin.url("/outro"))
    assert send(username="ana", password="segredo").texts("[data-field=url] .dt-error")
    assert not stored()["encrypted_credentials"]


def test_a_connectors_options_are_merged_too(curator, origin):
    values = {"strategy": "API_CURSOR", "connector": "senado", "context": context_named("Testes")}
    source = ensure_source(None, url=origin.url(), **values)[0]
    Run.objects.update(status=Run.Status.NO_CHANGES)
    send = opening(curator, source, "edit")
    [name] = [name for name in CONNECTORS["senado"].options_form.base_fields if "start" in name or "since" in name]
    update_source(source, None, options={name: "2026-01-05"})
    send(name="Senado")
    assert (stored()["name"], stored()["options"][name]) == ("Senado", "2026-01-05")


@pytest.mark.parametrize("garbled", ["", "[1]", '{"enabled": 1}'])
def test_a_garbled_record_of_the_opened_form_saves_what_was_sent(curator, idle, garbled):
    opening(curator, idle, "monitoring")(change_policy="APENAS_NOTIFICAR", **{OPENED: garbled})
    assert stored()["change_policy"] == "APENAS_NOTIFICAR"


def test_checking_now_saves_the_panel_first_or_does_not_start(curator, idle):
    send = opening(curator, idle, "monitoring")
    assert send("sync", change_policy="APENAS_NOTIFICAR", window_start="25:00").texts(".dt-error")
    assert Run.objects.count() == 1
    send("sync", change_policy="APENAS_NOTIFICAR")
    assert (stored()["change_policy"], Run.objects.count()) == ("APENAS_NOTIFICAR", 2)


def test_a_paused_source_is_not_healthy_and_has_no_coming_runs(curator, idle):
    assert "1 de 1" in curator.open(at("index")).text
    assert not opening(curator, idle, "monitoring")("upcoming", enabled=[]).texts("li")
    update_monitoring(idle, None, enabled=False)
    screen = curator.open(at("monitor_connection_change", idle))
    assert (screen.texts("#state"), screen.texts("#upcoming li")) == (["Pausada Sem agenda"], [])
    assert all(words in curator.open(at("index")).text for words in ("0 de 1", "1 pausada"))


def test_a_cron_that_fires_every_second_is_warned_of(curator, idle):
    send = opening(curator, idle, "monitoring")
    assert "a cada 1 s" in send("upcoming", preset="custom", cron="* * * * * *").texts(".dt-warning")[0]
    assert "a cada 1 s" in send(preset="custom", cron="* * * * * *").texts("#upcoming")[0]
    assert api_as("viewer").get(f"{API}connections/{idle.pk}/monitoring/").json()["warnings"]
    saved = opening(curator, idle, "reconciliation")(frequency="custom", reconciliation_cron="0 * 3 * * SUN")
    assert "baixa a fonte inteira a cada 1 min" in saved.html


@pytest.mark.parametrize(
    ("cron", "warned"),
    [
        ("* 0 6 * * *", True),
        ("0 * 6 * * MON", True),
        ("0 0,1 6 1 * *", True),
        ("0 */5 * * * *", False),
        ("@yearly", False),
    ],
)
def test_bursts_are_warned_of_however_rare(cron, warned):
    assert bool(schedule_warnings(Monitoring(cron=cron))) == warned


@pytest.mark.parametrize(("cron", "warned"), [("* * * * * *", True), ("0 0 6 * * *", False)])
def test_registering_by_command_or_api_warns_of_a_frequent_cron(db, capsys, cron, warned):
    call_command("add", "http://127.0.0.1:9/lei", "--context", "Leis", "--cron", cron)
    assert ("a cada 1 s" in capsys.readouterr().err) == warned
    source = {"url": "http://127.0.0.1:9/outra", "context": context_named("Leis").pk, "monitoring": {"cron": cron}}
    assert bool(api_as("curator").post(f"{API}connections/", source).json()["monitoring"]["warnings"]) == warned
