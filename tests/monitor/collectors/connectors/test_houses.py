"""Both houses, told the same stories."""

import json
from datetime import date

import pytest
from django.db import connection as database
from django.test.utils import CaptureQueriesContext

from ingestion.legislative.models import Ballot, Legislator, Matter, Step, Vote
from ingestion.models import Change, Original, Snapshot
from ingestion.versions.decisions import approve
from monitor.collectors.connectors import base
from monitor.collectors.connectors.houses.values import prose_at
from monitor.models import Monitoring
from tests.monitor.collectors.connectors.contract import (
    Contract,
    changes_of,
    cursor_of,
    days_ago,
    holdings,
    last_run,
    load,
    rewind,
)
from tests.monitor.collectors.connectors.mocks.camara import CamaraMock
from tests.monitor.collectors.connectors.mocks.senado import SenadoMock
from tests.support.api import user_as
from tests.support.engine import reconcile, sync
from tests.support.origin import Origin, Response

TIMEOUT = Response("upstream request timeout", 504)
FORBIDDEN = Response("<html>Acesso bloqueado</html>", 403)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(base, "MOST_STALLS", 1)


def summaries(run):
    return sorted(change.summary for change in changes_of(run))


class HouseContract(Contract):
    def test_the_tables_hold_the_common_model_and_no_cpf(self, mock):
        mock.matters[8]["summary"] = "Petição do titular do CPF 000.000.001-91."
        load(mock)
        matter, vote = Matter.objects.get(source=mock.connector, source_id="8"), Vote.objects.get()
        assert (matter.designation, matter.year, matter.steps.count()) == ("PL 8/2025", 2025, 1)
        assert matter.document.title == "PL 8/2025 – Petição do titular do CPF ***."
        assert (vote.matter_source_id, vote.approved, vote.yes, vote.no) == ("8", True, 1, 1)
        assert sorted(vote.ballots.values_list("party", "choice")) == [("PA", "YES"), ("PB", "NO")]
        assert not any(b"00000000191" in original.data for original in Original.objects.all())

    def test_votes_across_new_year_and_one_registered_late_are_all_loaded(self, mock):
        year = days_ago(2).year
        for number, day in enumerate([date(year - 1, 12, 30), date(year - 1, 12, 31), date(year, 1, 1)], 2):
            mock.add_vote(number, day)
        connection = load(mock, start_date=f"{year - 1}-12-20")
        assert Vote.objects.count() == 4
        mock.add_vote(9, days_ago(4))
        [summary] = summaries(sync(connection))
        assert "PL 8/2025" in summary
        assert "aprovada, sim 1, não 1" in summary

    def test_a_corrected_ballot_keeps_its_earlier_value_even_after_the_reader_changes(self, mock):
        connection = load(mock)
        Snapshot.objects.update(reader="older")
        mock.votes[1]["ballots"][2] = "Sim"
        [change] = changes_of(sync(connection))
        assert "voto de Parlamentar Dois mudou de “Não” para “Sim”" in change.summary
        assert [provision["path"] for provision in change.provisions] == ["Placar", "Voto de Parlamentar Dois"]
        assert "Não" in change.old_version.snapshot.original.data.decode()
        assert list(Ballot.objects.values_list("choice", flat=True)) == ["YES", "YES"]

    def test_a_recurring_504_holds_the_cursor_for_a_while_and_never_newer_data(self, mock, impatient):
        mock.add_matter(500, days_ago(20))
        mock.fail(mock.matter_path.format(500), TIMEOUT)
        connection = load(mock)
        assert (cursor_of(connection)["through"], Matter.objects.count()) == ("", 1)
        assert sync(connection).status == "PARTIAL"
        assert cursor_of(connection)["through"] == days_ago(0).isoformat()
        mock.faults.clear()
        assert [change.baseline for change in changes_of(sync(connection))] == [True]
        assert (cursor_of(connection)["owed"], Matter.objects.count()) == ({}, 2)

    def test_a_first_load_held_by_a_roster_silences_no_news_and_the_roster_is_none(self, mock, impatient):
        people, mock.people = mock.people, {}
        connection = load(mock)
        mock.add()
        assert [change.baseline for change in changes_of(sync(connection))] == [False]
        assert cursor_of(connection)["loaded"]
        mock.people = people
        assert [change.baseline for change in changes_of(sync(connection))] == [True, True]

    def test_reconciling_before_the_first_load_makes_no_news_of_it(self, mock):
        mock.fail("", FORBIDDEN)
        connection = load(mock)
        mock.faults.clear()
        assert reconcile(connection).missing == 6
        assert [change.baseline for change in changes_of(sync(connection))] == [True] * 6

    def test_a_bad_record_is_reported_and_the_rest_is_loaded(self, mock):
        mock.people["../x"] = ("Inválido", "PA", "AC")
        mock.votes[1]["ballots"][None] = "Sim"
        run = last_run(load(mock))
        assert (run.status, run.pages_failed) == ("PARTIAL", 2)
        assert (Legislator.objects.count(), Ballot.objects.count()) == (2, 2)

    def test_empty_lists_remove_nothing_and_an_absence_takes_two_syncs(self, mock):
        for number in (2, 3):
            mock.add_vote(number, days_ago(1))
        connection = load(mock)
        loaded, people, votes = holdings(connection), mock.people, mock.votes
        mock.people, mock.votes = {}, {}
        assert [sync(connection).status for _ in range(2)] == ["PARTIAL", "PARTIAL"]
        assert holdings(connection) == loaded
        mock.people, mock.votes = {1: people[1]}, votes
        assert summaries(sync(connection)) == []
        assert summaries(sync(connection)) == ["Parlamentar Dois: deixou a lista de parlamentares em exercício"]
        assert Legislator.objects.get(active=False).source_id == "2"
        mock.people = people
        assert [change.kind for change in changes_of(sync(connection))] == ["RESTORED"]
        assert not Legislator.objects.filter(active=False).exists()

    def test_what_the_feed_omits_is_found_by_reconciliation_and_repaired(self, mock):
        for number in (20, 21):
            mock.add_matter(number, days_ago(20))
            mock.add_vote(number, days_ago(20))
        connection = load(mock)
        mock.matters[20]["status"], mock.votes[20]["ballots"][1] = "Arquivada", "Não"
        del mock.matters[21], mock.votes[21]
        mock.add_vote(22, days_ago(19))
        Ballot.objects.filter(vote__held_on=days_ago(1), choice="YES").delete()
        run = reconcile(connection)
        assert (run.status, run.missing, run.extra, run.different) == ("DRIFTED", 1, 2, 3)
        assert "na fonte" in run.note
        assert sorted(change.kind for change in changes_of(sync(connection))) == [
            *("MODIFIED", "MODIFIED", "NEW", "REMOVED", "REMOVED")
        ]
        assert Matter.objects.get(source_id="20").status == "Arquivada"
        assert reconcile(connection).status == "MATCHED"


class TestCamara(HouseContract):
    mock_class = CamaraMock

    def test_a_listed_vote_that_answers_404_is_kept_as_unavailable(self, mock):
        mock.fail("/votos", Response("{}", 404))
        connection = load(mock)
        assert (last_run(connection).status, Vote.objects.get().ballots_unavailable) == ("COMPLETED", True)
        assert "HTTP 404" in last_run(connection).note
        assert reconcile(connection).status == "MATCHED"
        mock.faults.clear()
        assert sync(connection).status == "COMPLETED"
        mock.fail("/votos", Response("{}", 404))
        assert (sync(connection).status, Ballot.objects.count()) == ("NO_CHANGES", 2)

    def test_a_page_that_fails_hides_no_later_page_and_removes_no_one(self, mock):
        mock.people = {number: (f"Parlamentar {number}", "PA", "AC") for number in range(1, 251)}
        connection = load(mock)
        mock.people[251] = ("Parlamentar Novo", "PA", "AC")
        mock.fail("pagina=2", TIMEOUT)
        assert [sync(connection).status for _ in range(2)] == ["PARTIAL", "PARTIAL"]
        assert Legislator.objects.filter(active=True).count() == 251

    def test_a_period_whose_list_always_times_out_is_read_day_by_day(self, mock, impatient):
        mock.add_vote(2, days_ago(3))
        mock.fail(f"/votacoes?dataInicio={days_ago(4)}", TIMEOUT)
        connection = load(mock, start_date=days_ago(4).isoformat())
        sync(connection)
        sync(connection)
        assert (Vote.objects.count(), Change.objects.filter(baseline=False).count()) == (2, 0)

    def test_a_step_dated_by_a_clock_that_is_already_in_tomorrow_is_found(self, mock):
        if days_ago(-1).year != days_ago(0).year:
            pytest.skip("no window crosses a New Year")
        mock.add_matter(9, days_ago(-1))
        load(mock)
        assert Matter.objects.count() == 2

    def test_an_outage_never_moves_the_cursor(self, mock, impatient):
        mock.fail("", FORBIDDEN)
        connection = load(mock)
        sync(connection)
        assert [bool(cursor_of(connection)[name]) for name in ("through", "loaded", "owed")] == [False] * 3

    def test_a_list_that_gives_its_first_page_whatever_is_asked_is_reported_at_once(self, mock):
        links = [{"rel": rel, "href": "https://camara.invalid/partidos?pagina=2"} for rel in ("next", "last")]
        body = json.dumps({"dados": [{"id": 1, "sigla": "PA"}], "links": links})
        mock.fail("/partidos", Response(body, content_type="application/json"), times=5)
        run = last_run(load(mock))
        assert (run.status, "paginação" in run.error, mock.faults[0]["left"]) == ("PARTIAL", True, 3)

    def test_a_matter_whose_steps_fail_changes_once_they_come(self, mock):
        connection = load(mock)
        mock.amend()
        mock.fail("/tramitacoes", TIMEOUT)
        assert summaries(sync(connection)) == []
        mock.faults.clear()
        assert len(summaries(sync(connection))) == 1

    def test_the_ballots_of_a_settled_vote_are_not_asked_for_again(self, mock):
        mock.add_vote(2, days_ago(20))
        connection = load(mock)
        rewind(connection, 25)
        sync(connection)
        assert [len(mock.origin.requests(f"/api/v2/votacoes/8-{number}/votos")) for number in (1, 2)] == [2, 1]


class TestSenado(HouseContract):
    mock_class = SenadoMock

    def test_a_gap_of_thirty_days_reloads_in_full(self, mock):
        mock.add_matter(20, days_ago(70))
        connection = load(mock, start_date=days_ago(80).isoformat())
        mock.move(20, "Arquivada", days_ago(31))
        mock.matters[20]["open"] = False
        mock.add_matter(21, days_ago(900), steps=[(days_ago(31), "Desarquivado.")])
        mock.add_matter(22, days_ago(900))
        rewind(connection, 30)
        run = sync(connection)
        assert "Recarga completa" in run.note
        assert [summary.partition(":")[0] for summary in summaries(run)] == ["PL 20/2025", "PL 21/2025"]

    def test_votes_held_while_their_list_came_empty_are_not_lost(self, mock):
        for number in (2, 3, 4):
            mock.add_vote(number, days_ago(20))
        connection = load(mock, start_date=days_ago(21).isoformat())
        rewind(connection, 19)
        votes, mock.votes = mock.votes, {}
        assert sync(connection).status == "PARTIAL"
        mock.votes = votes
        mock.add_vote(5, days_ago(15))
        assert sync(connection).documents_new == 1

    def test_a_late_approval_in_one_connection_does_not_undo_what_another_saw_since(self, mock):
        holding, other = load(mock), load(mock, "Outro")
        Monitoring.objects.filter(pk=holding.pk).update(change_policy="APENAS_NOTIFICAR")
        mock.move(8, "Em Pauta")
        [first] = changes_of(sync(holding))
        assert Matter.objects.get().status == "Aguardando Despacho"
        approve(first, user_as("curator"))
        assert Matter.objects.get().status == "Em Pauta"
        mock.move(8, "Aprovada")
        [second] = changes_of(sync(holding))
        mock.move(8, "Sancionada")
        sync(other)
        approve(second, user_as("curator"))
        assert (Matter.objects.get().status, Step.objects.count()) == ("Sancionada", 4)

    def test_a_process_is_asked_for_again_only_when_the_feed_says_it_moved(self, mock):
        sync(load(mock))
        assert len(mock.origin.requests("/dadosabertos/processo/8")) == 1


@pytest.mark.parametrize(
    "text", ["000.000.001-91", "cpf 00000000191", "inscrito no CPF/MF sob o nº 000000001-91", "C.P.F. 000 000 001/91"]
)
def test_a_cpf_is_masked_however_it_is_written(text):
    assert prose_at(f"Lei 8.078, {text}, processo 00000000191.").count("91") == 1


@pytest.mark.usefixtures("transactional_db")
def test_the_houses_may_use_the_same_ids(origin):
    with Origin() as other:
        load(CamaraMock(origin))
        load(SenadoMock(other))
    assert sorted(Matter.objects.values_list("source", "source_id")) == [("camara", "8"), ("senado", "8")]
    assert not Change.objects.filter(baseline=False).exists()


def test_votes_that_left_are_sought_once_for_all_the_windows_of_a_run(transactional_db, origin):
    mock = CamaraMock(origin)
    for number in (2, 3, 4):
        mock.add_vote(number, days_ago(20 * number))
    source = load(mock, start_date=days_ago(85).isoformat())
    del mock.votes[2], mock.votes[4]
    with CaptureQueriesContext(database) as queries:
        run = reconcile(source)
    assert sum("-> 'day')" in query["sql"] for query in queries) == 1
    assert (run.missing, run.extra) == (0, 2)
