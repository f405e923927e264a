import shutil

import pytest
from django.contrib.sessions.models import Session
from django.db import connection

from monitor.accounts.service import create_user
from monitor.collectors.browser import chromium
from tests.support.api import march, registered, show
from tests.support.pages import law
from tests.support.screens import at

PROGRAM = next(filter(None, map(shutil.which, chromium.PROGRAMS)), None)
NOTE = "Afeta o contrato </script> 7"


@pytest.mark.skipif(not PROGRAM, reason="no Chromium")
def test_what_was_typed_survives_links_and_the_end_of_the_session(live_server, monkeypatch):
    playwright = pytest.importorskip("playwright.sync_api")
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
    source, password = registered(), create_user("ana", "curator")[1]
    show(source, law(30), march(1))
    change = show(source, law(15), march(2), hold=True)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=PROGRAM).new_page()

        def log_in():
            page.fill("#login-form [name=username]", "ana")
            page.fill("#login-form [name=password]", password)
            with page.expect_navigation():
                page.keyboard.press("Enter")

        page.goto(live_server.url + at("ingestion_change_change", change))
        log_in()
        page.fill("[name=note]", NOTE)
        with page.expect_navigation():
            page.click("text=Lado a lado")
        assert page.input_value("[name=note]") == NOTE
        Session.objects.all().delete()
        page.click("button:has-text('Aprovar')")
        log_in()
        assert page.input_value("[name=note]") == NOTE
        assert page.inner_text("#redline [aria-current=true]") == "Lado a lado"
        assert page.locator("#unsent-texts p").all_text_contents() == [NOTE]

        page.goto(live_server.url + at("monitor_connection_change", source))
        page.fill("[name=max_silence_days]", "45")
        Session.objects.all().delete()
        log_in()  # the page's own polling leads there
        assert page.input_value("[name=max_silence_days]") == "45"
        page.context.browser.close()
        connection.close()  # the event loop has one of its own
    change.refresh_from_db()
    assert change.status == "PENDING"
