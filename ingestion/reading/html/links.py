"""The addresses that a page's links, images and frames lead to, and what each is to the page."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import parse_qsl, urlsplit

from ingestion.reading.addresses import as_browsers_read, clean_address, clean_fragment, picture_address
from ingestion.reading.html.embedded import Target
from ingestion.reading.html.tree import Tags
from ingestion.reading.model import PAGE, PART, REFRESH, Link

LONGEST_REFRESH = 30  # seconds; a longer wait is a session's time-out

_REFRESH = re.compile(r"""\s*(\d{0,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_OPENED_BY_SCRIPT = re.compile(
    r"""javascript:[^'"]*['"]((?:https?://|/)[^'"]+|[^'"]+\.(?:pdf|html?|docx?|php|aspx?|jsp)(?:\?[^'"]*)?)['"]""",
    re.IGNORECASE,
)
_NOT_A_DOCUMENT = re.compile(
    r"/(?:/(?:[\w-]+\.)*(?:facebook\.com/(?:share|dialog|(?:v[\d.]+/)?plugins|tr\b)|(?:twitter|x)\.com/(?:share|intent|home)"
    r"|linkedin\.com/(?:share|sharing)|whatsapp\.com/send|wa\.me/\?|(?:t|telegram)\.me/share|pinterest\.com/pin/create"
    r"|addtoany\.com|addthis\.com|googletagmanager\.com|google-analytics\.com|doubleclick\.net|google\.com/recaptcha"
    r"|googlesyndication\.com|recaptcha\.net|hcaptcha\.com|challenges\.cloudflare\.com|hotjar\.com|disqus\.com"
    r"|platform\.twitter\.com|tawk\.to|jivosite\.com|blip\.ai|vlibras\.gov\.br/app|userway\.org)"
    r"|cdn-cgi/|_Incapsula_Resource)"
)
# Framed, these are players, maps, panels and widgets: their address is content, but they are no text to follow.
_NOT_A_PART = re.compile(
    r"//(?:[\w-]+\.)*(?:youtube(?:-nocookie)?\.com|youtu\.be|vimeo\.com|dailymotion\.com|twitch\.tv|spotify\.com"
    r"|soundcloud\.com|facebook\.com|instagram\.com|twitter\.com|x\.com|tiktok\.com|linkedin\.com|flickr\.com"
    r"|openstreetmap\.org|waze\.com|arcgis\.com|mapbox\.com|powerbi\.com|zendesk\.com|intercom\.io|crisp\.chat)/"
    r"|//(?:maps|calendar|translate|accounts)\.google\.|\.google\.[\w.]+/(?:maps|calendar|forms)|bing\.com/maps"
    r"|[/.](?:video|audio)?player[/.?]|[?&]autoplay="
    r"|[/.](?:re)?captcha|[/.](?:web|live)?chat(?:bot)?[/.?]|\.(?:swf|mp[34]|webm|ogg|wav|svg|png|jpe?g|gif)(?:$|[?#])",
    re.IGNORECASE,
)
_VIEWER = re.compile(
    r"(?:viewer(?:\.html?|\.php|\.aspx)?|/gview|/viewerng/\w+|/pdf\.?js[\w./-]*|/op/(?:view|embed)\.aspx)/?$",
    re.IGNORECASE,
)
_IMAGE_CACHE_BUSTER = re.compile(r"\?(?:(?:t|ts|time|timestamp|r)=)?(?:\d{10,13}|0\.\d+)$")
_ALREADY_CLEAN = re.compile(r"(https?://[a-z\d.-]+)?(?:/[\w%-][\w%.-]*+)++/?", re.ASCII)
_ORIGIN = re.compile(r"https?://[^/?#]+")


class Addresses:
    def __init__(self, tags: Tags, url: str, charset: str) -> None:
        self._base = next((clean_address(href, url) for tag in tags["base"] if (href := tag.get("href"))), "") or url
        self._here = _document_at(url, "", "").partition("#")[0]
        origin = _ORIGIN.match(self._here if self._base == url else self._base)
        self._origin = origin[0] if origin else ""
        self._charset = charset
        self._resolved: dict[str, str] = {}  # laws link to many articles of each of a few other laws
        self._links: dict[tuple[object, ...], Link | None] = {}  # and repeat one note under many provisions

    def link(self, target: Target) -> Link | None:
        """None when the target leads to no document."""
        wherever = target[1:]
        if wherever not in self._links:
            self._links[wherever] = self._link(target)
        return self._links[wherever]

    def _link(self, target: Target) -> Link | None:
        href, _, fragment = _href(target.href).partition("#")
        is_route = fragment.startswith(("/", "!"))
        if target.is_image:
            address = self._image(target.href)
        elif href.startswith("mailto:"):
            address = href.partition("?")[0] if "@" in href.partition("?")[0] else ""
        elif href or is_route:
            address = self._absolute(href)
            if address == self._here and not is_route:
                return None
            if fragment and (address or is_route):
                address += clean_fragment(as_browsers_read(f"#{fragment}")[1:])
        else:
            return None
        if not address:
            return None
        if target.is_frame and is_part(address):
            return Link(target.text, _viewed(address), role=PART)
        return Link(target.text, address, target.is_image)

    def pages(self, targets: Iterable[Target]) -> list[Link]:
        links = (link._replace(role=PAGE) for link in map(self.link, targets) if link)
        by_address: dict[str, Link] = {}
        for link in links:
            by_address.setdefault(link.url, link)
        return list(by_address.values())

    def refreshes(self, tags: Tags) -> list[Link]:
        found = filter(None, map(_REFRESH.match, refreshes(tags, with_scripts=True)))
        targets = [Target(0, match[2].strip(), "") for match in found if int(match[1] or 0) <= LONGEST_REFRESH]
        return [link._replace(role=REFRESH) for link in map(self.link, targets) if link]

    def _absolute(self, href: str) -> str:
        address = self._resolved.get(href)
        if address is None:
            # A portal's menus hold hundreds of links, the same on all its pages.
            is_from_root = href.startswith(("/", "http://", "https://")) and self._origin
            address = _document_at(href, self._origin if is_from_root else self._base, self._charset)
            self._resolved[href] = address
        return address

    def _image(self, source: str) -> str:
        if source.startswith("data:"):
            return picture_address(source.replace(" ", "").encode())
        return source and self._absolute(_IMAGE_CACHE_BUSTER.sub("", source))


def is_part(address: str) -> bool:
    """Whether a frame at this address shows text of the page's own."""
    return address[:6] not in ("", "about:") and not (_NOT_A_PART.search(address) or _NOT_A_DOCUMENT.search(address))


def refreshes(tags: Tags, *, with_scripts: bool = False) -> list[str]:
    """What the page's refreshes say. A browser `with_scripts` ignores those inside <noscript>."""
    return [
        meta.get("content", "")
        for meta in tags["meta"]
        if meta.get("http-equiv", "").strip().lower() == "refresh"
        and not (with_scripts and any(True for _ in meta.iterancestors("noscript")))
    ]


@lru_cache(maxsize=8192)
def _document_at(href: str, base: str, charset: str) -> str:
    plain = _ALREADY_CLEAN.fullmatch(href)
    if plain and (plain[1] or _ORIGIN.fullmatch(base)):
        address = href if plain[1] else base + href
    else:
        address = clean_address(href, base, charset)
    return "" if _NOT_A_DOCUMENT.search(address) else address


def _href(href: str) -> str:
    opened = href[:1] in "jJ" and _OPENED_BY_SCRIPT.match(href)
    return opened[1] if opened else href


def _viewed(address: str) -> str:
    """The file that a viewer shows, or else the address itself."""
    parts = urlsplit(address)
    values = dict(parse_qsl(parts.query or parts.fragment))
    file = next((values[name] for name in ("file", "url", "src") if name in values), "")
    return (_VIEWER.search(parts.path) and file and clean_address(file, address)) or address
