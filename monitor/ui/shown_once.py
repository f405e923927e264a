"""A new password, token or signing secret is shown after a redirect, so that reloading its page issues no other."""

from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from monitor.common.secrets import decrypt, encrypt

KEY = "secret for {}"


def redirect_showing(
    request: HttpRequest, path: str, secret: str, *, title: object, advice: object = ""
) -> HttpResponse:
    """Any page in the admin's frame can show it. It waits in the session: a flash message would be a cookie."""
    shown = {"value": secret, "title": str(title), "advice": str(advice)}
    request.session[KEY.format(path)] = encrypt(orjson.dumps(shown).decode())
    return redirect(path)


def take_secret(request: HttpRequest) -> Any:
    """What waits for this page, if anything. It is then gone."""
    waiting = request.session.pop(KEY.format(request.path), None)
    return orjson.loads(decrypt(waiting)) if waiting else None
