"""These tests know only what a user knows: the commands, the REST API and the admin's pages."""

import uuid

import lxml.html
import pytest
import requests

from tests.support.waiting import wait_until


class Source:
    """A source in a context of its own, whose first sync has ended."""

    def __init__(self, api, url, **fields):
        self.api = api
        context = api.post("contexts/", name=f"Contexto {uuid.uuid4()}").json()
        created = api.post("connections/", type="WEB_SOURCE", url=url, context=context["id"], **fields)
        assert created.status_code == 201, created.text
        self.id = created.json()["id"]
        self.first_sync = api.wait_for_sync(self.syncs()[-1]["id"])

    def syncs(self):
        return self.api.results(f"connections/{self.id}/syncs/")

    def check_now(self):
        answer = self.api.post(f"connections/{self.id}/sync/")
        assert answer.status_code == 202, answer.text
        return self.api.wait_for_sync(answer.json()["sync_id"])

    def check_on_schedule(self):
        """Let the scheduler start a sync, then switch the schedule off."""
        path = f"connections/{self.id}/monitoring/"
        assert self.api.patch(path, cron="*/2 * * * * *").ok
        wait_until(lambda: self.syncs()[0]["trigger"] == "SCHEDULED", interval=0.1, message="a scheduled sync")
        assert self.api.patch(path, enabled=False).ok
        ended = [self.api.wait_for_sync(sync["id"]) for sync in self.syncs() if sync["trigger"] == "SCHEDULED"]
        return ended[-1]

    def document(self, url):
        [found] = [each for each in self.api.results("documents/", connection=self.id) if each["url"] == url]
        return found

    def versions(self, url):
        return self.api.results(f"documents/{self.document(url)['id']}/versions/")

    def changes(self, **query):
        return self.api.results("changes/", connection=self.id, **query)


@pytest.fixture
def register(stack):
    """Registers sources, and takes them off the schedule afterwards: their origins will be gone."""
    sources = []

    def register(url, on=stack, **fields):
        sources.append(Source(on.api, url, **fields))
        return sources[-1]

    yield register
    for source in sources:
        if source.api is stack.api:
            stack.api.patch(f"connections/{source.id}/monitoring/", enabled=False)


@pytest.fixture
def admin_page(stack):
    """Opens a page of the admin as a curator who has logged in through its form."""
    name = f"curador-{uuid.uuid4().hex[:8]}"
    password = stack.run("adduser", name, "--role", "curator").stdout.split()[-1]
    with requests.Session() as session:
        session.trust_env = False
        session.headers["Connection"] = "close"
        login = session.get(f"{stack.url}/admin/", timeout=60)
        form = {"username": name, "password": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
        session.post(login.url, form, timeout=60)

        def open_page(path):
            response = session.get(stack.url + path, timeout=60, allow_redirects=False)
            assert response.status_code == 200
            return lxml.html.document_fromstring(response.text)

        yield open_page
