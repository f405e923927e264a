"""From a change to Slack, Teams and Telegram, each played by a server on loopback."""

import json

import pytest

from monitor.models.alerts import Delivery
from tests.support.alerts import add_channel, retry, subscribe, sync
from tests.support.origin import Origin, Response
from tests.support.pages import law


def slack(server, monkeypatch):
    monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_url", server.url("/services"))
    return "https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdn", "/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdn"


def teams(server, monkeypatch):
    return f"workflows://127.0.0.1:{server.port}/abc/signature", "/workflows/abc/triggers/manual/paths/invoke"


def telegram(server, monkeypatch):
    monkeypatch.setattr("apprise.plugins.telegram.NotifyTelegram.notify_url", server.url("/bot"))
    return "tgram://123456789:abcdefg_hijklmnop/12345", "/bot123456789:abcdefg_hijklmnop/sendMessage"


@pytest.mark.parametrize(
    ("service", "accepted", "field"),
    [(slack, "ok", "attachments"), (teams, "", "attachments"), (telegram, '{"ok": true}', "text")],
)
def test_a_change_reaches_the_room_after_a_failure(source, origin, monkeypatch, settings, service, accepted, field):
    settings.DATTA_RETRY_DELAY = 600
    with Origin(tls=True) as server:
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", server.ca_file)
        url, path = service(server, monkeypatch)
        answers = iter([Response("{}", 500), Response(accepted, content_type="application/json")])
        server.handle(path, lambda request: next(answers))
        subscribe(add_channel("APPRISE", url))
        origin.serve("/lei", law(15))
        sync(source)
        assert "recusou" in Delivery.objects.get(status="PENDING").error
        retry()

    posted = json.dumps(json.loads(server.requests(path)[1].body)[field], ensure_ascii=False)
    change = Delivery.objects.get(status="SENT").changes.get()
    for expected in ("Art. 2º", "prazo de 30 dias", "prazo de 15 dias", f"/change/{change.pk}/change/"):
        assert expected in posted
