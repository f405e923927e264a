"""Sources and their monitoring."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion.models import Context
from monitor.accounts.roles import RUN
from monitor.api.base import ReadOnlyViewSet
from monitor.api.filters import FlagFilter, IdFilter
from monitor.collectors.logins import checked_fields
from monitor.engine.runs.starting import request_run
from monitor.models import Connection, Monitoring, Reconciliation, Run, Sync
from monitor.sources import service
from monitor.sources.api.runs import ReconciliationSerializer, SyncSerializer, runs_of
from monitor.sources.api.waiting import WaitSerializer, hold_answer
from monitor.sources.monitoring import cached_settings, schedule_warnings, update_monitoring


class ClockField(serializers.TimeField):
    default_error_messages = {"invalid": _("Use um horário no formato HH:mm, como 22:00.")}

    def __init__(self) -> None:
        super().__init__(format="%H:%M", input_formats=["%H:%M", "%H:%M:00"], required=False, allow_null=True)

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return super().validate_empty_values(None if data == "" else data)


class MonitoringSerializer(serializers.ModelSerializer[Monitoring]):
    id = serializers.IntegerField(source="pk", read_only=True)
    window_start = ClockField()
    window_end = ClockField()
    warnings = serializers.SerializerMethodField()

    class Meta:
        model = Monitoring
        fields = ["id", *Monitoring.SETTINGS, "last_check_at", "last_sync", "next_check_at", "next_reconciliation_at"]
        fields += ["warnings"]

    def get_warnings(self, monitoring: Monitoring) -> list[str]:
        return schedule_warnings(monitoring)


class CredentialsSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(required=False, allow_blank=True, max_length=1000)
    password = serializers.CharField(required=False, allow_blank=True, max_length=1000, trim_whitespace=False)
    headers = serializers.DictField(child=serializers.CharField(max_length=8000), required=False)
    login_fields = serializers.DictField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False),
        required=False,
        help_text="Os campos enviados a `login_url`.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, dict[str, str]]:
        fields = checked_fields(attrs.pop("login_fields", {}))
        return {"credential_headers": service.credential_headers(**attrs), "login_fields": fields}


class ConnectionSerializer(serializers.ModelSerializer[Connection]):
    context = serializers.PrimaryKeyRelatedField(  # type: ignore[assignment]
        queryset=Context.objects.all(),
        pk_field=serializers.IntegerField(),
        error_messages={"does_not_exist": _("Não existe um contexto com este id.")},
    )
    connector = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=40)
    options = serializers.DictField(required=False)
    credentials = CredentialsSerializer(write_only=True, required=False, allow_null=True)
    has_credentials = serializers.BooleanField(read_only=True)
    monitoring = MonitoringSerializer(required=False)

    class Meta:
        model = Connection
        fields = ["id", *service.FIELDS, "credentials", "has_credentials", "monitoring", "created_at", "archived_at"]

    def validate_connector(self, name: str | None) -> str:
        return name or ""

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "credentials" in attrs:
            attrs |= attrs.pop("credentials") or {name: {} for name in service.SECRETS}
        return attrs


class SyncStartedSerializer(serializers.Serializer[Any]):
    sync_id = serializers.IntegerField()
    status = serializers.CharField()
    history_url = serializers.URLField()


class SyncEndedSerializer(SyncSerializer):
    sync_id = serializers.IntegerField()
    history_url = serializers.URLField()

    class Meta(SyncSerializer.Meta):
        fields = ["sync_id", "history_url", *SyncSerializer.Meta.fields]


class ConnectionFilter(filters.FilterSet):
    context = IdFilter("context_id")
    name = filters.CharFilter(lookup_expr="icontains")
    enabled = FlagFilter("monitoring__enabled")
    archived = FlagFilter("archived_at", lookup_expr="isnull", exclude=True)

    class Meta:
        model = Connection
        fields = ["strategy", "connector", "url"]

    def filter_queryset(self, queryset: QuerySet[Connection]) -> QuerySet[Connection]:
        self.form.cleaned_data["archived"] = bool(self.form.cleaned_data["archived"])
        return super().filter_queryset(queryset)


class ConnectionViewSet(ReadOnlyViewSet):
    queryset = Connection.objects.select_related("monitoring").defer("cursor")
    serializer_class = ConnectionSerializer
    filterset_class = ConnectionFilter

    @extend_schema(responses={200: ConnectionSerializer, 201: ConnectionSerializer})
    def create(self, request: Request) -> Response:
        """Cadastra uma fonte e inicia a primeira verificação, ou devolve com 200 a que já existe."""
        connection, created = service.ensure_source(self.actor, **self.validated(ConnectionSerializer, request.data))
        code = status.HTTP_201_CREATED if created else status.HTTP_200_OK
        return Response(ConnectionSerializer(connection).data, code)

    def update(self, request: Request, pk: str) -> Response:
        """Altera os campos enviados e mantém os demais."""
        connection = self.get_object()
        values = self.validated(ConnectionSerializer, request.data, partial=request.method == "PATCH")
        monitoring = values.pop("monitoring", None)
        with transaction.atomic():
            # Both rows are locked before either use case takes the audit log's lock.
            Monitoring.objects.select_for_update(no_key=True).get(pk=connection.pk)
            connection = service.update_source(connection, self.actor, **values)
            if monitoring:
                update_monitoring(connection, self.actor, **monitoring)
        return Response(ConnectionSerializer(connection).data)

    partial_update = update

    def destroy(self, request: Request, pk: str) -> Response:
        """Arquiva a fonte: ela deixa de ser verificada e mantém todo o histórico."""
        service.set_archived(self.get_object(), self.actor, archived=True)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def unarchive(self, request: Request, pk: str) -> Response:
        connection = self.get_object()
        service.set_archived(connection, self.actor, archived=False)
        return Response(ConnectionSerializer(connection).data)

    @action(detail=True, methods=["get", "put", "patch"], serializer_class=MonitoringSerializer)
    def monitoring(self, request: Request, pk: str) -> Response:
        """A agenda e a política da fonte. PUT e PATCH alteram os campos enviados e mantêm os demais."""
        connection = self.get_object()
        if request.method not in ("PUT", "PATCH"):
            return Response({**MonitoringSerializer(connection.monitoring).data, **cached_settings(connection)})
        values = self.validated(MonitoringSerializer, request.data)
        return Response(MonitoringSerializer(update_monitoring(connection, self.actor, **values)).data)

    @extend_schema(
        request=None, parameters=[WaitSerializer], responses={200: SyncEndedSerializer, 202: SyncStartedSerializer}
    )
    @action(detail=True, methods=["post"], write_permission=RUN)
    def sync(self, request: Request, pk: str) -> Response:
        """Verifica agora, em segundo plano. 409 se já há uma verificação; 429 acima do limite por hora."""
        connection = self.get_object()
        seconds = self.validated(WaitSerializer, request.query_params)["wait"]
        run = request_run(connection, self.actor)
        history_url = request.build_absolute_uri(reverse("api-connections-syncs", args=[run.connection_id]))
        started = {"sync_id": run.pk, "status": Run.Status.RUNNING, "history_url": history_url}
        headers = hold_answer(run, seconds)
        if seconds and not (run := runs_of(Sync).get(pk=run.pk)).is_running:
            return Response({**started, **SyncSerializer(run).data})
        return Response(started, status.HTTP_202_ACCEPTED, headers=headers)

    @extend_schema(request=None, responses={202: ReconciliationSerializer})
    @action(detail=True, methods=["post"], write_permission=RUN)
    def reconcile(self, request: Request, pk: str) -> Response:
        """Compara a fonte inteira com o acervo, em segundo plano."""
        run = request_run(self.get_object(), self.actor, Run.Kind.RECONCILIATION)
        return Response(ReconciliationSerializer(runs_of(Reconciliation).get(pk=run.pk)).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=SyncSerializer(many=True), filters=False)
    @action(detail=True)
    def syncs(self, request: Request, pk: str) -> Response:
        return self.page_of(runs_of(Sync).filter(connection=self.get_object()), SyncSerializer)

    @extend_schema(responses=ReconciliationSerializer(many=True), filters=False)
    @action(detail=True)
    def reconciliations(self, request: Request, pk: str) -> Response:
        return self.page_of(runs_of(Reconciliation).filter(connection=self.get_object()), ReconciliationSerializer)
