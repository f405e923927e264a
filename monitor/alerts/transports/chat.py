"""Slack, Teams, Telegram and the rest, through Apprise. It is imported late: it takes a second to load."""

import logging
import re
from typing import Any

from django.utils.translation import gettext as _

from monitor.alerts.transports.guarding import guarded
from monitor.alerts.transports.protocol import Destination, Message, SendError
from monitor.alerts.wording.notices import Notice
from monitor.alerts.wording.rendering import as_text
from monitor.common.clients import address_guard

# These are refused: they act on DATTA's own machine, read its files or credentials, or bypass the address guard.
LOCAL_SCHEMES = {
    *("blink1", "cups", "cupss", "dbus", "gio", "glib", "gnome", "kde", "macosx", "qt", "swiftdialog", "syslog"),
    *("windows", "deltachat", "deltachats", "mailto", "mailtos", "vapid", "mqtt", "mqtts", "xmpp", "xmpps"),
}
# Apprise sends these plain text, in which they look for Markdown all the same.
MARKDOWN_IN_TEXT = {"Discord", "Guilded", "Mattermost"}
_FILE_OPTION = re.compile(r"[?&;](?:template|\w*file|pgp\w*)=", re.IGNORECASE)
_MENTION = re.compile(r"@(?=(?:everyone|here|channel|all|room)\b)|<(?=[@!#])", re.IGNORECASE)
_LINK_OR_MARKUP = re.compile(r"(https?://[^\s<>\[\]()*`\\]+)|[\\`*_~|\[\]<>#]|&(?=#?\w+;)")
_TITLE_ROOM = 16

# Their logs quote addresses and the services' answers. A disabled logger would be enabled by the next django.setup().
logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)
logging.getLogger("urllib3").setLevel(logging.ERROR)


def check(url: str) -> None:
    service = service_at(url)
    host = service.host or ""
    # In slack://TOKEN/… the host's place holds a token, which must not be looked up.
    if all("{host}" in template for template in service.templates) or re.search(r"[.:]|^localhost$", host):
        address_guard().check_url(f"https://{host}")


def send(destination: Destination, message: Message) -> None:
    notice, service = message.notice, service_at(destination.url)
    assert notice is not None
    body, form = written_for(service, notice)
    # Apprise does not escape titles, so none of the source's words go there.
    title = "DATTA" if service.title_maxlen > 0 else ""
    with guarded():
        if not service.notify(body=body, title=title, notify_type=notice.tone, body_format=form):
            raise SendError(
                _("%(service)s não respondeu ou recusou a mensagem. Confira o endereço e o token.")
                % {"service": service.service_name}
            )


def service_at(url: str) -> Any:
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


def written_for(service: Any, notice: Notice) -> tuple[str, str]:
    """The longest body that fits, and the format that it is in."""
    form = "markdown" if service.resolve_format("text") == "markdown" else "text"
    reads_markdown = form == "markdown" or service.service_name in MARKDOWN_IN_TEXT

    def escaped(text: str) -> str:
        # A source's text must not ring everybody in the room.
        quiet = _MENTION.sub("\\g<0>\u200b", text)
        return _as_markdown(quiet) if reads_markdown else quiet

    return escaped(as_text(notice, lambda text: _fits(service, escaped(text), form))), form


def _as_markdown(text: str) -> str:
    """Apprise's own escaping would break the links."""
    return _LINK_OR_MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", text).replace("\n", "  \n")


def _fits(service: Any, body: str, form: str) -> bool:
    """Measured as sent: in the service's own markup, and in bytes, which is the stricter count."""
    from apprise.conversion import convert_between

    if len(body) > service.body_maxlen or 0 < service.body_max_line_count <= body.count("\n"):
        return False
    own = service.resolve_format(form)
    sent = service.dialect_convert(convert_between(form, own, body), own)  # type: ignore[no-untyped-call]
    return bool(len(sent.encode()) + _TITLE_ROOM <= service.body_maxlen)
