"""The records of both houses, read-only."""

from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from ingestion.legislative.bills import with_bill
from ingestion.legislative.models import Ballot, Body, Legislator, Matter, Party, Step, Vote
from monitor.api.base import ReadOnlyViewSet
from monitor.legislative import filters
from monitor.legislative.service import export, export_steps


class RecordSerializer(serializers.ModelSerializer[Any]):
    class Meta:
        exclude = ["digest"]


class LegislatorSerializer(RecordSerializer):
    class Meta(RecordSerializer.Meta):
        model = Legislator


class PartySerializer(RecordSerializer):
    class Meta(RecordSerializer.Meta):
        model = Party


class BodySerializer(RecordSerializer):
    class Meta(RecordSerializer.Meta):
        model = Body


class StepSerializer(serializers.ModelSerializer[Step]):
    class Meta:
        model = Step
        exclude = ["matter"]


class MatterSerializer(RecordSerializer):
    steps = StepSerializer(many=True)

    class Meta(RecordSerializer.Meta):
        model = Matter
        exclude = ["digest", "searched"]


class VoteSerializer(RecordSerializer):
    matter_designation = serializers.CharField()

    class Meta(RecordSerializer.Meta):
        model = Vote
        exclude = ["digest", "searched"]


class BallotSerializer(serializers.ModelSerializer[Ballot]):
    vote_source_id = serializers.CharField(source="vote.source_id")
    held_on = serializers.DateField(source="vote.held_on")
    matter_designation = serializers.CharField()

    class Meta:
        model = Ballot
        fields = [
            *("id", "source", "source_id", "vote", "vote_source_id", "held_on", "matter_designation"),
            *("legislator_source_id", "name", "party", "state", "choice", "stated"),
        ]


class ExportableViewSet(ReadOnlyViewSet):
    @extend_schema(responses={(200, "text/csv"): str}, filters=True)
    @action(detail=False)
    def csv(self, request: Request) -> StreamingHttpResponse:
        """Todas as linhas que passam nos filtros, em CSV."""
        return export(self.filter_queryset(self.get_queryset()).prefetch_related(None))


class LegislatorViewSet(ExportableViewSet):
    queryset = Legislator.objects.all()
    serializer_class = LegislatorSerializer
    filterset_class = filters.LegislatorFilters


class PartyViewSet(ExportableViewSet):
    queryset = Party.objects.all()
    serializer_class = PartySerializer
    filterset_class = filters.PartyFilters


class BodyViewSet(ExportableViewSet):
    queryset = Body.objects.all()
    serializer_class = BodySerializer
    filterset_class = filters.BodyFilters


class MatterViewSet(ExportableViewSet):
    queryset = Matter.objects.prefetch_related("steps")
    serializer_class = MatterSerializer
    filterset_class = filters.MatterFilters

    @extend_schema(responses={(200, "text/csv"): str}, filters=False)
    @action(detail=True, url_path="steps/csv")
    def steps_csv(self, request: Request, pk: str) -> StreamingHttpResponse:
        """A tramitação da proposição, em CSV."""
        return export_steps(self.get_object())


class VoteViewSet(ExportableViewSet):
    queryset = with_bill(Vote.objects.all())
    serializer_class = VoteSerializer
    filterset_class = filters.VoteFilters


class BallotViewSet(ExportableViewSet):
    queryset = with_bill(Ballot.objects.select_related("vote"))
    serializer_class = BallotSerializer
    filterset_class = filters.BallotFilters
