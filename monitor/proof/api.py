"""The report and the package, under connections/{id}/."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpResponseBase
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion.models import Change
from monitor.api.base import ViewSet
from monitor.documents.api.changes import NoteSerializer
from monitor.models import Connection
from monitor.models.alerts import Delivery, Incident
from monitor.proof.evidence import package_response
from monitor.proof.gaps import MOST_COUNTED
from monitor.proof.schedule_history import Cause
from monitor.proof.service import Report, report_for
from monitor.proof.spreadsheet import report_csv
from monitor.sources.api.runs import CheckSerializer
from monitor.triage.api import TRIAGE_FIELDS, TriageFields

Method = TypeVar("Method", bound=Callable[..., Any])


class PeriodSerializer(serializers.Serializer[None]):
    start = serializers.CharField(required=False, allow_blank=True, help_text="Data ou hora, no fuso da fonte.")
    end = serializers.CharField(required=False, allow_blank=True, help_text="Uma data vale até o fim do dia.")


class SchedulePeriodSerializer(serializers.Serializer[Any]):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    idle = serializers.ChoiceField(Cause.choices, allow_null=True)
    cron = serializers.CharField(source="schedule.cron", allow_null=True)
    timezone = serializers.CharField(source="schedule.timezone", allow_null=True)
    window_start = serializers.TimeField(source="schedule.window_start", format="%H:%M", allow_null=True)
    window_end = serializers.TimeField(source="schedule.window_end", format="%H:%M", allow_null=True)
    actor = serializers.CharField()


class GapSerializer(serializers.Serializer[Any]):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    cause = serializers.ChoiceField(Cause.choices)
    missed = serializers.IntegerField(help_text=f"Horários não cumpridos, contados até {MOST_COUNTED}.")
    failed = serializers.IntegerField()
    partial = serializers.IntegerField()  # type: ignore[assignment]


class CoverageSerializer(serializers.Serializer[Report]):
    id = serializers.IntegerField(source="connection.pk")
    timezone = serializers.CharField(source="zone")
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    covered_percent = serializers.FloatField(source="coverage.percent")
    times_met = serializers.IntegerField(source="coverage.met")
    times_missed = serializers.IntegerField(source="coverage.missed")
    summary = serializers.DictField(child=serializers.IntegerField())
    links = serializers.DictField(child=serializers.IntegerField(), help_text="Por situação, na emissão do relatório.")
    schedules = SchedulePeriodSerializer(many=True)
    gaps = GapSerializer(many=True)


class CoverageCheckSerializer(CheckSerializer):
    class Meta(CheckSerializer.Meta):
        fields = [*CheckSerializer.Meta.fields, "run"]


class NoticeSerializer(serializers.ModelSerializer[Delivery]):
    class Meta:
        model = Delivery
        fields = ["id", "kind", "recipient", "status", "sent_at"]


class CoverageChangeSerializer(TriageFields, serializers.ModelSerializer[Change]):
    decided_by = serializers.CharField(source="decided_by.username", allow_null=True)
    reviewed_by = serializers.CharField(source="reviewed_by.username", allow_null=True)
    deliveries = NoticeSerializer(many=True)
    notes = NoteSerializer(many=True)

    class Meta:
        model = Change
        fields = [
            *("id", "document", "url", "kind", "status", "baseline", "summary", "detected_at", "deliveries"),
            *("decided_by", "decided_at", "reviewed_by", "reviewed_at", "review_note", "notes"),
            *TRIAGE_FIELDS,
        ]


class CoverageIncidentSerializer(serializers.ModelSerializer[Incident]):
    deliveries = NoticeSerializer(many=True)

    class Meta:
        model = Incident
        fields = ["id", "kind", "opened_at", "resolved_at", "deliveries"]


def _answers(responses: Any) -> Callable[[Method], Method]:
    return extend_schema(parameters=[PeriodSerializer], responses=responses, filters=False)


class ProofViewSet(ViewSet):
    queryset = Connection.objects.select_related("monitoring", "context")

    @_answers(CoverageSerializer)
    @action(detail=True)
    def coverage(self, request: Request, pk: str) -> Response:
        """Quanto do período foi coberto, a agenda em vigor a cada momento e as lacunas."""
        report = self._report()
        with timezone.override(report.zone):
            return Response(CoverageSerializer(report).data)

    @_answers(CoverageCheckSerializer(many=True))
    @action(detail=True, url_path="coverage/checks")
    def coverage_checks(self, request: Request, pk: str) -> Response:
        """Cada URL verificada no período, com o resultado."""
        return self._page("checks", CoverageCheckSerializer)

    @_answers(CoverageChangeSerializer(many=True))
    @action(detail=True, url_path="coverage/changes")
    def coverage_changes(self, request: Request, pk: str) -> Response:
        """As mudanças do período, quem foi avisado e quem revisou."""
        return self._page("changes", CoverageChangeSerializer)

    @_answers(CoverageIncidentSerializer(many=True))
    @action(detail=True, url_path="coverage/incidents")
    def coverage_incidents(self, request: Request, pk: str) -> Response:
        """Os incidentes do período e quem foi avisado."""
        return self._page("incidents", CoverageIncidentSerializer)

    @_answers({(200, "text/csv"): OpenApiTypes.STR})
    @action(detail=True, url_path="coverage/csv")
    def coverage_csv(self, request: Request, pk: str) -> HttpResponseBase:
        """O relatório inteiro, em uma tabela."""
        return report_csv(self._report())

    @_answers({(200, "application/zip"): OpenApiTypes.BINARY})
    @action(detail=True)
    def evidence(self, request: Request, pk: str) -> HttpResponseBase:
        """O pacote de evidências. A exportação fica na auditoria."""
        return package_response(self._report(), self.actor)

    def _report(self) -> Report:
        return report_for(self.get_object(), **self.validated(PeriodSerializer, self.request.query_params))

    def _page(self, name: str, serializer: type[serializers.Serializer[Any]]) -> Response:
        report = self._report()
        with timezone.override(report.zone):
            return self.page_of(getattr(report, name), serializer)
