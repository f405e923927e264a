"""Users, for admins; and API tokens, which each person sees their own of and admins see all of."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, reverse
from django.utils.translation import gettext_lazy as _

from monitor.accounts import second_factor
from monitor.accounts.role_checks import require
from monitor.accounts.roles import VIEW, Role, role_of
from monitor.accounts.service import create_user, is_from_provider, is_suspended, reset_password, update_user
from monitor.accounts.tokens import issue_token, revoke_token
from monitor.api.filters import MomentField
from monitor.common.typed_values import is_id
from monitor.models import ApiToken
from monitor.ui.base import AdminsOnlyAdmin, page, paginate, user_of
from monitor.ui.detail import DetailAdmin, admin_url
from monitor.ui.edits import SharedForm
from monitor.ui.forms import errors_shown_in
from monitor.ui.shown_once import redirect_showing
from monitor.ui.templatetags.screens import badge, moment, titled


class AccessForm(forms.Form):
    email = forms.EmailField(
        label=_("E-mail"), required=False, max_length=254, help_text=_("Para onde vão os alertas desta pessoa.")
    )
    role = forms.ChoiceField(
        label=_("Papel"),
        choices=Role.choices,
        help_text=_(
            "O leitor só consulta. O verificador também pede verificações. O editor cadastra fontes e decide sobre "
            "mudanças. O curador faz as duas coisas. O administrador também gere usuários, canais e acessos."
        ),
    )


class NewUserForm(AccessForm):
    username = forms.CharField(label=_("Usuário"), max_length=150)
    field_order = ["username"]


class UserForm(SharedForm, AccessForm):
    is_active = forms.BooleanField(
        label=_("Ativo"),
        required=False,
        help_text=_("Quem é desativado não entra. As suas sessões e os seus tokens acabam, e não voltam ao reativar."),
    )

    def __init__(self, user: User, data: Any) -> None:
        is_active = user.is_active or is_suspended(user)
        super().__init__(initial={"email": user.email, "role": role_of(user) or "", "is_active": is_active})
        if is_from_provider(user):
            del self.fields["role"]
        self.bind_edits(data)

    @property
    def edits(self) -> dict[str, Any]:
        """Only what differs from what was stored, so that it undoes nothing that another admin is saving."""
        return {name: self.cleaned_data[name] for name in self.changed_data}


class TokenForm(forms.Form):
    expires_at = MomentField(
        end_of_day=True,
        label=_("Válido até"),
        required=False,
        help_text=_("Uma data, como 31/12/2030. Em branco, o token vale até ser revogado."),
    )


@admin.register(User)
class UserAdmin(DetailAdmin, AdminsOnlyAdmin):  # type: ignore[misc]
    list_display = ("person", "role", "situation", "last_seen")
    search_fields = ("username", "email")
    ordering = ("username",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return User.objects.prefetch_related("groups").order_by("username")

    def routes(self) -> list[URLPattern]:
        return [self.route("password", self.new_password), self.route("second-factor", self.remove_second_factor)]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = NewUserForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            data = form.cleaned_data
            with errors_shown_in(form):
                user, password = create_user(
                    data["username"], data["role"], email=data["email"], actor=user_of(request)
                )
                return self._show_password(request, user, password)
        return page(request, "accounts/user.html", _("Adicionar usuário"), {"form": form})

    def detail(self, request: HttpRequest, instance: User) -> HttpResponse:
        form = UserForm(instance, request.POST if request.method == "POST" else None)
        if form.is_valid():
            with errors_shown_in(form):
                update_user(instance, user_of(request), **form.edits)
                messages.success(request, _("Usuário salvo."))
                return redirect("admin:auth_user_changelist")
        return page(request, "accounts/user.html", instance.username, {"form": form, "person": instance})

    def new_password(self, request: HttpRequest, user: User) -> HttpResponse:
        try:
            password = reset_password(user, user_of(request))
        except ValidationError as refusal:
            messages.error(request, refusal.message)
            return redirect(admin_url(user))
        if user == request.user:
            update_session_auth_hash(request, user)
        return self._show_password(request, user, password)

    def remove_second_factor(self, request: HttpRequest, user: User) -> HttpResponse:
        if user == request.user:  # their own page asks for a code first
            return redirect("second-factor")
        second_factor.remove(user, user_of(request))
        messages.success(request, _("O segundo fator está desligado."))
        return redirect(admin_url(user))

    def _show_password(self, request: HttpRequest, user: User, password: str) -> HttpResponse:
        title = _("Senha de %(name)s") % {"name": user.username}
        advice = _("Entregue-a por um meio seguro. A pessoa pode trocá-la depois de entrar.")
        return redirect_showing(request, admin_url(user), password, title=title, advice=advice)

    @admin.display(description=_("usuário"), ordering="username")
    def person(self, user: User) -> str:
        return titled(user.username, user.email)

    @admin.display(description=_("papel"))
    def role(self, user: User) -> object:
        return role.label if (role := role_of(user)) else "—"

    @admin.display(description=_("situação"), ordering="is_active")
    def situation(self, user: User) -> str:
        if not user.is_active and is_suspended(user):
            return badge(_("Suspenso"), "warning")
        return badge(_("Ativo"), "good") if user.is_active else badge(_("Desativado"))

    @admin.display(description=_("último acesso"), ordering="last_login")
    def last_seen(self, user: User) -> str:
        return moment(user.last_login)


@admin.register(ApiToken)
class TokenAdmin(DetailAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiToken]:
        tokens, user = ApiToken.objects.select_related("user"), user_of(request)
        return tokens if user.is_superuser else tokens.filter(user=user)

    def routes(self) -> list[URLPattern]:
        return [self.route("revoke", self.revoke)]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        require(request, VIEW)
        user, owner = user_of(request), self._chosen_owner(request)
        form = TokenForm(request.POST if "_issue" in request.POST else None)
        if form.is_valid():
            with errors_shown_in(form):
                token = issue_token(user, user, **form.cleaned_data)
                return redirect_showing(request, request.path, token, title=_("Seu novo token"))
        tokens = self.get_queryset(request)
        title = str(_("Tokens de API") if user.is_superuser else _("Meus tokens de API"))
        if owner:
            tokens, title = tokens.filter(user=owner), _("Tokens de API de %(name)s") % {"name": owner.username}
        context = {"form": form, "owner": owner, "tokens": paginate(request, tokens)}
        return page(request, "accounts/tokens.html", title, context)

    def _chosen_owner(self, request: HttpRequest) -> User | None:
        if "user" not in request.GET or not user_of(request).is_superuser:
            return None
        if not is_id(request.GET["user"]):
            raise Http404
        return get_object_or_404(User, pk=request.GET["user"])

    def detail(self, request: HttpRequest, instance: ApiToken) -> HttpResponse:
        owner = "" if instance.user == request.user else f"?user={instance.user_id}"
        return redirect(reverse("admin:monitor_apitoken_changelist") + owner)

    def revoke(self, request: HttpRequest, token: ApiToken) -> HttpResponse:
        revoke_token(token, user_of(request))
        messages.success(request, _("Token revogado."))
        return self.detail(request, token)
