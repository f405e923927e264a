"""Encryption and logins, against SMTP servers on loopback."""

import socket
from email import message_from_bytes
from urllib.parse import quote

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.core.exceptions import ValidationError

from monitor.alerts.transports import attempt
from monitor.alerts.transports.protocol import Destination, Message
from monitor.alerts.wording.notices import Notice, Section
from tests.support.alerts import add_channel, subscribe, sync
from tests.support.certificates import Authority
from tests.support.pages import law

PASSWORD = "s3gredo/@:#?%"
encrypted = pytest.mark.parametrize("scheme", ["smtp+tls", "smtps"])
pytestmark = pytest.mark.filterwarnings("ignore:.*(login_data|Requiring AUTH)")


def send(url, subject="Teste"):
    notice = Notice(subject, [Section(subject, [], [])], "http://datta.test/")
    return attempt(Destination("EMAIL", url, address="fiscal@example.org"), Message("1", notice))


class Server:
    """Takes mail only encrypted, and from one user."""

    def __init__(self, scheme, context):
        self.password, self.logins, self.received = PASSWORD, 0, 0
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.scheme, self.port = scheme, probe.getsockname()[1]
        starttls = {"tls_context": context, "require_starttls": True}
        options = {"ssl_context": context, "auth_require_tls": False} if scheme == "smtps" else starttls
        options |= {"authenticator": self.check, "auth_required": True, "server_hostname": "mailbox.test"}
        self.controller = Controller(self, hostname="127.0.0.1", port=self.port, **options)

    def url(self, password=PASSWORD):
        return f"{self.scheme}://datta%40example.org:{quote(password, safe='')}@127.0.0.1:{self.port}"

    def check(self, server, session, envelope, mechanism, given):
        self.logins += 1
        return AuthResult(success=tuple(given) == (b"datta@example.org", self.password.encode()), handled=False)

    async def handle_DATA(self, server, session, envelope):
        self.received += 1
        self.envelope = envelope
        return "250 OK"


@pytest.fixture
def server(scheme, monkeypatch):
    authority = Authority()
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    running = Server(scheme, authority.server_context("127.0.0.1"))
    running.controller.start()
    yield running
    running.controller.stop()
    authority.close()


@encrypted
def test_mail_goes_encrypted_and_logged_in_by_either_server(server, settings):
    settings.DATTA_EMAIL_URL = server.url()
    assert [send(""), send(server.url())] == [None, None]
    assert server.received == 2


@encrypted
def test_a_wrong_password_is_named_and_never_quoted(server):
    assert str(send(server.url("errada"))) == "O servidor de e-mail recusou o usuário ou a senha."
    assert "acentos" in str(send(server.url("coração")))
    assert server.received == 0


@encrypted
def test_an_untrusted_server_is_given_no_password(server, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificado" in str(send(server.url()))
    assert server.logins == 0


def test_mail_meant_to_be_encrypted_is_never_sent_in_the_clear(mailbox):
    assert "não oferece" in str(send(mailbox.url.replace("smtp:", "smtp+tls:")))
    assert "smtp+tls://" in str(send(mailbox.url.replace("smtp:", "smtps:")))
    assert mailbox.messages == []


def test_a_title_is_not_decoded_as_a_header(mailbox):
    assert send(mailbox.url, "Lei =?utf-8?b?RmFsc28=?=") is None
    assert "Falso" not in mailbox.messages[0]["Subject"]


@encrypted
@pytest.mark.parametrize(
    ("option", "sender"), [("", "datta@example.org"), ("&from=Fiscal%20<a+b@example.org>", "a+b@example.org")]
)
def test_a_change_goes_through_a_channels_own_server_as_its_own_sender(server, source, origin, option, sender):
    subscribe(add_channel("EMAIL", f"{server.url()}?to=rh@example.org{option}"))
    origin.serve("/lei", law(15))
    sync(source)
    assert (server.envelope.mail_from, server.envelope.rcpt_tos) == (sender, ["rh@example.org"])
    assert sender in message_from_bytes(server.envelope.content)["From"]


@pytest.mark.parametrize("option", ["from=datta", "from=a@example.org%0ABcc:b@example.org", "form=a@example.org"])
def test_a_bad_sender_or_an_unknown_option_is_refused(option):
    with pytest.raises(ValidationError, match="from="):
        add_channel("EMAIL", f"smtp://127.0.0.1?to=rh@example.org&{option}")
