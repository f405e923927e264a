"""Opening one page, waiting until it is drawn, and taking its markup."""

import asyncio
import contextlib
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.translation import gettext as _
from urllib3 import HTTPHeaderDict

from ingestion.reading import read
from monitor.collectors.browser.chromium import running
from monitor.collectors.browser.cookies import lend_cookies, take_back_cookies
from monitor.collectors.browser.relay import Relay, incomplete
from monitor.net.errors import FetchError, TooLargeError
from monitor.net.messages import Response
from monitor.net.urls import normalise_url

if TYPE_CHECKING:
    from playwright.async_api import Browser, Error, Page, Request

POLL_SECONDS = 0.1
QUIET_SECONDS = 1.0  # with no request and no change in the markup, a page is drawn
PATIENT_SECONDS = 5.0  # with no request, for a page whose scripts have drawn nothing yet, or never stop
SHORTEST_CONTENT = 200  # characters; less may be only the page's own error message


async def render(chromium: str, relay: Relay, seconds: float) -> Response:
    async with running(chromium) as browser, asyncio.timeout(seconds):
        page = await _open(browser, relay)
        lent = await lend_cookies(relay.page.cookies, page.context)
        await page.goto(relay.page.url, wait_until="commit", timeout=0)
        body = await _when_drawn(page, relay)
        url = normalise_url(page.url)
        await take_back_cookies(relay.page.cookies, page.context, lent)
    if relay.doubt and not _adds_content(relay.page, body):
        raise relay.doubt
    headers = HTTPHeaderDict(relay.page.headers)
    for name in ("ETag", "Last-Modified", "Content-Length", "Content-Encoding"):
        headers.discard(name)
    headers["Content-Type"] = "text/html; charset=utf-8"
    return replace(relay.page, url=url, headers=headers, body=body)


async def _open(browser: "Browser", relay: Relay) -> "Page":
    from playwright.async_api import Error

    # Intercepting for the whole browser also catches redirects, frames, pop-ups and workers.
    session = await browser.new_browser_cdp_session()

    async def answer(event: dict[str, Any]) -> None:
        with contextlib.suppress(Error):  # the page no longer wants it
            await session.send(*await relay.command_for(event))

    session.on("Fetch.requestPaused", answer)
    await session.send("Fetch.enable")
    page = await browser.new_page(
        accept_downloads=False, service_workers="block", locale="pt-BR", timezone_id=settings.TIME_ZONE
    )
    page.on("requestfailed", lambda request: _note_rejection(request, relay))
    page.on("pageerror", lambda error: _note_script_error(error, relay))
    page.on("crash", lambda _page: relay.fail(FetchError(_("A página derrubou o navegador."))))
    return page


def _note_rejection(request: "Request", relay: Relay) -> None:
    """The browser may reject an answer that arrived well, as it does across origins."""
    is_data = request.resource_type in ("xhr", "fetch") and request.url.startswith("http")
    if is_data and request.failure != "net::ERR_ABORTED":
        relay.doubt = relay.doubt or incomplete(request.url, request.failure or "")


def _note_script_error(error: "Error", relay: Relay) -> None:
    """A firewall's page in the place of data comes with status 200."""
    if "SyntaxError" in (error.name or "") and "JSON" in error.message:
        relay.fail(FetchError(_("A página pode estar incompleta: os dados que ela pediu não vieram em JSON.")))


async def _when_drawn(page: "Page", relay: Relay) -> bytes:
    body, changed_at = b"", time.monotonic()
    while True:
        await asyncio.sleep(POLL_SECONDS)
        if relay.quiet_seconds and (latest := await _markup(page)) != body:
            body, changed_at = latest, time.monotonic()
        if relay.failure:
            raise relay.failure
        is_still = min(relay.quiet_seconds, time.monotonic() - changed_at) >= QUIET_SECONDS
        if body and (relay.quiet_seconds >= PATIENT_SECONDS or (is_still and _adds_content(relay.page, body))):
            return body


async def _markup(page: "Page") -> bytes:
    from playwright.async_api import Error

    try:
        markup = await page.content()
    except Error:
        if page.is_closed():
            raise
        return b""  # between two documents
    if len(markup) > settings.DATTA_MAX_DOWNLOAD_BYTES:
        raise TooLargeError(_("A página desenhada passa do limite de tamanho de um download."))
    # ASCII reads the same whatever charset the page declares or the source imposes.
    return markup.encode("ascii", "xmlcharrefreplace")


def _adds_content(plain: Response, body: bytes) -> bool:
    before, after = read(plain.body, plain.url), read(body, plain.url)
    new_articles = {provision.article for provision in after.provisions} - {None}
    new_articles -= {provision.article for provision in before.provisions}
    has_grown = len(after.text) - len(before.text) >= SHORTEST_CONTENT
    return bool(set(after.links) - set(before.links) or new_articles or has_grown)
