"""From the source to the recipients, through a real `datta up`."""

import pytest

from tests.support.pages import law, page
from tests.support.receivers import SECRET, Hook, text_of
from tests.support.waiting import wait_until


class Watched:
    """A source of the stack, followed by e-mail, webhook and Apprise."""

    def __init__(self, api, origin, mailbox):
        self.api, self.origin, self.mailbox = api, origin, mailbox
        self.hook, self.room = Hook(origin), Hook(origin, "/room")
        self.channels = [
            api.post("channels/", name="E-mail", kind="EMAIL", url=f"{mailbox.url}?to=fiscal@example.org").json(),
            api.post("channels/", name="ERP", kind="WEBHOOK", url=self.hook.url, secret=SECRET).json(),
            api.post("channels/", name="Sala", kind="APPRISE", url=self.room.url.replace("http:", "json:")).json(),
        ]

    def start(self, body):
        context = self.api.post("contexts/", name=f"Alertas {self.origin.port}").json()["id"]
        for channel in self.channels:
            assert self.api.post("subscriptions/", channel=channel["id"], context=context).status_code == 201
        url = self.origin.serve("/lei.htm", body, content_type="text/html")
        self.source = self.api.post("connections/", url=url, context=context, max_depth=0).json()["id"]
        self.api.wait_for_sync(self.api.results(f"connections/{self.source}/syncs/")[0]["id"])

    def show(self, body):
        self.origin.serve("/lei.htm", body, content_type="text/html")
        self.api.wait_for_sync(self.api.post(f"connections/{self.source}/sync/").json()["sync_id"])

    def wait_for(self, count):
        wait_until(lambda: min(map(len, (self.mailbox.messages, self.hook.events(), self.room.bodies()))) >= count)

    def logged(self):
        return [delivery["kind"] for delivery in self.api.results("deliveries/", channel=self.channels[1]["id"])]


@pytest.fixture
def watched(stack, origin, mailbox):
    source = Watched(stack.api, origin, mailbox)
    yield source
    for channel in source.channels:
        stack.api.request("DELETE", f"channels/{channel['id']}/")


def test_an_amendment_of_a_real_code_is_named_in_every_channel(shared, watched):
    before, after = (shared / f"corpus/planalto/cpp-compilado_{day}.htm" for day in ("2025-10-27", "2026-02-27"))
    watched.start(before.read_bytes())
    watched.show(after.read_bytes())
    watched.wait_for(1)

    articles = ["300-A", "310", "310-A", "312", "350-A", "350-B"]
    [message], [event], [posted] = watched.mailbox.messages, watched.hook.events(), watched.room.bodies()
    assert sorted({provision["article"] for provision in event["changes"][0]["provisions"]} - {None}) == articles
    for text in (text_of(message), text_of(message, "html"), posted["message"]):
        assert f"Artigos: {', '.join(articles)}" in text
        assert "Ato alterador: Lei nº 15." in text


def test_maintenance_and_recovery_are_one_incident_and_only_a_real_change_is_an_alert(watched):
    watched.start(law())
    watched.show(page("<p>Sistema em manutenção. Voltamos em breve.</p>", "Em manutenção"))
    watched.show(law())
    watched.wait_for(2)
    watched.show(law(15))
    watched.wait_for(3)

    assert watched.hook.types() == ["incident.opened", "incident.resolved", "changes"]
    assert watched.logged() == ["CHANGES", "RESOLVED", "OPENED"]
    [incident] = watched.api.results("incidents/", connection=watched.source)
    assert incident["resolved_at"]
