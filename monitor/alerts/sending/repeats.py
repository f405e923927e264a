"""Sparing a member the second alert of an act or a bill that sources on both sides of a restriction show.

Each side announces it, so that no one depends on a source that she cannot see. Only at the time of sending is it sure
that she got the other one. A shared channel is spared only a restricted source's alert: anyone may read its log, where
the lack of an open source's alert would give the restricted one away.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from django.db.models import F, Q
from django.utils.translation import gettext as _

from ingestion.models import Change
from ingestion.norms.agreement import wording_key
from monitor.alerts.norms.reasons import Reasons
from monitor.models.alerts import Delivery, DeliveryItem
from monitor.models.norms import Amendment, Bill

_KINDS = (Delivery.Kind.CHANGES, Delivery.Kind.DIGEST)


class _News(NamedTuple):
    """An amendment or a bill, as one change announced it."""

    reasons: Reasons  # names it alone
    meaning: Hashable  # the same for its copies
    context_id: int


def drop_repeats(delivery: Delivery) -> bool:
    """Take out what its recipient has been told. If that is everything, cancel it and return False."""
    if delivery.kind not in _KINDS or delivery.clipping or delivery.sent_at:
        return True
    repeats = list(_repeats(delivery))
    if repeats and not delivery.items.exclude(pk__in=repeats).exists():
        error = _("O destinatário já soube disto por outra fonte.")
        Delivery.objects.filter(pk=delivery.pk).update(status=Delivery.Status.CANCELLED, holder=None, error=error)
        return False
    delivery.items.filter(pk__in=repeats).delete()
    return True


def _repeats(delivery: Delivery) -> Iterator[int]:
    """The ids of the items that add nothing to those sent before, or to this message's others."""
    items = delivery.items.filter(reasons__is_direct=False)
    if delivery.channel_id:
        items = items.filter(change__document__source__context__restricted=True)
    if not (doubted := list(items.order_by("-change"))):
        return
    news = _news_like([item.change_id for item in doubted])
    # A restricted copy in this same message does not count, since a later attempt may have to withhold it.
    goes = Q(delivery=delivery, change__document__source__context__restricted=False)
    goes |= Q(delivery__lane=delivery.lane, delivery__status=Delivery.Status.SENT)
    told = DeliveryItem.objects.filter(goes, delivery__kind__in=_KINDS, change__in=news).in_bulk()
    for item in doubted:
        others = [each for each in told.values() if each.change_id != item.change_id]
        if news[item.change_id] and _told_by(others, news[item.change_id], news).includes(Reasons.read(item.reasons)):
            told.pop(item.pk, None)
            yield item.pk


def _told_by(others: list[DeliveryItem], ours: list[_News], news: dict[int, list[_News]]) -> Reasons:
    """What the others say of our news, under its ids."""
    told = Reasons()
    for other in others:
        reasons = Reasons.read(other.reasons)
        is_whole = reasons.is_direct and other.matches is None
        copies = [each for each in news[other.change_id] if each.context_id != ours[0].context_id]
        said = {each.meaning for each in copies if reasons.includes(each.reasons) or is_whole}
        for each in ours:
            if each.meaning in said:
                told = told.joined(each.reasons)
        if {each.meaning for each in ours} <= {each.meaning for each in copies}:
            told = told.joined(Reasons(citing=reasons.citing))
    return told


def _news_like(change_ids: list[int]) -> defaultdict[int, list[_News]]:
    """By change: what these announced, and what others did of the same acts and bills, but for corrections."""
    news = defaultdict(list)
    acts = Amendment.objects.filter(announced_by__in=change_ids).values("act_norm")
    amendments = Amendment.objects.filter(act_norm__in=acts, announced_by__kind=Change.Kind.NEW)
    for each in amendments.annotate(context_id=F("act__source__context")):
        meaning = each.act_norm_id, each.norm_id, each.kind, each.target, each.new_target, wording_key(each.text)
        news[each.announced_by_id or 0].append(
            _News(Reasons(amendments=frozenset([each.pk])), meaning, each.context_id)
        )
    keys = Bill.objects.filter(announced_by__in=change_ids).values("key")
    bills = Bill.objects.filter(key__in=keys, announced_by__isnull=False)
    for bill in bills.annotate(context_id=F("document__source__context")):
        reasons = Reasons(bills=frozenset([bill.pk]))
        news[bill.announced_by_id or 0].append(_News(reasons, (bill.key, bill.norm_id), bill.context_id))
    return news
