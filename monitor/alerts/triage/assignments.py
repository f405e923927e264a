"""The messages to an assignee: that a change is theirs, that its date is near, and that it has passed."""

from collections import defaultdict
from functools import cache

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ingestion.diff.summary import shorten
from monitor.alerts.routing import reach
from monitor.alerts.wording.notices import MOST_SECTIONS, SUBJECT_CHARS, Notice, Section, absolute_url
from monitor.models.alerts import Delivery, DeliveryItem
from monitor.triage.assignees import may_be_assigned
from monitor.triage.models import AssigneeNotice, Triage

NOTE_CHARS = 600


def tell_assignees() -> None:
    """One message of each kind for each person. After an outage, a change is in only one of them."""
    if not AssigneeNotice.due().exists():
        return
    with transaction.atomic():
        notices = list(AssigneeNotice.due().select_for_update(skip_locked=True))
        AssigneeNotice.objects.filter(pk__in=[each.pk for each in notices]).delete()
        weakest_first = sorted(notices, key=lambda each: -AssigneeNotice.KINDS.index(Delivery.Kind(each.kind)))
        kinds = {each.triage_id: each.kind for each in weakest_first}
        messages: defaultdict[tuple[User, str], list[int]] = defaultdict(list)
        is_able = cache(may_be_assigned)
        for triage in Triage.objects.filter(pk__in=kinds).open().listed() if settings.DATTA_EMAIL_URL else ():
            if triage.assignee and is_able(triage.assignee, triage.change.document.source.context_id):
                messages[triage.assignee, kinds[triage.pk]].append(triage.pk)
        for (user, kind), change_ids in messages.items():
            for recipient in reach.of_user(user):
                delivery = recipient.delivery(Delivery.Kind(kind))
                delivery.save()
                DeliveryItem.objects.bulk_create(DeliveryItem(delivery=delivery, change_id=pk) for pk in change_ids)


def notice_of(delivery: Delivery) -> Notice:
    """It says how the work stands when the message is sent."""
    work = Triage.objects.filter(change__in=delivery.items.values("change")).listed().order_by("due_on", "pk")
    total, url = work.count(), absolute_url("triage-mine")
    sections = [_section(triage) for triage in work[:MOST_SECTIONS]]
    what = sections[0].title if total == 1 else ngettext("%d mudança", "%d mudanças", total) % total
    subjects = {
        Delivery.Kind.ASSIGNED: _("Pendência para você: %s"),
        Delivery.Kind.DUE_SOON: _("O prazo está chegando: %s"),
        Delivery.Kind.OVERDUE: _("O prazo venceu: %s"),
    }
    subject = shorten(subjects[Delivery.Kind(delivery.kind)] % what, SUBJECT_CHARS)
    tone = "failure" if delivery.kind == Delivery.Kind.OVERDUE else "info"
    return Notice(subject, sections, url, omitted=total - len(sections), tone=tone)


def _section(triage: Triage) -> Section:
    change = triage.change
    standing = [triage.in_words("due_on"), triage.state, triage.in_words("verdict"), triage.in_words("assignee")]
    lines = [" · ".join(filter(None, standing)), f"{change.document.source}: {change}"]
    if change.review_note:
        lines.append(_("Última nota: %s") % shorten(change.review_note, NOTE_CHARS))
    links = [
        (_("Ver a mudança"), absolute_url("admin:ingestion_change_change", change.pk)),
        (_("Minhas pendências"), absolute_url("triage-mine")),
    ]
    return Section(shorten(str(change.document)), lines, links)
