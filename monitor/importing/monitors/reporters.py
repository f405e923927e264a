"""The reporters in urlwatch.yaml and in webchanges' config.yaml."""

import re
from email.utils import getaddresses, parseaddr
from urllib.parse import quote

from django.utils.translation import gettext as _

from monitor.importing.entries import Destination
from monitor.importing.monitors import destinations
from monitor.importing.monitors.settings import EXECUTES, WORDING, Settings

_FORMATS = ("text", "html", "markdown", "stdout")  # how a report looks, and the terminal
# Apprise's address for each. A server's own address gives the "s" of a secure scheme, and the host.
_ADDRESSES = {
    "telegram": "tgram://{bot_token}/{chat_id}",
    "pushover": "pover://{user}@{app}/{device}",
    "pushbullet": "pbul://{api_key}",
    "prowl": "prowl://{api_key}",
    "ifttt": "ifttt://{key}@{event}",
    "gotify": "gotify{server_url}/{token}",
    "ntfy": "ntfy{topic_url}",
    "matrix": "matrix{homeserver}/{room_id}?token={access_token}",
    "mailgun": "mailgun://{from_mail}/{api_key}/{to}?region={region}",
}
_SERVERS = ("server_url", "topic_url", "homeserver")


def destinations_in(report: Settings, origin: str) -> list[Destination]:
    found = []
    for name in report.names():
        if name in _FORMATS or not isinstance(report.peek(name), dict):
            continue
        reporter = report.inner(name)
        if not reporter.flag("enabled"):
            continue
        if name == "email":
            found += _email(reporter, origin)
        elif "webhook_url" in reporter:
            found += destinations.at_address(report, name, origin, _webhook_address(name, reporter))
        elif name in _ADDRESSES:
            found += destinations.at_address(report, name, origin, _address(_ADDRESSES[name], reporter))
        else:
            report.omit(name, EXECUTES if "command" in reporter else _("O DATTA não envia avisos por este meio."))
            continue
        reporter.omit_rest(otherwise=WORDING)
    report.omit_rest(dict.fromkeys(_FORMATS, WORDING))
    return found


def _webhook_address(name: str, reporter: Settings) -> str:
    """Slack and Discord are known by their hosts, but Mattermost may be anywhere."""
    url = reporter.text("webhook_url")
    return re.sub(r"^http(.*)/hooks/(\w+)/?$", r"mmost\1/\2", url) if name == "mattermost" else url


def _address(template: str, reporter: Settings) -> str:
    def value(field: re.Match[str]) -> str:
        if field[1] in _SERVERS:
            return reporter.text(field[1]).removeprefix("http").rstrip("/")
        return "/".join(quote(each, safe=":@") for each in reporter.texts(field[1]))

    return re.sub(r"\{(\w+)\}", value, template)


def _email(reporter: Settings, origin: str) -> list[Destination]:
    recipients = [address for _name, address in getaddresses(reporter.texts("to")) if address]
    sender, is_smtp = parseaddr(reporter.text("from"))[1], reporter.text("method") in ("smtp", "")
    reporter.skip("sendmail")
    smtp, server = reporter.inner("smtp"), ""
    host, port, password = smtp.text("host"), smtp.text("port"), smtp.text("insecure_password")
    needs_login = smtp.flag("auth", default=smtp.flag("keyring", default=True))
    user, is_tls = smtp.text("user") or sender, smtp.flag("starttls", default=True)
    if is_smtp and host not in ("", "localhost") and (password or not needs_login):
        scheme = "smtps" if port == "465" else "smtp+tls" if is_tls else "smtp"
        server = destinations.smtp_server(scheme, host, port, user if needs_login else "", password)
        smtp.omit_rest(otherwise=WORDING)
    else:
        reason = _("O servidor é local, ou a senha não está no arquivo. Os e-mails saem pelo de DATTA_EMAIL_URL.")
        reporter.omit("smtp" if is_smtp else "sendmail", reason)
    return [destinations.email(reporter.full_name("to"), origin, recipients, server, sender)]
