"""A source's own User-Agent and switch for old TLS, from the API to the server."""

import ssl

import pytest

from audit.models import AuditEvent
from monitor.models import Problem
from tests.support.api import API, api_as
from tests.support.engine import add_source, sync
from tests.support.origin import Origin
from tests.support.pages import index, law

pytestmark = pytest.mark.usefixtures("transactional_db")


def test_a_source_names_its_own_user_agent(origin):
    origin.serve("/lei", law())
    add_source(origin.serve("/", index("/lei")), user_agent="Navegador/1.0 (X11)")
    assert {request.headers["User-Agent"] for request in origin.log} == {"Navegador/1.0 (X11)"}


def test_the_curator_follows_the_errors_until_an_old_server_is_read():
    curator = api_as("curator")
    with Origin(tls=True) as server:
        server._server.tls_context.maximum_version = ssl.TLSVersion.TLSv1_2
        server._server.tls_context.set_ciphers("ECDHE-ECDSA-AES128-SHA")
        source = add_source(server.serve("/", law()))
        address = f"{API}connections/{source.pk}/"
        assert "allow_old_tls" in source.runs.get().error
        assert curator.patch(address, {"allow_old_tls": True}).status_code == 200
        assert AuditEvent.objects.get(action="SOURCE.UPDATED").details["after"] == {"allow_old_tls": True}
        assert sync(source).checks.get().problem == Problem.CERTIFICATE
        curator.patch(address, {"extra_ca": server.ca_pem})
        assert sync(source).status == "COMPLETED"
    for agent in ("a\r\nX: y", "ação"):
        assert list(curator.patch(address, {"user_agent": agent}).json()) == ["user_agent"]
