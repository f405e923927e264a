"""While a page is open the browser keeps the cookies, since its scripts read and write them."""

from contextlib import suppress
from typing import TYPE_CHECKING

from monitor.net.cookies import Changes, Cookie, Cookies, host_in_jar

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext


async def lend_cookies(jar: Cookies, context: "BrowserContext") -> dict[str, Cookie]:
    """Give the browser the jar's cookies. Returns those that it then holds."""
    from playwright.async_api import Error

    for cookie in jar.all():
        with suppress(Error):  # one that the browser would not have taken from the site either
            await context.add_cookies(
                [
                    {
                        "name": cookie.name,
                        "value": (cookie.value or "").encode("latin-1").decode(errors="replace"),
                        "domain": cookie.host_or_domain,
                        "path": cookie.path,
                        "secure": cookie.secure,
                        "httpOnly": cookie.http_only,
                        "expires": cookie.expires or -1,
                    }
                ]
            )
    return await _held(context)


async def take_back_cookies(jar: Cookies, context: "BrowserContext", lent: dict[str, Cookie]) -> None:
    """Only what the page changed: other requests may have changed the jar meanwhile."""
    held = await _held(context)
    changes: Changes = {key: held.get(key) for key in lent | held if held.get(key) != lent.get(key)}
    jar.change(changes)


async def _held(context: "BrowserContext") -> dict[str, Cookie]:
    cookies = [
        Cookie(
            host_in_jar(each["domain"]),
            each["path"],
            each["name"],
            each["value"].encode(errors="replace").decode("latin-1"),
            each["secure"],
            int(each["expires"]) if each["expires"] > 0 else None,
            each["httpOnly"],
        )
        for each in await context.cookies()
    ]
    return {cookie.key: cookie for cookie in cookies}
