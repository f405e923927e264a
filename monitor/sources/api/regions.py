"""The rules for regions of a source's pages: learnt by DATTA, or decided by a curator on a minor change."""

from typing import Any

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion.models import Change, RegionRule
from monitor.api.base import ReadOnlyViewSet
from monitor.api.filters import FlagFilter, IdFilter
from monitor.sources import regions

_DECISIONS = {RegionRule.Kind.CONTENT.value: regions.make_content, RegionRule.Kind.IGNORED.value: regions.ignore_region}


class RegionRuleSerializer(serializers.ModelSerializer[RegionRule]):
    """Como uma região das páginas de uma fonte é tratada. Sem `created_by`, foi o DATTA que a aprendeu."""

    connection = serializers.IntegerField(source="source_id", read_only=True)
    treatment = serializers.ChoiceField(RegionRule.Kind.choices, source="kind", read_only=True)
    created_by = serializers.CharField(source="created_by.username", read_only=True, allow_null=True)

    class Meta:
        model = RegionRule
        fields = ["id", "connection", "treatment", "region", "sample", "created_at", "created_by", "undone_at"]


class RegionDecisionSerializer(serializers.Serializer[Any]):
    change = serializers.PrimaryKeyRelatedField(queryset=Change.with_minor.all(), pk_field=serializers.IntegerField())
    region = serializers.CharField(help_text="Uma das regiões em `aside` da mudança.")
    decision = serializers.ChoiceField(list(_DECISIONS))


class RegionRuleFilter(filters.FilterSet):
    connection = IdFilter("source_id")
    undone = FlagFilter("undone_at", lookup_expr="isnull", exclude=True)


class RegionRuleViewSet(ReadOnlyViewSet):
    queryset = RegionRule.objects.select_related("created_by")
    serializer_class = RegionRuleSerializer
    filterset_class = RegionRuleFilter

    @extend_schema(request=RegionDecisionSerializer, responses={201: RegionRuleSerializer})
    def create(self, request: Request) -> Response:
        """Passa a ler como conteúdo, ou a ignorar, uma região que mudou."""
        asked = self.validated(RegionDecisionSerializer, request.data)
        rule = _DECISIONS[asked["decision"]](asked["change"], asked["region"], self.actor)
        return Response(RegionRuleSerializer(rule).data, status=201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Desfaz a regra. O que foi aprendido não é aprendido de novo."""
        regions.undo(self.get_object(), self.actor)
        return self.retrieve(request)
