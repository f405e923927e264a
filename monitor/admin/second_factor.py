"""The page where someone turns their own second factor on and off."""

import re

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from monitor.accounts import second_factor
from monitor.accounts.login_pages import CodeForm
from monitor.accounts.request_origin import client_ip
from monitor.common.secrets import decrypt, encrypt
from monitor.models import SecondFactor
from monitor.ui.base import admin_page, page, user_of
from monitor.ui.forms import errors_shown_in
from monitor.ui.shown_once import redirect_showing

OFFERED_KEY = "offered second factor"
TEMPLATE, TITLE = "accounts/second_factor.html", _("Segundo fator")


class EnableForm(forms.Form):
    token = forms.CharField(
        label=_("Código que o aplicativo mostra"),
        max_length=40,
        widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"}),
    )
    password = forms.CharField(
        label=_("A sua senha"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )


@admin_page()
@sensitive_post_parameters()
def own_second_factor(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if not user.has_usable_password():
        return redirect("password_change")
    factor = SecondFactor.objects.filter(user=user).first()
    return _manage(request, factor) if factor else _offer(request)


def _offer(request: HttpRequest) -> HttpResponse:
    import segno

    user = user_of(request)
    key = decrypt(request.session.setdefault(OFFERED_KEY, encrypt(second_factor.new_key())))
    form = EnableForm(request.POST if request.method == "POST" else None)
    if form.is_valid() and not user.check_password(form.cleaned_data["password"]):
        form.add_error("password", _("Senha errada."))
    if form.is_valid():
        with errors_shown_in(form):
            codes = second_factor.enable(
                user, key, form.cleaned_data["token"], keep_session=request.session.session_key
            )
            del request.session[OFFERED_KEY]
            return _show(request, codes)
    picture = segno.make_qr(second_factor.provisioning_uri(user, key)).svg_data_uri(scale=4, light="#fff")
    return page(request, TEMPLATE, TITLE, {"form": form, "picture": picture, "key": " ".join(re.findall("....", key))})


def _manage(request: HttpRequest, factor: SecondFactor) -> HttpResponse:
    user = user_of(request)
    form = CodeForm(request.POST if {"_remove", "_renew"} & set(request.POST) else None)
    if form.is_valid():
        with errors_shown_in(form):
            second_factor.spend_code(user, form.cleaned_data["token"], client_ip(request))
            if "_renew" in request.POST:
                return _show(request, second_factor.renew_recovery_codes(user))
            second_factor.remove(user, user)
            messages.success(request, _("O segundo fator está desligado."))
            return redirect(request.path)
    form.fields["token"].widget.attrs.pop("autofocus")
    return page(request, TEMPLATE, TITLE, {"form": form, "factor": factor})


def _show(request: HttpRequest, codes: list[str]) -> HttpResponse:
    advice = _("Cada um vale uma vez, no lugar do aplicativo. Guarde-os longe da senha.")
    return redirect_showing(request, request.path, "\n".join(codes), title=_("Códigos de recuperação"), advice=advice)
