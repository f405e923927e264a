from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from monitor.alerts.routing.preview import Example, Preview
from monitor.alerts.service.problems import Code, Problem, Problems
from monitor.models.alerts import Channel, Delivery, Incident, Subscription
from monitor.models.norms import Norm
from monitor.norms.service import norm_named


class ChannelSerializer(serializers.ModelSerializer[Channel]):
    """Um destino compartilhado. O endereço e o segredo nunca são devolvidos."""

    url = serializers.CharField(write_only=True)
    secret = serializers.CharField(write_only=True, required=False, allow_blank=True)

    class Meta:
        model = Channel
        fields = ["id", "name", "kind", "url", "secret", "max_body_kb", "disabled_at", "created_at"]

    def validate_kind(self, kind: str) -> str:
        if isinstance(self.instance, Channel) and kind != self.instance.kind:
            raise serializers.ValidationError(_("O tipo de um canal não muda. Crie outro canal."))
        return kind


class CreatedChannelSerializer(ChannelSerializer):
    secret = serializers.CharField(required=False, help_text="O segredo de assinatura gerado, mostrado só esta vez.")


class ProblemSerializer(serializers.Serializer[Problem]):
    code = serializers.ChoiceField(Code.values)
    message = serializers.CharField()


class NormField(serializers.CharField):
    def run_validation(self, data: Any = serializers.empty) -> Any:
        typed = super().run_validation(data)
        return norm_named(typed) if typed else None

    def to_representation(self, value: Any) -> str:
        norm: Norm = value
        return norm.urn


def _names() -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=False, max_length=1000)


class SubscriptionSerializer(serializers.ModelSerializer[Subscription]):
    """Sem filtros, recebe todas as mudanças e incidentes, a cada sync."""

    owner = serializers.CharField(source="owner.username", read_only=True)
    norm = NormField(
        required=False, allow_null=True, allow_blank=True, help_text="A URN, ou um nome como LGPD ou Lei 8.078/1990."
    )
    articles = serializers.ListField(child=serializers.CharField(), required=False, max_length=1000)
    keywords = serializers.ListField(child=serializers.CharField(), required=False, max_length=1000)
    query = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, help_text="Na linguagem da pesquisa, com parênteses."
    )
    bodies = _names()
    excluded_bodies = _names()
    sections = _names()
    excluded_sections = _names()
    kinds = _names()
    excluded_kinds = _names()
    feed_url = serializers.CharField(read_only=True)
    calendar_url = serializers.CharField(read_only=True)
    problems = serializers.SerializerMethodField(help_text="O que a impede de avisar. Vazio quando está tudo certo.")

    class Meta:
        model = Subscription
        fields = [
            *("id", "owner", "via", "channel", "context", "connection", "document", "norm", "articles", "keywords"),
            "query",
            *("frequency", "changes", "minor", "bills", "impact", "reminders", "incidents", "enabled"),
            *Subscription.ACT_FILTERS,
            *(*Subscription.CLIPPING_OPTIONS, "digest_due_at"),
            *("feed_url", "calendar_url", "problems", "created_at"),
        ]

    def validate_query(self, query: str | None) -> str:
        return query or ""

    @extend_schema_field(ProblemSerializer(many=True))
    def get_problems(self, subscription: Subscription) -> Any:
        return ProblemSerializer(self._problems.of(subscription), many=True).data  # type: ignore[arg-type]

    @cached_property
    def _problems(self) -> Problems:
        return Problems()


class ExampleSerializer(serializers.Serializer[Example]):
    id = serializers.IntegerField(source="change.pk", help_text="Da mudança.")
    document = serializers.IntegerField(source="change.document_id")
    title = serializers.CharField(source="change.document.title")
    detected_at = serializers.DateTimeField(source="change.detected_at")
    path = serializers.CharField()
    snippet = serializers.CharField(source="snippet.text", allow_null=True)


class SubscriptionPreviewSerializer(serializers.Serializer[Preview]):
    """`complete` é falso se só houve tempo de conferir as mudanças desde `since`."""

    count = serializers.IntegerField()
    since = serializers.DateTimeField()
    complete = serializers.BooleanField()
    results = ExampleSerializer(many=True)


class IncidentSerializer(serializers.ModelSerializer[Incident]):
    """Um motivo para não confiar no silêncio. Está aberto enquanto `resolved_at` for nulo."""

    class Meta:
        model = Incident
        fields = [
            *("id", "kind", "connection", "title", "detail", "advice", "run", "change"),
            *("opened_at", "resolved_at", "reminders"),
        ]


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    """Uma mensagem para um destinatário."""

    changes = serializers.SerializerMethodField()
    address = serializers.SerializerMethodField()

    class Meta:
        model = Delivery
        fields = [
            *("id", "message_id", "kind", "recipient", "channel", "address", "incident", "changes", "status"),
            *("attempts", "error", "created_at", "next_attempt_at", "sent_at"),
        ]

    def get_changes(self, delivery: Delivery) -> list[int]:
        return [item.change_id for item in delivery.items.all()]

    def get_address(self, delivery: Delivery) -> str:
        user: Any = self.context["request"].user
        return delivery.address_for(user)
