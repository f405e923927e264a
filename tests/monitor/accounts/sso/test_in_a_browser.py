import re
import shutil
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from monitor.accounts.tasks import recheck
from monitor.collectors.browser import chromium
from monitor.models import Identity
from tests.support.identity_provider import running_provider

PROGRAM = next(filter(None, map(shutil.which, chromium.PROGRAMS)), None)


@pytest.mark.skipif(not PROGRAM, reason="no Chromium")
def test_signing_in_a_wrong_state_an_expired_token_and_a_removed_group(live_server, settings, policies, monkeypatch):
    playwright = pytest.importorskip("playwright.sync_api")
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
    settings.DATTA_BASE_URL, contexts = live_server.url, f"{live_server.url}/admin/ingestion/context/"
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=PROGRAM).new_page()
        page.route(re.compile("^https:"), lambda route: route.abort())  # the provider's page names a stylesheet

        def sign_in(*, state=None):
            page.goto(contexts)
            page.click("text=Entrar com a conta da empresa")
            page.wait_for_selector("input[name=sub]")
            if state:
                page.goto(re.sub(r"state=\w+", f"state={state}", page.url))
            page.fill("input[name=sub]", "ana")
            with page.expect_navigation():
                page.keyboard.press("Enter")
            return page.inner_text("body")

        with running_provider(settings, access_token_max_age=timedelta(minutes=-5)) as provider:
            provider.knows("ana", "todos")
            assert "O token de identidade expirou" in sign_in()
        with running_provider(settings) as provider:
            provider.knows("ana", "todos", "jurídico")
            assert "não começou neste navegador" in sign_in(state="outro")
            assert not Identity.objects.exists()
            assert (policies.name in sign_in(), page.url) == (True, contexts)

            def after_keeping_only(*groups):
                provider.knows("ana", *groups)
                Identity.objects.update(checked_at=timezone.now() - timedelta(hours=1))
                recheck()
                page.reload()
                return page.inner_text("body")

            assert (policies.name in after_keeping_only("todos"), page.url) == (False, contexts)
            assert "Entrar com a conta da empresa" in after_keeping_only()
            assert "Nenhum dos seus grupos dá acesso" in sign_in()
        page.context.browser.close()
        connection.close()  # the event loop has one of its own
