"""Users, for admins; and each person's own API tokens."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from monitor.accounts import reset_password, update_user
from monitor.admin.base import AdminsOnlyAdmin, page, paginate, require, user_of
from monitor.admin.detail import DetailAdmin
from monitor.admin.forms import show_errors
from monitor.models import ApiToken
from monitor.templatetags.screens import badge, moment, titled
from monitor.users import VIEW, Role, create_user, issue_token, revoke_token, role_of


class AccessForm(forms.Form):
    email = forms.EmailField(
        label=_("E-mail"), required=False, max_length=254, help_text=_("Para onde vão os alertas desta pessoa.")
    )
    role = forms.ChoiceField(
        label=_("Papel"),
        choices=Role.choices,
        help_text=_(
            "O leitor só consulta. O curador também cadastra fontes, verifica e decide sobre mudanças. "
            "O administrador também gere usuários e canais."
        ),
    )


class NewUserForm(AccessForm):
    username = forms.CharField(label=_("Usuário"), max_length=150)
    field_order = ["username"]


class UserForm(AccessForm):
    is_active = forms.BooleanField(
        label=_("Ativo"), required=False, help_text=_("Quem é desativado não entra, e os seus tokens param de valer.")
    )


@admin.register(User)
class UserAdmin(DetailAdmin, AdminsOnlyAdmin):  # type: ignore[misc]
    list_display = ("person", "role", "situation", "last_seen")
    search_fields = ("username", "email")
    ordering = ("username",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return User.objects.prefetch_related("groups").order_by("username")

    def routes(self) -> list[URLPattern]:
        return [self.route("password", self.new_password)]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = NewUserForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            data = form.cleaned_data
            try:
                user, password = create_user(
                    data["username"], data["role"], email=data["email"], actor=user_of(request)
                )
            except ValidationError as error:
                show_errors(form, error)
            else:
                return self._show_password(request, user, password)
        return page(request, "datta/people/user.html", _("Adicionar usuário"), {"form": form})

    def detail(self, request: HttpRequest, instance: User) -> HttpResponse:
        initial = {"email": instance.email, "role": role_of(instance), "is_active": instance.is_active}
        form = UserForm(request.POST if request.method == "POST" else None, initial=initial)
        if form.is_valid():
            try:
                update_user(instance, user_of(request), **form.cleaned_data)
            except ValidationError as error:
                show_errors(form, error)
            else:
                messages.success(request, _("Usuário salvo."))
                return redirect("admin:auth_user_changelist")
        return page(request, "datta/people/user.html", instance.username, {"form": form, "person": instance})

    def new_password(self, request: HttpRequest, user: User) -> HttpResponse:
        password = reset_password(user, user_of(request))
        if user == request.user:
            update_session_auth_hash(request, user)
        return self._show_password(request, user, password)

    def _show_password(self, request: HttpRequest, user: User, password: str) -> HttpResponse:
        title = _("Senha de %(name)s") % {"name": user.username}
        return page(request, "datta/people/password.html", title, {"secret": password})

    @admin.display(description=_("usuário"), ordering="username")
    def person(self, user: User) -> str:
        return titled(user.username, user.email)

    @admin.display(description=_("papel"))
    def role(self, user: User) -> object:
        return role.label if (role := role_of(user)) else "—"

    @admin.display(description=_("situação"), ordering="is_active")
    def situation(self, user: User) -> str:
        return badge(_("Ativo"), "good") if user.is_active else badge(_("Desativado"))

    @admin.display(description=_("último acesso"), ordering="last_login")
    def last_seen(self, user: User) -> str:
        return moment(user.last_login)


@admin.register(ApiToken)
class TokenAdmin(DetailAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiToken]:
        return ApiToken.objects.filter(user=user_of(request))

    def routes(self) -> list[URLPattern]:
        return [self.route("revoke", self.revoke)]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        require(request, VIEW)
        secret = issue_token(user_of(request), user_of(request)) if "_issue" in request.POST else ""
        context = {"secret": secret, "tokens": paginate(request, self.get_queryset(request))}
        return page(request, "datta/people/tokens.html", _("Meus tokens de API"), context)

    def detail(self, request: HttpRequest, instance: ApiToken) -> HttpResponse:
        return redirect("admin:monitor_apitoken_changelist")

    def revoke(self, request: HttpRequest, token: ApiToken) -> HttpResponse:
        revoke_token(token, user_of(request))
        messages.success(request, _("Token revogado."))
        return self.detail(request, token)
