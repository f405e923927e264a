"""Taking out of a message, as it is about to be sent, what its recipient may no longer see."""

from collections.abc import Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from monitor.accounts.visibility import Hidden, hiding
from monitor.alerts.norms.reminders import still_seen
from monitor.models.alerts import Delivery, DeliveryItem


@transaction.atomic
def withhold(deliveries: Sequence[Delivery], hidden: Hidden) -> list[Delivery]:
    """Return those that still have something to say, and cancel the others."""
    if not hidden:
        return list(deliveries)
    rows = Delivery.objects.filter(pk__in=[each.pk for each in deliveries])
    with hiding(hidden):
        seen = set(rows.values_list("pk", flat=True))
        items = list(DeliveryItem.objects.filter(delivery__in=seen).values_list("pk", flat=True))
        for each in deliveries:
            if each.calendar:
                each.calendar = still_seen(each.calendar)
    kept = [each for each in deliveries if each.pk in seen and each.calendar != []]
    # The log says who was told of each change, so it keeps only the items that go, or that went before.
    DeliveryItem.objects.filter(delivery__in=[each for each in kept if not each.sent_at]).exclude(pk__in=items).delete()
    error = _("O destinatário não tem acesso a este contexto.")
    rows.exclude(pk__in=[each.pk for each in kept]).update(status=Delivery.Status.CANCELLED, holder=None, error=error)
    return kept
