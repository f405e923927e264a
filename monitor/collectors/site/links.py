"""What a page lists: where each link seems to lead, since when it has been there, and the rules that leave it out."""

import re
from collections.abc import Callable, Collection, Iterator
from enum import IntEnum
from fnmatch import translate
from typing import NamedTuple
from urllib.parse import unquote

from django.db import models
from django.utils.translation import gettext_lazy as _

from ingestion.models import Version
from ingestion.models.sources import lines_of
from ingestion.reading import Link, Reading
from ingestion.reading.wording import ACT_NAME
from ingestion.versions.moves import refresh_of
from ingestion.versions.snapshots import reading_of
from monitor.models import Connection, Job
from monitor.net.errors import InvalidUrlError
from monitor.net.login_form import LoginForm
from monitor.net.urls import MAX_URL_LENGTH, host_of, normalise_url

BASELINE = 0
LONGEST_LABEL = 120
LAST_PAGE = 30_000  # stands for the number of a list's last page

_MEDIA = re.compile(
    r"[^?]*\.(?:jpe?g|png|gif|svg|webp|ico|bmp|tiff?|mp[34]|avi|mov|wmv|webm|ogg|wav|css|js|woff2?|exe|msi|apk|iso)$",
    re.I,
)
_FILE = re.compile(r"\.(?:pdf|docx?|xls[xm]?|pptx?|od[tsp]|rtf|csv|txt|xml|json|zip)(?![a-z0-9.])", re.I)
_FILE_AT_THE_END = re.compile(rf"//.+/.*{_FILE.pattern}$", re.I)
_DOWNLOAD = re.compile(r"download|baixar|anexo|attachment|arquivo|\bfiles?\b|\bblobs?\b|\bpdf\b|retornarpdf", re.I)
_STATIC_PAGE = re.compile(r"[^?]*\.s?html?$", re.I)
_SITEMAP = re.compile(r"sitemap|\.xml(?:\.gz)?(?:$|\?)", re.I)
_PAGE_NUMBER = re.compile(r"\W*(?:(?:ir para a )?p[áa]g(?:ina|e|\.)? ?)?(\d{1,4})\W*", re.I)
_LOGS_OUT = re.compile(r"[/=?](?:log[-_]?o(?:ut|ff)|sign[-_]?out|sair|deslogar)(?:\.\w+|/)?(?:$|[?&=])", re.I)
_TO_THE_END = re.compile(r"[úu]ltim|\blast\b|\bfim\b|»»|>>|>\|", re.I)


class Leads(IntEnum):
    """Where a link seems to lead. It only decides whether to follow it: the bytes say what it is."""

    PAGE = 0
    FILE = 1
    FILE_ELSEWHERE = 2
    SITEMAP = 3
    PART = 4  # a frame or an embedded file
    LIST_PAGE = 5
    PAGE_ELSEWHERE = 6
    MEDIA = 7
    UNSUPPORTED = 8


# A browser shows these as the same page or the same list, so they cost no depth.
SAME_PAGE = (Leads.PART, Leads.LIST_PAGE)
SAME_LEVEL = (*SAME_PAGE, Leads.SITEMAP)


class Rule(models.TextChoices):
    """Why a link is left out."""

    PATTERN = "PATTERN", _("Os padrões de endereço da fonte o deixam de fora.")
    DEPTH = "DEPTH", _("Está além da profundidade máxima da fonte.")
    LIST_PAGES = "LIST_PAGES", _("Está além das primeiras páginas da lista, as únicas que a fonte lê.")
    OTHER_HOST = "OTHER_HOST", _("É uma página de outro site. Para vigiá-la, cadastre-a como fonte.")
    MEDIA = "MEDIA", _("É imagem, áudio, vídeo ou programa.")
    UNSUPPORTED = "UNSUPPORTED", _("Não é um endereço http ou https que o DATTA possa pedir.")
    FORMER_ROOT = "FORMER_ROOT", _("Pertence à URL raiz anterior, e a atual não o lista.")
    REPLACED = "REPLACED", _("O documento passou para outro endereço, e é vigiado lá.")
    EXPIRED = "EXPIRED", _("Era um link temporário, que já foi lido e que a fonte não lista mais.")
    SESSION = "SESSION", _("É a página de login, ou o link que encerraria a sessão.")
    WAIVED = "WAIVED", _("Um curador o dispensou. Se voltar a ser lido, volta a ser vigiado.")


_NEVER_FOLLOWED = {Leads.PAGE_ELSEWHERE: Rule.OTHER_HOST, Leads.MEDIA: Rule.MEDIA, Leads.UNSUPPORTED: Rule.UNSUPPORTED}


class Listing(NamedTuple):
    url: str
    leads: Leads
    since: int = BASELINE  # the run that first saw it on this page
    label: str = ""


class Scope:
    """The rules of one source that say which links it follows."""

    def __init__(self, connection: Connection) -> None:
        self.max_depth, self.max_list_pages = connection.max_depth, connection.max_list_pages
        self.collects_files = connection.strategy == Connection.Strategy.DOWNLOAD_FILES
        self._include, self._exclude = _any_of(connection.include_patterns), _any_of(connection.exclude_patterns)
        self._login = LoginForm(connection.login_url, {}) if connection.login_url else None

    def opens(self, depth: int) -> bool:
        """Whether a page at this depth has links to follow, besides its parts."""
        return depth < self.max_depth + self.collects_files

    def rule_against(self, url: str, leads: Leads, depth: int, list_page: int = 1) -> Rule | None:
        """`depth` is that of the page that holds the link, and `list_page` the number of the list's page."""
        if rule := _NEVER_FOLLOWED.get(leads):
            return rule
        if self._login and self._login.covers(url) and (_LOGS_OUT.search(url) or self._login.is_at(url)):
            return Rule.SESSION
        if self.max_list_pages and list_page > self.max_list_pages:
            return Rule.LIST_PAGES
        if leads not in SAME_PAGE and not self.opens(depth + (self.collects_files and leads == Leads.PAGE)):
            return Rule.DEPTH
        # Frames, list pages and sitemaps belong to a page already included, so only exclusions apply to them.
        is_included = not self._include or leads in SAME_LEVEL or self._include(url)
        return None if is_included and not self.excludes(url) else Rule.PATTERN

    def excludes(self, url: str) -> bool:
        return bool(self._exclude and self._exclude(url))


def links_of(reading: Reading, page_url: str, hosts: Collection[str]) -> dict[str, Listing]:
    own_sites = {host.removeprefix("www.") for host in hosts}
    found: dict[str, Listing] = {}
    spellings: dict[str, str] = {}  # a cache, since a law may link hundreds of times to the same few
    for link in _listed_links(reading):
        address = link.url.partition("#")[0]
        if address not in spellings:
            spellings[address] = normalised(address)
        url = spellings[address] or address[:MAX_URL_LENGTH]
        label, known = link.text[:LONGEST_LABEL], found.get(url)
        if known is None or (link.role and known.leads not in SAME_PAGE):
            leads = _leads(link, url, reading, page_url, own_sites) if spellings[address] else Leads.UNSUPPORTED
            found[url] = Listing(url, leads, BASELINE, label)
        elif not known.label or (known.leads == Leads.LIST_PAGE and _PAGE_NUMBER.fullmatch(label)):
            found[url] = known._replace(label=label)
    return found


def list_page_after(current: int, label: str) -> int:
    """The number of the page that a pager's link leads to."""
    if numbered := _PAGE_NUMBER.fullmatch(label):
        return int(numbered[1])
    return LAST_PAGE if _TO_THE_END.search(label) else current + 1


def names_a_file(url: str) -> bool:
    return bool(_FILE_AT_THE_END.search(url.partition("?")[0]))


def hosts_of(job: Job) -> set[str]:
    hosts = {host_of(job.connection.url), host_of(job.target.address)}
    if job.target.url == job.connection.url:
        hosts.add(host_of(job.final_url))
    return hosts


def listings(job: Job, reading: Reading) -> list[Listing]:
    target = job.target
    found = links_of(reading, job.final_url, hosts_of(job))
    if target.baseline and target.links is None:
        return list(found.values())
    since = {url: run_id for url, _leads, run_id, *_label in (*(target.links or ()), *(target.parts or ()))}
    if not found.keys() <= since.keys():
        since = dict.fromkeys(_there_all_along(job, reading, found), BASELINE) | since
    return [listing._replace(since=since.get(url, job.run.pk)) for url, listing in found.items()]


def _there_all_along(job: Job, reading: Reading, found: dict[str, Listing]) -> Collection[str]:
    """The links that the page already had, and that only an edited rule or a better reader now shows."""
    target = job.target
    if version := Version.objects.filter(document=target.document_id, in_force=True).first():
        before = reading_of(version.snapshot, job.connection.rules)
        return found if refresh_of(before) else links_of(before, job.final_url, hosts_of(job))
    if target.sha256 == job.sha256:
        return found
    if target.links is None or target.parts is not None:
        return ()
    # An earlier release read it last, and did not see frames, meta refreshes or files beside the content.
    in_the_content = {normalised(link.url) for link in reading.links if not link.role}
    was_a_redirect = len(target.links) <= 1 and job.final_url != target.final_url != ""
    return found if was_a_redirect else found.keys() - in_the_content


def _listed_links(reading: Reading) -> Iterator[Link]:
    """The links of the content and of the pager, and links beside the content that name an act's file."""
    beside = (link for link in reading.aside_links if _FILE.search(link.url) and ACT_NAME.match(link.text))
    for link in (*reading.links, *reading.pages, *beside):
        if not link.is_image and not link.url.startswith(("mailto:", "#")):
            yield link


def normalised(address: str) -> str:
    try:
        return normalise_url(address)
    except InvalidUrlError:
        return ""


def _leads(link: Link, url: str, reading: Reading, page_url: str, own_sites: Collection[str]) -> Leads:
    if _MEDIA.match(url):
        return Leads.MEDIA
    is_elsewhere = host_of(url).removeprefix("www.") not in own_sites
    if link in reading.pages:
        return Leads.PAGE_ELSEWHERE if is_elsewhere else Leads.LIST_PAGE
    if link.role or _is_the_promised_file(url, page_url):
        return Leads.PART
    path = url[url.index("/", len("https://")) :]
    is_file = _FILE.search(path) or (_DOWNLOAD.search(f"{path} {link.text}") and not _STATIC_PAGE.match(path))
    if is_elsewhere:
        return Leads.FILE_ELSEWHERE if is_file else Leads.PAGE_ELSEWHERE
    if reading.format == "feed" and _SITEMAP.search(path):
        return Leads.SITEMAP
    return Leads.FILE if is_file else Leads.PAGE


def _is_the_promised_file(url: str, page_url: str) -> bool:
    """Some sites answer a file's address with a page that has a button to download it."""
    return names_a_file(page_url) and url != page_url and f"/{page_url.partition('?')[0].rpartition('/')[2]}" in url


def _any_of(patterns: str) -> Callable[[str], bool] | None:
    """Only * is special: ? and [ are common in addresses."""
    globs = [re.sub(r"[?\[]", r"[\g<0>]", unquote(line)) for line in lines_of(patterns)]
    if not globs:
        return None
    matcher = re.compile("|".join(translate(f"*{glob}*") for glob in globs), re.I)
    return lambda url: bool(matcher.match(unquote(url)))
