"""Pages that JavaScript draws. Chromium runs their scripts, and DATTA makes every request on its behalf."""

import asyncio
import threading

from django.conf import settings
from django.utils.translation import gettext as _

from ingestion.reading.files import sniff
from monitor.collectors.browser.chromium import find_chromium
from monitor.collectors.browser.relay import Relay
from monitor.collectors.browser.rendering import render
from monitor.models import Connection
from monitor.net.errors import DeadlineError, HostBusyError
from monitor.net.messages import Response

MOST_BROWSERS = 2  # in one process
LONGEST_QUEUE = 30.0  # seconds; the page would be stale by then
TRY_AGAIN_IN = 5.0

_browsers = threading.BoundedSemaphore(MOST_BROWSERS)


def check_rendering(connection: Connection) -> None:
    """Raise ValueError or CollectorError if the source asks for a browser that it cannot have."""
    if not connection.render_in_browser:
        return
    if connection.strategy == Connection.Strategy.API_CURSOR:
        raise ValueError(_("Uma API não é renderizada em navegador."))
    find_chromium()


def as_shown(connection: Connection, response: Response) -> Response:
    """The page after its scripts ran, if the source asks for that; a file or an error comes back untouched.

    A rendered page has no validators, since its data changes without it. Raises as `SourceClient` does.
    """
    if not connection.render_in_browser or response.status not in (200, 203) or sniff(response.body) != "html":
        return response
    chromium = find_chromium()
    if not _browsers.acquire(timeout=LONGEST_QUEUE):
        raise HostBusyError(TRY_AGAIN_IN, paused=False, refusals=0)
    try:
        with Relay(connection, response) as relay:
            return asyncio.run(render(chromium, relay, settings.DATTA_FETCH_TIMEOUT))
    except TimeoutError:
        message = _("A página não terminou de carregar no navegador em %(seconds)g s.")
        raise DeadlineError(message % {"seconds": settings.DATTA_FETCH_TIMEOUT}) from None
    finally:
        _browsers.release()
