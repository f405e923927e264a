from tests.monitor.collectors.connectors.contract import Contract
from tests.monitor.collectors.connectors.mocks.dou import DouMock
from tests.monitor.collectors.connectors.mocks.inlabs import InlabsMock
from tests.monitor.collectors.connectors.mocks.ons import OnsMock
from tests.monitor.collectors.connectors.mocks.publisher import today
from tests.monitor.collectors.connectors.mocks.querido_diario import QueridoDiarioMock


class DouOfToday(DouMock):
    options = {"start_date": today().isoformat()}


class QueridoDiarioOfToday(QueridoDiarioMock):
    options = DouOfToday.options


class InlabsOfToday(InlabsMock):
    options = DouOfToday.options


class TestInlabs(Contract):
    mock_class = InlabsOfToday.with_two_documents


class TestOns(Contract):
    mock_class = OnsMock.with_two_documents


class TestDou(Contract):
    mock_class = DouOfToday.with_two_documents


class TestQueridoDiario(Contract):
    mock_class = QueridoDiarioOfToday.with_two_documents
