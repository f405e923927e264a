"""Changes, decisions on them, and their feed."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import exceptions, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion import decisions
from ingestion.diff.model import Kind
from ingestion.feed import read_feed
from ingestion.models import Change
from monitor.api.base import FlagFilter, IdFilter, MomentFilter, Pagination, ReadOnlyViewSet
from monitor.api.downloads import as_download, original_response


class ProvisionChangeSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    article = serializers.CharField(allow_null=True)
    kind = serializers.ChoiceField([kind.value for kind in Kind])
    old = serializers.CharField(allow_blank=True)
    new = serializers.CharField(allow_blank=True)
    amended_by = serializers.CharField(allow_null=True)
    old_path = serializers.CharField(allow_null=True)


class LinkChangeSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(allow_blank=True)
    old = serializers.CharField(allow_blank=True)
    new = serializers.CharField(allow_blank=True)
    is_image = serializers.BooleanField()


@extend_schema_field(ProvisionChangeSerializer(many=True))
class ProvisionsField(serializers.ReadOnlyField):
    """Stored in the very form that is shown."""


@extend_schema_field(LinkChangeSerializer(many=True))
class LinksField(serializers.ReadOnlyField):
    """Stored in the very form that is shown."""


class ChangeSerializer(serializers.ModelSerializer[Change]):
    """Uma diferença entre o que a fonte exibiu e a versão então vigente."""

    connection = serializers.IntegerField(source="document.source_id", read_only=True)
    title = serializers.CharField(source="document.title", read_only=True)
    provisions = ProvisionsField()
    links = LinksField()
    decided_by = serializers.CharField(source="decided_by.username", read_only=True, allow_null=True)
    reviewed_by = serializers.CharField(source="reviewed_by.username", read_only=True, allow_null=True)

    class Meta:
        model = Change
        fields = [
            *("id", "connection", "document", "title", "url", "kind", "status", "baseline", "summary", "doubt"),
            *("detected_at", "previously_seen_at", "shown_until", "old_version", "new_version", "provisions", "links"),
            *("decided_by", "decided_at", "reviewed_by", "reviewed_at", "review_note"),
        ]


def for_display(changes: QuerySet[Change]) -> QuerySet[Change]:
    """With all that `ChangeSerializer` reads."""
    return changes.select_related("document", "decided_by", "reviewed_by")


class ReviewSerializer(serializers.Serializer[Any]):
    note = serializers.CharField(required=False, allow_blank=True, max_length=10_000)


class FeedSerializer(serializers.Serializer[Any]):
    results = ChangeSerializer(many=True, source="changes")
    cursor = serializers.CharField()


class FeedFilter(filters.FilterSet):
    """Only what never changes in a change: a filter on anything else could hide one behind the cursor."""

    connection = IdFilter("document__source_id")
    document = IdFilter("document_id")
    baseline = FlagFilter()

    class Meta:
        model = Change
        fields = ["kind"]


class ChangeFilter(FeedFilter):
    context = IdFilter("document__source__context_id")
    sync = IdFilter("detection__run_id")
    reviewed = FlagFilter("reviewed_at", lookup_expr="isnull", exclude=True)
    since = MomentFilter("detected_at", lookup_expr="gte")
    until = MomentFilter("detected_at", lookup_expr="lte")

    class Meta:
        model = Change
        fields = ["kind", "status"]


class ChangeViewSet(ReadOnlyViewSet):
    queryset = for_display(Change.objects.all())
    serializer_class = ChangeSerializer
    filterset_class = ChangeFilter

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> Response:
        """Põe em vigor uma mudança pendente. 409 se ela não está mais pendente."""
        decisions.approve(self.get_object(), self.actor)
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def reject(self, request: Request, pk: str) -> Response:
        """Mantém a versão vigente. 409 se a mudança não está mais pendente."""
        decisions.reject(self.get_object(), self.actor)
        return self.retrieve(request)

    @extend_schema(request=ReviewSerializer)
    @action(detail=True, methods=["post"])
    def review(self, request: Request, pk: str) -> Response:
        """Marca a mudança como revisada, com uma nota opcional."""
        decisions.mark_reviewed(self.get_object(), self.actor, **self.validated(ReviewSerializer, request.data))
        return self.retrieve(request)

    @as_download
    @action(detail=True)
    def original(self, request: Request, pk: str) -> HttpResponse:
        """Os bytes que a fonte serviu, mesmo que a mudança não tenha sido aplicada."""
        if (snapshot := self.get_object().snapshot) is None:
            raise exceptions.NotFound(_("Uma remoção não tem original."))
        return original_response(snapshot)

    @extend_schema(
        parameters=[OpenApiParameter("after"), OpenApiParameter("page_size", int)],
        responses=FeedSerializer,
        filters=True,
    )
    @action(detail=False, filterset_class=FeedFilter)
    def feed(self, request: Request) -> Response:
        """As mudanças aplicadas, da mais antiga à mais nova, depois do cursor de uma resposta anterior."""
        changes, after = self.filter_queryset(self.get_queryset()), request.query_params.get("after", "")
        return Response(FeedSerializer(read_feed(changes, after, Pagination().get_page_size(request))).data)
