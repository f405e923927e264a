"""E-mail in HTML and plain text, through the installation's SMTP server or a channel's own."""

import re
from contextlib import nullcontext
from email.utils import parseaddr
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMultiAlternatives
from django.core.validators import validate_email
from django.utils.translation import gettext as _

from monitor.alerts.transports.guarding import guarded
from monitor.alerts.transports.protocol import Cause, Destination, Message, SendError
from monitor.alerts.wording.rendering import as_html, as_text
from monitor.common.clients import address_guard
from monitor.common.smtp import PORTS, MailError, send_through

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
        try:
            send_through(email, urlsplit(destination.url if is_own else settings.DATTA_EMAIL_URL))
        except MailError as error:
            raise SendError(str(error), Cause.REFUSED if error.is_refusal else Cause.UNAVAILABLE) from None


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
    notice = message.notice
    assert notice is not None
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    headers = {"Message-ID": f"<{message.id}@{domain}>", "Auto-Submitted": "auto-generated"}
    subject = notice.subject.replace("=?", "= ?")  # which a mail reader would take for an encoded word
    sender, to = sender_of(destination.url), [destination.address]
    email = EmailMultiAlternatives(f"[DATTA] {subject}", as_text(notice), sender, to, headers=headers)
    email.attach_alternative(as_html(notice), "text/html")
    for attachment in notice.attachments:
        email.attach(*attachment)
    return email
