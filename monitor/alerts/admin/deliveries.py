from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change
from monitor.alerts.admin.buttons import WithButtons
from monitor.alerts.clipping.contents import Clipping
from monitor.alerts.service import subscriptions
from monitor.alerts.wording import clippings
from monitor.common.spreadsheets import csv_response
from monitor.models.alerts import Delivery
from monitor.ui.base import page, paginate, user_of
from monitor.ui.templatetags.screens import badge


def status_badge(delivery: Delivery) -> str:
    if delivery.status == Delivery.Status.PENDING and delivery.error:
        return badge(_("Tentando de novo"), "bad")
    return badge(delivery.get_status_display(), "good" if delivery.status == Delivery.Status.SENT else delivery.status)


@admin.register(Delivery)
class DeliveryAdmin(WithButtons):
    list_display = ["created_at", "kind", "recipient", "situation", "attempts", "error"]
    list_filter = ["status", "kind", "channel"]
    buttons = ("retry", "cancel")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        return subscriptions.deliveries_of(user_of(request))

    @admin.display(description=_("situação"), ordering="status")
    def situation(self, delivery: Delivery) -> str:
        return status_badge(delivery)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        delivery, user = self.found(request, object_id), user_of(request)
        clipping = Clipping(delivery) if delivery.clipping else None
        if clipping and "csv" in request.GET:
            return csv_response(clippings.csv_name(clipping), clippings.csv_header(), clippings.csv_rows(clipping))
        told = Change.with_minor.filter(deliveries=delivery)
        changes = told.select_related("document").defer("provisions", "links").order_by("pk")
        context = {
            "delivery": delivery,
            "notice": clipping and clippings.notice_of(clipping),
            "seen": self.state_of(delivery),
            "status": status_badge(delivery),
            "address": delivery.address_for(user),
            "changes": paginate(request, changes, 50),
            "may_handle": subscriptions.may_handle(user, delivery) and delivery.kind != Delivery.Kind.TEST,
        }
        return page(request, "alerts/delivery.html", str(delivery), context)

    def state_of(self, instance: Delivery) -> str:
        return instance.status

    def retry(self, request: HttpRequest, delivery: Delivery) -> None:
        subscriptions.retry_delivery(delivery, user_of(request))
        messages.success(request, _("A entrega será tentada agora."))

    def cancel(self, request: HttpRequest, delivery: Delivery) -> None:
        subscriptions.cancel_delivery(delivery, user_of(request))
        messages.success(request, _("Entrega cancelada."))
