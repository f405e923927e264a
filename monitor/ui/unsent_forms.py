"""A form that was not accepted never ends on a blank page, and what was typed in it comes back.

It is kept in the session, encrypted, until its page is next shown. There `forms.js` puts it back in the form.
Nothing is ever sent again without the user pressing the button.
"""

import re
import time
from dataclasses import dataclass, replace
from http import HTTPStatus
from urllib.parse import urlsplit, urlunsplit

import orjson
from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import is_valid_path, reverse
from django.utils.http import url_has_allowed_host_and_scheme

from monitor.common.secrets import decrypt, encrypt
from monitor.ui.middleware import Handler

KEY = "unsent forms"
MOST_KEPT = 5  # one for each open tab
KEPT_SECONDS = 3600
# This cookie outlives the session, to tell whose form it is after a logout. It grants no access.
USER_COOKIE = "datta_last_user"
USER_COOKIE_AGE = 365 * 24 * 3600
ERROR_PAGES = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)

_NEVER_KEPT = re.compile("password|secret|token|headers|^language$")
_OBJECT = re.compile(r"(.*?/[0-9]+)/.")


@dataclass
class UnsentForm:
    values: dict[str, list[str]]
    user: str
    sent_to: str
    page: str  # the path that will show it; empty while it is still on the user's screen
    kept_at: float

    @property
    def texts(self) -> list[str]:
        """From the fields that the page's script named as text boxes; without it, from every field."""
        names = self.values["_typed"][0].split() if "_typed" in self.values else self.values
        return [text for name in names for text in self.values.get(name, ()) if text.strip()]


def keep_unsent_forms(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not _is_page(request):
            return response
        if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            response = _instead_of_blank_page(request, response)
        elif request.method == "POST" and _is_own_form(request):
            response = _after_form(request, response)
        _remember_user(request, response)
        return response

    return middleware


def take_unsent(request: HttpRequest) -> UnsentForm | None:
    """The form that waits for this page and this user, if any. It is then gone."""
    forms = _kept(request) if request.method == "GET" else []
    if not (waiting := [form for form in forms if form.page == request.path]):
        return None
    _store(request, [form for form in forms if form not in waiting])
    return waiting[-1] if waiting[-1].user == str(request.user.pk) else None


def refused_form(request: HttpRequest) -> UnsentForm | None:
    """For an error page: the form that it refuses, or the one that waited for the page that it replaces."""
    if request.method == "POST":
        return _posted(request, page="") if _is_page(request) and _is_own_form(request) else None
    return take_unsent(request) if request.resolver_match else None


def page_of_form(request: HttpRequest) -> str:
    """The address of the page that a form was sent from, or else the form's own."""
    referer = request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(referer, _own_hosts(request)):
        address = urlunsplit(urlsplit(referer)._replace(scheme="", netloc=""))
        if url_has_allowed_host_and_scheme(address, None):
            return address
    return request.get_full_path()


def _is_page(request: HttpRequest) -> bool:
    """A whole page of the admin: not the API, a feed, or a part that htmx asks for."""
    match = request.resolver_match
    is_for_people = request.path.startswith(reverse("admin:index")) or (match and match.url_name == "set_language")
    return bool(match and is_for_people) and "HX-Request" not in request.headers


def _own_hosts(request: HttpRequest) -> set[str]:
    return {request.get_host(), urlsplit(settings.DATTA_BASE_URL).netloc}


def _is_own_form(request: HttpRequest) -> bool:
    """Another site must not get its text into our forms. The login's own forms have nothing worth keeping."""
    origin = request.headers.get("Origin")
    is_ours = origin is None or ("://" in origin and url_has_allowed_host_and_scheme(origin, _own_hosts(request)))
    return is_ours and getattr(request.resolver_match and request.resolver_match.func, "login_required", True)


def _after_form(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    if response.get("Location", "").startswith(f"{reverse('admin:login')}?"):
        page = page_of_form(request)
        if request.path != reverse("admin:logout"):  # which has had its effect
            _keep(request, _posted(request, urlsplit(page).path))
        return redirect_to_login(page)
    if response.status_code == HTTPStatus.FOUND:
        _store(request, [form for form in _kept(request) if form.page and form.sent_to != request.path])
    elif response.status_code in (*ERROR_PAGES, HTTPStatus.OK, HTTPStatus.CONFLICT):
        form = _posted(request, urlsplit(page_of_form(request)).path if response.status_code in ERROR_PAGES else "")
        if form.texts:
            _keep(request, form)
    return response


def _instead_of_blank_page(request: HttpRequest, refusal: HttpResponse) -> HttpResponse:
    """A GET of an address that takes only POST, such as a button's, is sent to the button's page."""
    if request.method not in ("GET", "HEAD"):
        refusal.content = render_to_string("405.html", request=request)
        return refusal
    of_object = _OBJECT.match(request.path)
    parent = of_object[1] if of_object else request.path.rstrip("/").rpartition("/")[0]
    page = next((path for path in (f"{parent}/change/", f"{parent}/") if _is_route(path)), reverse("admin:index"))
    forms = _kept(request)
    _store(request, [replace(form, page=page) if request.path in (form.sent_to, form.page) else form for form in forms])
    return redirect(f"{page}?{request.GET.urlencode()}" if request.GET else page)


def _is_route(path: str) -> bool:
    match = is_valid_path(path)
    return bool(match and match.url_name)  # the admin's catch-all routes have no name


def _posted(request: HttpRequest, page: str) -> UnsentForm:
    values = {name: texts for name, texts in request.POST.lists() if not _NEVER_KEPT.search(name)}
    user = _last_user(request) or str(request.user.pk or "")
    return UnsentForm(values, user, request.path, page, time.time())


def _keep(request: HttpRequest, form: UnsentForm) -> None:
    if form.user:  # so that anonymous requests cannot fill the table of sessions
        _store(request, [*(other for other in _kept(request) if other.sent_to != form.sent_to), form])


def _store(request: HttpRequest, forms: list[UnsentForm]) -> None:
    if forms:
        request.session[KEY] = encrypt(orjson.dumps(forms[-MOST_KEPT:]).decode())
    else:
        request.session.pop(KEY, None)


def _kept(request: HttpRequest) -> list[UnsentForm]:
    stored = request.session.get(KEY)
    forms = [UnsentForm(**fields) for fields in orjson.loads(decrypt(stored))] if stored else []
    return [form for form in forms if time.time() - form.kept_at < KEPT_SECONDS]


def _last_user(request: HttpRequest) -> str:
    return request.get_signed_cookie(USER_COOKIE, default="") or ""


def _remember_user(request: HttpRequest, response: HttpResponse) -> None:
    if response.status_code < HTTPStatus.BAD_REQUEST and (user := request.user.pk) and _last_user(request) != str(user):
        secure = settings.SESSION_COOKIE_SECURE
        response.set_signed_cookie(
            USER_COOKIE, str(user), max_age=USER_COOKIE_AGE, secure=secure, httponly=True, samesite="Lax"
        )
