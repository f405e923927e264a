from datetime import time, timedelta

import pytest
from django.utils import timezone

from monitor.models import Monitoring, Run
from monitor.sources.service import context_named, ensure_source
from tests.support.engine import add_source, reconcile, sync, work
from tests.support.pages import index, law
from tests.support.screens import at

pytestmark = pytest.mark.slow


@pytest.fixture
def unchecked(db, origin):
    return ensure_source(None, url=origin.url(), context=context_named("Testes"))[0]


def send(visitor, source, view="monitoring", button="Salvar monitoramento", **values):
    current = visitor.open(at("monitor_connection_change", source)).values(button)
    return visitor.submit(at(f"monitor_connection_{view}", source), **current | values)


def test_the_page_speaks_the_agreed_words(curator, unchecked):
    text = curator.open(at("monitor_connection_change", unchecked)).text
    words = (
        "Fonte Web Monitorada; URL raiz; Estratégia de coleta; Raspar texto; Contexto; Profundidade máxima; "
        "Máximo de páginas por sync; Monitorada; Monitoramento habilitado; Agenda; Diário às 06:00; A cada 6 horas; "
        "Semanal (segunda 06:00); Personalizado; Janela de execução; Início; Fim; Política ao detectar mudança; "
        "Reingerir; Apenas notificar; Última verificação; Próxima verificação; Salvar monitoramento; Verificar agora; "
        "Histórico; Executando"
    )
    assert [word for word in words.split("; ") if word not in text] == []
    assert curator.open(at("monitor_connection_changelist")).texts(".dt-trail") == ["Sistema › Conexões"]


def test_monitoring_is_saved_with_a_preset_or_a_custom_cron(curator, unchecked):
    window = {"window_start": "22:00", "window_end": "05:30"}
    send(curator, unchecked, preset="0 0 */6 * * *", change_policy="APENAS_NOTIFICAR", **window)
    screen = send(curator, unchecked)
    saved = Monitoring.objects.values_list("cron", "window_start", "window_end", "change_policy").get()
    assert saved == ("0 0 */6 * * *", time(22), time(5, 30), "APENAS_NOTIFICAR")
    assert {run[-5:] for run in screen.texts("#upcoming li")} == {"22:00", "00:00"}

    screen = send(curator, unchecked, preset="custom", cron="0 30 23 * * FRI", enabled=[])
    assert Monitoring.objects.values_list("cron", "next_check_at").get() == ("0 30 23 * * FRI", None)
    assert "Sem agenda" in screen.text


@pytest.mark.parametrize(
    ("field", "value"), [("cron", "6 * * *"), ("cron", ""), ("window_end", "25:00"), ("timezone", "Marte/Olimpo")]
)
def test_a_bad_schedule_is_refused_while_typing_and_on_saving(curator, unchecked, field, value):
    values = {"preset": "custom", "cron": "0 0 9 * * *", field: value}
    assert send(curator, unchecked, "upcoming", **values).texts(".dt-error")
    assert send(curator, unchecked, **values).texts(f"[data-field={field}] .dt-error")
    assert Monitoring.objects.get().cron == "0 0 6 * * *"


def test_the_next_five_runs_are_shown_in_the_sources_zone_before_saving(curator, unchecked):
    screen = send(curator, unchecked, "upcoming", preset="0 0 6 * * MON", timezone="America/Manaus")
    assert [(run[:3], run[-5:]) for run in screen.texts("li")] == [("Seg", "06:00")] * 5
    assert Monitoring.objects.get().cron == "0 0 6 * * *"


def test_a_stored_schedule_that_no_longer_works_can_still_be_opened(curator, unchecked):
    Monitoring.objects.update(timezone="Marte/Olimpo")
    assert "Corrija os campos" in curator.open(at("monitor_connection_change", unchecked)).text


def test_reconciliation_has_a_frequency_of_its_own(curator, unchecked):
    def stored_after(**values):
        send(curator, unchecked, "reconciliation", "Salvar frequência", **values)
        return Monitoring.objects.get().reconciliation_cron

    assert stored_after(frequency="custom", reconciliation_cron="0 0 3 * * SAT") == "0 0 3 * * SAT"
    assert stored_after(frequency="custom", reconciliation_cron="sábado") == "0 0 3 * * SAT"
    assert stored_after(frequency="never") == ""


def test_checking_now_shows_progress_until_it_ends_or_is_cancelled(curator, source):
    screen = curator.submit(at("monitor_connection_sync", source))
    assert "0 de 1 endereços" in screen.texts("#live[hx-get]")[0]
    assert "Já há uma verificação" in curator.submit(at("monitor_connection_sync", source)).html

    screen = curator.submit(screen.tree.cssselect("#live form")[0].action)
    assert not screen.texts("#live[hx-get]")
    assert "Cancelada por carla" in screen.texts("#history")[0]

    curator.submit(at("monitor_connection_sync", source))
    work()
    history = curator.open(at("monitor_connection_change", source)).texts("#history .dt-badge")
    assert history == ["Sem mudanças", "Falhou", "Concluído"]


def test_history_is_paginated(viewer, unchecked):
    Run.objects.bulk_create(Run(connection=unchecked, trigger="SCHEDULED", status="NO_CHANGES") for _ in range(12))
    address = at("monitor_connection_change", unchecked)
    assert [len(viewer.open(address, page=page).texts("#history tbody tr")) for page in (1, 2, "x")] == [10, 3, 10]


def test_a_syncs_checks_are_filtered_by_outcome(transactional_db, viewer, origin):
    origin.serve("/lei", law())
    run = add_source(origin.serve("/", index("/lei", "/quebrado"))).runs.get()
    address = at("monitor_sync_change", run)
    assert len(viewer.open(address).texts("#checks li")) == 3
    assert viewer.open(address, outcome="BROKEN").texts("#checks li .dt-url") == [origin.url("/quebrado")]
    assert len(viewer.open(address).texts("#changes li")) == 2


def test_a_reconciliations_report_names_what_differs(viewer, source, origin):
    origin.serve("/lei", law(days=10))
    address = at("monitor_reconciliation_change", reconcile(source))
    assert address in viewer.open(at("monitor_connection_change", source)).links()
    assert origin.url("/lei") in viewer.open(address).texts("#findings li")[0]


def test_an_archived_source_leaves_the_list_until_asked_for(curator, unchecked):
    def listed(**query):
        return len(curator.open(at("monitor_connection_changelist"), **query).texts("#result_list tbody tr"))

    assert "Verificar agora" not in curator.submit(at("monitor_connection_archive", unchecked)).text
    assert (listed(), listed(archived="only")) == (0, 1)
    curator.submit(at("monitor_connection_unarchive", unchecked))
    assert (listed(), listed(archived="only"), listed(q="nenhuma")) == (1, 0, 0)


def test_the_unhealthy_come_first_and_a_late_source_is_not_healthy(viewer, source, origin):
    late = add_source(origin.serve("/outra", law()), name="Outra")
    add_source(origin.serve("/boa", law()), name="Boa")
    Monitoring.objects.filter(pk=late.pk).update(next_check_at=timezone.now() - timedelta(hours=1))
    origin.serve("/lei", "Proibido", status=403)
    sync(source)
    home = viewer.open("/admin/")
    assert home.texts(".dt-list .dt-badge") == ["Falhou", "Atrasada", "Saudável"]
    assert "com falha ou parciais: 1" in home.text
    assert len(viewer.open(at("monitor_connection_changelist"), health="bad").texts("#result_list tbody tr")) == 2
