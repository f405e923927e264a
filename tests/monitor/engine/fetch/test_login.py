"""A source behind a login form."""

from urllib.parse import parse_qsl
from uuid import uuid4

import pytest
from django.core.exceptions import ValidationError
from django.core.management import call_command

from audit.models import AuditEvent
from ingestion.models import Change, Document
from monitor.models import Connection
from monitor.sources.service import context_named, ensure_source, update_source
from tests.support.engine import add_source, sync
from tests.support.origin import Origin, Response
from tests.support.pages import index, law
from tests.support.screens import Visitor, at

ACCOUNT = {"usuario": "ana", "senha": " s&nha=ç "}
PAGES = [f"/norma{number}" for number in range(8)]
LOGGED_OUT = {
    "redirect": lambda site: Response("", 302, headers={"Location": "/entrar?volta=1"}),
    "form": lambda site: site.form(),
    "401": lambda site: Response("Entre antes", 401),
}


class Intranet:
    """It wants its form's token back, and a login ends the account's earlier session."""

    def __init__(self, origin):
        self.origin, self.action, self.password = origin, "/autenticar", ACCOUNT["senha"]
        self.session, self.left, self.lasts, self.logged_out, self.days = None, 0, 1000, "redirect", 30
        origin.serve(
            "/robots.txt", "User-agent: *\nDisallow: /entrar\nDisallow: /autenticar", content_type="text/plain"
        )
        origin.handle("/entrar", lambda request: self.form())
        origin.handle("/autenticar", self.log_in)
        origin.handle("*", self.page)

    @property
    def logins(self):
        return len(self.origin.requests("/autenticar"))

    def add(self):
        return add_source(self.origin.url("/"), login_url="/entrar", login_fields=ACCOUNT)

    def form(self):
        token = uuid4().hex
        fields = f'<input type=hidden name=t value="{token}"><input name=usuario><input type=password name=senha>'
        page = f'<html><body><form action="/busca"></form><form action="{self.action}">{fields}</form></body></html>'
        return Response(page, headers={"Set-Cookie": f"t={token}; Path=/"})

    def log_in(self, request):
        sent = dict(parse_qsl(request.body.decode()))
        if sent["senha"] != self.password or f"t={sent['t']}" not in request.headers["Cookie"]:
            return self.form()
        self.session, self.left = uuid4().hex, self.lasts
        return Response("Bem-vinda", headers={"Set-Cookie": f"s={self.session}; Path=/"})

    def page(self, request):
        if f"s={self.session}" not in request.headers.get("Cookie", "") or self.left <= 0 or request.path == "/sair":
            return LOGGED_OUT[self.logged_out](self)
        self.left -= 1
        return Response(index(*PAGES, "/sair", "/entrar") if request.path == "/" else law(self.days))


@pytest.fixture
def site(transactional_db, origin):
    return Intranet(origin)


def test_each_sync_logs_in_once_and_the_fields_stay_secret(site):
    source = site.add()
    assert (source.runs.get().status, Document.objects.count(), site.logins) == ("COMPLETED", 9, 1)
    site.days = 45
    assert (sync(source).documents_changed, site.logins, site.origin.requests("/sair")) == (8, 2, [])
    assert "s&nha" not in str([*Connection.objects.values(), *AuditEvent.objects.values()])


def test_the_form_and_the_command_take_the_same_fields(site, tmp_path):
    typed = "".join(f"{name}={value}\r\n" for name, value in ACCOUNT.items())
    (file := tmp_path / "login.txt").write_text(typed, "utf-8-sig")
    call_command("add", site.origin.url(), context="Comando", login_url="/entrar", login_fields=str(file))
    curator, address = Visitor("carla", "curator"), at("monitor_connection_add")
    values = {"url": site.origin.url(), "context": "Tela", "login_url": "/entrar", "login_secrets": typed}
    assert "nha=ç" not in curator.submit(address, **curator.open(address).values("Salvar") | values).html
    assert [each.login_fields for each in Connection.objects.all()] == [ACCOUNT, ACCOUNT]


@pytest.mark.parametrize("sign", LOGGED_OUT)
def test_a_session_that_ends_in_mid_sync_is_opened_again(site, sign):
    site.lasts, site.logged_out = 5, sign
    assert (site.add().runs.get().status, Document.objects.count()) == ("COMPLETED", 9)
    assert 2 <= site.logins <= 4


def test_a_wrong_password_is_tried_once_and_is_a_failed_check_never_a_document(site):
    source = site.add()
    site.password = "outra"
    for syncs in range(1, 5):  # long enough for a block page to be offered to a curator
        run = sync(source)
        assert (run.status, run.problem, site.logins) == ("FAILED", "CREDENTIAL", 1 + syncs)
    assert not Change.with_minor.filter(baseline=False).exists()


def test_a_bare_refusal_or_a_misnamed_field_fails_the_check_even_if_the_site_goes_on_answering(site):
    site.origin.serve("/", law())
    site.origin.serve("/autenticar", "<p>Usuário ou senha inválidos.</p>")
    source = site.add()
    assert (source.runs.get().problem, Document.objects.count()) == ("CREDENTIAL", 0)
    assert "que pede: usuario, senha." in sync(update_source(source, None, login_fields={"user": "a", "pw": "b"})).error


def test_pages_that_no_login_opens_fail_without_a_login_for_each(site):
    for path in PAGES:
        site.origin.handle(path, lambda request: site.form())
    run = site.add().runs.get()
    assert (run.status, run.problem, run.pages_failed, Document.objects.count()) == ("PARTIAL", "CREDENTIAL", 8, 1)
    assert site.logins == 4


@pytest.mark.parametrize("way", ["action", "redirect"])
def test_the_fields_never_go_to_another_server(site, way):
    with Origin() as other:
        if way == "action":
            site.action = other.url("/autenticar")
        else:
            site.origin.serve("/autenticar", "", 307, headers={"Location": other.url("/autenticar")})
        run = site.add().runs.get()
        assert (run.status, "outro servidor" in run.error, other.log) == ("FAILED", True, [])


def test_the_login_is_on_the_sources_server_and_its_fields_stay_behind_when_the_source_moves(site):
    with pytest.raises(ValidationError, match="mesmo servidor"):
        ensure_source(None, url=site.origin.url(), context=context_named("T"), login_url="http://127.0.0.1:9/entrar")
    moved = update_source(
        site.add(), None, url=site.origin.url().replace("127.0.0.1", "localhost"), login_url="/entrar"
    )
    assert (moved.login_fields, sync(moved).problem, site.logins) == ({}, "CREDENTIAL", 1)
