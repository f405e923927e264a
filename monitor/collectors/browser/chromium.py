"""A Chromium that can reach no network by itself."""

import logging
import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from monitor.collectors.protocol import CollectorError
from monitor.models import Problem
from monitor.net.errors import FetchError

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserType

logger = logging.getLogger(__name__)

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome")
DISABLED_FEATURES = (
    *("WebRtcHideLocalIpsWithMdns", "MediaRouter"),  # they speak to the local network by multicast
    # This list replaces Playwright's own, so it repeats the features that would alter a request.
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "AvoidCorsURLLoaderRestartOnRedirect"),
)
FLAGS = (
    # Nothing resolves, literal addresses included, and all traffic is bound for a proxy that therefore does not exist.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    # WebRTC would send UDP around both. The full browser and the headless shell name the switch differently.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    f"--disable-features={','.join(DISABLED_FEATURES)}",
    "--js-flags=--max-old-space-size=512",
)


def find_chromium() -> str:
    if not find_spec("playwright"):
        message = _("Renderizar em navegador exige o Playwright: instale o DATTA com o extra “browser”.")
    elif path := next(filter(None, map(shutil.which, PROGRAMS)), None):
        return path
    else:
        message = _("Renderizar em navegador exige o Chromium, que não está no PATH.")
    raise CollectorError(message, Problem.INTERNAL)


@asynccontextmanager
async def running(path: str) -> AsyncIterator["Browser"]:
    """A new browser each time, so that no source sees another's cookies. Stopping Playwright ends it."""
    from playwright.async_api import Error, async_playwright

    with tempfile.TemporaryDirectory(prefix="datta-browser-", ignore_cleanup_errors=True) as home:
        async with async_playwright() as playwright:
            browser = await _launch(playwright.chromium, path, home)
            try:
                yield browser
            except Error as error:
                logger.warning("The browser failed: %s", error.message)
                raise FetchError(_("O navegador não conseguiu exibir a página."), transient=True) from error


async def _launch(chromium: "BrowserType", path: str, home: str) -> "Browser":
    from playwright.async_api import Error

    environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": home}  # and none of DATTA's secrets
    launch = partial(chromium.launch, executable_path=path, args=FLAGS, env={**environment})
    # Chromium's sandbox refuses root, and many containers refuse it.
    for sandbox in (True, False) if os.geteuid() else (False,):
        try:
            return await launch(chromium_sandbox=sandbox)
        except Error as error:
            logger.warning("Chromium did not start (sandbox: %s): %s", sandbox, error.message)
    raise CollectorError(_("O Chromium não iniciou. Veja o log."), Problem.INTERNAL)
