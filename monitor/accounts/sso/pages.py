"""The way to the provider, and the way back."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from monitor.accounts.login_pages import destination, logged_out_page
from monitor.accounts.logins import record_login
from monitor.accounts.sso import identities, provider

SESSION_LENGTH = timedelta(hours=12)

View = Callable[[HttpRequest], HttpResponse]


def _sign_in_step(view: View) -> View:
    @login_not_required
    @require_GET
    @wraps(view)
    def step(request: HttpRequest) -> HttpResponse:
        if not settings.DATTA_OIDC_ISSUER:
            raise Http404
        try:
            return view(request)
        except provider.SignInError as error:
            title = _("Não foi possível entrar")
            return logged_out_page(request, "accounts/sign_in_failed.html", title, {"reason": error}, error.status)

    return step


@_sign_in_step
def start(request: HttpRequest) -> HttpResponse:
    return HttpResponseRedirect(provider.sign_in_address(request, destination(request)))


@_sign_in_step
def finish(request: HttpRequest) -> HttpResponse:
    person, grant, page = provider.finish_sign_in(request)
    user = identities.admit(person, grant)
    auth.login(request, user)
    request.session.set_expiry(SESSION_LENGTH)
    record_login(request, user, issuer=settings.DATTA_OIDC_ISSUER)
    return HttpResponseRedirect(page)
