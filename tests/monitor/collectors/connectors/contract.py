"""What every connector must do. To hold another to it, write a mock and, in a test file of its own:

    class TestContract(Contract):
        mock_class = MyMock

A mock has what `Service` has. Give it at least two records, dated within the last week.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from datetime import date, timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from ingestion.models import Change, Version
from ingestion.versions.decisions import approve
from monitor.collectors.connectors import CONNECTORS
from monitor.collectors.source_client import SourceClient
from monitor.engine.fetch.worker import fetch_due
from monitor.engine.ingest import worker
from monitor.models import Connection, Monitoring, Run
from monitor.sources.service import context_named, ensure_source
from tests.support.api import user_as
from tests.support.engine import reconcile, sync, work
from tests.support.origin import Response

BROKEN = (
    Response("upstream request timeout", 504),
    Response("Not found", 404),
    Response('{"outro": "formato"}', content_type="application/json"),
    Response("<html><body>Em manutenção</body></html>"),
)


def days_ago(days: int) -> date:
    return timezone.localdate() - timedelta(days=days)


class Service(ABC):
    """A strict stand-in for a service, on an `Origin`."""

    connector: str
    base_path: str
    options: dict = {}
    credentials: dict = {}

    def __init__(self, origin):
        self.origin = origin
        self.url = origin.url(self.base_path)
        self.refused = []  # requests that the real service would have refused
        self.faults = []
        self.headers = {}  # added to every answer
        origin.handle("*", self._answer)

    @abstractmethod
    def answer(self, request) -> Response: ...

    @abstractmethod
    def add(self):
        """Publish one more record, dated today."""

    @abstractmethod
    def amend(self) -> str:
        """Change one record so that a sync can notice. Returns words that the change must hold."""

    def fail(self, part, response, times=10**6):
        """Answer so to the next requests whose address holds `part`."""
        self.faults.append({"part": part, "response": response, "left": times})

    def _answer(self, request):
        for fault in self.faults:
            if fault["part"] in request.path and fault["left"]:
                fault["left"] -= 1
                return fault["response"]
        response = self.answer(request)
        if response.status == 400:
            self.refused.append(request.path)
        return replace(response, headers={**response.headers, **self.headers})


def register(mock, context="Testes", **options):
    values = {"strategy": "API_CURSOR", "connector": mock.connector, "options": mock.options | options}
    values["credential_headers"] = mock.credentials
    return ensure_source(None, url=mock.url, context=context_named(context), **values)[0]


def load(mock, context="Testes", **options):
    connection = register(mock, context, **options)
    work()
    return connection


def last_run(connection):
    return connection.runs.latest("pk")


def cursor_of(connection):
    return Connection.objects.get(pk=connection.pk).cursor


def rewind(connection, days):
    cursor = cursor_of(connection) | {"through": days_ago(days).isoformat()}
    Connection.objects.filter(pk=connection.pk).update(cursor=cursor)


def holdings(connection):
    versions = Version.objects.filter(document__source=connection)
    return sorted(versions.values_list("document__key", "number", "in_force", "snapshot__original"))


def changes_of(run):
    return list(Change.objects.filter(detection__run=run).order_by("pk"))


class Contract:
    mock_class: type[Service]

    @pytest.fixture
    def mock(self, transactional_db, origin):
        service = self.mock_class(origin)
        yield service
        assert service.refused == []

    def test_a_first_load_waits_out_a_429_and_is_news_to_no_one_and_a_second_changes_nothing(self, mock):
        with pytest.raises(ValidationError, match="Opção desconhecida: cor"):
            register(mock, cor="azul")
        connection = register(mock)
        assert ({result.ok for result in _probe(mock, connection)}, holdings(connection)) == ({True}, [])
        mock.fail("", Response("<html>Too Many Requests</html>", 429, headers={"Retry-After": "0.2"}), times=1)
        work()
        first, loaded = last_run(connection), holdings(connection)
        assert (first.status, first.error) == ("COMPLETED", "")
        assert [request.status for request in mock.origin.log].count(429) == 1
        assert len(loaded) >= 2
        assert all(change.baseline for change in changes_of(first))
        mock.headers = {"Sunset": "Sun, 01 Feb 2099 00:00:00 GMT"}
        second = sync(connection)
        assert (second.status, holdings(connection)) == ("NO_CHANGES", loaded)
        assert second.note.count("será desativado em Sun, 01 Feb 2099") == 1
        assert "será desativado" in _probe(mock, connection)[0].detail

    def test_a_correction_makes_one_change_which_waits_once_for_a_curator_under_notify_only(self, mock):
        connection = load(mock)
        Monitoring.objects.update(change_policy="APENAS_NOTIFICAR")
        loaded, words = holdings(connection), mock.amend()
        [change] = changes_of(sync(connection))
        assert (change.kind, change.status, change.baseline) == ("MODIFIED", "PENDING", False)
        assert words in f"{change.summary} {change.provisions}"
        assert (sync(connection).status, holdings(connection)) == ("NO_CHANGES", loaded)
        approve(change, user_as("curator"))
        assert [number for _key, number, *_rest in set(holdings(connection)) - set(loaded)].count(2) == 1

    def test_a_load_killed_half_way_ends_like_a_clean_one(self, mock, monkeypatch):
        connection, store = register(mock), worker.store

        def store_and_die(answers):
            store(answers)
            if Version.objects.exists():
                raise SystemExit

        with monkeypatch.context() as patch:
            patch.setattr(worker, "store", store_and_die)
            with pytest.raises(SystemExit):
                work()
        fetch_due()
        work()
        assert last_run(connection).status == "COMPLETED"
        assert holdings(connection) == holdings(load(mock, "Limpa"))

    def test_a_broken_service_is_never_an_all_clear_and_nothing_is_lost(self, mock):
        connection = load(mock)
        loaded, through = holdings(connection), cursor_of(connection)["through"]
        mock.add()
        for response in BROKEN:
            mock.fail("", response)
            assert sync(connection).status in (Run.Status.PARTIAL, Run.Status.FAILED), response
            assert (holdings(connection), cursor_of(connection)["through"]) == (loaded, through), response
            assert not all(result.ok for result in _probe(mock, connection)), response
            mock.faults.clear()
        assert [(change.kind, change.baseline) for change in changes_of(sync(connection))] == [("NEW", False)]

    def test_reconciliation_finds_what_is_missing_and_the_next_sync_repairs_it(self, mock):
        connection = load(mock)
        loaded = holdings(connection)
        mock.add()
        run = reconcile(connection)
        assert (run.status, run.missing, run.extra, run.different) == ("DRIFTED", 1, 0, 0)
        assert holdings(connection) == loaded
        assert [(change.kind, change.baseline) for change in changes_of(sync(connection))] == [("NEW", False)]


def _probe(mock, connection):
    return list(CONNECTORS[mock.connector].probe(connection, SourceClient(connection).get))
