"""A curator's whole day in a real browser, and then a viewer's."""

import hashlib
import re
import shutil
import threading
import uuid
import zipfile
from contextlib import contextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.origin import Response
from tests.support.pages import index, law
from tests.support.waiting import wait_until

PATIENCE_MS = 30_000
TITLE = "Lei nº 7.654, de 2019"


@contextmanager
def logged_in(browser, stack, role):
    """A tab of a new user. No script may fail or be refused, and nothing may be asked of another host."""
    name = f"{role}-{uuid.uuid4().hex[:8]}"
    password = stack.run("adduser", name, "--role", role).stdout.split()[-1]
    with browser.new_context(base_url=stack.url, locale="pt-BR") as context:
        context.set_default_timeout(PATIENCE_MS)
        tab, troubles = context.new_page(), []
        tab.on("pageerror", troubles.append)
        tab.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        tab.on("request", lambda request: request.url.startswith(stack.url) or troubles.append(request.url))
        tab.goto("/")
        tab.get_by_label("Usuário").fill(name)
        tab.get_by_label("Senha").first.fill(password)
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("heading", name="Início")).to_be_visible()
        yield tab
        assert troubles == []


def follow(tab, name):
    tab.locator("#content").get_by_role("link", name=name).first.click()


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def menu(tab, name):
    tab.get_by_role("navigation", name="Menu principal").get_by_role("link", name=name).click()


def sees(tab, text, within="#content"):
    expect(tab.locator(within)).to_contain_text(text)


def add_source(tab, url, name):
    menu(tab, "Conexões")
    tab.get_by_role("link", name="Adicionar fonte").first.click()
    tab.get_by_label("URL raiz").fill(url)
    press(tab, "Ver prévia")
    for shown in (
        "Normas em vigor publicadas",
        f"{url}lei",
        "O limite de páginas cobre a raiz e os seus links: 2 de 25",
    ):
        sees(tab, shown, "#preview")
    tab.get_by_label("Contexto").fill(name)
    tab.get_by_label("Nome", exact=True).fill(name)
    press(tab, "Salvar")
    sees(tab, "Concluído", "#history")


def set_schedule(tab):
    tab.get_by_label("Agenda", exact=True).select_option(label="Semanal (segunda 06:00)")
    window = tab.get_by_role("group", name="Janela de execução")
    window.get_by_label("Início").fill("22:00")
    window.get_by_label("Fim").fill("05:00")
    expect(tab.locator("#upcoming li")).to_have_text([re.compile(r"seg.* 22:00", re.IGNORECASE)] * 5)
    tab.get_by_label("Política ao detectar mudança").select_option(label="Apenas notificar")
    press(tab, "Salvar monitoramento")
    sees(tab, "Monitoramento salvo.", "body")
    sees(tab, "22:00", "#times")


def check_now(tab, origin):
    """The source keeps its answer back until the page has shown the sync running."""
    seen = threading.Event()
    origin.handle("/lei", lambda request: seen.wait(PATIENCE_MS / 1000) and Response(law(15, TITLE)))
    press(tab, "Verificar agora")
    sees(tab, "Verificação em andamento")
    seen.set()
    sees(tab, "1 mudança espera aprovação.")


def read_redline(tab):
    provision = tab.locator(".dt-provision")
    expect(provision.get_by_role("heading").first).to_have_text("Art. 2º")
    expect(provision.locator("del")).to_have_text("30")
    expect(provision.locator("ins")).to_have_text("15")
    expect(provision.locator("del")).to_have_css("text-decoration-line", "line-through")
    expect(provision.locator("ins")).to_have_css("text-decoration-line", "underline")
    follow(tab, "Lado a lado")
    expect(tab.locator(".dt-sides p")).to_have_text([re.compile("30 dias"), re.compile("15 dias")])


def search_and_look_back(tab, name, moment):
    menu(tab, "Pesquisa")
    tab.get_by_label("Citação, pergunta ou palavras").fill('reclamacao "15 dias"')
    tab.get_by_label("Contexto").select_option(label=name)
    press(tab, "Pesquisar")
    tab.wait_for_url(re.compile("q="))
    wait_until(lambda: tab.locator("mark").count() or not tab.reload(), interval=0.5, message="the index")
    expect(tab.locator("mark")).to_have_text(["reclamações", "15 dias"])
    follow(tab, f"Art. 2º · {TITLE}")
    sees(tab, "15 dias", "#found")
    tab.get_by_label("O texto em uma data").fill(moment)
    press(tab, "Abrir")
    sees(tab, "30 dias", "#text")
    sees(tab, "Anterior")


def follow_article(tab):
    follow(tab, "História: Art. 2º")
    follow(tab, "Acompanhar")
    expect(tab.get_by_label("Artigos")).to_have_value("Art. 2º")
    sees(tab, TITLE)


def export_evidence(tab, source_page):
    tab.goto(source_page)
    follow(tab, "Relatório de cobertura")
    sees(tab, "Afeta a ouvidoria.", "#changes")
    with tab.expect_download() as download:
        press(tab, "Pacote de evidências")
    with zipfile.ZipFile(download.value.path()) as package:
        files = {name: package.read(name) for name in package.namelist()}
    [listing] = [name for name in files if name.endswith("SHA256SUMS")]
    sums = sorted(line.split()[0] for line in files.pop(listing).decode().splitlines())
    assert sums == sorted(hashlib.sha256(data).hexdigest() for data in files.values())
    assert any(".warc" in name for name in files)


@pytest.fixture
def program():
    expect.set_options(timeout=PATIENCE_MS)
    return shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("Chromium is not on PATH")


def test_a_curator_works_through_the_day_and_a_viewer_only_reads(program, stack, origin):
    name = f"Transporte {uuid.uuid4().hex[:8]}"
    origin.serve("/lei", law(30, TITLE))
    # Playwright runs an event loop in this thread, under which Django refuses to query: it must end with the test.
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        with logged_in(browser, stack, "curator") as tab:
            add_source(tab, origin.serve("/", index("/lei")), name)
            source_page = tab.url
            set_schedule(tab)
            before = datetime.now(ZoneInfo("America/Sao_Paulo")).isoformat()
            check_now(tab, origin)
            menu(tab, "Início")
            follow(tab, TITLE)
            read_redline(tab)
            change_page = tab.url
            tab.get_by_label("Nova nota").fill("Afeta a ouvidoria.")
            press(tab, "Aprovar")
            sees(tab, "Aplicada por curator-")
            search_and_look_back(tab, name, before)
            follow_article(tab)
            export_evidence(tab, source_page)

        with logged_in(browser, stack, "viewer") as tab:
            menu(tab, "Conexões")
            expect(tab.get_by_role("link", name="Adicionar fonte")).to_have_count(0)
            follow(tab, name)
            for shown in (
                "Semanal (segunda 06:00)",
                "22:00 – 05:00",
                "permissão para alterar",
                "permissão para executar",
            ):
                sees(tab, shown, "#monitoring")
            expect(tab.locator("#content form[method=post]")).to_have_count(0)
            tab.goto(change_page.partition("?")[0])
            read_redline(tab)
            sees(tab, "Afeta a ouvidoria.")
            expect(tab.locator("#content").get_by_role("button")).to_have_text(["Adicionar nota"])
            search_and_look_back(tab, name, before)
            export_evidence(tab, source_page)

    [source] = stack.api.results("connections/", name=name)
    assert stack.api.patch(f"connections/{source['id']}/monitoring/", enabled=False).ok
