"""The export, the feed and one provision, for API clients."""

from typing import Any

from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion.models import Context, Document
from ingestion.search.articles import address_named
from ingestion.versions.history import TextAt, parse_moment, text_at
from monitor.api.base import ViewSet
from monitor.api.filters import FlagField
from monitor.common.typed_values import about
from monitor.documents.api.changes import ProvisionChangeSerializer
from monitor.documents.api.imported_dates import ImportedDatesField
from monitor.research.passages import feed
from monitor.research.passages.export import JSON_LINES, Selection, download, export_passages
from monitor.research.passages.provision import ProvisionAt, provision_at, unapplied_changes
from monitor.research.service import number_in
from monitor.sources.monitoring import zone_of


class PassageNewsSerializer(serializers.Serializer[Any]):
    """Um upsert traz também todos os campos do trecho, como na exportação."""

    op = serializers.ChoiceField(["upsert", "delete"])
    id = serializers.CharField()


class PassageFeedSerializer(serializers.Serializer[Any]):
    results = PassageNewsSerializer(many=True)
    cursor = serializers.CharField()
    more = serializers.BooleanField(help_text="Falso quando o que foi lido até aqui é igual à exportação.")


class ProvisionPartSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    text = serializers.CharField()


class UnappliedPartSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    status = serializers.CharField()
    detected_at = serializers.DateTimeField()
    provisions = ProvisionChangeSerializer(many=True)


class ProvisionAtSerializer(serializers.Serializer[ProvisionAt]):
    """valid_from e valid_to são os desta redação; last_seen_at, o da versão de que ela foi lida."""

    id = serializers.IntegerField(source="shown.document.pk")
    document = serializers.IntegerField(source="shown.document.pk")
    url = serializers.CharField(source="shown.document.url")
    title = serializers.CharField(source="shown.document.title")
    norm = serializers.CharField(source="shown.document.identity.norm.urn", allow_null=True)
    norm_name = serializers.CharField(source="shown.document.identity.norm.name", allow_null=True)
    path = serializers.CharField(source="first.path")
    article = serializers.CharField(source="first.article", allow_null=True)
    headings = serializers.ListField(child=serializers.CharField())
    lead_in = serializers.CharField()
    text = serializers.CharField()
    provisions = ProvisionPartSerializer(source="in_force", many=True)
    revoked = serializers.BooleanField(source="is_revoked")
    revocation = serializers.CharField(source="shown.version.snapshot.revocation")
    at = serializers.DateTimeField(source="shown.at")
    version = serializers.IntegerField(source="shown.version.pk")
    number = serializers.IntegerField(source="shown.version.number")
    valid_from = serializers.DateTimeField(source="wording.valid_from", allow_null=True)
    valid_to = serializers.DateTimeField(source="wording.valid_to", allow_null=True)
    last_seen_at = serializers.DateTimeField(source="shown.version.last_seen_at")
    imported_dates = ImportedDatesField(document="shown.document")
    confirmed = serializers.BooleanField(source="shown.confirmed")
    unapplied_changes = UnappliedPartSerializer(many=True)


class ContextPassagesViewSet(ViewSet):
    queryset = Context.objects.all()

    @extend_schema(
        parameters=[
            *(OpenApiParameter(name, bool) for name in ("in_force", "archived")),
            *(OpenApiParameter(name, int) for name in ("connection", "document")),
            OpenApiParameter("at"),
        ],
        responses={(200, JSON_LINES): OpenApiTypes.BINARY},
    )
    @action(detail=True)
    def passages(self, request: Request, pk: str) -> StreamingHttpResponse:
        """Os trechos do contexto em JSON Lines, com a vigência de cada um.

        `in_force=true` omite os substituídos, `at` deixa só os exibidos naquele momento, e `archived=true` inclui as
        fontes arquivadas. Uma exportação interrompida termina em uma linha que não é JSON válido.
        """
        context, asked = self.get_object(), request.query_params
        numbers = {name: number_in(asked, name) for name in ("connection", "document")}
        at, in_force, archived = asked.get("at", "").strip(), _flag(request, "in_force"), _flag(request, "archived")
        selection = Selection(in_force, at, numbers["connection"], numbers["document"], archived)
        return download(context, export_passages(context, self.actor, selection))


class PassageFeedViewSet(ViewSet):
    @extend_schema(
        parameters=[
            *(OpenApiParameter("context", int, required=True), OpenApiParameter("after")),
            *(OpenApiParameter("superseded", bool), OpenApiParameter("page_size", int)),
        ],
        responses=PassageFeedSerializer,
    )
    @action(detail=False)
    def feed(self, request: Request) -> Response:
        """O que gravar e apagar em um índice para que ele fique igual à exportação dos trechos atuais do contexto.

        Com `superseded=true`, igual à exportação inteira. 410: esvazie o índice e recomece sem `after`.
        """
        asked = request.query_params
        if (context_id := number_in(asked, "context")) is None:
            raise serializers.ValidationError({"context": [_("Informe o número do contexto.")]})
        context = get_object_or_404(Context, pk=context_id)
        size, superseded = number_in(asked, "page_size"), bool(_flag(request, "superseded"))
        limit = feed.PAGE_SIZE if size is None else min(max(size, 1), feed.LARGEST_PAGE)
        try:
            page = feed.read_feed(context, self.actor, asked.get("after", ""), limit, with_superseded=superseded)
        except feed.LostCursorError:
            detail = _("Este banco de dados não emitiu o cursor; talvez tenha sido restaurado. Refaça o índice.")
            return Response({"detail": detail}, status.HTTP_410_GONE)
        except feed.BehindError:
            detail = _("Os documentos ainda estão sendo relidos. Peça de novo, com o mesmo cursor.")
            return Response({"detail": detail}, status.HTTP_503_SERVICE_UNAVAILABLE, headers={"Retry-After": "1"})
        return Response(page._asdict())


class DocumentProvisionViewSet(ViewSet):
    queryset = Document.objects.select_related("source", "identity__norm")

    @extend_schema(
        parameters=[OpenApiParameter("article", required=True), OpenApiParameter("at")], responses=ProvisionAtSerializer
    )
    @action(detail=True)
    def provision(self, request: Request, pk: str) -> Response:
        """Um artigo, item, anexo ou parte de um deles, como a fonte o exibe agora ou o exibia em `at`."""
        document, at = self.get_object(), request.query_params.get("at", "").strip()
        with about("article"):
            address = address_named(request.query_params.get("article", ""))
        with about("at"):
            shown = text_at(document, parse_moment(at, zone_of(document)) if at else None)
        if found := provision_at(shown, address):
            return Response(ProvisionAtSerializer(found).data)
        unapplied: Any = unapplied_changes(shown, address)
        body = {"detail": _why_absent(shown), "unapplied_changes": UnappliedPartSerializer(unapplied, many=True).data}
        return Response(body, status.HTTP_404_NOT_FOUND)


def _why_absent(shown: TextAt) -> str:
    if shown.version is None:
        return _("Este documento não tinha versão nesse momento.")
    return shown.version.snapshot.unreadable or _("O texto desse momento não tem esse dispositivo.")


def _flag(request: Request, name: str) -> bool | None:
    with about(name):
        flag: bool | None = FlagField(required=False).clean(request.query_params.get(name))
    return flag
