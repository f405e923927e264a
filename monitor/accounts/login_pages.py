"""The login page, and the page that then asks for the second factor."""

import time
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, resolve_url
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme, urlencode
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from monitor.accounts.logins import SecondFactorNeededError, record_login
from monitor.accounts.request_origin import client_ip
from monitor.accounts.second_factor import spend_code

AWAITED = "awaited second factor"
AWAITED_SECONDS = 300


class CodeForm(forms.Form):
    token = forms.CharField(
        label=_("Código"),
        max_length=40,
        help_text=_("Os seis dígitos do aplicativo autenticador, ou um dos seus códigos de recuperação."),
        widget=forms.TextInput({"autocomplete": "one-time-code", "autocapitalize": "none", "autofocus": True}),
    )


@login_not_required
def login(request: HttpRequest) -> HttpResponse:
    # The provider sends people back to the public address, so the session must start there.
    start = f"{settings.DATTA_BASE_URL}{reverse('sso-start')}?{urlencode({'next': destination(request)})}"
    try:
        return admin.site.login(request, {"sso_url": start if settings.DATTA_OIDC_ISSUER else ""})
    except SecondFactorNeededError as needed:
        request.session.cycle_key()
        request.session[AWAITED] = {
            "user": needed.user.pk,
            "password": needed.user.get_session_auth_hash(),
            "since": time.time(),
            "next": destination(request),
        }
        return redirect("login-code")


@login_not_required
@sensitive_post_parameters()
def ask_for_code(request: HttpRequest) -> HttpResponse:
    if (user := _awaited_user(request)) is None:
        messages.warning(request, _("O tempo para informar o código acabou. Entre de novo."))
        return redirect("admin:login")
    form = CodeForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            spend_code(user, form.cleaned_data["token"], client_ip(request))
        except ValidationError as refusal:
            form.add_error("token", refusal)
        else:
            page = request.session.pop(AWAITED)["next"]
            auth.login(request, user)
            record_login(request, user)
            return redirect(page)
    return logged_out_page(request, "accounts/code.html", _("Segundo fator"), {"form": form})


def destination(request: HttpRequest) -> str:
    """Where to go after the login: only ever a path of this site."""
    asked = request.POST.get("next") or request.GET.get("next", "")
    is_ours = asked.startswith("/") and asked.isprintable() and url_has_allowed_host_and_scheme(asked, None)
    return asked if is_ours else resolve_url(settings.LOGIN_REDIRECT_URL)


def logged_out_page(
    request: HttpRequest, template: str, title: object, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    frame = admin.site.each_context(request) | {"title": title}
    return TemplateResponse(request, template, frame | context, status=status)


def _awaited_user(request: HttpRequest) -> User | None:
    """Whoever gave this session their password moments ago, if it is still their password."""
    awaited = request.session.get(AWAITED)
    if not awaited or not 0 <= time.time() - awaited["since"] < AWAITED_SECONDS:
        return None
    user = User.objects.filter(pk=awaited["user"], is_active=True).first()
    return user if user and user.get_session_auth_hash() == awaited["password"] else None
