"""Changes, decisions on them, and their feed."""

from typing import Any

import orjson
from django.conf import settings
from django.db.models import F, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast
from django.db.models.lookups import GreaterThan
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import exceptions, renderers, serializers
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from ingestion.diff.model import Kind
from ingestion.models import Change, Note
from ingestion.versions import changed_provisions, decisions
from ingestion.versions.feed import read_feed
from monitor.accounts.roles import VIEW
from monitor.api.base import ReadOnlyViewSet
from monitor.api.downloads import as_download, original_response
from monitor.api.filters import FlagField, FlagFilter, IdFilter, MomentFilter
from monitor.api.paging import Pagination
from monitor.documents.api.abridging import MOST_PROVISIONS_LISTED, abridge_page
from monitor.documents.api.amends import AmendsField, ConfirmsField, amends, confirms
from monitor.documents.service.minor_changes import minor_changes, shown_by
from monitor.triage import service as triage
from monitor.triage.api import (
    TRIAGE_FIELDS,
    EarlierVerdictSerializer,
    TriageEditSerializer,
    TriageFields,
    TriageStepSerializer,
    with_triage,
)
from monitor.triage.earlier_verdicts import earlier_verdicts
from monitor.triage.models import Triage, Verdict

MOST_PROVISIONS = 10**9
_TOLD_OTHERWISE = ("kind", "summary", "previously_seen_at", "links")


class ProvisionChangeSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    article = serializers.CharField(allow_null=True)
    kind = serializers.ChoiceField([kind.value for kind in Kind])
    old = serializers.CharField(allow_blank=True)
    new = serializers.CharField(allow_blank=True)
    amended_by = serializers.CharField(allow_null=True)
    old_path = serializers.CharField(allow_null=True)


class LinkChangeSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(allow_blank=True)
    old = serializers.CharField(allow_blank=True)
    new = serializers.CharField(allow_blank=True)
    is_image = serializers.BooleanField()


@extend_schema_field(ProvisionChangeSerializer(many=True))
class ProvisionsField(serializers.ReadOnlyField):
    """Passes the stored JSON on unparsed, since Python objects would take ten times the memory."""

    def to_representation(self, value: str) -> orjson.Fragment:
        return orjson.Fragment(value)


class ChangeRenderer(renderers.JSONRenderer):
    """For any answer that holds a `ChangeSerializer`'s data."""

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        return orjson.dumps(data, default=str, option=orjson.OPT_UTC_Z | orjson.OPT_NON_STR_KEYS)


@extend_schema_field(LinkChangeSerializer(many=True))
class LinksField(serializers.ReadOnlyField):
    """Passes the stored JSON on as it is."""


class AsideChangeSerializer(serializers.Serializer[Any]):
    old = serializers.CharField(allow_blank=True)
    new = serializers.CharField(allow_blank=True)
    region = serializers.CharField()


class RejectedWordingSerializer(serializers.Serializer[Any]):
    change = serializers.IntegerField()
    places = serializers.ListField(child=serializers.CharField())


class ChangeSerializer(TriageFields, serializers.ModelSerializer[Change]):
    """Uma diferença entre o que a fonte exibiu e a versão então vigente."""

    connection = serializers.IntegerField(source="document.source_id", read_only=True)
    title = serializers.CharField(source="document.title", read_only=True)
    kind = serializers.ChoiceField(Change.Kind.choices, source="shown_kind", read_only=True)
    summary = serializers.CharField(source="shown_summary", read_only=True)
    previously_seen_at = serializers.DateTimeField(source="shown_previously_seen_at", read_only=True, allow_null=True)
    provisions = ProvisionsField(source="provisions_json")
    provisions_total = serializers.IntegerField(read_only=True)
    links = LinksField(source="shown_links")
    amends = AmendsField()
    confirms = ConfirmsField()
    aside = AsideChangeSerializer(many=True, read_only=True)
    rejected_wording = RejectedWordingSerializer(many=True, read_only=True)
    abridged = serializers.BooleanField(source="is_abridged", read_only=True)
    full_url = serializers.SerializerMethodField(help_text="Onde ler inteira uma mudança abreviada.")
    decided_by = serializers.CharField(source="decided_by.username", read_only=True, allow_null=True)
    reviewed_by = serializers.CharField(source="reviewed_by.username", read_only=True, allow_null=True)

    class Meta:
        model = Change
        fields = [
            *("id", "connection", "document", "title", "url", "kind", "status", "baseline", "summary", "doubt"),
            *("detected_at", "previously_seen_at", "shown_until", "old_version", "new_version"),
            *("provisions", "provisions_total", "links", "minor", "aside", "abridged", "full_url"),
            *("supersedes", "withdrawal", "rejected_wording", "amends", "confirms"),
            *("decided_by", "decided_at", "reviewed_by", "reviewed_at", "review_note"),
            *TRIAGE_FIELDS,
        ]

    def get_full_url(self, change: Any) -> str | None:
        if not change.is_abridged:
            return None
        query = "?as_told=true" if change.is_as_told and change.as_told is not change else ""
        return f"{settings.DATTA_BASE_URL}{reverse('api-changes-detail', args=[change.pk])}{query}"


def for_display(
    changes: QuerySet[Change], max_provisions: int | None = None, *, as_told: bool = False
) -> QuerySet[Change]:
    """With all that `ChangeSerializer` reads. `as_told` gives the difference since the previous alert."""
    column = changed_provisions.told if as_told else F
    provisions = column("provisions")
    shown = provisions if max_provisions is None else changed_provisions.between(0, max_provisions, provisions)
    related = changes.select_related("document", "decided_by", "reviewed_by").defer("provisions", "links")
    related = related.annotate(is_as_told=Value(as_told), **{f"shown_{name}": column(name) for name in _TOLD_OTHERWISE})
    related = with_triage(related).annotate(amends=amends(), confirms=confirms())
    total = changed_provisions.total(provisions)
    is_abridged = Value(False) if max_provisions is None else GreaterThan(total, max_provisions)
    return related.annotate(provisions_json=Cast(shown, TextField()), provisions_total=total, is_abridged=is_abridged)


class AbridgingSerializer(serializers.Serializer[None]):
    max_provisions = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=MOST_PROVISIONS,
        help_text="Traz só os primeiros dispositivos de cada mudança. Sem ele, as listas abreviam as mudanças grandes.",
    )
    as_told = serializers.BooleanField(
        required=False, help_text="Traz a diferença desde o aviso anterior, e não desde a versão vigente."
    )


class ReviewSerializer(serializers.Serializer[Any]):
    note = serializers.CharField(required=False, allow_blank=True, max_length=Note.MAX_LENGTH)


class NoteSerializer(serializers.ModelSerializer[Note]):
    author = serializers.CharField(source="author.username", read_only=True)
    text = serializers.CharField(max_length=Note.MAX_LENGTH)

    class Meta:
        model = Note
        fields = ["id", "change", "author", "text", "created_at"]
        read_only_fields = ["change", "created_at"]


class FeedSerializer(serializers.Serializer[Any]):
    results = ChangeSerializer(many=True, source="changes")
    cursor = serializers.CharField()


class FeedFilter(filters.FilterSet):
    """Only fields that never change: a change that began to match behind the cursor would be missed."""

    connection = IdFilter("document__source_id")
    document = IdFilter("document_id")
    baseline = FlagFilter()

    class Meta:
        model = Change
        fields = ["kind"]


class ChangeFilter(FeedFilter):
    context = IdFilter("document__source__context_id")
    sync = IdFilter("detection__run_id")
    document = IdFilter(method="shown_by")
    minor = FlagFilter(help_text="Só as mudanças menores, que sem isto não são listadas.")
    reviewed = FlagFilter("reviewed_at", lookup_expr="isnull", exclude=True)
    verdict = filters.ChoiceFilter("triage__verdict", choices=Verdict.choices)
    assignee = filters.CharFilter("triage__assignee__username", "iexact", help_text="Nome de usuário.")
    done = FlagFilter(method="by_work")
    open = FlagFilter(method="by_work", help_text="Afeta, ou tem responsável ou prazo, e não foi concluída.")
    overdue = FlagFilter(method="by_work")
    since = MomentFilter("detected_at", lookup_expr="gte")
    until = MomentFilter("detected_at", lookup_expr="lte")

    class Meta:
        model = Change
        fields = ["kind", "status"]

    def shown_by(self, changes: QuerySet[Change], _name: str, document_id: int) -> QuerySet[Change]:
        return changes.filter(shown_by(document_id) if self.form.cleaned_data["minor"] else Q(document=document_id))

    def by_work(self, changes: QuerySet[Change], name: str, wanted: bool) -> QuerySet[Change]:
        triages = Triage.objects
        work = {"done": triages.filter(done=True), "open": triages.open(), "overdue": triages.overdue()}[name]
        return changes.filter(pk__in=work.values("pk")) if wanted else changes.exclude(pk__in=work.values("pk"))


@extend_schema(parameters=[AbridgingSerializer])
class ChangeViewSet(ReadOnlyViewSet):
    queryset = Change.objects.defer("provisions", "links")
    serializer_class = ChangeSerializer
    filterset_class = ChangeFilter
    renderer_classes = [ChangeRenderer]
    max_provisions: int | None = None
    as_told = False

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        asked = self.validated(AbridgingSerializer, request.query_params)
        self.max_provisions, self.as_told = asked.get("max_provisions"), asked.get("as_told", False)

    def check_permissions(self, request: Request) -> None:
        """A viewer writes notes, and closes the changes that are assigned to them."""
        if self.action in ("partial_update", "notes"):
            self.write_permission = VIEW
        super().check_permissions(request)

    def get_queryset(self) -> QuerySet[Change]:
        most = MOST_PROVISIONS_LISTED if self._is_bounded else self.max_provisions
        return for_display(self._within_reach, most, as_told=self.as_told)

    @property
    def _within_reach(self) -> QuerySet[Change]:
        """Minor changes are listed only on request, and there is nothing to decide on one."""
        if self.action == "list" and FlagField.meanings.get(self.request.query_params.get("minor", "").lower()):
            return minor_changes()
        return (Change.with_minor if self.action in ("retrieve", "original", "provisions") else Change.objects).all()

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset)
        if page and self._is_bounded:
            abridge_page(page)
        return page

    @property
    def _is_bounded(self) -> bool:
        return not self.detail and self.max_provisions is None

    @extend_schema(
        parameters=[OpenApiParameter("as_told", bool)], responses=ProvisionChangeSerializer(many=True), filters=False
    )
    @action(detail=True)
    def provisions(self, request: Request, pk: str) -> Response:
        """Os dispositivos da mudança, na ordem do documento, uma página por vez."""
        paging = Pagination()
        change = self._bare(pk)
        provisions: Any = changed_provisions.ChangedProvisions(change.as_told if self.as_told else change)
        return paging.get_paginated_response(paging.paginate_queryset(provisions, request))

    @extend_schema(request=TriageEditSerializer, responses=ChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Dá parecer, responsável e prazo, ou conclui. Um leitor só conclui ou reabre o que é dele."""
        change = self._bare(pk)
        triage.require_a_say(self.actor, triage.triage_of(change))
        wanted = self.validated(TriageEditSerializer, request.data)
        triage.edit(change, self.actor, wanted, wanted.get("triage_revision"))
        return self.retrieve(request)

    @extend_schema(responses=TriageStepSerializer(many=True), filters=False)
    @action(detail=True, url_path="triage-steps", pagination_class=Pagination)
    def triage_steps(self, request: Request, pk: str) -> Response:
        """Cada edição da triagem, da mais nova à mais antiga."""
        steps = self._bare(pk).triage_steps.select_related("actor", "assignee")
        return self.page_of(steps.reverse(), TriageStepSerializer)

    @extend_schema(responses=EarlierVerdictSerializer(many=True), filters=False)
    @action(detail=True, url_path="earlier-verdicts", pagination_class=Pagination)
    def earlier_verdicts(self, request: Request, pk: str) -> Response:
        """Os últimos pareceres dados a mudanças anteriores nos mesmos dispositivos."""
        return self.page_of(earlier_verdicts(self._bare(pk)), EarlierVerdictSerializer)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> Response:
        """Põe em vigor uma mudança pendente, ou uma rejeitada que a fonte ainda exibe. Senão, 409."""
        decisions.approve(self._bare(pk), self.actor)
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def reject(self, request: Request, pk: str) -> Response:
        """Mantém a versão vigente. 409 se a mudança não está mais pendente."""
        decisions.reject(self._bare(pk), self.actor)
        return self.retrieve(request)

    @extend_schema(request=ReviewSerializer)
    @action(detail=True, methods=["post"])
    def review(self, request: Request, pk: str) -> Response:
        """Marca a mudança como revisada, com uma nota opcional."""
        decisions.mark_reviewed(self._bare(pk), self.actor, **self.validated(ReviewSerializer, request.data))
        return self.retrieve(request)

    @extend_schema(methods=["GET"], responses=NoteSerializer(many=True), filters=False)
    @extend_schema(methods=["POST"], request=NoteSerializer, responses={201: NoteSerializer})
    @action(detail=True, methods=["get", "post"])
    def notes(self, request: Request, pk: str) -> Response:
        """As notas da mudança, da mais nova à mais antiga. Uma nota nova se soma às outras."""
        change = self._bare(pk)
        if request.method == "POST":
            note = decisions.add_note(change, self.actor, self.validated(NoteSerializer, request.data)["text"])
            return Response(NoteSerializer(note).data, 201)
        return self.page_of(change.notes.select_related("author").order_by("-pk"), NoteSerializer)

    @as_download
    @action(detail=True)
    def original(self, request: Request, pk: str) -> HttpResponse:
        """Os bytes que a fonte serviu, mesmo que a mudança não tenha sido aplicada."""
        if (snapshot := self._bare(pk).snapshot) is None:
            raise exceptions.NotFound(_("Uma remoção não tem original."))
        return original_response(snapshot)

    @extend_schema(
        parameters=[OpenApiParameter("after"), OpenApiParameter("page_size", int)],
        responses=FeedSerializer,
        filters=True,
    )
    @action(detail=False, filterset_class=FeedFilter)
    def feed(self, request: Request) -> Response:
        """As mudanças aplicadas, da mais antiga à mais nova, depois do cursor de uma resposta anterior."""
        changes, after = self.filter_queryset(self.get_queryset()), request.query_params.get("after", "")
        page = read_feed(changes, after, Pagination().get_page_size(request))
        if self._is_bounded:
            abridge_page(page.changes)
        return Response(FeedSerializer(page).data)

    def _bare(self, pk: str) -> Change:
        return get_object_or_404(self._within_reach.defer("provisions", "links"), pk=pk)
