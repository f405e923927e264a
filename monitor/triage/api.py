"""A change's triage as the API shows and takes it. Its endpoints are those of the change."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import F, QuerySet, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from ingestion.models import Change
from monitor.triage.models import TriageStep, Verdict

TRIAGE_FIELDS = ("verdict", "assignee", "due_on", "done", "done_by", "done_at", "triage_revision")


def with_triage(changes: QuerySet[Change]) -> QuerySet[Change]:
    """With all that `TriageFields` reads."""
    return changes.annotate(
        verdict=NullIf("triage__verdict", Value("")),
        assignee=F("triage__assignee__username"),
        due_on=F("triage__due_on"),
        done=Coalesce("triage__done", False),
        done_by=F("triage__done_by__username"),
        done_at=F("triage__done_at"),
        triage_revision=Coalesce("triage__revision", 0),
    )


class TriageFields(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField(Verdict.choices, read_only=True, allow_null=True)
    assignee = serializers.CharField(read_only=True, allow_null=True)
    due_on = serializers.DateField(read_only=True, allow_null=True)
    done = serializers.BooleanField(read_only=True)
    done_by = serializers.CharField(read_only=True, allow_null=True)
    done_at = serializers.DateTimeField(read_only=True, allow_null=True)
    triage_revision = serializers.IntegerField(read_only=True)


class TriageEditSerializer(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField(Verdict.choices, required=False, allow_null=True, allow_blank=True)
    assignee = serializers.CharField(required=False, allow_null=True, allow_blank=True, help_text="Nome de usuário.")
    due_on = serializers.DateField(required=False, allow_null=True)
    done = serializers.BooleanField(required=False)
    triage_revision = serializers.IntegerField(
        required=False,
        min_value=0,
        help_text="A que você leu. Com ela, a resposta é 409 se o pedido desfaria o que outra pessoa editou depois.",
    )

    def validate_verdict(self, verdict: str | None) -> str:
        return verdict or ""

    def validate_assignee(self, name: str | None) -> User | None:
        return user_named(name) if name else None


def user_named(name: str) -> User:
    if user := User.objects.filter(username=name).first() or User.objects.filter(username__iexact=name).first():
        return user
    raise serializers.ValidationError(_("Não existe usuário com este nome."))


class TriageStepSerializer(serializers.ModelSerializer[TriageStep]):
    """Os valores depois de uma edição, e quais deles ela mudou."""

    actor = serializers.CharField(source="actor.username")
    verdict = serializers.SerializerMethodField()
    assignee = serializers.CharField(source="assignee.username", allow_null=True)
    edited = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = TriageStep
        fields = ["id", "revision", "actor", "made_at", "edited", "verdict", "assignee", "due_on", "done"]

    def get_verdict(self, step: TriageStep) -> str | None:
        return step.verdict or None


class EarlierVerdictSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="triage.pk", help_text="A mudança anterior.")
    verdict = serializers.ChoiceField(Verdict.choices, source="triage.verdict")
    verdict_by = serializers.CharField(source="triage.verdict_by.username")
    verdict_at = serializers.DateTimeField(source="triage.verdict_at")
    note = serializers.CharField(source="triage.change.review_note", help_text="A última nota daquela mudança.")
    places = serializers.ListField(child=serializers.CharField(), help_text="Os dispositivos em comum.")
