"""The state of each link of a source, under connections/{id}/."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.api.base import ViewSet
from monitor.api.downloads import as_download, block_page_response
from monitor.collectors.site.ledger import State
from monitor.collectors.site.links import Rule
from monitor.common.typed_values import ID_PATTERN
from monitor.engine.runs.waivers import waive, withdraw_waiver
from monitor.models import BlockPage, Connection, Waiver
from monitor.sources.link_report import LinkReport, with_details


class LinkQuerySerializer(serializers.Serializer[None]):
    state = serializers.ChoiceField(State.choices, required=False)
    url = serializers.CharField(required=False, help_text="Um endereço, ou um trecho dele ou do texto do link.")


class WaiverSerializer(serializers.ModelSerializer[Waiver]):
    created_by = serializers.CharField(source="created_by.username", read_only=True, allow_null=True)
    created_at = serializers.DateTimeField(read_only=True)

    class Meta:
        model = Waiver
        fields = ["reason", "created_by", "created_at"]


class SourceLinkSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(allow_null=True)
    url = serializers.CharField()
    state = serializers.ChoiceField(State.choices)
    rule = serializers.ChoiceField(Rule.choices, allow_null=True)
    reason = serializers.CharField()
    listed = serializers.BooleanField()
    listed_on = serializers.CharField()
    document = serializers.IntegerField(allow_null=True)
    problem = serializers.CharField()
    error = serializers.CharField()
    failing_since = serializers.DateTimeField(allow_null=True)
    waiver = WaiverSerializer(allow_null=True)
    block_page = serializers.IntegerField(source="block_page.pk", allow_null=True)


class BlockPageSerializer(serializers.ModelSerializer[BlockPage]):
    link = serializers.IntegerField(source="target_id")
    sha256 = serializers.CharField(source="original_id")

    class Meta:
        model = BlockPage
        fields = ["id", "link", "url", "excerpt", "sha256", "first_seen_at", "last_seen_at"]


class LinkViewSet(ViewSet):
    queryset = Connection.objects.all()

    @extend_schema(parameters=[LinkQuerySerializer], responses=SourceLinkSerializer(many=True), filters=False)
    @action(detail=True)
    def links(self, request: Request, pk: str) -> Response:
        """Cada link que a fonte já listou, e por que é ou não vigiado. Os que pedem atenção vêm primeiro."""
        asked = self.validated(LinkQuerySerializer, request.query_params)
        rows = LinkReport(self.get_object()).rows(asked.get("state", ""), asked.get("url", ""))
        page: Any = self.paginate_queryset(rows)
        return self.get_paginated_response(SourceLinkSerializer(with_details(list(page)), many=True).data)

    @extend_schema(request=WaiverSerializer, responses=WaiverSerializer, methods=["PUT"])
    @extend_schema(request=None, responses={204: None}, methods=["DELETE"])
    @action(detail=True, methods=["put", "delete"], url_path=f"links/(?P<link>{ID_PATTERN})/waiver")
    def waiver(self, request: Request, pk: str, link: str) -> Response:
        """Dispensa um link que não pode ser lido, ou desfaz a dispensa."""
        target = get_object_or_404(self.get_object().targets, pk=link)
        if request.method == "DELETE":
            withdraw_waiver(target, self.actor)
            return Response(status=status.HTTP_204_NO_CONTENT)
        waive([target], self.actor, self.validated(WaiverSerializer, request.data)["reason"])
        return Response(WaiverSerializer(get_object_or_404(Waiver, target=target)).data)

    @extend_schema(responses=BlockPageSerializer(many=True), filters=False)
    @action(detail=True, url_path="block-pages")
    def block_pages(self, request: Request, pk: str) -> Response:
        """O que a fonte serviu no lugar de seus documentos."""
        return self.page_of(BlockPage.objects.filter(target__connection=self.get_object()), BlockPageSerializer)

    @as_download
    @action(detail=True, url_path=f"block-pages/(?P<block_page>{ID_PATTERN})/original")
    def block_page_original(self, request: Request, pk: str, block_page: str) -> HttpResponse:
        return block_page_response(get_object_or_404(BlockPage, pk=block_page, target__connection=self.get_object()))
