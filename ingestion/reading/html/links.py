"""The links, images and frames left in a page's content."""

import re

from ingestion.reading.addresses import as_browsers_read, clean_address, clean_fragment, picture_address
from ingestion.reading.html.page import Page, Target
from ingestion.reading.html.tree import Tags
from ingestion.reading.model import Link

_REFRESH = re.compile(r"""\s*[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_OPENED_BY_SCRIPT = re.compile(
    r"""javascript:[^'"]*['"]((?:https?://|/)[^'"]+|[^'"]+\.(?:pdf|html?|docx?|php|aspx?|jsp)(?:\?[^'"]*)?)['"]""",
    re.IGNORECASE,
)
_NOT_A_DOCUMENT = re.compile(
    r"/(?:/(?:[\w-]+\.)*(?:facebook\.com/(?:share|dialog|plugins|tr\b)|(?:twitter|x)\.com/(?:share|intent|home)"
    r"|linkedin\.com/(?:share|sharing)|whatsapp\.com/send|wa\.me/\?|(?:t|telegram)\.me/share|pinterest\.com/pin/create"
    r"|addtoany\.com|addthis\.com|googletagmanager\.com|google-analytics\.com|doubleclick\.net|google\.com/recaptcha)"
    r"|cdn-cgi/|_Incapsula_Resource)"
)
_IMAGE_CACHE_BUSTER = re.compile(r"\?(?:(?:t|ts|time|timestamp|r)=)?(?:\d{10,13}|0\.\d+)$")


def links_of(page: Page, tags: Tags, url: str, charset: str) -> list[Link]:
    targets = [target for target in page.targets + page.options if not page.dropped[target.at]] + _redirects(tags)
    if not targets:
        return []
    base = next((clean_address(href, url) for tag in tags["base"] if (href := tag.get("href"))), "") or url
    here = clean_address(url).partition("#")[0]
    resolved: dict[str, str] = {}  # laws link to many articles of each of a few other laws
    links = []
    for target in targets:
        href, _, fragment = _href(target).partition("#")
        is_route = fragment.startswith(("/", "!"))
        if href.startswith("mailto:"):
            address = href.partition("?")[0] if "@" in href.partition("?")[0] else ""
        elif target.is_image:
            address = _image_address(target.href, base)
        elif href or is_route:
            if href not in resolved:
                resolved[href] = clean_address(href, base, charset)
            address = resolved[href] if resolved[href] != here or is_route else ""
            if fragment and (address or is_route):
                address += clean_fragment(as_browsers_read(f"#{fragment}")[1:])
        else:
            continue
        if address and not _NOT_A_DOCUMENT.search(address):
            links.append(Link(target.text, address, target.is_image))
    return list(dict.fromkeys(links))


def refreshes(tags: Tags) -> list[str]:
    return [meta.get("content", "") for meta in tags["meta"] if meta.get("http-equiv", "").lower() == "refresh"]


def _redirects(tags: Tags) -> list[Target]:
    return [Target(0, match[1].strip(), "") for match in map(_REFRESH.match, refreshes(tags)) if match]


def _href(target: Target) -> str:
    opened = _OPENED_BY_SCRIPT.match(target.href)
    return opened[1] if opened else target.href


def _image_address(source: str, base: str) -> str:
    if source.startswith("data:"):
        return picture_address(source.replace(" ", "").encode())
    return source and clean_address(_IMAGE_CACHE_BUSTER.sub("", source), base)
