"""A real Chromium, against servers on loopback."""

import json
import select
import shutil
import socket
from importlib.util import find_spec
from ipaddress import ip_network

import psutil
import pytest
from django.core.exceptions import ValidationError

from ingestion.models import Document
from ingestion.reading import read
from monitor.collectors import browser
from monitor.collectors.browser import as_shown, chromium, rendering
from monitor.collectors.source_client import SourceClient
from monitor.common import clients
from monitor.models import Connection
from monitor.net.errors import DeadlineError, FetchError, HostBusyError
from monitor.net.pace import Pace
from tests.ingestion.reading.files.builders import typeset
from tests.support.engine import add_source, sync
from tests.support.origin import Origin, Response
from tests.support.pages import law, page

pytestmark = pytest.mark.slow

needs_chromium = pytest.mark.skipif(
    not (find_spec("playwright") and any(map(shutil.which, chromium.PROGRAMS))), reason="no Playwright or Chromium"
)
JSON, SCRIPT = "application/json", "text/javascript"
DRAW = "const draw = text => document.querySelector('main').insertAdjacentHTML('beforeend', `<p>${text}</p>`);"
LIST = """
fetch('/list.json').then(answer => answer.json())
  .then(names => names.forEach(name => draw(`<a href="/${name}.pdf">Instrução ${name}</a>`)))
"""


def scripted(script, markup=""):
    return page(f"<p>Documentos normativos em vigor neste órgão.</p>{markup}<script>{DRAW}{script}</script>")


def shown(url, **values):
    source = Connection(url=url, render_in_browser=True, **values)
    return read(as_shown(source, SourceClient(source).get(url)).body, url).text


@pytest.fixture
def other():
    with Origin() as server:
        yield server


@needs_chromium
def test_a_drawn_list_is_followed_though_its_page_never_changes_and_its_files_are_downloaded_plainly(
    transactional_db, origin
):
    files = {name: typeset([f"1. Instrução {name}."]) for name in "ab"}
    for name, body in files.items():
        origin.serve(f"/{name}.pdf", body, content_type="application/pdf")
    origin.serve("/list.json", '["a"]', content_type=JSON)
    source = add_source(origin.serve("/", scripted(LIST)), strategy="DOWNLOAD_FILES", render_in_browser=True)
    assert Document.objects.get().versions.get().snapshot.original.data == files["a"]
    origin.serve("/list.json", '["a", "b"]', content_type=JSON)
    assert sync(source).documents_new == 1
    assert [request.status for request in origin.requests("/")] == [200, 200]
    assert [request.status for request in origin.requests("/a.pdf")] == [200, 304]
    origin.serve("/list.json", "[]", 403, JSON)
    run = sync(source)
    assert (run.status, "/list.json (HTTP 403)" in run.error) == ("FAILED", True)
    assert Document.objects.filter(listed=True).count() == 2


@needs_chromium
def test_every_request_keeps_the_pace_and_only_the_own_host_gets_credentials(redis_client, origin, other, monkeypatch):
    turns, wait = [], Pace.wait
    monkeypatch.setattr(Pace, "wait", lambda pace, host, **limits: turns.append(host) or wait(pace, host, **limits))
    anyone = {"Access-Control-Allow-Origin": "*"}
    origin.serve("/moved", "", 302, headers={"Location": other.serve("/data", "redirecionado", headers=anyone)})
    origin.handle("/echo", lambda request: Response(f"{request.body.decode()} {request.headers['Cookie']}"))
    origin.serve("/from-worker", "trabalhador")
    origin.serve("/worker.js", "fetch('/from-worker').then(a => a.text()).then(postMessage)", content_type=SCRIPT)
    origin.serve("/shared.js", "fetch('/from-shared')", content_type=SCRIPT)
    origin.serve("/from-shared", "")
    frame = other.serve("/frame", "<html><script>fetch('/missing-in-frame')</script></html>")
    script = """
        fetch('/moved').then(a => a.text()).then(draw);
        fetch('/echo', {method: 'POST', body: 'ação'}).then(a => a.text()).then(draw);
        new Worker('/worker.js').onmessage = event => draw(event.data);
        new SharedWorker('/shared.js');
        setTimeout(() => draw('Art. 1º Tardio.'), 1500);
        fetch('/tracker').catch(() => {});
    """
    markup = scripted(script, f'<iframe src="{frame}"></iframe><img src="/logo.png">')
    url = origin.serve("/", markup.replace('<meta charset="utf-8">', ""), 200, "text/html", {"Set-Cookie": "visita=1"})
    text = shown(url, credential_headers={"X-Api-Key": "segredo"}, exclude_patterns="tracker")
    assert {"redirecionado", "ação visita=1", "trabalhador", "Art. 1º Tardio."} <= set(text.splitlines())
    assert {request.path for request in origin.log} == {
        *("/robots.txt", "/", "/moved", "/echo", "/worker.js", "/from-worker", "/shared.js", "/from-shared")
    }
    assert {request.path for request in other.log} == {"/robots.txt", "/data", "/frame", "/missing-in-frame"}
    assert len(turns) == len(origin.log) + len(other.log)
    assert {request.headers["X-Api-Key"] for request in origin.log} == {"segredo"}
    assert {request.headers["X-Api-Key"] for request in other.log} == {None}


@pytest.fixture
def forbidden(settings):
    """A TCP and a UDP socket of the test's own, on a loopback address that the guard refuses."""
    settings.DATTA_ALLOWED_NETWORKS = (ip_network("127.0.0.1/32"),)
    clients.http_client.cache_clear()
    with socket.create_server(("127.0.0.2", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        yield tcp, udp
    clients.http_client.cache_clear()


@needs_chromium
def test_a_page_reaches_nothing_that_the_guard_refuses(redis_client, origin, forbidden, tmp_path):
    place = "{}:{}".format(*forbidden[0].getsockname())
    (canary := tmp_path / "canary.js").write_text("draw('canário')")
    origin.serve("/away", "", 302, headers={"Location": f"http://{place}/"})
    origin.serve("/worker.js", f"new WebSocket('ws://{place}/'); fetch('http://{place}/')", content_type=SCRIPT)
    script = f"""
        draw('Art. 1º Desenhado.');
        fetch('/away'); new Worker('/worker.js'); new WebSocket('ws://{place}/'); new EventSource('http://{place}/');
        navigator.sendBeacon('http://{place}/'); window.open('http://{place}/'); new WebTransport('https://{place}/');
        const servers = [{{urls: ['stun:{place}', 'turn:{place}?transport=tcp'], username: 'a', credential: 'b'}}];
        const peer = new RTCPeerConnection({{iceServers: servers}});
        peer.createDataChannel(''); peer.setLocalDescription().then(() => draw('Art. 2º Tentado.'));
    """
    rules = json.dumps({kind: [{"urls": [f"http://{place}/{kind}"]}] for kind in ("prefetch", "prerender")})
    markup = (
        f'<link rel="preconnect" href="http://{place}"><link rel="prefetch" href="http://{place}/">'
        f'<script type="speculationrules">{rules}</script><iframe src="http://{place}/"></iframe>'
    )
    text = shown(origin.serve("/", scripted(script, markup) + f'<script src="{canary.as_uri()}"></script>'))
    assert ("Tentado" in text, "canário" in text) == (True, False)
    assert select.select(forbidden, [], [], 0)[0] == []


@needs_chromium
@pytest.mark.parametrize("fault", ["block page", "block page, caught", "refused host"])
def test_data_that_did_not_come_is_no_empty_list(redis_client, origin, forbidden, fault, monkeypatch):
    monkeypatch.setattr(rendering, "PATIENT_SECONDS", 0.5)
    if "block page" in fault:
        origin.serve("/list.json", page("<p>Só um momento.</p>"))
    else:
        origin.serve("/list.json", "", 302, headers={"Location": "http://{}:{}/".format(*forbidden[0].getsockname())})
    with pytest.raises(FetchError, match="pode estar incompleta"):
        shown(origin.serve("/", scripted(LIST + ".catch(() => draw('Nada encontrado.'))" * ("caught" in fault))))


@needs_chromium
def test_a_page_that_never_ends_meets_the_deadline_and_leaves_no_browser(redis_client, origin, settings, monkeypatch):
    url = origin.serve("/", scripted("while (true) {}"))
    response = SourceClient(source := Connection(url=url, render_in_browser=True)).get(url)
    settings.DATTA_FETCH_TIMEOUT, browsers, open_page = 2, [], rendering._open

    async def watching(*arguments):
        browsers.extend(child for child in psutil.Process().children(recursive=True) if "chrom" in child.name())
        return await open_page(*arguments)

    monkeypatch.setattr(rendering, "_open", watching)
    with pytest.raises(DeadlineError):
        as_shown(source, response)
    assert browsers
    assert [left for left in psutil.wait_procs(browsers, 2)[1] if left.status() != psutil.STATUS_ZOMBIE] == []


@needs_chromium
def test_with_every_browser_busy_a_page_waits_for_later(redis_client, origin, monkeypatch):
    monkeypatch.setattr(browser, "LONGEST_QUEUE", 0)
    with browser._browsers, browser._browsers, pytest.raises(HostBusyError):
        shown(origin.serve("/", law()))


@pytest.mark.parametrize("missing", ["Playwright", "Chromium"])
def test_a_missing_program_is_named_on_save_and_at_fetch(transactional_db, origin, monkeypatch, missing):
    monkeypatch.setattr(chromium, "find_spec", lambda name: missing != "Playwright")
    monkeypatch.setattr(chromium, "PROGRAMS", ())
    url = origin.serve("/", law())
    with pytest.raises(ValidationError, match=f"exige o {missing}"):
        add_source(url, render_in_browser=True)
    source = add_source(url)
    Connection.objects.update(render_in_browser=True)
    origin.serve("/", law(days=45))
    run = sync(source)
    assert (run.status, f"exige o {missing}" in run.error) == ("FAILED", True)


def test_an_api_is_not_rendered(transactional_db, origin):
    with pytest.raises(ValidationError, match="não é renderizada"):
        add_source(origin.url(), strategy="API_CURSOR", connector="ons", render_in_browser=True)


@needs_chromium
def test_a_real_worker_renders_more_pages_than_it_has_browsers(stack, origin):
    for days in range(3):
        origin.serve(f"/lei-{days}", scripted(f"draw('Art. 1º O prazo é de {days} dias.')"))
    url = origin.serve("/", scripted("[0, 1, 2].forEach(n => draw(`<a href='/lei-${n}'>Lei nº ${n}</a>`))"))
    context = stack.api.post("contexts/", name="Páginas desenhadas").json()["id"]
    source = stack.api.post("connections/", url=url, context=context, render_in_browser=True).json()["id"]
    (run,) = stack.api.results(f"connections/{source}/syncs/")
    run = stack.api.wait_for_sync(run["id"])
    assert (run["status"], run["documents_new"]) == ("COMPLETED", 4)
    document = next(row for row in stack.api.results("documents/", connection=source) if row["url"].endswith("-2"))
    assert "prazo é de 2 dias" in stack.api.get(f"documents/{document['id']}/text/").json()["text"]


@needs_chromium
def test_the_browser_uses_and_adds_to_the_cookies_of_the_visit(redis_client, origin):
    script = "document.cookie = 'script=3'; document.cookie = 'velho=; Max-Age=0';"
    script += "fetch('/dados').then(() => draw('x'.repeat(300)))"
    origin.serve(
        "/", "", 302, headers={"Location": "/lista", "Set-Cookie": "sessao=1; HttpOnly", "set-cookie": "velho=1"}
    )
    origin.serve("/lista", scripted(script))
    origin.serve("/dados", "[]", content_type=JSON, headers={"Set-Cookie": "dados=2"})
    client = SourceClient(source := Connection(url=origin.url(), render_in_browser=True))
    as_shown(source, client.get(source.url))
    client.get(origin.url("/lei.pdf"))
    sent = [sorted(origin.requests(path)[0].headers["Cookie"].split("; ")) for path in ("/dados", "/lei.pdf")]
    assert sent == [["script=3", "sessao=1"], ["dados=2", "script=3", "sessao=1"]]
