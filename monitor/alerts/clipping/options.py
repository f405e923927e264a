"""Checking a subscription's filters on acts, and the schedule of its clipping."""

from datetime import datetime

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from monitor.alerts.routing.acts import SECTIONS, is_in_section
from monitor.collectors.connectors.dou_acts import DOU_CONNECTORS, mentions, words
from monitor.models.alerts import Subscription
from monitor.schedule import Schedule, ScheduleError

DEFAULT_CRON = "0 0 8 * * *"
MOST_NAMES = 200
LONGEST_NAME = 300


def next_clipping(subscription: Subscription, after: datetime) -> datetime | None:
    return Schedule(subscription.digest_cron, settings.TIME_ZONE).next_run(after)


def check_clipping(subscription: Subscription) -> None:
    """Normalise it in place. Raises ValidationError."""
    for field in Subscription.ACT_FILTERS:
        setattr(subscription, field, _names(field, getattr(subscription, field)))
    _check_that_some_act_passes(subscription)
    if not subscription.is_clipping:
        _drop_clipping_options(subscription)
        return
    subscription.digest_title = " ".join(subscription.digest_title.split())
    subscription.digest_cron = " ".join(subscription.digest_cron.split()) or DEFAULT_CRON
    try:
        Schedule(subscription.digest_cron, settings.TIME_ZONE).check()
    except ScheduleError as error:
        raise ValidationError({"digest_cron": str(error)}) from None
    if subscription.via == Subscription.Via.FEED or not subscription.changes:
        raise ValidationError({"frequency": _("Um clipping avisa de mudanças, por e-mail ou por um canal.")})


def schedule_clipping(subscription: Subscription, before: Subscription | None) -> None:
    """`before` is the stored row, locked: the worker may have moved its times since this copy was read."""
    now = timezone.now()
    goes_on = before is not None and before.is_clipping and before.enabled
    subscription.digest_since = before.digest_since if before and goes_on else now
    if not subscription.is_clipping:
        subscription.digest_due_at = now if before and before.digest_due_at else None  # what it gathered still goes
    elif before and goes_on and before.digest_cron == subscription.digest_cron:
        subscription.digest_due_at = before.digest_due_at
    else:
        subscription.digest_due_at = next_clipping(subscription, now)


def _drop_clipping_options(subscription: Subscription) -> None:
    """They go with the frequency when it changes. Given without it, they would be ignored, so they are refused."""
    stored = Subscription.objects.filter(pk=subscription.pk, frequency=Subscription.Frequency.CLIPPING)
    for field in Subscription.CLIPPING_OPTIONS:
        if value := getattr(subscription, field):
            if not stored.exists():
                raise ValidationError({field: _("Esta opção só vale com a frequência “Clipping”.")})
            setattr(subscription, field, type(value)())


def _names(field: str, typed: list[str]) -> list[str]:
    is_section = field.endswith("sections")
    names = list(dict.fromkeys(" ".join((name.lower() if is_section else name).split()) for name in typed))
    if is_section and set(names) - set(SECTIONS):
        raise ValidationError({field: _("Use estas seções: %(names)s.") % {"names": ", ".join(SECTIONS)}})
    if len(names) > MOST_NAMES or any(len(name) > LONGEST_NAME or not words(name).strip() for name in names):
        message = _("Informe até %(most)d nomes, cada um com alguma palavra e com até %(size)d caracteres.")
        raise ValidationError({field: message % {"most": MOST_NAMES, "size": LONGEST_NAME}})
    return names


def _check_that_some_act_passes(subscription: Subscription) -> None:
    """A subscription that can never alert would seem to say that all is well."""
    cancelled = _("Isto exclui tudo o que a assinatura inclui.")
    for field in ("bodies", "kinds"):
        wanted, excluded = getattr(subscription, field), getattr(subscription, f"excluded_{field}")
        if wanted and all(mentions(name, excluded) for name in wanted):
            raise ValidationError({f"excluded_{field}": cancelled})
    editions = [name for name in SECTIONS[:-1] if is_in_section(name, subscription.sections or SECTIONS)]
    if all(is_in_section(name, subscription.excluded_sections) for name in editions):
        raise ValidationError({"excluded_sections": cancelled})
    source = subscription.document.source.connection if subscription.document else subscription.connection
    if source and subscription.wants_only_acts and source.connector not in DOU_CONNECTORS:
        raise ValidationError({"connection": _("Órgãos, seções e tipos de ato só valem para uma fonte do DOU.")})
