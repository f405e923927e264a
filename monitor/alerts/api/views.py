from typing import Any

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.accounts.roles import ADMIN, MANAGE, VIEW
from monitor.alerts.api.serializers import (
    ChannelSerializer,
    CreatedChannelSerializer,
    DeliverySerializer,
    IncidentSerializer,
    SubscriptionPreviewSerializer,
    SubscriptionSerializer,
)
from monitor.alerts.routing.preview import preview
from monitor.alerts.service import channels, subscriptions
from monitor.alerts.service.problems import RELATED
from monitor.api.base import ReadOnlyViewSet
from monitor.api.filters import FlagFilter, IdFilter
from monitor.models.alerts import Channel, Delivery, DeliveryItem, Incident, Subscription


class EditableViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, ReadOnlyViewSet):
    def lock_object(self) -> Any:
        """Lock the row, so that one of two simultaneous edits does not write old values over the other."""
        found = self.get_object()
        type(found).objects.select_for_update(no_key=True).filter(pk=found.pk).first()
        return self.get_object()

    @transaction.atomic
    def update(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        # PUT also keeps the fields that it omits, because a client cannot read the write-only ones to resend them.
        serializer = self.get_serializer(self.lock_object(), request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        self.perform_update(serializer)
        return Response(self.shown(serializer.instance))

    def shown(self, instance: Any) -> dict[str, Any]:
        return dict(self.get_serializer(instance).data)


class ChannelViewSet(EditableViewSet):
    read_permission = MANAGE  # a curator needs the list to subscribe one
    write_permission = ADMIN
    queryset = Channel.objects.all()
    serializer_class = ChannelSerializer
    generated_secret = ""

    @extend_schema(responses={201: CreatedChannelSerializer})
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        channel = Channel()
        self._save(channel, self.validated(ChannelSerializer, request.data))
        return Response(self.shown(channel), status.HTTP_201_CREATED)

    def shown(self, instance: Channel) -> dict[str, Any]:
        return super().shown(instance) | ({"secret": self.generated_secret} if self.generated_secret else {})

    def perform_update(self, serializer: Any) -> None:
        self._save(serializer.instance, serializer.validated_data)

    def perform_destroy(self, instance: Channel) -> None:
        channels.delete_channel(instance, self.actor)

    @extend_schema(request=None, responses=DeliverySerializer(many=True))
    @action(detail=True, methods=["post"], pagination_class=None)
    def test(self, request: Request, pk: str) -> Response:
        """Envia agora uma mensagem de teste e devolve o resultado de cada destinatário."""
        sent = channels.send_test(self.get_object(), self.actor)
        return Response(DeliverySerializer(sent, many=True, context=self.get_serializer_context()).data)

    def _save(self, channel: Channel, values: dict[str, Any]) -> None:
        for name in ("name", "kind", "max_body_kb"):
            setattr(channel, name, values.get(name, getattr(channel, name)))
        self.generated_secret = channels.prepare_channel(channel, values.get("url", ""), values.get("secret", ""))
        channels.save_channel(channel, self.actor)


class SubscriptionFilter(filters.FilterSet):
    channel = IdFilter("channel_id")
    connection = IdFilter("connection_id")
    document = IdFilter("document_id")


class SubscriptionViewSet(EditableViewSet):
    write_permission = VIEW
    queryset = Subscription.objects.none()
    serializer_class = SubscriptionSerializer
    filterset_class = SubscriptionFilter

    def get_queryset(self) -> QuerySet[Subscription]:
        return subscriptions.subscriptions_of(self.actor).select_related(*RELATED)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = Subscription(
            owner=self.actor, via=subscriptions.default_via(self.actor, has_channel=False)
        )
        self.perform_update(serializer)

    def perform_update(self, serializer: Any) -> None:
        subscription, values = serializer.instance, serializer.validated_data
        if "channel" in values and bool(values["channel"]) != bool(subscription.channel_id):
            subscription.via = subscriptions.default_via(self.actor, has_channel=bool(values["channel"]))
        for name, value in values.items():
            setattr(subscription, name, value)
        subscriptions.opt_in_to_reminders(subscription, is_asked="reminders" in values)
        subscriptions.save_subscription(subscription, self.actor)

    def perform_destroy(self, instance: Subscription) -> None:
        subscriptions.delete_subscription(instance, self.actor)

    @extend_schema(request=SubscriptionSerializer, responses={200: SubscriptionPreviewSerializer})
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        """De quais mudanças dos últimos 30 dias uma assinatura assim teria avisado. Nada é salvo."""
        values = self.validated(SubscriptionSerializer, request.data)
        via = subscriptions.default_via(self.actor, has_channel=bool(values.get("channel")))
        subscription = Subscription(owner=self.actor, **{"via": via, **values})
        subscriptions.check_subscription(subscription, self.actor)
        return Response(SubscriptionPreviewSerializer(preview(subscription)).data)

    @extend_schema(request=None, responses={200: SubscriptionSerializer})
    @action(detail=True, methods=["post", "delete"])
    def feed(self, request: Request, pk: str) -> Response:
        """POST dá ao feed um endereço novo; DELETE o desliga. Nos dois casos, o anterior deixa de valer."""
        subscriptions.set_feed(self.get_object(), self.actor, enabled=request.method == "POST")
        return self.retrieve(request)


class IncidentFilter(filters.FilterSet):
    connection = IdFilter("connection_id")
    open = FlagFilter("resolved_at", lookup_expr="isnull")

    class Meta:
        model = Incident
        fields = ["kind"]


class IncidentViewSet(ReadOnlyViewSet):
    queryset = Incident.objects.all()
    serializer_class = IncidentSerializer
    filterset_class = IncidentFilter


class DeliveryFilter(filters.FilterSet):
    channel = IdFilter("channel_id")
    change = IdFilter("items__change_id")
    incident = IdFilter("incident_id")

    class Meta:
        model = Delivery
        fields = ["kind", "status"]


class DeliveryViewSet(ReadOnlyViewSet):
    write_permission = VIEW
    queryset = Delivery.objects.none()
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter

    def get_queryset(self) -> QuerySet[Delivery]:
        items = Prefetch("items", DeliveryItem.objects.defer("matches").order_by("change_id"))
        return subscriptions.deliveries_of(self.actor).prefetch_related(items)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Envia agora, com o mesmo identificador."""
        subscriptions.retry_delivery(self.get_object(), self.actor)
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Tira da fila uma entrega que ainda não foi feita."""
        subscriptions.cancel_delivery(self.get_object(), self.actor)
        return self.retrieve(request)
