"""Contexts and their members."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Prefetch
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from audit import log
from ingestion.models import Context
from monitor.accounts.roles import ADMIN
from monitor.accounts.service import find_user
from monitor.api.base import ReadOnlyViewSet
from monitor.sources.contexts import edit_context, has_access
from monitor.sources.service import context_named

MOST_MEMBERS = 5000


class MembersField(serializers.ListField):
    child = serializers.CharField(max_length=150)

    def to_representation(self, members: Any) -> list[str]:
        return [user.username for user in members.all()]


class ContextSerializer(serializers.ModelSerializer[Context]):
    name = serializers.CharField(max_length=200)
    members = MembersField(
        required=False,
        max_length=MOST_MEMBERS,
        help_text="Nomes de usuário. Tê-los restringe o contexto; esvaziar a lista o abre, salvo com `restricted`.",
    )
    restricted = serializers.BooleanField(required=False, help_text="Só os membros e os administradores o veem.")

    class Meta:
        model = Context
        fields = ["id", "name", "members", "restricted"]
        validators: list[Any] = []  # a name that is taken is answered by the use case


class ContextViewSet(ReadOnlyViewSet):
    queryset = Context.objects.prefetch_related(Prefetch("members", User.objects.order_by("username"))).order_by("-id")
    serializer_class = ContextSerializer

    @extend_schema(responses={200: ContextSerializer, 201: ContextSerializer})
    @log.atomic()
    def create(self, request: Request) -> Response:
        """Cria um contexto, ou devolve com 200 o que já tem esse nome. Só administradores o restringem."""
        values = self.validated(ContextSerializer, request.data)
        newest = self.get_queryset().values_list("pk", flat=True).first() or 0
        context = context_named(values.pop("name"), self.actor)
        members = self._users(values.get("members"), context)
        if is_new := context.pk > newest:
            edit_context(context, self.actor, members=members, restricted=values.get("restricted"))
        elif not has_access(context, members, values.get("restricted")):
            taken = _("Já existe um contexto com este nome, e com outro acesso. Altere-o com PATCH.")
            raise exceptions.ValidationError({"name": [taken]})
        return self._shown(context, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)

    def partial_update(self, request: Request, pk: str) -> Response:
        """Muda o nome ou o acesso. O que for omitido fica como está. Só administradores mudam o acesso."""
        context, values = self.get_object(), self.validated(ContextSerializer, request.data, partial=True)
        if values.get("members") == []:
            values.setdefault("restricted", False)
        values["members"] = self._users(values.get("members"), context)
        edit_context(context, self.actor, **values)
        return self._shown(context, status.HTTP_200_OK)

    def update(self, request: Request, pk: str) -> Response:
        """O mesmo que PATCH."""
        return self.partial_update(request, pk)

    def _users(self, names: list[str] | None, context: Context) -> list[User] | None:
        if names is None or set(names) == {user.username for user in context.members.all()}:
            return None if names is None else list(context.members.all())
        if not self.actor.has_perm(ADMIN):  # before any name is looked up, so that the answer tells of no account
            raise exceptions.PermissionDenied(_("Só administradores escolhem os membros de um contexto."))
        found = {name: find_user(name) for name in names}
        if unknown := [name for name, user in found.items() if user is None]:
            raise exceptions.ValidationError({"members": [_("Não há usuário chamado “%s”.") % unknown[0]]})
        return [user for user in found.values() if user]

    def _shown(self, context: Context, code: int) -> Response:
        return Response(ContextSerializer(self.get_queryset().get(pk=context.pk)).data, code)
