"""A second factor for password logins: an authenticator's codes (RFC 6238), and recovery codes that work once each."""

import base64
import hashlib
import re
import secrets
from contextlib import suppress
from datetime import timedelta
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor import InvalidToken
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.timesince import timeuntil
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit import log
from monitor.accounts.service import end_sessions
from monitor.common.secrets import WrongSecretError, decrypt, encrypt
from monitor.models import SecondFactor

STEP_SECONDS = 30
RECOVERY_CODES = 10
FREE_FAILURES = 5
LONGEST_PAUSE_MINUTES = 12 * 60
WRONG_CODE = gettext_lazy("Código errado ou já usado. Confira o relógio do aparelho, ou espere o próximo código.")


def new_key() -> str:
    return _random_base32(20)


def provisioning_uri(user: User, key: str) -> str:
    """What an authenticator reads in the QR code."""
    return _totp(key).get_provisioning_uri(f"{user.username}@{urlsplit(settings.DATTA_BASE_URL).hostname}", "DATTA")


def has_second_factor(user: User) -> bool:
    return SecondFactor.objects.filter(user=user).exists()


@transaction.atomic
def enable(user: User, key: str, code: str, *, keep_session: str | None = None) -> list[str]:
    """Return the recovery codes. The user's other sessions end, since a password alone opened them."""
    if (step := _step_of(key, _plain(code))) is None:
        raise ValidationError(WRONG_CODE)
    factor, created = SecondFactor.objects.get_or_create(user=user, defaults={"key": encrypt(key), "last_step": step})
    if not created:
        raise ValidationError(_("O segundo fator já está ligado."))
    codes = _replace_recovery_codes(factor)
    end_sessions(user, keep=keep_session)
    log.record("USER.SECOND_FACTOR_ENABLED", user, user=user.username)
    return codes


@transaction.atomic
def renew_recovery_codes(user: User) -> list[str]:
    codes = _replace_recovery_codes(SecondFactor.objects.select_for_update().get(user=user))
    log.record("USER.RECOVERY_CODES_RENEWED", user, user=user.username)
    return codes


@transaction.atomic
def remove(user: User, actor: User | None) -> None:
    if SecondFactor.objects.filter(user=user).delete()[0]:
        log.record("USER.SECOND_FACTOR_REMOVED", actor, user=user.username)


def spend_code(user: User, code: str, address: str) -> None:
    """Use up a code of either kind, or raise ValidationError. A transaction around it would undo the count.

    Wrong codes are counted apart from wrong passwords, so that a new password buys no more guesses.
    """
    with transaction.atomic():
        factor = SecondFactor.objects.select_for_update().filter(user=user).first()
        refusal = _spend(factor, _plain(code), address) if factor else str(WRONG_CODE)
    if refusal:
        raise ValidationError(refusal)


def _spend(factor: SecondFactor, code: str, address: str) -> str | None:
    """Return why the code is refused. A recovery code is too long to guess, so no pause holds it back."""
    about, refusal = {"user": factor.user.username, "address": address}, None
    if _digest(code) in factor.recovery_digests:
        factor.recovery_digests.remove(_digest(code))
        log.record("USER.RECOVERY_CODE_USED", factor.user, None, **about)
    elif pause := _pause_left(factor):
        return _("Muitos códigos errados. Aguarde %(time)s, ou use um código de recuperação.") % {"time": pause}
    else:
        try:
            step = _step_of(decrypt(factor.key), code)
        except WrongSecretError:
            return _("O segundo fator foi guardado com outra DATTA_SECRET_KEY. Use um código de recuperação.")
        # After the clock goes back, the last step lies ahead of every code that can be typed now.
        if step is None or step <= factor.last_step <= _current_step() + 1:
            refusal = str(WRONG_CODE)
            log.record("USER.CODE_REFUSED", None, None, **about)
        else:
            factor.last_step = step
    factor.failures, factor.failed_at = (factor.failures + 1, timezone.now()) if refusal else (0, None)
    factor.save()
    return refusal


def _pause_left(factor: SecondFactor) -> str:
    """In words, or empty. The pause doubles with each wrong code."""
    now = timezone.now()
    if factor.failures < FREE_FAILURES or not factor.failed_at or factor.failed_at > now:
        return ""
    end = factor.failed_at + timedelta(minutes=min(2 ** (factor.failures - FREE_FAILURES), LONGEST_PAUSE_MINUTES))
    return timeuntil(end + timedelta(seconds=59), now) if now < end else ""


def _step_of(key: str, code: str) -> int | None:
    """A code of the step before or after also counts, for a slow hand or a phone's clock."""
    now = _current_step()
    for step in (now + 1, now, now - 1):
        with suppress(InvalidToken):
            _totp(key).verify(code.encode(), step * STEP_SECONDS)
            return step
    return None


def _current_step() -> int:
    return int(timezone.now().timestamp()) // STEP_SECONDS


def _totp(key: str) -> TOTP:
    return TOTP(base64.b32decode(key), 6, SHA1(), STEP_SECONDS)  # what every authenticator supports


def _replace_recovery_codes(factor: SecondFactor) -> list[str]:
    codes = [_random_base32(10).lower() for _number in range(RECOVERY_CODES)]
    factor.recovery_digests = [_digest(code) for code in codes]
    factor.save()
    return ["-".join(re.findall("....", code)) for code in codes]


def _random_base32(size: int) -> str:
    return base64.b32encode(secrets.token_bytes(size)).decode()


def _plain(code: str) -> str:
    return re.sub(r"[^0-9a-z]", "", code.lower())


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()
