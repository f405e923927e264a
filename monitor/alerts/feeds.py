"""Each subscription as an Atom feed, behind its secret address."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils.crypto import constant_time_compare
from django.utils.feedgenerator import Atom1Feed
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from monitor.accounts.roles import VIEW
from monitor.accounts.visibility import seen_by, unrestricted
from monitor.alerts.norms.reasons import Reasons
from monitor.alerts.routing import reach
from monitor.alerts.wording import notices
from monitor.models.alerts import Delivery, Incident, Subscription

MOST_CHANGES = 200
CHANGES_WITH_WORDING = 20
MOST_INCIDENTS = 50
EXCERPTS = 20
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Entry = tuple[datetime, str, notices.Section]


@contextmanager
def subscription_behind(pk: int, token: str) -> Iterator[Subscription]:
    """Inside it, queries see what the feed's reader may. Raises Http404 unless the address is in force."""
    with unrestricted():
        subscription = Subscription.objects.active().filter(pk=pk).first()
    if not (subscription and subscription.feed_url and constant_time_compare(token, subscription.feed_token)):
        raise Http404
    if not (subscription.feed_issued_by or subscription.owner).has_perm(VIEW):
        raise Http404
    # Every curator can copy the address of a shared subscription's feed.
    with seen_by(None if subscription.channel_id else subscription.owner):
        yield get_object_or_404(Subscription, pk=pk)


@require_safe
@cache_control(private=True, max_age=60)
def feed(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    with subscription_behind(pk, token) as subscription:
        return _atom(subscription)


def _atom(subscription: Subscription) -> HttpResponse:
    page = notices.absolute_url("admin:alerts_subscription_change", subscription.pk)
    atom = Atom1Feed(_xml(f"DATTA · {subscription}"), page, "", author_name="DATTA", feed_url=subscription.feed_url)
    entries = sorted([*_changes(subscription), *_incidents(subscription)], key=lambda entry: entry[0], reverse=True)
    for moment, suffix, section in entries:
        html = render_to_string("alerts/section.html", {"section": section})
        url = section.links[0][1]
        atom.add_item(_xml(section.title), url, _xml(html), unique_id=url + suffix, pubdate=moment, updateddate=moment)
    return HttpResponse(atom.writeString("utf-8"), content_type=atom.content_type)


def _changes(subscription: Subscription) -> Iterator[Entry]:
    entries = subscription.entries.select_related("change__document__source").order_by("-change")
    tellings = [
        notices.Telling(
            entry.change, entry.matches, EXCERPTS if at < CHANGES_WITH_WORDING else 0, Reasons.read(entry.reasons)
        )
        for at, entry in enumerate(entries.defer("change__provisions", "change__links")[:MOST_CHANGES])
    ]
    for telling, section in zip(tellings, notices.change_sections(tellings), strict=True):
        section.title = f"{section.title}: {section.lines[0]}"
        yield telling.change.detected_at, "", section


def _incidents(subscription: Subscription) -> Iterator[Entry]:
    recent = Incident.objects.filter(Q(resolved_at=None) | Q(resolved_at__gte=subscription.created_at))
    source_id = subscription.document.source_id if subscription.document else subscription.connection_id
    if source_id:
        recent = recent.filter(Q(connection=source_id) | Q(connection=None))
    if subscription.context_id:
        recent = recent.filter(Q(connection__context=subscription.context_id) | Q(connection=None))
    candidates = recent.select_related("connection")[: 10 * MOST_INCIDENTS]
    for incident in islice((each for each in candidates if reach.concerns(subscription, each)), MOST_INCIDENTS):
        yield incident.opened_at, "", notices.incident_section(incident, Delivery.Kind.OPENED)
        if incident.resolved_at:
            yield incident.resolved_at, "#resolved", notices.incident_section(incident, Delivery.Kind.RESOLVED)


def _xml(text: str) -> str:
    return _NOT_XML.sub(" ", text)
