"""What every endpoint is built on.

Subclass a view below, and list viewsets with `routes`. Token or session login, pagination, filters
(`filterset_class`), JSON parsing and error mapping come from the settings. Let a use case's
ValidationError, RunRefusedError or PermissionDenied escape: `monitor.api.errors` answers it.

A query parameter or a field that the endpoint's OpenAPI operation does not list is refused with 400. Declare
those that no filter set or serializer class shows with `@extend_schema(parameters=[...], request=...)`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.urls import URLPattern, URLResolver, include, path
from rest_framework import mixins, routers, serializers, views, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.accounts.roles import MANAGE, VIEW
from monitor.api.paging import TablePagination
from monitor.api.parsing import check_length_stated, check_storable
from monitor.api.unknown import Accepted, accepted_by

PREFIX = "api/v1/"


class ApiView(views.APIView):
    """An extra action may override either permission: `@action(..., write_permission=RUN)`."""

    read_permission = VIEW
    write_permission = MANAGE

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        check_length_stated(request)
        check_storable([kwargs, dict(request.query_params.lists())])
        method = "GET" if request.method == "HEAD" else str(request.method)
        if request.resolver_match and method != "OPTIONS" and method in self.allowed_methods:
            self.check_input(request, accepted_by(request.resolver_match.func, method))

    def check_input(self, request: Request, accepted: Accepted) -> None:
        accepted.check_query(request.query_params)
        accepted.check_body(request.data)

    @property
    def actor(self) -> User:
        return cast(User, self.request.user)

    def validated(
        self, serializer: type[serializers.Serializer[Any]], data: Any, *, partial: bool = False
    ) -> dict[str, Any]:
        """`data`, a body or a query, as the serializer reads it; otherwise 400."""
        reader = serializer(data=data, partial=partial, context={"request": self.request})
        reader.is_valid(raise_exception=True)
        return dict(reader.validated_data)


class ViewSet(ApiView, viewsets.GenericViewSet):  # type: ignore[type-arg]
    """Add DRF's mixins for the actions wanted."""

    lookup_value_regex = "[0-9]+"

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        """Filters narrow lists; they do not hide an object that is asked for by its id."""
        return queryset if self.detail else super().filter_queryset(queryset)

    def page_of(self, rows: Any, serializer: type[serializers.Serializer[Any]]) -> Response:
        """One page of a queryset or sequence, as a list answer."""
        page: Sequence[Any] | None = self.paginate_queryset(rows)
        return self.get_paginated_response(serializer(page, many=True, context=self.get_serializer_context()).data)


class ReadOnlyViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ViewSet):
    """Lists and retrieves the rows of a queryset."""

    pagination_class = TablePagination


def routes(viewsets_by_prefix: Mapping[str, type[ViewSet]]) -> URLPattern | URLResolver:
    """`routes({"channels": ChannelViewSet})` serves api/v1/channels/, named api-channels-list and -detail."""
    router = routers.SimpleRouter()
    for prefix, viewset in viewsets_by_prefix.items():
        router.register(prefix, viewset, basename=f"api-{prefix}")
    return path(PREFIX, include(router.urls))
