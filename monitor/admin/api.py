from django.db.models import QuerySet
from django_filters import rest_framework as filters
from rest_framework import serializers

from audit.models import AuditEvent
from monitor.accounts.roles import ADMIN
from monitor.api.base import ReadOnlyViewSet
from monitor.api.filters import IdFilter, MomentFilter


class AuditEventSerializer(serializers.ModelSerializer[AuditEvent]):
    """Um registro da auditoria. Sem autor, foi o próprio DATTA ou um visitante sem login."""

    connection = serializers.IntegerField(source="source_id", allow_null=True)
    details = serializers.DictField()

    class Meta:
        model = AuditEvent
        fields = ["id", "action", "actor", "occurred_at", "connection", "details", "previous_hash", "hash"]


class AuditEventFilter(filters.FilterSet):
    action = filters.CharFilter()
    actor = filters.CharFilter(lookup_expr="iexact")
    connection = IdFilter("source_id")
    since = MomentFilter("occurred_at", lookup_expr="gte")
    until = MomentFilter("occurred_at", lookup_expr="lte")


class AuditEventViewSet(ReadOnlyViewSet):
    """Administradores leem tudo; os demais, só os eventos de alguma fonte."""

    queryset = AuditEvent.objects.all()
    serializer_class = AuditEventSerializer
    filterset_class = AuditEventFilter

    def get_queryset(self) -> QuerySet[AuditEvent]:
        events = super().get_queryset()
        return events if self.actor.has_perm(ADMIN) else events.exclude(source_id=None)
