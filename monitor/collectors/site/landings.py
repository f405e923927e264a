"""Whether a redirect led to the document, or to where a site sends whatever it cannot find."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from django.db.models import Q
from django.utils.translation import gettext as _

from ingestion.db.compression import unpack
from ingestion.reading import Reading
from ingestion.reading.addresses import clean_address, lasting_address
from ingestion.versions.moves import differing_parts, own_name, refresh_of, resembles, shape
from ingestion.versions.recording import histories
from ingestion.versions.snapshots import reading_of
from monitor.collectors.site.rotation import known_variations
from monitor.collectors.site.walk import Place
from monitor.models import Job, Target, Wait
from monitor.models.work import ADDRESS

_FRONT_PAGE = re.compile(r"/(?:index|default|home|in[ií]cio|main)(?:\.\w+)?$")
_HOME = re.compile(r"(?:/(?:pt[-_]?br|pt|portal|site|web|guest|home|principal|p[aá]ginas?(?:-inicial)?|pages))*")
_SAYS_NOTHING_OF_THE_PAGE = re.compile(r"(?:err\w*|msg|mensagem|status|lang\w*|idioma|code|404|not_?found)(?:=|$)")
_WORD = re.compile(r"[^\W\d]{4,}")


class MustWaitError(Exception):
    """The page can be judged only after other requests, which may land in the same place or on its document."""

    def __init__(self, awaited: Wait = Wait.WAVE) -> None:
        super().__init__()
        self.awaited = awaited


def wrong_landing(job: Job, reading: Reading) -> str | None:
    """Why the redirect did not lead to the document, or None if it did. Raises MustWaitError."""
    target, asked = job.target, job.target.address
    if job.final_url == asked:
        return None
    is_root = target.url == job.connection.url
    (site, path), (landed_site, landed_path) = _place(asked), _place(job.final_url, asked)
    # The same path on another site is a move, except that every site has a home page.
    if path == landed_path and (site == landed_site or not (is_root and _HOME.fullmatch(path))):
        return None
    if not is_root and (reason := _home_landing(asked, job.final_url) or _index_landing(job)):
        return reason
    if target.sha256 and _place(target.final_url, asked) == _place(job.final_url, asked):
        return None  # it led there when it was last read
    before = _last_reading(job)
    if before and before.fingerprint == reading.fingerprint:
        return None
    if before is None and is_root:
        return first_landing(asked, job.final_url)
    if not (before and _is_the_same_page(before, reading)):
        if reason := _home_landing(asked, job.final_url) or _folder_landing(asked, job.final_url):
            return reason
        if before and _is_a_list(before) and not _shares_words(before.title, reading.title):
            return _("O endereço agora redireciona para %(url)s, que não é a mesma lista.") % {"url": job.final_url}
    return (
        None if is_root or own_name(asked) == own_name(job.final_url) != "" else _shared_landing(job, reading, before)
    )


def first_landing(root: str, landed: str) -> str | None:
    """For a root never read, only its own site's home page is wrong: a section may have moved to a host of its own."""
    return _home_landing(root, landed) if _place(root)[0] == _place(landed)[0] else None


def _home_landing(asked: str, landed: str) -> str | None:
    if _HOME.fullmatch(_place(landed, asked)[1]) and not _HOME.fullmatch(_place(asked)[1]):
        return _("O endereço redireciona para a página inicial (%(url)s).") % {"url": landed}
    return None


def _index_landing(job: Job) -> str | None:
    if _HOME.fullmatch(_place(job.target.address)[1]):
        return None
    pages = job.connection.targets.filter(Q(url=job.connection.url) | Q(pk=Place.of(job.target.hint).page or 0))
    indexes = {_place(url) for urls in pages.values_list("url", "final_url") for url in urls if url}
    if _place(job.final_url, job.target.address) in indexes:
        return _("O endereço redireciona para a lista que o aponta (%(url)s).") % {"url": job.final_url}
    return None


def _folder_landing(asked: str, landed: str) -> str | None:
    (host, path), (landed_host, folder) = _place(asked), _place(landed, asked)
    if host == landed_host and path.startswith(f"{folder}/") and own_name(asked) != own_name(landed):
        return _("O endereço redireciona para a seção em que ficava (%(url)s).") % {"url": landed}
    return None


def _shared_landing(job: Job, reading: Reading, before: Reading | None) -> str | None:
    if job.waits_for < Wait.WAVE:
        raise MustWaitError
    asked, variations = job.target.address, known_variations(job)
    others = [(url, document) for url, document in _landing_with(job) if not _is_one_link(url, asked, variations)]
    if before is not None and job.target.document_id:
        is_shared = any(document != job.target.document_id and url != job.final_url for url, document in others)
        is_shared = is_shared or any(document not in (None, job.target.document_id) for _url, document in others)
    else:
        # An act or a file often has two addresses, one of them short.
        is_a_document = reading.format != "html" or any(provision.article for provision in reading.provisions)
        # A known document of the same name that redirects here too is this one, before it moved.
        strangers = [url for url, document in others if not (document and own_name(url) == own_name(asked) != "")]
        is_shared = sum(url != job.final_url for url in strangers) > is_a_document
    if is_shared:
        return _("Vários endereços redirecionam para uma mesma página (%(url)s).") % {"url": job.final_url}
    return None


def _is_one_link(one: str, other: str, variations: set[str]) -> bool:
    """Whether they are one address, or one named file under two tokens."""
    is_named_alike = own_name(one) == own_name(other) != "" and shape(one) == shape(other)
    is_a_token = lasting_address(one) == lasting_address(other) or differing_parts(one, other) in variations
    return one == other or (is_named_alike and is_a_token)


def _landing_with(job: Job) -> Iterator[tuple[str, int | None]]:
    """The addresses whose last answer came from the same place, each with its document."""
    path, place = job.final_url.partition("?")[0], _place(job.final_url, job.target.address)
    fields = ("url", "hint", "document", "final_url")
    jobs = job.run.jobs.filter(final_url__startswith=path)
    settled = Target.objects.filter(connection=job.connection, replaced_by=None, final_url__startswith=path)
    # The jobs first: one that ends between the two queries is then found by the second.
    rows = [*jobs.values_list(*(f"target__{name}" for name in fields[:3]), "final_url"), *settled.values_list(*fields)]
    by_address = {hint.get(ADDRESS, url): (document, landed) for url, hint, document, landed in rows}
    return ((url, document) for url, (document, landed) in by_address.items() if _place(landed, url) == place)


def _place(url: str, asked: str = "") -> tuple[str, str]:
    """The site and the page, without differences of spelling or parameters that echo the address asked for."""
    parts = urlsplit(lasting_address(clean_address(url)))
    came_from = unquote(urlsplit(asked).path).strip("/")
    pairs = [unquote(pair) for pair in parts.query.split("&") if pair and not _SAYS_NOTHING_OF_THE_PAGE.match(pair)]
    query = "&".join(sorted(pair for pair in pairs if not (came_from and f"/{came_from}" in pair)))
    path = _FRONT_PAGE.sub("", unquote(parts.path).casefold().rstrip("/"))
    return parts.netloc.removeprefix("www."), f"{path}?{query}" if query else path


def _last_reading(job: Job) -> Reading | None:
    target = job.target
    reading: Reading | None
    if target.document_id and (latest := histories([target.document_id])[target.document_id].latest):
        reading = reading_of(latest.snapshot, job.connection.rules)
    else:
        reading = Reading.from_bytes(unpack(target.packed_reading)) if target.packed_reading else None
    return reading if reading and not refresh_of(reading) else None


def _is_the_same_page(before: Reading, now: Reading) -> bool:
    """Sharing a few links is not enough, since a home page may show the latest entries of a list."""
    labels, labels_now = ({link.text for link in reading.links if link.text} for reading in (before, now))
    keeps_its_links = len(labels & labels_now) * 2 > max(len(labels), len(labels_now))
    return resembles(before, now) or keeps_its_links or (before.title == now.title != "" and _is_a_list(now))


def _is_a_list(reading: Reading) -> bool:
    has_articles = any(provision.article for provision in reading.provisions)
    return not has_articles and len(reading.links) * 2 >= len(reading.provisions) and bool(reading.links)


def _shares_words(one: str, other: str) -> bool:
    return not set(_WORD.findall(one.casefold())).isdisjoint(_WORD.findall(other.casefold()))
