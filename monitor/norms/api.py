"""Norms, their amendments, who cites them, and the bills that would amend them."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Prefetch, QuerySet
from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion.models import Document
from ingestion.norms.citations import article_of
from ingestion.reading.structure import Address, AddressError, parse_address
from monitor.api.base import ReadOnlyViewSet, ViewSet
from monitor.api.filters import FlagFilter, IdFilter
from monitor.api.paging import TablePagination
from monitor.models.norms import Amendment, AmendmentState, Bill, Citation, DocumentNorm, Norm
from monitor.norms import service
from monitor.norms.texts import each_once

NORM_HELP = "Uma URN, com ou sem o dia, ou um nome como “Lei 8.078/1990” ou “CLT”."


class NullIfEmpty(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return value or None


class NormSerializer(serializers.ModelSerializer[Norm]):
    status = serializers.ChoiceField(Norm.Status.choices)
    popular_names = serializers.ListField(child=serializers.CharField())
    revoked_by = serializers.CharField(source="revoked_by.urn", allow_null=True)
    documents = serializers.SerializerMethodField()

    class Meta:
        model = Norm
        fields = [
            *("id", "urn", "name", "popular_names", "ementa", "status", "published_on", "effective_on"),
            *("effect_clause", "stages", "revoked_by", "revoked_on", "documents"),
        ]

    @extend_schema_field(serializers.ListField(child=serializers.IntegerField()))
    def get_documents(self, norm: Norm) -> list[int]:
        return [each.pk for each in norm.identities.all()]


class NameSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()


class AmendmentSerializer(serializers.ModelSerializer[Amendment]):
    act_urn = serializers.CharField(source="act_norm.urn")
    act_name = serializers.CharField(source="act_norm.name")
    urn = serializers.CharField(source="norm.urn", help_text="A norma alterada.")
    article, target, new_target, found = NullIfEmpty(), NullIfEmpty(), NullIfEmpty(), NullIfEmpty()
    provisional = serializers.BooleanField(source="is_provisional")

    class Meta:
        model = Amendment
        fields = [
            *("id", "act", "act_urn", "act_name", "path", "urn", "article", "target", "new_target", "kind", "text"),
            *("effective_on", "provisional", "state", "found", "announced_by", "confirmed_by"),
        ]


class CitationSerializer(serializers.ModelSerializer[Citation]):
    urn = serializers.CharField(source="norm.urn", allow_null=True, help_text="A norma citada.")
    article, target = NullIfEmpty(), NullIfEmpty()
    internal = serializers.BooleanField(source="is_internal")

    class Meta:
        model = Citation
        fields = ["id", "document", "path", "urn", "article", "target", "internal"]


class BillSerializer(serializers.ModelSerializer[Bill]):
    urn = serializers.CharField(source="norm.urn", help_text="A norma que a proposição alteraria.")

    class Meta:
        model = Bill
        fields = ["id", "urn", "document", "designation", "ementa", "status", "presented_on"]


class IdentitySerializer(serializers.ModelSerializer[DocumentNorm]):
    norm = serializers.CharField(source="norm.urn", allow_null=True)
    corrected_urn = NullIfEmpty()
    corrected_by = serializers.CharField(source="corrected_by.username", allow_null=True)

    class Meta:
        model = DocumentNorm
        fields = ["document", "state", "norm", "name", "issuer", "corrected_urn", "corrected_at", "corrected_by"]


class CorrectionSerializer(serializers.Serializer[Any]):
    norm = serializers.CharField(allow_null=True, help_text=f"{NORM_HELP} Nulo: o documento não é uma norma.")


def _key(typed: str, parameter: str) -> str | None:
    try:
        return service.parse(typed).key
    except ValidationError as error:
        raise ValidationError({parameter: error.messages}) from None


def _norm_of(document_id: int) -> int | None:
    return DocumentNorm.objects.filter(pk=document_id).values_list("norm", flat=True).first()


class NormFilter(filters.FilterSet):
    urn = filters.CharFilter(method="named", help_text=NORM_HELP)
    document = IdFilter("identities__document")
    watched = FlagFilter(method="with_documents", help_text="Se há algum documento dela no acervo.")

    def named(self, rows: QuerySet[Norm], name: str, typed: str) -> QuerySet[Norm]:
        return rows.filter(key=_key(typed, name))

    def with_documents(self, rows: QuerySet[Norm], name: str, wanted: bool) -> QuerySet[Norm]:
        held = DocumentNorm.objects.exclude(norm=None).values("norm")
        return rows.filter(pk__in=held) if wanted else rows.exclude(pk__in=held)


class OfNormFilter(filters.FilterSet):
    """For rows that are about a norm, which is named by its URN or by one of its documents."""

    urn = filters.CharFilter(method="of_named", help_text=NORM_HELP)
    document = IdFilter(method="of_document", help_text="Um documento da norma.")

    def of_named(self, rows: QuerySet[Any], name: str, typed: str) -> QuerySet[Any]:
        return self._of(rows, Norm.objects.filter(key=_key(typed, name)).values_list("pk", flat=True).first())

    def of_document(self, rows: QuerySet[Any], name: str, document_id: int) -> QuerySet[Any]:
        return self._of(rows, _norm_of(document_id))

    @staticmethod
    def _of(rows: QuerySet[Any], norm_id: int | None) -> QuerySet[Any]:
        return rows.filter(norm=norm_id) if norm_id else rows.none()


class OfArticleFilter(OfNormFilter):
    article = filters.CharFilter(method="of_article", help_text="Como 37, 5º-A ou ADCT 76.")

    def of_article(self, rows: QuerySet[Any], name: str, typed: str) -> QuerySet[Any]:
        try:
            address = parse_address(typed)
        except AddressError:
            address = Address()
        if not address.article or address.inner:
            raise ValidationError({name: _("Informe o número de um artigo, como 37, 5º-A ou ADCT 76.")})
        return rows.filter(article=article_of(address))


class AmendmentFilter(OfArticleFilter):
    act = IdFilter(method="made_by", help_text="Um documento do ato que altera.")
    change = IdFilter("announced_by")
    state = filters.ChoiceFilter(choices=AmendmentState.choices)
    kind = filters.ChoiceFilter(choices=Amendment.Kind.choices)
    effective_from = filters.DateFilter("effective_on", "gte")
    effective_until = filters.DateFilter("effective_on", "lte")

    def made_by(self, rows: QuerySet[Amendment], name: str, document_id: int) -> QuerySet[Amendment]:
        return rows.filter(act_norm=norm_id) if (norm_id := _norm_of(document_id)) else rows.none()


class CitationFilter(OfArticleFilter):
    citing = IdFilter("document_id", help_text="O documento que cita.")
    internal = FlagFilter("is_internal", help_text="As remissões de um texto a si mesmo.")

    def of_document(self, rows: QuerySet[Any], name: str, document_id: int) -> QuerySet[Any]:
        """A document that is no known norm can be cited only by itself."""
        norm_id = _norm_of(document_id)
        return rows.filter(norm=norm_id) if norm_id else rows.filter(document=document_id, is_internal=True)


class IdentityFilter(filters.FilterSet):
    state = filters.ChoiceFilter(choices=DocumentNorm.State.choices)
    connection = IdFilter("document__source_id")


class NormViewSet(ReadOnlyViewSet):
    queryset = Norm.objects.select_related("revoked_by").prefetch_related(
        "names", Prefetch("identities", DocumentNorm.objects.only("norm").order_by("pk"))
    )
    serializer_class = NormSerializer
    filterset_class = NormFilter

    @extend_schema(request=NameSerializer, responses={201: NormSerializer})
    @action(detail=True, methods=["post"])
    def names(self, request: Request, pk: str) -> Response:
        """Dá à norma um nome popular."""
        service.add_name(self.get_object(), self.validated(NameSerializer, request.data)["name"], self.actor)
        return Response(NormSerializer(self.get_object()).data, status.HTTP_201_CREATED)


class AmendmentViewSet(ReadOnlyViewSet):
    """O que os atos fazem a outras normas."""

    queryset = Amendment.objects.select_related("norm", "act_norm")
    serializer_class = AmendmentSerializer
    filterset_class = AmendmentFilter

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        chosen = super().filter_queryset(queryset)
        return chosen if self.detail or self.request.query_params.get("change") else each_once(chosen)


class CitationViewSet(mixins.ListModelMixin, ViewSet):
    """Quem cita uma norma, ou um artigo dela."""

    queryset = Citation.objects.select_related("norm").order_by("-id")
    serializer_class = CitationSerializer
    filterset_class = CitationFilter
    pagination_class = TablePagination


class BillViewSet(ReadOnlyViewSet):
    """As proposições cuja ementa diz que alterariam uma norma."""

    queryset = Bill.objects.select_related("norm")
    serializer_class = BillSerializer
    filterset_class = OfNormFilter


class IdentityViewSet(ReadOnlyViewSet):
    """Que norma é cada documento. O id é o do documento."""

    queryset = DocumentNorm.objects.select_related("norm", "corrected_by").order_by("-document_id")
    serializer_class = IdentitySerializer
    filterset_class = IdentityFilter

    @extend_schema(methods=["POST"], request=CorrectionSerializer, responses={202: IdentitySerializer})
    @extend_schema(methods=["DELETE"], request=None, responses={202: IdentitySerializer})
    @action(detail=True, methods=["post", "delete"])
    def correction(self, request: Request, pk: str) -> Response:
        """Diz que norma o documento é, ou desfaz essa correção. O documento é relido em seguida."""
        document: Document = self.get_object().document
        if request.method == "DELETE":
            service.undo_correction(document, self.actor)
        else:
            typed = self.validated(CorrectionSerializer, request.data)["norm"]
            service.correct_identity(document, typed or "", self.actor)
        return Response(IdentitySerializer(self.get_object()).data, status.HTTP_202_ACCEPTED)
