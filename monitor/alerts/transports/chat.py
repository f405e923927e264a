"""Slack, Teams, Telegram and the rest, through Apprise. It is imported late: it takes a second to load."""

import logging
import re
from typing import Any

from django.utils.translation import gettext as _

from monitor.alerts.rendering import as_text
from monitor.alerts.transports.guarding import guarded
from monitor.alerts.transports.protocol import Destination, Message, SendError
from monitor.outside import address_guard

# These act on DATTA's own machine, or read its files and its cloud identity.
LOCAL_SCHEMES = {
    *("blink1", "cups", "cupss", "dbus", "gio", "glib", "gnome", "kde", "macosx", "qt", "swiftdialog", "syslog"),
    *("windows", "deltachat", "deltachats", "mailto", "mailtos", "vapid"),
}
_FILE_OPTION = re.compile(r"[?&;](?:template|\w*file|pgp\w*)=", re.IGNORECASE)
_MENTION = re.compile(r"@(?=(?:everyone|here|channel|all|room)\b)|<(?=[@!#])", re.IGNORECASE)
_JOINING = 16  # what a service puts between title and body

# Their logs quote addresses and the services' answers.
logging.getLogger("apprise").disabled = True
logging.getLogger("urllib3").setLevel(logging.ERROR)


def check(url: str) -> None:
    service = _service(url)
    host = service.host or ""
    # In slack://TOKEN/… the host's place holds a token, which must not be looked up.
    if all("{host}" in template for template in service.templates) or re.search(r"[.:]|^localhost$", host):
        address_guard().check_host(host.strip("[]"), service.port or 443)


def send(destination: Destination, message: Message) -> None:
    letter, service = message.letter, _service(destination.url)
    assert letter is not None
    title = _silenced(letter.subject)[: service.title_maxlen] if service.title_maxlen > 0 else ""
    body = _silenced(as_text(letter, lambda text: _fits(service, title, _silenced(text))))
    with guarded():
        if not service.notify(body=body, title=title, notify_type=letter.tone, body_format="text"):
            raise SendError(
                _("%(service)s não respondeu ou recusou a mensagem. Confira o endereço e o token.")
                % {"service": service.service_name}
            )


def _service(url: str) -> Any:
    from apprise import Apprise, AppriseAsset

    scheme = url.partition("://")[0].lower()
    if scheme in LOCAL_SCHEMES or _FILE_OPTION.search(url):
        raise SendError(
            _("Serviços e opções que usam a máquina ou os arquivos do DATTA não são aceitos. Para e-mail, use E-mail.")
        )
    asset = AppriseAsset(app_id="DATTA", app_desc="DATTA", allow_path="", http_redirects=False, async_mode=False)
    service = Apprise.instantiate(url, asset=asset)
    if service is None or not service.enabled:
        raise SendError(_("O Apprise não reconhece este endereço. Exemplo: tgram://TOKEN/CHAT."))
    return service


def _fits(service: Any, title: str, text: str) -> bool:
    """Measured as sent: escaped for the service's markup, and in bytes, which is the stricter count."""
    from apprise.conversion import convert_between

    if len(text) > service.body_maxlen or 0 < service.body_max_line_count <= text.count("\n"):
        return False
    form = service.resolve_format("text")
    sent = service.dialect_convert(convert_between("text", form, text), form)
    shared = title if service.overflow_amalgamate_title or form == "text" else ""
    return bool(len((shared + sent).encode()) + _JOINING <= service.body_maxlen)


def _silenced(text: str) -> str:
    """A source's text must not ring everybody in the room."""
    return _MENTION.sub("\\g<0>\u200b", text)
