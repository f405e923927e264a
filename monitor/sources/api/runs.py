"""Syncs and reconciliations, and what each one checked."""

from typing import Any

from django.db.models import Case, Count, IntegerField, OuterRef, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.accounts.roles import RUN
from monitor.api.base import ReadOnlyViewSet
from monitor.api.filters import IdFilter
from monitor.engine.runs import starting
from monitor.models import Check, Finding, Job, Outcome, Reconciliation, Run, Sync
from monitor.sources.api.waiting import WaitSerializer, hold_answer

RUN_FIELDS = (
    *("id", "connection", "trigger", "triggered_by", "status", "started_at", "finished_at"),
    *("pages_checked", "pages_failed", "pages_skipped", "pages_waiting", "cancelled", "error", "note"),
)


def runs_of(model: type[Run]) -> QuerySet[Run]:
    """The runs with their progress counted, since a run's own totals are written only when it ends."""
    checked = Case(
        When(status=Run.Status.RUNNING, then=_count(Check)), default="pages_checked", output_field=IntegerField()
    )
    runs = model._default_manager.select_related("triggered_by").defer("state")
    return runs.annotate(checked_so_far=checked, pages_waiting=_count(Job))


def with_urls(checks: QuerySet[Check]) -> QuerySet[Check]:
    """The checks with their address and document, without the large columns that only workers need."""
    own = (field.name for field in Check._meta.fields)
    return checks.select_related("target").only(*own, "target__url", "target__document")


def _count(model: type[Check | Job]) -> Coalesce:
    rows = model.objects.filter(run=OuterRef("pk")).values("run")
    return Coalesce(Subquery(rows.annotate(count=Count("*")).values("count")), 0)


class RunSerializer(serializers.ModelSerializer[Run]):
    triggered_by = serializers.CharField(source="triggered_by.username", read_only=True, allow_null=True)
    pages_checked = serializers.IntegerField(source="checked_so_far", read_only=True)
    pages_waiting = serializers.IntegerField(read_only=True)


class SyncSerializer(RunSerializer):
    class Meta:
        model = Sync
        fields = [*RUN_FIELDS, "documents_new", "documents_changed"]


class ReconciliationSerializer(RunSerializer):
    class Meta:
        model = Reconciliation
        fields = [*RUN_FIELDS, "missing", "extra", "different"]


class CheckSerializer(serializers.ModelSerializer[Check]):
    url = serializers.CharField(source="target.url")
    document = serializers.IntegerField(source="target.document_id", allow_null=True)

    class Meta:
        model = Check
        fields = ["id", "url", "document", "outcome", "http_status", "checked_at", "problem", "error"]


class CheckQuerySerializer(serializers.Serializer[None]):
    outcome = serializers.ChoiceField(Outcome.choices, required=False)


class FindingSerializer(serializers.ModelSerializer[Finding]):
    class Meta:
        model = Finding
        fields = ["id", "kind", "subject", "detail"]


class RunFilter(filters.FilterSet):
    connection = IdFilter("connection_id")

    class Meta:
        model = Run
        fields = ["status", "trigger"]


class RunViewSet(ReadOnlyViewSet):
    filterset_class = RunFilter
    write_permission = RUN

    @extend_schema(parameters=[WaitSerializer])
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        run, headers = self.get_object(), {}
        if seconds := self.validated(WaitSerializer, request.query_params)["wait"]:
            headers = hold_answer(run, seconds)
            run = self.get_object()
        return Response(self.get_serializer(run).data, headers=headers)

    @extend_schema(parameters=[CheckQuerySerializer], responses=CheckSerializer(many=True), filters=False)
    @action(detail=True)
    def checks(self, request: Request, pk: str) -> Response:
        """Uma linha por URL verificada."""
        checks = with_urls(self.get_object().checks.all())
        return self.page_of(
            checks.filter(**self.validated(CheckQuerySerializer, request.query_params)), CheckSerializer
        )

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Interrompe a execução e mantém o que ela já guardou. 409 se já terminou."""
        starting.cancel(self.get_object(), self.actor)
        return Response(self.get_serializer(self.get_object()).data)


class SyncViewSet(RunViewSet):
    queryset = runs_of(Sync)
    serializer_class = SyncSerializer


class ReconciliationViewSet(RunViewSet):
    queryset = runs_of(Reconciliation)
    serializer_class = ReconciliationSerializer

    @extend_schema(responses=FindingSerializer(many=True), filters=False)
    @action(detail=True)
    def findings(self, request: Request, pk: str) -> Response:
        """Onde a fonte e o acervo divergem."""
        return self.page_of(self.get_object().findings.order_by("-id"), FindingSerializer)
