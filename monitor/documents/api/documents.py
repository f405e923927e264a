"""Documents, their versions, and their text on a given date."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion.models import Document, Version
from ingestion.versions.history import TextAt, parse_moment, text_at
from monitor.api.base import ReadOnlyViewSet, ViewSet
from monitor.api.downloads import as_download, original_response
from monitor.api.filters import FlagFilter, IdFilter
from monitor.common.typed_values import about
from monitor.documents.api.changes import ChangeRenderer, ChangeSerializer, for_display
from monitor.documents.api.imported_dates import ImportedDatesField
from monitor.documents.service.finding import documents_called
from monitor.models.norms import DocumentNorm
from monitor.sources.monitoring import zone_of
from monitor.ui.change_lists import CURRENT_VERSION

VERSIONS = Version.objects.select_related("document", "snapshot__original").defer(
    "snapshot__packed_reading", "snapshot__headers", "snapshot__original__packed"
)


class DocumentSerializer(serializers.ModelSerializer[Document]):
    connection = serializers.IntegerField(source="source_id")
    context = serializers.IntegerField(source="source.context_id")  # type: ignore[assignment]
    norm = serializers.CharField(allow_null=True, help_text="A URN da norma que o documento é.")
    current_version = serializers.IntegerField(allow_null=True)
    revocation = serializers.CharField(allow_null=True, help_text="O que a fonte diz, se revogou a norma toda.")

    class Meta:
        model = Document
        fields = [
            "id",
            "connection",
            "context",
            "url",
            "title",
            "norm",
            "listed",
            "verified_at",
            "current_version",
            "revocation",
        ]


class VersionSerializer(serializers.ModelSerializer[Version]):
    """Um texto que a fonte exibiu de valid_from até valid_to."""

    last_seen_at = serializers.DateTimeField()
    imported_dates = ImportedDatesField()
    sha256 = serializers.CharField(source="snapshot.original_id")
    size = serializers.IntegerField(source="snapshot.original.size")
    url = serializers.CharField(source="snapshot.url")
    title = serializers.CharField(source="snapshot.title")
    content_type = serializers.CharField(source="snapshot.content_type")
    format = serializers.CharField(source="snapshot.format")
    charset = serializers.CharField(source="snapshot.charset")
    unreadable = serializers.CharField(source="snapshot.unreadable")
    revocation = serializers.CharField(source="snapshot.revocation")
    metadata = serializers.DictField(source="snapshot.metadata")

    class Meta:
        model = Version
        fields = [
            *("id", "document", "number", "in_force", "valid_from", "valid_to", "last_seen_at", "sha256", "size"),
            *("url", "title", "content_type", "format", "charset", "unreadable", "revocation", "metadata"),
            "imported_dates",
        ]


class TextSerializer(serializers.Serializer[TextAt]):
    id = serializers.IntegerField(source="document.pk")
    at = serializers.DateTimeField()
    version = serializers.IntegerField(source="version.pk", allow_null=True)
    number = serializers.IntegerField(source="version.number", allow_null=True)
    valid_from = serializers.DateTimeField(source="version.valid_from", allow_null=True)
    last_seen_at = serializers.DateTimeField(source="version.last_seen_at", allow_null=True)
    valid_to = serializers.DateTimeField(source="version.valid_to", allow_null=True)
    imported_dates = ImportedDatesField()
    confirmed = serializers.BooleanField()
    unapplied_changes = serializers.SerializerMethodField()
    text = serializers.CharField(source="reading.text", allow_null=True)
    unreadable = serializers.CharField(source="version.snapshot.unreadable", allow_null=True)
    revocation = serializers.CharField(source="version.snapshot.revocation", allow_null=True)

    @extend_schema_field(ChangeSerializer(many=True))
    def get_unapplied_changes(self, found: TextAt) -> Any:
        return ChangeSerializer(for_display(found.unapplied_changes), many=True).data


class DocumentFilter(filters.FilterSet):
    connection = IdFilter("source_id")
    context = IdFilter("source__context_id")
    q = filters.CharFilter(
        method=lambda documents, _name, typed: documents_called(typed, documents),
        help_text="Título, endereço, fonte ou nome da norma.",
    )
    url = filters.CharFilter()
    title = filters.CharFilter(lookup_expr="icontains")
    listed = FlagFilter()

    def filter_queryset(self, queryset: QuerySet[Document]) -> QuerySet[Document]:
        # A new document is not in the collection until its first version is approved.
        accepted = queryset.filter(Exists(Version.objects.filter(document=OuterRef("pk"))))
        return super().filter_queryset(accepted)


class DocumentViewSet(ReadOnlyViewSet):
    queryset = Document.objects.select_related("source").annotate(
        norm=DocumentNorm.objects.filter(document=OuterRef("pk")).values("norm__urn"),
        current_version=CURRENT_VERSION.values("pk"),
        revocation=CURRENT_VERSION.values("snapshot__revocation"),
    )
    serializer_class = DocumentSerializer
    filterset_class = DocumentFilter

    @extend_schema(responses=VersionSerializer(many=True), filters=False)
    @action(detail=True)
    def versions(self, request: Request, pk: str) -> Response:
        return self.page_of(VERSIONS.filter(document=self.get_object()), VersionSerializer)

    @extend_schema(parameters=[OpenApiParameter("at")], responses=TextSerializer)
    @action(detail=True, renderer_classes=[ChangeRenderer])
    def text(self, request: Request, pk: str) -> Response:
        """O texto exibido agora, ou em `at`, no fuso da fonte. Uma data sem hora vale pelo fim do dia."""
        document, at = self.get_object(), request.query_params.get("at")
        with about("at"):
            moment = parse_moment(at, zone_of(document)) if at else None
        found = text_at(document, moment)
        if found.version is None:
            detail = _("Este documento não tinha versão nesse momento.")
            return Response({"detail": detail, **TextSerializer(found).data}, status.HTTP_404_NOT_FOUND)
        return Response(TextSerializer(found).data)


class VersionViewSet(mixins.RetrieveModelMixin, ViewSet):
    queryset = VERSIONS
    serializer_class = VersionSerializer

    @as_download
    @action(detail=True)
    def original(self, request: Request, pk: str) -> HttpResponse:
        """Os bytes como a fonte os serviu."""
        return original_response(self.get_object().snapshot)
