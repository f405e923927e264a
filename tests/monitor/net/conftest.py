import socket

import pytest

from monitor.net.client import Client
from monitor.net.guard import AddressGuard
from tests.support.origin import Origin


class Network:
    """Stands in for DNS and routing. Every attempt is recorded, and only `routes` to local mocks are ever dialled."""

    def __init__(self):
        self.names = {}
        self.routes = {}
        self.look_ups = []
        self.attempts = []

    def resolve(self, host, port, **options):
        self.look_ups.append(host)
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(0, socket.SOCK_STREAM, 0, "", (address, port)) for address in self.names[host]]

    def connect(self, sock, address):
        self.attempts.append(address[0])
        if address[0] not in self.routes:
            raise ConnectionRefusedError
        mock = self.routes[address[0]]
        sock.connect((mock.host, mock.port))


@pytest.fixture
def network():
    return Network()


@pytest.fixture
def make_client(network):
    """Clients for loopback mocks; with `stubbed`, ones that allow no private network and dial through `network`."""
    clients = []

    def make(stubbed=False, **environ):
        guard = AddressGuard([] if stubbed else ["127.0.0.0/8"], network.resolve)
        options = {"connector": network.connect} if stubbed else {}
        clients.append(Client(guard, "DATTA/test", 20, 1_000_000, environ=environ, **options))
        return clients[-1]

    yield make
    for client in clients:
        client.close()


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.fixture
def other():
    with Origin() as server:
        yield server


@pytest.fixture(scope="session")
def secure():
    with Origin(tls=True) as server:
        server.serve("/", "seguro")
        yield server
