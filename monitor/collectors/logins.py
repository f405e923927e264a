"""Which login form a source has: the one that its curator described, or its connector's."""

import base64
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urljoin

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from monitor.collectors.protocol import CollectorError
from monitor.models import Connection, Problem
from monitor.net.login_form import LoginForm
from monitor.net.messages import is_within
from monitor.net.urls import normalise_url, split_url

MOST_FIELDS = 30
LONGEST_FIELD = 1000


class AccountForm(NamedTuple):
    """A service's login form. The source's user name and password go in it, and not in a header."""

    path: str
    user_field: str
    password_field: str
    session_cookie: str


def login_of(connection: Connection, account: AccountForm | None) -> LoginForm | None:
    """Raises CollectorError if the source needs a login and lacks its secrets."""
    if not (account or connection.login_url):
        return None
    fields = connection.login_fields or (account and _account_fields(connection, account))
    if not fields:
        raise CollectorError(_("Esta fonte exige login. Cadastre nela os dados da conta."), Problem.CREDENTIAL)
    if account is None:
        return LoginForm(connection.login_url, fields)
    return LoginForm(connection.login_url or urljoin(connection.url, account.path), fields, account.session_cookie)


def check_login_url(connection: Connection) -> None:
    """Normalise it in place. Raises ValueError or InvalidUrlError."""
    if not (typed := connection.login_url.strip()):
        connection.login_url = ""
        return
    connection.login_url = normalise_url(urljoin(connection.url, typed))
    if not is_within(split_url(connection.url)[0], split_url(connection.login_url)[0]):
        raise ValueError(_("O login deve ficar no mesmo servidor da URL raiz, e usar https se ela o usa."))


def checked_fields(fields: Mapping[str, str]) -> dict[str, str]:
    if len(fields) > MOST_FIELDS or any(
        not name or len(name + value) > LONGEST_FIELD for name, value in fields.items()
    ):
        message = _("O login aceita até %(most)d campos, cada um com nome e com até %(size)d caracteres.")
        raise ValidationError(message % {"most": MOST_FIELDS, "size": LONGEST_FIELD})
    return dict(fields)


def typed_fields(text: str) -> dict[str, str]:
    """From one `name=value` a line. A value keeps its spaces, since it may be a password."""
    lines = [line.partition("=") for line in text.splitlines() if line.strip()]
    if not all(sign for _name, sign, _value in lines):
        raise ValidationError(_("Escreva cada campo do login como “nome=valor”."))
    return checked_fields({name.strip(): value for name, _sign, value in lines})


def _account_fields(connection: Connection, account: AccountForm) -> dict[str, str]:
    scheme, _space, encoded = connection.credential_headers.get("Authorization", "").partition(" ")
    try:
        user, _colon, password = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        return {}
    return {account.user_field: user, account.password_field: password} if scheme == "Basic" else {}
