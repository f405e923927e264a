"""The legislative screens: lists that export what they show, and a page for each record."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.utils import display_for_field
from django.contrib.admin.views.main import ORDER_VAR, ChangeList
from django.core.exceptions import BadRequest
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import Truncator, smart_split, unescape_string_literal
from django.utils.translation import gettext_lazy as _

from ingestion.db.alphabet import folded
from ingestion.legislative.bills import concerning, designation_in, exact_first, with_bill
from ingestion.legislative.models import Ballot, Body, Legislator, Matter, Party, Vote
from ingestion.legislative.searching import any_containing, mentioning, voters_called
from ingestion.models import Change
from ingestion.search.words import fold
from monitor.accounts.roles import VIEW
from monitor.legislative import service
from monitor.ui.alphabetical import AlphabeticalList
from monitor.ui.base import admin_page, page, paginate
from monitor.ui.detail import DetailAdmin, admin_url
from monitor.ui.filters import ChoiceFilter
from monitor.ui.templatetags.screens import badge, titled

CHANGES_SHOWN = 10
LONGEST_CELL = 160


class ActiveFilter(ChoiceFilter):
    title = _("consta na fonte")
    parameter_name = "listed"
    options = {"": (_("Todos"), Q()), "yes": (_("Sim"), Q(active=True)), "no": (_("Não"), Q(active=False))}


class NamesFilter(admin.AllValuesFieldListFilter):
    def choices(self, changelist: ChangeList) -> Any:
        self.lookup_choices: Any = sorted(self.lookup_choices, key=fold)
        return super().choices(changelist)


class ExactFirstList(AlphabeticalList):
    def get_queryset(self, request: HttpRequest, *args: Any, **kwargs: Any) -> QuerySet[Any]:
        rows = super().get_queryset(request, *args, **kwargs)
        bill, _rest = designation_in(self.query)
        return exact_first(rows, bill) if bill and ORDER_VAR not in self.params else rows


class ExportingAdmin(DetailAdmin):
    change_list_template = "legislative/list.html"

    def routes(self) -> list[URLPattern]:
        return [path("csv/", admin_page()(self.csv), name=f"legislative_{self.opts.model_name}_csv")]

    def matching(self, text: str) -> Q:
        return any_containing(self.search_fields, text)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        """Every word or quoted phrase, as in any list; `matching` lets a large table use its indexes."""
        for piece in dict.fromkeys(smart_split(search_term)):
            is_quoted = piece[0] in "\"'" and piece[0] == piece[-1]
            queryset = queryset.filter(self.matching(unescape_string_literal(piece).strip() if is_quoted else piece))
        return queryset, False

    def csv(self, request: HttpRequest) -> StreamingHttpResponse:
        try:
            return service.export(self.get_changelist_instance(request).queryset)
        except IncorrectLookupParameters:
            raise BadRequest from None


class FoundByBillAdmin(ExportingAdmin):
    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return ExactFirstList

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        bill, rest = designation_in(search_term)
        return super().get_search_results(request, concerning(queryset, bill) if bill else queryset, rest)


class RecordAdmin(ExportingAdmin):
    facts: tuple[str, ...] = ()
    long_facts: tuple[str, ...] = ()

    def detail(self, request: HttpRequest, instance: Any) -> HttpResponse:
        changes = Change.objects.filter(document=instance.document_id).defer("provisions", "links")
        context = {
            "record": instance,
            "facts": self._facts(instance, self.facts),
            "long_facts": self._facts(instance, self.long_facts),
            "changes": changes[:CHANGES_SHOWN],
        }
        return page(request, "legislative/record.html", str(instance), context | self.related(request, instance))

    def related(self, request: HttpRequest, record: Any) -> dict[str, Any]:
        return {}

    def _facts(self, record: Any, names: tuple[str, ...]) -> list[tuple[str, str]]:
        values = [(record._meta.get_field(name), getattr(record, name)) for name in names]
        return [
            (field.verbose_name, display_for_field(value, field, "")) for field, value in values if value or value == 0
        ]

    @admin.display(description=_("consta na fonte"), ordering="active")
    def listed(self, record: Any) -> str:
        return badge(_("Sim"), "good") if record.active else badge(_("Não"), "warning")


@admin.register(Legislator)
class LegislatorAdmin(RecordAdmin):
    list_display = ("name", "source", "party", "state", "listed")
    list_filter = ("source", ("party", NamesFilter), "state", ActiveFilter)
    search_fields = ("name",)
    search_help_text = _("Buscar por nome")
    ordering = ("name",)
    facts = ("party", "state", "email")

    def related(self, request: HttpRequest, record: Legislator) -> dict[str, Any]:
        return {"cast": paginate(request, service.ballots_of(record))}


@admin.register(Party)
class PartyAdmin(RecordAdmin):
    list_display = ("acronym", "name", "source", "dissolved_on", "listed")
    list_filter = ("source", ActiveFilter)
    search_fields = ("acronym", "name")
    search_help_text = _("Buscar por sigla ou nome")
    ordering = ("acronym",)
    facts = ("name", "dissolved_on")


@admin.register(Body)
class BodyAdmin(RecordAdmin):
    list_display = ("body", "source", "kind", "listed")
    list_filter = ("source", ("kind", NamesFilter), ActiveFilter)
    search_fields = PartyAdmin.search_fields
    search_help_text = PartyAdmin.search_help_text
    ordering = ("acronym",)
    facts = ("kind",)
    long_facts = ("name",)

    @admin.display(description=_("órgão"), ordering="acronym")
    def body(self, body: Body) -> str:
        return titled(body, Truncator(body.name).chars(LONGEST_CELL))


@admin.register(Matter)
class MatterAdmin(FoundByBillAdmin, RecordAdmin):  # type: ignore[misc]
    list_display = ("matter", "source", "status", "moved_on")
    list_filter = ("source", "kind", "year", ActiveFilter)
    search_fields = ("searched",)
    search_help_text = _("Buscar por número, ementa, assunto ou autoria")
    ordering = ("-moved_on", "-id")
    facts = ("status", "presented_on", "moved_on", "authors")
    long_facts = ("summary", "keywords")

    def routes(self) -> list[URLPattern]:
        return [*super().routes(), self.route("steps", self.steps_csv, VIEW, "GET")]

    def steps_csv(self, request: HttpRequest, matter: Matter) -> Any:
        return service.export_steps(matter)

    def matching(self, text: str) -> Q:
        return mentioning(text)

    def related(self, request: HttpRequest, record: Matter) -> dict[str, Any]:
        return {"steps": paginate(request, record.steps.order_by("-id")), "votes": service.votes_on(record)}

    @admin.display(description=_("proposição"), ordering="designation")
    def matter(self, matter: Matter) -> str:
        return titled(matter, Truncator(matter.summary).chars(LONGEST_CELL))


@admin.register(Vote)
class VoteAdmin(FoundByBillAdmin, RecordAdmin):  # type: ignore[misc]
    list_display = ("vote", "source", "held_on", "body", "result", "yes", "no")
    list_filter = ("source", "held_on", "result", ("body", NamesFilter), ActiveFilter)
    search_fields = ("source_id", "searched")
    search_help_text = _("Buscar por proposição ou descrição")
    ordering = ("-held_on", "-id")
    facts = ("held_on", "body", "subject", "result", "yes", "no", "abstentions")
    long_facts = ("description",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Vote]:
        return with_bill(super().get_queryset(request))

    def matching(self, text: str) -> Q:
        return Q(source_id=text) | mentioning(text)

    def related(self, request: HttpRequest, record: Vote) -> dict[str, Any]:
        ballots = record.ballots.order_by(folded("name"), "id")
        return {"matter": service.matter_of(record), "ballots": paginate(request, ballots, 100)}

    @admin.display(description=_("votação"))
    def vote(self, vote: Any) -> str:
        return titled(_heading(vote, vote.matter_designation), Truncator(vote.description).chars(LONGEST_CELL))


@admin.register(Ballot)
class BallotAdmin(FoundByBillAdmin):
    list_display = ("voted", "name", "party", "state", "choice", "held_on")
    list_filter = ("vote__source", "choice")
    search_fields = ("name", "party")
    search_help_text = _("Buscar por parlamentar, partido ou proposição")
    sortable_by = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Ballot]:
        return with_bill(Ballot.objects.select_related("vote"))

    def matching(self, text: str) -> Q:
        return Q(name__in=voters_called(text)) | Q(party__iexact=text)

    def detail(self, request: HttpRequest, instance: Ballot) -> HttpResponse:
        return redirect(admin_url(instance.vote))

    @admin.display(description=_("votação"))
    def voted(self, ballot: Any) -> str:
        return titled(_heading(ballot.vote, ballot.matter_designation), ballot.vote.get_source_display())

    @admin.display(description=_("data"))
    def held_on(self, ballot: Ballot) -> Any:
        return ballot.vote.held_on


def _heading(vote: Vote, bill: str) -> str:
    """The bill, and what was put to the vote if that is something else, such as a motion about it."""
    return " · ".join(dict.fromkeys(filter(None, [bill, vote.subject]))) or str(vote)
