"""connections/import/ and connections/export/."""

from typing import Any

from django.http import HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.api.base import ApiView
from monitor.api.unknown import Accepted
from monitor.importing.entries import Omission
from monitor.importing.formats import uploaded
from monitor.importing.results import Outcome, Result, RowResult
from monitor.importing.service import import_sources
from monitor.importing.sheets.exporting import export_sources
from monitor.importing.sheets.grid import MAX_ROWS_ONLINE, check_size

FORM_OVERHEAD = 2**16


class ImportSerializer(serializers.Serializer[None]):
    file = serializers.FileField(help_text="Repita o campo para enviar vários YAML.")
    context = serializers.CharField(  # type: ignore[assignment]
        default="", allow_blank=True, max_length=200, help_text="Nome do contexto das linhas que não trazem um."
    )
    cron = serializers.CharField(default="", allow_blank=True, help_text="Agenda das linhas que não trazem uma.")
    dry_run = serializers.BooleanField(default=False)


class OmissionSerializer(serializers.Serializer[Omission]):
    setting = serializers.CharField()
    reason = serializers.CharField()


class ImportedRowSerializer(serializers.Serializer[RowResult]):
    sheet = serializers.CharField()
    line = serializers.IntegerField()
    place = serializers.CharField()
    url = serializers.CharField()
    name = serializers.CharField()
    context = serializers.CharField()  # type: ignore[assignment]
    outcome = serializers.ChoiceField(Outcome.choices)
    connection = serializers.IntegerField(allow_null=True)
    errors = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))  # type: ignore[assignment]
    notes = serializers.ListField(child=serializers.CharField())
    left_out = OmissionSerializer(many=True)
    recipients = serializers.ListField(child=serializers.CharField())


class ImportResultSerializer(serializers.Serializer[Result]):
    dry_run = serializers.BooleanField()
    counts = serializers.DictField(child=serializers.IntegerField())
    notes = serializers.ListField(child=serializers.CharField())
    left_out = OmissionSerializer(many=True)
    new_channels = serializers.IntegerField()
    new_subscriptions = serializers.IntegerField()
    rows = ImportedRowSerializer(many=True)


class ImportView(ApiView):
    parser_classes = [parsers.MultiPartParser]

    def check_input(self, request: Request, accepted: Accepted) -> None:
        if not request.content_type.startswith(parsers.MultiPartParser.media_type):
            raise exceptions.ParseError(_("Envie o arquivo no campo file de um formulário multipart/form-data."))
        check_size(int(request.headers.get("Content-Length") or 0) - FORM_OVERHEAD)
        super().check_input(request, accepted)

    @extend_schema(
        parameters=[OpenApiParameter("context"), OpenApiParameter("cron"), OpenApiParameter("dry_run", bool)],
        request=ImportSerializer,
        responses=ImportResultSerializer,
    )
    def post(self, request: Request) -> Response:
        """Cadastra as fontes de uma planilha, lista ou outro monitor. Linhas com erro não impedem as outras."""
        # `dry_run` is read from the query too: ignoring it there would register every source.
        form: Any = request.data
        given = self.validated(ImportSerializer, request.query_params.dict() | form.dict())
        del given["file"]
        data = uploaded(form.getlist("file"))
        return Response(ImportResultSerializer(import_sources(data, self.actor, limit=MAX_ROWS_ONLINE, **given)).data)


class ExportView(ApiView):
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponseBase:
        """As fontes não arquivadas e suas agendas, sem credenciais."""
        return export_sources(self.actor)
