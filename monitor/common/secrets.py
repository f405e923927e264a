"""Encryption at rest, under a key derived from the installation's secret."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _


class WrongSecretError(Exception):
    """The value was encrypted under another secret."""


def encrypt(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    try:
        return _cipher().decrypt(token).decode()
    except InvalidToken:
        raise WrongSecretError(
            _("O segredo foi guardado com outra DATTA_SECRET_KEY. Restaure a chave ou cadastre-o de novo.")
        ) from None


def _cipher() -> Fernet:
    key = salted_hmac("datta.secrets", "encryption at rest", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
