"""What people do with subscriptions and with their deliveries, and which of them each may see."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from audit import log
from ingestion.reading.structure import AddressError, parse_address
from ingestion.search.query import parse_query
from ingestion.search.words import fold
from monitor.accounts.roles import MANAGE
from monitor.accounts.visibility import can_see
from monitor.alerts import waking
from monitor.alerts.clipping.options import check_clipping, schedule_clipping
from monitor.alerts.incidents.channels import review_channels
from monitor.alerts.routing import reach
from monitor.alerts.service.feed_addresses import review_revoked_feeds, set_address
from monitor.alerts.service.problems import is_of_another_norm
from monitor.common.typed_values import about
from monitor.models.alerts import Channel, Delivery, Subscription
from monitor.models.alerts.deliveries import DeliveryQuerySet

MOST_TERMS = 200
LONGEST_TERM = 300
_DESCRIBED = (
    *("via", "channel_id", "context_id", "connection_id", "document_id", "norm_id"),
    *("articles", "keywords", "frequency", "changes", "minor", "bills", "impact", "reminders", "incidents", "enabled"),
    *Subscription.ACT_FILTERS,
    *Subscription.CLIPPING_OPTIONS,
    "query",
)


def subscriptions_of(user: User) -> QuerySet[Subscription]:
    """Those that the user may see and change."""
    if user.is_superuser:
        return Subscription.objects.all()
    shared = Q(channel__isnull=False) if user.has_perm(MANAGE) else Q(pk__in=[])
    return Subscription.objects.filter(Q(owner=user, channel=None) | shared)


def deliveries_of(user: User) -> QuerySet[Delivery]:
    """Everything but other people's own mail."""
    return Delivery.objects.all() if user.is_superuser else Delivery.objects.filter(Q(user=user) | Q(user=None))


def default_via(user: User, *, has_channel: bool) -> str:
    if has_channel:
        return Subscription.Via.CHANNEL
    return Subscription.Via.EMAIL if user.email else Subscription.Via.FEED


def opt_in_to_reminders(subscription: Subscription, *, is_asked: bool) -> None:
    """A program may not expect a `calendar` body, so a subscription that comes to a webhook has to ask for them."""
    channel = Channel.objects.filter(pk=subscription.channel_id or 0, kind=Channel.Kind.WEBHOOK).first()
    if channel and not (is_asked or channel.subscriptions.filter(pk=subscription.pk).exists()):
        subscription.reminders = False


def check_subscription(subscription: Subscription, actor: User) -> None:
    """Normalise it in place. Raises PermissionDenied or ValidationError."""
    is_shared = subscription.channel_id or subscription.via == Subscription.Via.CHANNEL
    if is_shared and not actor.has_perm(MANAGE):
        raise PermissionDenied(_("Você não tem permissão para assinar um canal compartilhado."))
    if not is_shared and Subscription.objects.filter(pk=subscription.pk, channel__isnull=False).exists():
        subscription.owner = actor  # any curator may edit a shared one, but no one may subscribe another person
    if is_shared and _needs_own_access(subscription):
        subscription.owner = actor  # a channel hears of a restricted context on the word of one of its members
    subscription.articles = _distinct("articles", map(_article, subscription.articles))
    subscription.articles_to_confirm = []
    subscription.keywords = _distinct("keywords", map(_keyword, subscription.keywords))
    with about("query"):
        subscription.query = parse_query(subscription.query).text if subscription.query.strip() else ""
    subscription.full_clean()
    if subscription.via == Subscription.Via.EMAIL and not subscription.owner.email:
        raise ValidationError({"via": _("Sua conta não tem e-mail. Peça a um administrador, ou use o feed.")})
    wanted = (subscription.changes, subscription.minor, subscription.bills, subscription.impact, subscription.incidents)
    if not any(wanted):
        raise ValidationError({"changes": _("Marque mudanças, incidentes ou ambos.")})
    _check_scope(subscription)
    check_clipping(subscription)


@transaction.atomic
def save_subscription(subscription: Subscription, actor: User | None) -> None:
    """With no actor, as at the terminal, it is saved with its owner's rights."""
    author = actor or subscription.owner
    check_subscription(subscription, author)
    before = Subscription.objects.select_for_update(no_key=True).filter(pk=subscription.pk).first()
    if before:  # only `set_feed` changes these, and it may have done so since this copy was read
        for name in Subscription.FEED_FIELDS:
            setattr(subscription, name, getattr(before, name))
        if before.channel_id and not subscription.channel_id and subscription.feed_key:
            # Other curators knew the old one, which would now show what its owner sees.
            set_address(subscription, author)
    was_a_feed = before and before.via == Subscription.Via.FEED
    if subscription.via == Subscription.Via.FEED and not (was_a_feed or subscription.feed_key):
        set_address(subscription, author)
    schedule_clipping(subscription, before)
    subscription.save()
    if before is None:
        _audit("SUBSCRIPTION.CREATED", subscription, actor)
    elif (old := _described(before)) != (new := _described(subscription)):
        log.record("SUBSCRIPTION.UPDATED", actor, subscription=before.pk, owner=new["owner"], before=old, after=new)


@transaction.atomic
def delete_subscription(subscription: Subscription, actor: User) -> None:
    Subscription.objects.filter(pk=subscription.pk).delete()
    _audit("SUBSCRIPTION.DELETED", subscription, actor)


@transaction.atomic
def set_feed(subscription: Subscription, actor: User, *, enabled: bool) -> None:
    """Give the feed a new address, or none. Either way the old one stops working."""
    set_address(subscription, actor if enabled else None)
    subscription.save(update_fields=Subscription.FEED_FIELDS)
    transaction.on_commit(review_revoked_feeds)
    _audit("SUBSCRIPTION.FEED_ISSUED" if enabled else "SUBSCRIPTION.FEED_REVOKED", subscription, actor)


def may_handle(user: User, delivery: Delivery) -> bool:
    return user.has_perm(MANAGE) or delivery.user_id == user.pk


@transaction.atomic
def retry_delivery(delivery: Delivery, actor: User) -> None:
    """Send it now, with the same id, whether it is waiting, cancelled or already sent."""
    if delivery.kind == Delivery.Kind.TEST or not (delivery.channel_id or delivery.user_id):
        raise ValidationError(_("Testes e entregas de um canal excluído não podem ser reenviados."))
    row = _handled(delivery, actor)
    if not reach.still_receives(delivery):
        raise ValidationError(_("O destinatário foi desativado, ficou sem e-mail ou saiu do canal."))
    if delivery.channel and delivery.channel.disabled_at:
        raise ValidationError(_("O canal está desativado. Um administrador deve corrigir o endereço ou testá-lo."))
    Delivery.objects.filter(lane=delivery.lane, status=Delivery.Status.PENDING).update(quiet_until=None)
    idle = row.filter(Q(holder=None) | Q(next_attempt_at__lte=Now()))
    idle.filter(failure=Delivery.Failure.UNAVAILABLE).update(failure="")  # so that it waits for no other
    idle.update(status=Delivery.Status.PENDING, next_attempt_at=Now(), max_bytes=None)
    delivery.refresh_from_db()
    waking.call()
    log.record("DELIVERY.RETRIED", actor, delivery=delivery.pk, recipient=delivery.recipient)


@transaction.atomic
def cancel_delivery(delivery: Delivery, actor: User) -> None:
    waiting = _handled(delivery, actor).undelivered()
    if not waiting.update(status=Delivery.Status.CANCELLED, holder=None):
        raise ValidationError(_("Esta entrega não está na fila."))
    delivery.refresh_from_db()
    transaction.on_commit(review_channels)
    log.record("DELIVERY.CANCELLED", actor, delivery=delivery.pk, recipient=delivery.recipient)


def _handled(delivery: Delivery, actor: User) -> DeliveryQuerySet:
    if not may_handle(actor, delivery):
        raise PermissionDenied(_("Você não tem permissão para alterar as entregas de um canal compartilhado."))
    return Delivery.objects.filter(pk=delivery.pk)


def _needs_own_access(shared: Subscription) -> bool:
    """Whether it must go by its editor's access, so that no one sends elsewhere what only its owner may see."""
    if named := shared.named_context_id:
        return not can_see(shared.owner, named)
    as_wide = Subscription.objects.filter(context=None, connection=None, document=None)
    return bool(shared.pk) and not as_wide.filter(pk=shared.pk, channel=shared.channel_id or 0).exists()


def _article(typed: str) -> str:
    try:
        return str(parse_address(typed))
    except AddressError as error:
        raise ValidationError({"articles": str(error)}) from None


def _keyword(typed: str) -> str:
    keyword = " ".join(typed.split()).strip('"“” ')
    if keyword and not fold(keyword):
        raise ValidationError({"keywords": _("Cada expressão deve ter ao menos uma palavra ou um número.")})
    if not 0 < len(keyword) <= LONGEST_TERM:
        raise ValidationError(
            {"keywords": _("Cada expressão deve ter de 1 a %(most)d caracteres.") % {"most": LONGEST_TERM}}
        )
    return keyword


def _distinct(field: str, terms: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(terms))
    if len(distinct) > MOST_TERMS:
        raise ValidationError({field: _("Informe até %(most)d itens.") % {"most": MOST_TERMS}})
    return distinct


def _check_scope(subscription: Subscription) -> None:
    """Refuse filters that exclude each other: the subscription would never alert, and seem to say all is well."""
    source = subscription.document.source if subscription.document else subscription.connection
    if source and subscription.connection_id not in (None, source.pk):
        raise ValidationError({"document": _("Este documento não pertence à fonte escolhida.")})
    if source and subscription.context_id not in (None, source.context_id):
        raise ValidationError({"context": _("A fonte escolhida não pertence a este contexto.")})
    if is_of_another_norm(subscription):
        raise ValidationError({"norm": _("O documento escolhido não é desta norma. Deixe um dos dois em branco.")})


def _described(subscription: Subscription) -> dict[str, Any]:
    values = {name.removesuffix("_id"): getattr(subscription, name) for name in _DESCRIBED}
    return {"owner": subscription.owner.username, **values}


def _audit(action: str, subscription: Subscription, actor: User | None) -> None:
    log.record(action, actor, subscription=subscription.pk, **_described(subscription))
