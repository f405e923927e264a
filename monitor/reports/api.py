"""The report and its schedules."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils.translation import gettext_lazy as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion.models import Change, Context
from monitor.accounts.roles import MANAGE, VIEW
from monitor.api.base import ApiView, ReadOnlyViewSet, ViewSet
from monitor.reports import schedules
from monitor.reports.models import ReportSchedule
from monitor.reports.service import Report, report_for
from monitor.reports.spreadsheet import MEDIA_TYPE, workbook_response
from monitor.triage.api import TRIAGE_FIELDS, TriageFields, user_named, with_triage
from monitor.ui.change_lists import listed_changes

Method = TypeVar("Method", bound=Callable[..., Any])


class ContextsField(serializers.ListField):
    child = serializers.IntegerField(min_value=0, max_value=2**63 - 1)

    def to_internal_value(self, data: Any) -> list[Context]:
        ids = set(super().to_internal_value(data))
        if len(found := list(Context.objects.filter(pk__in=ids))) < len(ids):
            raise serializers.ValidationError(_("Este contexto não existe."))
        return found

    def to_representation(self, data: Any) -> list[int]:
        return [context.pk for context in data]


class AskedReportSerializer(serializers.Serializer[Any]):
    start = serializers.DateField(required=False, help_text="O primeiro dia. O padrão são os sete dias até `end`.")
    end = serializers.DateField(required=False, help_text="O último dia. O padrão é hoje.")
    context = ContextsField(required=False, help_text="Pode ser repetido. O padrão são todos.")  # type: ignore[assignment]


class SourceCoverageSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="source.pk")
    name = serializers.CharField(source="source.name")
    covered = serializers.BooleanField(source="is_covered")
    covered_percent = serializers.FloatField(source="percent")
    checked_at = serializers.DateTimeField(allow_null=True, help_text="A última verificação completa até o fim.")
    doubts = serializers.ListField(child=serializers.CharField())


class UpcomingSerializer(serializers.Serializer[Any]):
    on = serializers.DateField()
    urn = serializers.CharField(source="norm.urn")
    title = serializers.CharField()
    summary = serializers.CharField()


class ReportSerializer(serializers.Serializer[Any]):
    start = serializers.DateField(source="first_day")
    end = serializers.DateField(source="last_day")
    contexts = ContextsField()
    made_at = serializers.DateTimeField()
    summary = serializers.DictField(child=serializers.IntegerField())
    fully_covered = serializers.BooleanField(source="is_fully_covered")
    coverage = serializers.CharField(source="coverage_in_words")
    uncovered = SourceCoverageSerializer(many=True)
    upcoming = UpcomingSerializer(many=True)


class ReportedChangeSerializer(TriageFields, serializers.ModelSerializer[Change]):
    connection = serializers.IntegerField(source="document.source_id")
    title = serializers.CharField(source="document.title")

    class Meta:
        model = Change
        fields = [
            *("id", "connection", "document", "title", "url", "kind", "status", "summary", "detected_at"),
            *TRIAGE_FIELDS,
        ]


def _answers(responses: Any, **options: Any) -> Callable[[Method], Method]:
    return extend_schema(parameters=[AskedReportSerializer], responses=responses, filters=False, **options)


def _asked(view: ApiView) -> Report:
    return report_for(**view.validated(AskedReportSerializer, view.request.query_params))


class ReportView(ApiView):
    @_answers(ReportSerializer, operation_id="report")
    def get(self, request: Request) -> Response:
        """Os totais do período, as fontes sem prova de cobertura e o que vai entrar em vigor."""
        return Response(ReportSerializer(_asked(self)).data)


class ReportListsViewSet(ViewSet):
    queryset = Change.objects.none()

    @_answers(ReportedChangeSerializer(many=True))
    @action(detail=False)
    def changes(self, request: Request) -> Response:
        """As mudanças do período: primeiro as que afetam, por último as que não afetam."""
        return self.page_of(with_triage(_asked(self).changes), ReportedChangeSerializer)

    @_answers(ReportedChangeSerializer(many=True))
    @action(detail=False)
    def work(self, request: Request) -> Response:
        """As pendências em aberto, de qualquer época, pelo prazo."""
        changes = listed_changes().filter(pk__in=_asked(self).open_work.values("pk"))
        return self.page_of(with_triage(changes).order_by("triage__due_on", "pk"), ReportedChangeSerializer)

    @_answers(SourceCoverageSerializer(many=True))
    @action(detail=False)
    def coverage(self, request: Request) -> Response:
        """A cobertura de cada fonte, por nome."""
        report = _asked(self)
        sources: Any = self.paginate_queryset(report.sources)
        return self.get_paginated_response(SourceCoverageSerializer(report.coverage_of(sources), many=True).data)

    @_answers({(200, MEDIA_TYPE): OpenApiTypes.BINARY})
    @action(detail=False)
    def spreadsheet(self, request: Request) -> HttpResponseBase:
        """O relatório inteiro, em XLSX. A exportação fica na auditoria."""
        return workbook_response(_asked(self), self.actor)


class ReportScheduleSerializer(serializers.ModelSerializer[ReportSchedule]):
    recipient = serializers.CharField(required=False, help_text="Nome de usuário. O padrão é você.")
    contexts = ContextsField(required=False, help_text="Vazio para todos os que o destinatário vê.")
    weekday = serializers.IntegerField(required=False, min_value=0, max_value=6, help_text="0 é segunda-feira.")
    created_by = serializers.CharField(read_only=True)
    problem = serializers.SerializerMethodField(help_text="Por que não está sendo enviado.")

    class Meta:
        model = ReportSchedule
        fields = ["id", "recipient", "contexts", "frequency", "weekday", "created_by", "next_at", "problem"]
        read_only_fields = ["next_at"]
        validators: list[Any] = []

    def validate_recipient(self, name: str) -> User:
        """Someone who may schedule only their own is not told which names exist."""
        actor: User = self.context["request"].user
        return user_named(name) if actor.has_perm(MANAGE) or name == actor.username else User(username=name)

    def get_problem(self, schedule: ReportSchedule) -> str | None:
        return schedules.why_not_sent(schedule) or None


class ReportScheduleViewSet(mixins.DestroyModelMixin, ReadOnlyViewSet):
    queryset = ReportSchedule.objects.none()
    serializer_class = ReportScheduleSerializer
    write_permission = VIEW

    def get_queryset(self) -> QuerySet[ReportSchedule]:
        return schedules.schedules_of(self.actor)

    def create(self, request: Request) -> Response:
        """Agenda o envio do relatório, às 08:00. Responde 200 se ele já estava agendado."""
        wanted = self.validated(ReportScheduleSerializer, request.data)
        wanted.setdefault("recipient", self.actor)
        schedule, is_new = schedules.schedule_report(self.actor, **wanted)
        return Response(ReportScheduleSerializer(schedule).data, 201 if is_new else 200)

    def perform_destroy(self, instance: ReportSchedule) -> None:
        schedules.cancel_report(instance, self.actor)
