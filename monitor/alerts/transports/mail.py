"""E-mail in HTML and plain text, through the installation's SMTP server or a channel's own."""

import re
import smtplib
import ssl
from contextlib import nullcontext, suppress
from email.utils import parseaddr
from urllib.parse import SplitResult, unquote, urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMultiAlternatives
from django.core.mail.backends.smtp import EmailBackend
from django.core.validators import validate_email
from django.utils.translation import gettext as _

from ingestion.diff.summary import shorten
from monitor.alerts.rendering import as_html, as_text
from monitor.alerts.transports.guarding import guarded
from monitor.alerts.transports.protocol import TIMEOUT, Cause, Destination, Message, SendError
from monitor.outside import address_guard

PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
MOST_ADDRESSES = 100


def has_own_server(url: str) -> bool:
    return url.partition("://")[0].lower() in PORTS


def addresses_in(url: str) -> list[str]:
    """From `a@b`, `mailto:a@b,c@d` or `smtp://server?to=a@b,c@d`."""
    listed = ",".join(_option(url, "to")) if has_own_server(url) else re.sub(r"(?i)^mailto:/*", "", url)
    return list({address.lower(): address for address in re.findall(r"[^,;\s]+", unquote(listed))}.values())


def sender_of(url: str) -> str:
    """A channel's own server sends as its `from=`, or else as its login if that is an address: most take no other."""
    if has_own_server(url):
        if named := _option(url, "from"):
            return unquote(named[-1])
        if _is_address(login := unquote(urlsplit(url).username or "")):
            return login
    return str(settings.DEFAULT_FROM_EMAIL)


def check(url: str) -> None:
    try:
        addresses = addresses_in(url)
        for address in addresses or [""]:
            validate_email(address)
        if has_own_server(url):
            server = urlsplit(url)
            address_guard().check_url(f"http://{server.netloc.rpartition('@')[2]}")
    except (ValidationError, ValueError):
        raise SendError(
            _("Informe e-mails separados por vírgula, como mailto:fiscal@example.org,rh@example.org.")
        ) from None
    if has_own_server(url):
        _check_options(url)
    if len(addresses) > MOST_ADDRESSES:
        raise SendError(_("Um canal aceita até %(most)d e-mails.") % {"most": MOST_ADDRESSES})


def send(destination: Destination, message: Message) -> None:
    is_own = has_own_server(destination.url)
    if not is_own and not settings.DATTA_EMAIL_URL:
        raise SendError(_("O envio de e-mail não está configurado: o operador deve definir DATTA_EMAIL_URL."))
    email = _email(destination, message)
    # The installation's server is the operator's choice, and usually an internal one.
    with guarded() if is_own else nullcontext():
        _hand_over(email, urlsplit(destination.url if is_own else settings.DATTA_EMAIL_URL))


def send_text(address: str, subject: str, text: str) -> None:
    """At once, through the installation's server, and with no copy kept. Raises SendError."""
    email = EmailMultiAlternatives(
        f"[DATTA] {subject}", text, to=[address], headers={"Auto-Submitted": "auto-generated"}
    )
    _hand_over(email, urlsplit(settings.DATTA_EMAIL_URL))


def _option(url: str, name: str) -> list[str]:
    """Not `parse_qs`, which would read the + of an address as a space."""
    return re.findall(rf"(?:^|&){name}=([^&]*)", urlsplit(url).query)


def _is_address(text: str) -> bool:
    try:
        validate_email(text)
    except ValidationError:
        return False
    return True


def _check_options(url: str) -> None:
    if any(option.partition("=")[0] not in ("to", "from", "") for option in urlsplit(url).query.split("&")):
        raise SendError(_("Um servidor de e-mail aceita só as opções to= e from=."))
    sender = sender_of(url)
    if _option(url, "from") and not (sender.isprintable() and _is_address(parseaddr(sender)[1])):
        raise SendError(_("O remetente deve ser um e-mail, como from=datta@example.org."))


def _email(destination: Destination, message: Message) -> EmailMultiAlternatives:
    letter = message.letter
    assert letter is not None
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    headers = {"Message-ID": f"<{message.id}@{domain}>", "Auto-Submitted": "auto-generated"}
    subject = letter.subject.replace("=?", "= ?")  # which a mail reader would take for an encoded word
    sender, to = sender_of(destination.url), [destination.address]
    email = EmailMultiAlternatives(f"[DATTA] {subject}", as_text(letter), sender, to, headers=headers)
    email.attach_alternative(as_html(letter), "text/html")
    return email


def _hand_over(email: EmailMultiAlternatives, server: SplitResult) -> None:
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
        raise SendError(_("O usuário e a senha do servidor de e-mail não podem ter acentos."))
    try:
        backend.open()
        backend.send_messages([email])
    except OSError as error:
        is_refusal = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
        raise SendError(_explain(error), Cause.REFUSED if is_refusal else Cause.UNAVAILABLE) from None
    finally:
        with suppress(OSError):  # once the message is accepted, a rude goodbye is no failure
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
