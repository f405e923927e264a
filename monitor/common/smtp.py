"""Handing an e-mail to an SMTP server."""

import smtplib
import ssl
from contextlib import suppress
from urllib.parse import SplitResult, unquote, urlsplit

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.core.mail.backends.smtp import EmailBackend
from django.utils.translation import gettext as _

from ingestion.diff.summary import shorten

TIMEOUT = 15
PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}


class MailError(Exception):
    """The server did not take an e-mail. `is_refusal` says that it objected to this one's content."""

    def __init__(self, message: str, *, is_refusal: bool = False) -> None:
        super().__init__(message)
        self.is_refusal = is_refusal


def send_text(address: str, subject: str, text: str) -> None:
    """At once, through the installation's server, and with no copy kept. Raises MailError."""
    email = EmailMultiAlternatives(
        f"[DATTA] {subject}", text, to=[address], headers={"Auto-Submitted": "auto-generated"}
    )
    send_through(email, urlsplit(settings.DATTA_EMAIL_URL))


def send_through(email: EmailMultiAlternatives, server: SplitResult) -> None:
    backend = EmailBackend(
        host=server.hostname,
        port=server.port or PORTS[server.scheme],
        username=unquote(server.username or ""),
        password=unquote(server.password or ""),
        use_tls=server.scheme == "smtp+tls",
        use_ssl=server.scheme == "smtps",
        timeout=TIMEOUT,
    )
    if not f"{backend.username}{backend.password}".isascii():  # smtplib cannot send them
        raise MailError(_("O usuário e a senha do servidor de e-mail não podem ter acentos."))
    try:
        backend.open()
        backend.send_messages([email])
    except OSError as error:
        is_refusal = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
        raise MailError(_explain(error), is_refusal=is_refusal) from None
    finally:
        with suppress(OSError):  # once the message is accepted, an error on closing is no failure
            backend.close()


def _explain(error: OSError) -> str:
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return _("O servidor de e-mail recusou o usuário ou a senha.")
    if isinstance(error, ssl.SSLCertVerificationError):
        text = _("O certificado do servidor de e-mail foi recusado (%(reason)s). Veja o nome dele e SSL_CERT_FILE.")
        return text % {"reason": error.verify_message}
    if isinstance(error, ssl.SSLError):
        return _("A conexão segura com o servidor de e-mail falhou. Use smtps:// na porta 465 e smtp+tls:// na 587.")
    if isinstance(error, smtplib.SMTPNotSupportedError):
        return _("O servidor de e-mail não oferece STARTTLS ou login nesta conexão. Confira o esquema e a porta.")
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code = next(iter(error.recipients.values()))[0]
        return _("O servidor de e-mail recusou o destinatário (código %(code)d).") % {"code": code}
    if isinstance(error, smtplib.SMTPSenderRefused):
        text = _("O servidor de e-mail recusou o remetente (código %(code)d). Confira o from= ou DATTA_EMAIL_FROM.")
        return text % {"code": error.smtp_code}
    if isinstance(error, smtplib.SMTPResponseException):
        return _("O servidor de e-mail recusou a mensagem (código %(code)d).") % {"code": error.smtp_code}
    return _("A conexão com o servidor de e-mail falhou: %(reason)s") % {"reason": shorten(str(error), 200)}
