import os
import re
import signal

import pytest
import requests

from tests.support.stack import Stack, living
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


def logs_in(stack, password):
    with requests.Session() as browser:
        browser.trust_env = False
        form = browser.get(stack.url)
        fields = {"username": "admin", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        return browser.post(form.url, fields, allow_redirects=False).is_redirect


def test_the_demo_shows_a_change_and_carries_on_after_a_crash():
    with Stack("--demo") as stack:
        assert logs_in(stack, re.search(r"Senha: (\S+)", stack.output)[1])
        assert [path.name for path in stack.home.iterdir()] == ["demo"]

        first_worker = stack.pid("ingest")
        os.kill(first_worker, signal.SIGKILL)
        portal = stack.api.results("connections/")[-1]["id"]
        changes = wait_until(
            lambda: stack.api.results("changes/", kind="MODIFIED", connection=portal), 90, interval=0.5
        )
        [provision] = changes[-1]["provisions"]
        year = (stack.home / "demo/portal_opened_on").read_text()[:4]
        assert (provision["article"], provision["amended_by"]) == ("2", f"Lei nº 201, de {year}")
        assert stack.pid("ingest") != first_worker

        def states():
            return {each["target"]: each["state"] for each in stack.api.results("amendments/")}

        wait_until(lambda: (states().get("Art. 2º"), states().get("Art. 3º-A")) == ("CONSOLIDATED", "ANNOUNCED"), 30)

        stack.stop(signal.SIGKILL)
        stack.start()
        assert "Senha" not in stack.output
        assert len(stack.api.results("connections/")) == 3
        assert stack.api.get(f"changes/{changes[-1]['id']}/").json()["provisions"] == [provision]

        processes = stack.descendants()
        stack.stop(signal.SIGINT)
        assert stack.process.returncode == 0
        assert not living(processes)
