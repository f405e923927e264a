"""The API's root, and its answer for addresses that do not exist."""

from typing import Any

from django.http import Http404, HttpResponse, HttpResponsePermanentRedirect
from django.urls import resolve, reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.accounts.roles import role_of
from monitor.api.base import ApiView
from monitor.api.unknown import Accepted


class RootSerializer(serializers.Serializer[Any]):
    user = serializers.CharField()
    role = serializers.CharField(allow_null=True)
    docs = serializers.URLField()
    schema = serializers.URLField()


class RootView(ApiView):
    @extend_schema(operation_id="root", tags=["api"], responses=RootSerializer)
    def get(self, request: Request) -> Response:
        """De quem é o token, e onde está a documentação."""
        links = {name: request.build_absolute_uri(reverse(f"api-{name}")) for name in ("docs", "schema")}
        return Response({"user": self.actor.username, "role": role_of(self.actor), **links})


@extend_schema(exclude=True)
class UnknownView(ApiView):
    def check_input(self, request: Request, accepted: Accepted) -> None:
        """Check nothing: an unknown address is a 404 whatever its parameters."""

    def get(self, request: Request) -> HttpResponse:
        if request.path.endswith("/") or resolve(f"{request.path_info}/").url_name == "api-unknown":
            raise Http404
        # Django's own 301 would turn a POST into a GET, which then seems to succeed.
        return HttpResponsePermanentRedirect(request.get_full_path(force_append_slash=True), preserve_request=True)

    post = put = patch = delete = get
