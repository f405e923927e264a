"""The query parameters of the legislative endpoints."""

from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as filters

from ingestion.legislative.bills import concerning, designated, designation_in, exact_first
from ingestion.legislative.models import Ballot, House, Matter
from ingestion.legislative.searching import any_containing, mentioning
from monitor.api.filters import FlagFilter, IdFilter, MomentFilter


def exact(field: str) -> filters.CharFilter:
    return filters.CharFilter(field, lookup_expr="iexact")


class RecordFilters(filters.FilterSet):
    searched: tuple[str, ...] = ()

    source = filters.ChoiceFilter(choices=House.choices)
    source_id = filters.CharFilter()
    active = FlagFilter()
    updated_since = MomentFilter("updated_at", lookup_expr="gte")
    q = filters.CharFilter(method="search")

    def search(self, rows: QuerySet[Any], _name: str, text: str) -> QuerySet[Any]:
        return rows.filter(any_containing(self.searched, text))


class LegislatorFilters(RecordFilters):
    searched = ("name",)
    party = exact("party")
    state = exact("state")


class PartyFilters(RecordFilters):
    searched = ("acronym", "name")
    acronym = exact("acronym")


class BodyFilters(PartyFilters):
    kind = exact("kind")


class LargeTableFilters(RecordFilters):
    def search(self, rows: QuerySet[Any], _name: str, text: str) -> QuerySet[Any]:
        bill, rest = designation_in(text)
        found = rows.filter(mentioning(rest))
        return exact_first(concerning(found, bill), bill) if bill else found


class MatterFilters(LargeTableFilters):
    designation = filters.CharFilter(method="by_designation")
    kind = exact("kind")
    number = filters.CharFilter()
    year = IdFilter()
    status = exact("status")
    presented_since = filters.DateFilter("presented_on", lookup_expr="gte")
    presented_until = filters.DateFilter("presented_on", lookup_expr="lte")
    moved_since = filters.DateFilter("moved_on", lookup_expr="gte")

    def by_designation(self, rows: QuerySet[Matter], _name: str, typed: str) -> QuerySet[Matter]:
        bill, rest = designation_in(typed)
        return rows.filter(designated(Matter, bill)) if bill and not rest else rows.filter(designation__iexact=typed)


class VoteFilters(LargeTableFilters):
    matter_source_id = filters.CharFilter()
    body = exact("body")
    approved = FlagFilter()
    since = filters.DateFilter("held_on", lookup_expr="gte")
    until = filters.DateFilter("held_on", lookup_expr="lte")


class BallotFilters(filters.FilterSet):
    source = filters.ChoiceFilter("vote__source", choices=House.choices)
    source_id = filters.CharFilter(method="by_source_id")
    vote = IdFilter()
    vote_source_id = filters.CharFilter("vote__source_id")
    legislator_source_id = filters.CharFilter()
    party = exact("party")
    state = exact("state")
    choice = filters.ChoiceFilter(choices=Ballot.Choice.choices)
    since = filters.DateFilter("vote__held_on", lookup_expr="gte")
    until = filters.DateFilter("vote__held_on", lookup_expr="lte")

    def by_source_id(self, rows: QuerySet[Ballot], _name: str, source_id: str) -> QuerySet[Ballot]:
        vote, _colon, legislator = source_id.partition(":")
        return rows.filter(vote__source_id=vote, legislator_source_id=legislator)
