"""What a change does to other norms, and which earlier acts it confirms, as the API and webhooks show it."""

from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, TextField, Value
from django.db.models.functions import JSONObject, NullIf
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from monitor.models.norms import Amendment, AmendmentState, Comparison


class AmendsSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    act = serializers.IntegerField(help_text="O documento do ato.")
    path = serializers.CharField(help_text="Onde o ato o diz.")
    urn = serializers.CharField(help_text="A norma alterada.")
    name = serializers.CharField()
    article = serializers.CharField(allow_null=True)
    target = serializers.CharField(allow_null=True)
    new_target = serializers.CharField(allow_null=True)
    kind = serializers.ChoiceField(Amendment.Kind.choices)
    text = serializers.CharField(allow_blank=True)
    effective_on = serializers.DateField(allow_null=True)
    provisional = serializers.BooleanField()
    state = serializers.ChoiceField(AmendmentState.choices)


class ConfirmsSerializer(serializers.Serializer[Any]):
    amendment = serializers.IntegerField()
    change = serializers.IntegerField(allow_null=True, help_text="A mudança que anunciou a alteração.")


@extend_schema_field(AmendsSerializer(many=True))
class AmendsField(serializers.ReadOnlyField):
    """Built by the database in the very form that is shown."""


@extend_schema_field(ConfirmsSerializer(many=True))
class ConfirmsField(serializers.ReadOnlyField):
    """Built by the database in the very form that is shown."""


def amends() -> ArraySubquery:
    """For a query of changes. An act that several sources show has them on the change that came first."""
    shown = JSONObject(
        **{name: name for name in ("id", "act", "path", "kind", "text", "effective_on", "state")},
        **{name: NullIf(name, Value(""), output_field=TextField()) for name in ("article", "target", "new_target")},
        urn="norm__urn",
        name="norm__name",
        provisional="is_provisional",
    )
    made = Amendment.objects.filter(announced_by=OuterRef("pk")).order_by("position", "pk")
    return ArraySubquery(made.values(shown=shown))


def confirms() -> ArraySubquery:
    """For a query of changes."""
    brought = Comparison.objects.filter(change=OuterRef("pk"), state=AmendmentState.CONSOLIDATED).order_by("amendment")
    return ArraySubquery(brought.values(shown=JSONObject(amendment="amendment", change="amendment__announced_by")))
