"""Other monitors' notification addresses, as channels. Nothing here puts an address into a name or a message."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from django.utils.translation import gettext as _

from monitor.alerts.transports.chat import service_at
from monitor.alerts.transports.protocol import SendError
from monitor.importing.entries import Destination
from monitor.importing.monitors.settings import Settings
from monitor.models.alerts import Channel

_DISCORD = re.compile(r"^https://(?:\w+\.)?discord(?:app)?\.com/api/(?:v\d+/)?webhooks/(.+)")
_SMTP_SCHEMES = {"insecure": "smtp", "starttls": "smtp+tls", "ssl": "smtps"}


def email(setting: str, origin: str, recipients: Sequence[str], server: str = "", sender: str = "") -> Destination:
    listed = ",".join(quote(each, safe="@") for each in sorted(recipients))
    url = f"{server}?to={listed}{f'&from={quote(sender)}' if sender else ''}" if server else f"mailto:{listed}"
    return Destination(setting, Channel.Kind.EMAIL, f"E-mail ({origin})", url)


def smtp_server(scheme: str, host: str, port: object, user: str, password: str) -> str:
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    return f"{scheme}://{login}{host}{f':{port}' if port else ''}"


def webhook(settings: Settings, name: str, origin: str, url: str) -> Destination:
    reason = _("O webhook recebe o JSON do DATTA, diferente do anterior. Adapte quem o recebe.")
    settings.omit(_("%(setting)s (corpo da mensagem)") % {"setting": name}, reason)
    return Destination(settings.full_name(name), Channel.Kind.WEBHOOK, f"Webhook ({origin})", url)


def at_address(settings: Settings, name: str, origin: str, url: str) -> list[Destination]:
    """For an address as Apprise takes it. Nothing, and an omission, when DATTA cannot send there."""
    url = _DISCORD.sub(r"discord://\1", url)
    scheme, setting = url.partition("://")[0].lower(), settings.full_name(name)
    if "{{" in url or "{%" in url:
        settings.omit(name, _("Um endereço usa um modelo Jinja, que o DATTA não executa."))
        return []
    if scheme in ("post", "posts"):
        return [webhook(settings, name, origin, re.sub(r"(?i)^post", "http", url))]
    try:
        if scheme in ("mailto", "mailtos"):
            return [_apprise_email(setting, origin, url)]
        return [Destination(setting, Channel.Kind.APPRISE, f"{service_at(url).service_name} ({origin})", url)]
    except SendError as error:
        if scheme in ("http", "https"):
            return [webhook(settings, name, origin, url)]
        settings.omit(name, str(error))
        return []


def _apprise_email(setting: str, origin: str, url: str) -> Destination:
    """Apprise knows the servers of the large providers by their domain."""
    from apprise import Apprise

    # Its other options name files to read.
    address, _mark, query = url.partition("?")
    options = [each for each in query.split("&") if re.match("(?:to|cc|bcc|from|user|pass|smtp|mode)=", each)]
    mail: Any = Apprise.instantiate(f"{address}?{'&'.join(options)}")
    if mail is None or not mail.targets:
        raise SendError(_("O Apprise não reconhece este endereço de e-mail."))
    scheme = _SMTP_SCHEMES[mail.secure_mode]
    server = smtp_server(scheme, mail.smtp_host, mail.port, mail.user if mail.password else "", mail.password or "")
    return email(setting, origin, [*(to for _name, to in mail.targets), *mail.cc, *mail.bcc], server, mail.from_addr[1])
