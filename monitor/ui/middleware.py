"""What holds for every page and endpoint, whoever wrote it."""

from collections.abc import Callable
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from audit import log
from monitor.accounts import logins
from monitor.accounts.request_origin import client_ip, recent_events

Handler = Callable[[HttpRequest], HttpResponse]

DENIED = "ACCESS.DENIED"
ANONYMOUS_DENIALS_PER_MINUTE = 20  # from one address: the log is permanent, and a stranger must not fill it
LONGEST_PATH = 500


def audit_refusals(get_response: Handler) -> Handler:
    """Runs after the view's transaction has been rolled back, so the event is kept."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code == HTTPStatus.FORBIDDEN:
            _record_denial(request)
        elif logins.was_throttled(request):
            response.status_code = HTTPStatus.TOO_MANY_REQUESTS
            response["Retry-After"] = logins.MINUTES * 60
        return response

    return middleware


def _record_denial(request: HttpRequest) -> None:
    user, address = request.user if request.user.is_authenticated else None, client_ip(request)
    if user is None:
        earlier = recent_events(DENIED, timedelta(minutes=1)).filter(actor="", details__address=address)
        if earlier.count() >= ANONYMOUS_DENIALS_PER_MINUTE:
            return
    log.record(DENIED, user, method=request.method, path=request.path[:LONGEST_PATH], address=address)


def protect_content(get_response: Handler) -> Handler:
    """A view that sets a policy of its own, such as a download, keeps it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", settings.CONTENT_SECURITY_POLICY)
        if "Cache-Control" not in response:
            add_never_cache_headers(response)
        return response

    return middleware


def choose_language(get_response: Handler) -> Handler:
    """Portuguese unless the user chose otherwise: many Brazilians have their browser in English."""

    def middleware(request: HttpRequest) -> HttpResponse:
        chosen = request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME, "")
        request.LANGUAGE_CODE = chosen if chosen in dict(settings.LANGUAGES) else settings.LANGUAGE_CODE
        with translation.override(request.LANGUAGE_CODE):
            response = get_response(request)
        response.headers.setdefault("Content-Language", request.LANGUAGE_CODE)
        return response

    return middleware


class DenyByDefault(LoginRequiredMiddleware):
    """Sends strangers to the login page. API views are passed on, to answer 401 themselves."""

    public = ("healthz", "set_language", "alerts-feed", "alerts-calendar")  # a feed's address is its secret

    def process_view(self, request: HttpRequest, *view: Any) -> Any:
        if request.resolver_match and request.resolver_match.view_name in self.public:
            return None
        return super().process_view(request, *view)


class InputLimits(MiddlewareMixin):
    """Refuses what no page could take, before any of it is read. The API has its own, tighter limits."""

    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponse | None:
        if hasattr(view, "cls"):
            return None
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and float(length) > settings.MAX_UPLOAD_BYTES:
            limit = settings.MAX_UPLOAD_BYTES // 2**20
            message = _("O envio passa do limite de %(limit)d MiB.") % {"limit": limit}
            return _refusal(message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        if "%00" in request.get_full_path():
            return _refusal(_("O endereço não pode conter o caractere nulo."), HTTPStatus.BAD_REQUEST)
        return None


def _refusal(message: str, status: HTTPStatus) -> HttpResponse:
    return HttpResponse(message, "text/plain; charset=utf-8", status)
