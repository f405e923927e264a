"""Search, comparison and an article's history, for API clients."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion.models import Document
from ingestion.search.articles import Wording, address_named, article_history
from ingestion.search.hits import Hit
from monitor.api.base import ViewSet
from monitor.common.typed_values import about
from monitor.documents.api.imported_dates import ImportedDatesField
from monitor.research.service import Comparison, compare_versions, run_search


class HitSerializer(serializers.Serializer[Hit]):
    """snippet é texto puro; highlights dá o início e o fim, em caracteres, de cada trecho encontrado nele."""

    id = serializers.CharField(source="passage.public_id")
    document = serializers.IntegerField(source="passage.document_id")
    connection = serializers.IntegerField(source="passage.source_id")
    context = serializers.IntegerField(source="passage.document.source.context_id")  # type: ignore[assignment]
    version = serializers.IntegerField(source="version.pk", allow_null=True)
    url = serializers.CharField(source="passage.document.url")
    title = serializers.CharField(source="passage.document.title")
    norm = serializers.CharField(allow_null=True, help_text="A URN da norma, se o documento é uma.")
    norm_name = serializers.CharField()
    path = serializers.CharField()
    headings = serializers.ListField(source="wording.headings", child=serializers.CharField())
    lead_in = serializers.CharField(source="wording.lead_in")
    partial = serializers.BooleanField(source="is_partial", help_text="A pesquisa estrita não o acharia.")  # type: ignore[assignment]
    article = serializers.SerializerMethodField()
    snippet = serializers.CharField(source="snippet.text")
    highlights = serializers.ListField(
        source="snippet.highlights", child=serializers.ListField(child=serializers.IntegerField())
    )
    valid_from = serializers.DateTimeField(source="passage.valid_from")
    valid_to = serializers.DateTimeField(source="passage.valid_to", allow_null=True)
    imported_dates = ImportedDatesField(document="passage.document")
    revoked = serializers.BooleanField(source="is_revoked")
    revocation = serializers.CharField(source="version.snapshot.revocation", allow_null=True)

    def get_article(self, hit: Hit) -> str | None:
        return hit.passage.article or None


class ComparisonSerializer(serializers.Serializer[Comparison]):
    id = serializers.IntegerField(source="new.document_id")
    old = serializers.IntegerField(source="old.number")
    new = serializers.IntegerField(source="new.number")
    changed = serializers.BooleanField(source="difference.changed")
    summary = serializers.CharField(source="difference.summary")
    provisions = serializers.SerializerMethodField()
    links = serializers.SerializerMethodField()

    def get_provisions(self, comparison: Comparison) -> list[dict[str, Any]]:
        return list(comparison.difference.as_json()["provisions"])

    def get_links(self, comparison: Comparison) -> list[dict[str, Any]]:
        return list(comparison.difference.as_json()["links"])


class WordingSerializer(serializers.Serializer[Wording]):
    id = serializers.DateTimeField(source="valid_from")
    version = serializers.IntegerField(source="version.pk", allow_null=True)
    number = serializers.IntegerField(source="version.number", allow_null=True)
    previously_seen_at = serializers.DateTimeField(allow_null=True)
    valid_from = serializers.DateTimeField()
    valid_to = serializers.DateTimeField(allow_null=True)
    imported_dates = ImportedDatesField()
    text = serializers.CharField()
    unreadable = serializers.CharField()
    revoked = serializers.BooleanField(source="is_revoked")
    revocation = serializers.CharField()
    provisions = serializers.ListField(child=serializers.DictField())


_SEARCH_ANSWER = inline_serializer(
    "SearchAnswer",
    {
        "count": serializers.IntegerField(),
        "next": serializers.URLField(allow_null=True),
        "previous": serializers.URLField(allow_null=True),
        "results": HitSerializer(many=True),
        "truncated": serializers.BooleanField(),
        "unindexed": serializers.IntegerField(),
        "uncaptured": serializers.IntegerField(),
        "approximate": serializers.BooleanField(),
        "narrowed_to": serializers.CharField(),
    },
)


class SearchViewSet(ViewSet):
    @extend_schema(
        parameters=[
            *(OpenApiParameter("q", required=True), OpenApiParameter("at"), OpenApiParameter("strict", bool)),
            *(OpenApiParameter(name, int) for name in ("context", "connection", "page", "page_size")),
        ],
        responses=_SEARCH_ANSWER,
    )
    @action(detail=False)
    def search(self, request: Request) -> Response:
        """Trechos que as fontes exibem agora, ou exibiam em `at`, dos mais relevantes aos menos.

        `truncated` diz que há mais trechos do que os classificados; `unindexed`, quantos documentos ficaram de fora
        por ainda aguardarem o índice; `uncaptured`, quantos não têm captura tão antiga quanto `at`. `approximate` diz
        que valem também trechos sem todas as palavras, o que `strict=true` impede. `narrowed_to` é a norma nomeada.
        """
        found = run_search(request.query_params)
        ids: Any = self.paginate_queryset(found.results.ids)
        hits: Any = found.hits(ids)
        response = self.get_paginated_response(HitSerializer(hits, many=True).data)
        response.data |= found.notices
        return response


class DocumentHistoryViewSet(ViewSet):
    queryset = Document.objects.select_related("source")

    @extend_schema(
        parameters=[OpenApiParameter("old", int), OpenApiParameter("new", int)], responses=ComparisonSerializer
    )
    @action(detail=True)
    def compare(self, request: Request, pk: str) -> Response:
        """O que difere entre duas versões, dadas pelo número. O padrão são as duas últimas."""
        return Response(ComparisonSerializer(compare_versions(self.get_object(), request.query_params)).data)

    @extend_schema(parameters=[OpenApiParameter("article", required=True)], responses=WordingSerializer(many=True))
    @action(detail=True)
    def history(self, request: Request, pk: str) -> Response:
        """As redações de um artigo, item, anexo ou parte de um deles, da mais nova à mais antiga."""
        with about("article"):
            article = address_named(request.query_params.get("article", ""))
        return self.page_of(article_history(self.get_object(), article), WordingSerializer)
