"""Which links of a page are worth following, and since when each has been listed."""

import re
from collections.abc import Callable, Collection
from enum import IntEnum
from fnmatch import translate
from typing import NamedTuple
from urllib.parse import unquote

from ingestion.models import Version
from ingestion.models.sources import lines_of
from ingestion.reading import Reading
from ingestion.snapshots import reading_of
from monitor.collectors.protocol import Item
from monitor.models import Connection
from monitor.net.errors import InvalidUrlError
from monitor.net.urls import host_of, normalise_url

BASELINE = 0

_MEDIA = re.compile(
    r"[^?]*\.(?:jpe?g|png|gif|svg|webp|ico|bmp|tiff?|mp[34]|avi|mov|wmv|webm|ogg|wav|css|js|woff2?|exe|msi|apk|iso)$",
    re.I,
)
_FILE = re.compile(r"\.(?:pdf|docx?|xls[xm]?|pptx?|od[tsp]|rtf|csv|txt|xml|json|zip)(?![a-z0-9.])", re.I)
_FILE_AT_THE_END = re.compile(rf"//.+/.*{_FILE.pattern}$", re.I)
_DOWNLOAD = re.compile(r"download|baixar|anexo|attachment|arquivo|\bfiles?\b|\bblobs?\b|\bpdf\b|retornarpdf", re.I)
_STATIC_PAGE = re.compile(r"[^?]*\.s?html?$", re.I)
_SITEMAP = re.compile(r"sitemap|\.xml(?:\.gz)?(?:$|\?)", re.I)


class Leads(IntEnum):
    """Where a link seems to lead. It only decides whether to follow it: the bytes say what it is."""

    PAGE = 0
    FILE = 1
    FILE_ELSEWHERE = 2
    SITEMAP = 3


class Listing(NamedTuple):
    url: str
    leads: Leads
    since: int  # the run that first saw it on this page, or BASELINE


def followable(reading: Reading, hosts: Collection[str]) -> dict[str, Leads]:
    own_sites = {host.removeprefix("www.") for host in hosts}
    found: dict[str, Leads] = {}
    for link in reading.links:
        if link.is_image:
            continue
        try:
            url = normalise_url(link.url)
        except InvalidUrlError:
            continue
        if _MEDIA.match(url):
            continue
        path = url[url.index("/", len("https://")) :]
        is_file = _FILE.search(path) or (_DOWNLOAD.search(f"{path} {link.text}") and not _STATIC_PAGE.match(path))
        if host_of(url).removeprefix("www.") not in own_sites:
            if is_file:
                found.setdefault(url, Leads.FILE_ELSEWHERE)
        elif reading.format == "feed" and _SITEMAP.search(path):
            found.setdefault(url, Leads.SITEMAP)
        else:
            found.setdefault(url, Leads.FILE if is_file else Leads.PAGE)
    return found


def names_a_file(url: str) -> bool:
    return bool(_FILE_AT_THE_END.search(url.partition("?")[0]))


def listings(item: Item, found: dict[str, Leads], hosts: Collection[str]) -> list[Listing]:
    target = item.target
    if target.baseline and target.links is None:
        return [Listing(url, leads, BASELINE) for url, leads in found.items()]
    since = {url: run_id for url, _leads, run_id in target.links or ()}
    if not found.keys() <= since.keys():
        since = dict.fromkeys(_links_in_force(item, hosts), BASELINE) | since
    return [Listing(url, leads, since.get(url, item.run.pk)) for url, leads in found.items()]


def _links_in_force(item: Item, hosts: Collection[str]) -> Collection[str]:
    """A link that was there all along, hidden by a reading rule since edited, is no news."""
    version = Version.objects.filter(document=item.target.document_id, in_force=True).first()
    return followable(reading_of(version.snapshot, item.connection.rules), hosts) if version else ()


def url_filter(connection: Connection) -> Callable[[str, Leads], bool]:
    """The parts of a sitemap are no documents to choose among, so only an exclusion applies to them."""
    include, exclude = _any_of(connection.include_patterns), _any_of(connection.exclude_patterns)
    return lambda url, leads: (not include or leads == Leads.SITEMAP or include(url)) and not (exclude and exclude(url))


def _any_of(patterns: str) -> Callable[[str], bool] | None:
    """Only * is special: ? and [ are common in addresses."""
    globs = [re.sub(r"[?\[]", r"[\g<0>]", unquote(line)) for line in lines_of(patterns)]
    if not globs:
        return None
    matcher = re.compile("|".join(translate(f"*{glob}*") for glob in globs), re.I)
    return lambda url: bool(matcher.match(unquote(url)))
