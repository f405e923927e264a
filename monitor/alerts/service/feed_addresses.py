"""A feed's address is a secret, like a password. It is revoked when its creator's account is deactivated."""

import secrets

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils.translation import gettext as _

from audit import log
from monitor.alerts.incidents.batch import incident_batch
from monitor.models.alerts import Incident, Subscription


def set_address(subscription: Subscription, issuer: User | None) -> None:
    """A new address, or none if there is no issuer. The caller saves `Subscription.FEED_FIELDS`."""
    subscription.feed_key = secrets.token_hex(16) if issuer else ""
    subscription.feed_issued_by, subscription.feed_revoked = issuer, False


def revoke_addresses_of(user: User) -> None:
    """The feeds go on gathering changes. For each that other people read, an incident asks for a new address."""
    known = Q(feed_issued_by=user) | Q(owner=user, channel=None)
    working = Subscription.objects.filter(known, feed_revoked=False).exclude(feed_key="")
    feeds = list(working.select_related("channel", "owner"))
    if not feeds:
        return
    with incident_batch() as batch:
        working.update(feed_revoked=True)
        batch.load(kind=Incident.Kind.FEED_REVOKED)
        for feed in feeds:
            if feed.enabled and (feed.channel or feed.owner.is_active):
                batch.report(_incident(feed, user))
    log.append([log.draft("SUBSCRIPTION.FEED_REVOKED", None, subscription=f.pk, owner=f.owner.username) for f in feeds])


def review_revoked_feeds() -> None:
    """Resolve the incident of each feed that has a new address, or is no longer wanted."""
    if not Incident.objects.filter(kind=Incident.Kind.FEED_REVOKED, resolved_at=None).exists():
        return
    with incident_batch() as batch:
        for incident in batch.load(kind=Incident.Kind.FEED_REVOKED):
            feed = Subscription.objects.active().filter(pk=incident.state["subscription"]).first()
            if not (feed and feed.feed_revoked):
                batch.resolve(incident.topic, tell=bool(feed and feed.feed_key))


def _incident(feed: Subscription, issuer: User) -> Incident:
    # Everyone reads incidents, so the subscription's filters are not named.
    name = f"{feed.channel} · nº {feed.pk}" if feed.channel else _("assinatura de %(owner)s") % {"owner": feed.owner}
    detail = _(
        "O endereço foi criado por %(name)s, cuja conta foi desativada. Quem lia este feed não recebe mais nada."
    )
    return Incident(
        topic=f"feed:{feed.pk}",
        kind=Incident.Kind.FEED_REVOKED,
        title=f"{Incident.Kind.FEED_REVOKED.label}: {name}",
        detail=detail % {"name": issuer},
        advice=_("Abra a assinatura, crie um endereço novo e passe-o aos leitores. As mudanças continuam guardadas."),
        state={"subscription": feed.pk},
    )
