"""What one fetched page of a site holds: its links, and its document if it is one."""

from collections.abc import Sequence
from functools import partial

from django.utils.translation import gettext as _

from ingestion.db.compression import pack, unpack
from ingestion.reading import Reading, impostor_reason, is_empty_shell, read
from ingestion.versions.moves import own_name
from monitor.collectors.protocol import CollectorError, ParsedDocument, ParsedPage
from monitor.collectors.site import succession
from monitor.collectors.site.crawl import DROPPED_UNREAD
from monitor.collectors.site.landings import wrong_landing
from monitor.collectors.site.links import SAME_PAGE, Leads, Listing, listings, names_a_file
from monitor.collectors.site.rotation import rotated_links
from monitor.collectors.site.walk import Place
from monitor.models import Job, Problem, Target

PAGE_FORMATS = ("html", "feed")
MESSAGE_FORMATS = ("txt", "json", "xml", "unknown")  # what a server may word an error in


def parse_page(job: Job, *, pages_are_documents: bool) -> ParsedPage:
    target, leads = job.target, Place.of(job.target.hint).leads
    reading = read(job.body, job.final_url, content_type=job.content_type, rules=job.connection.rules)
    listed = listings(job, reading) if reading.format in PAGE_FORMATS else []
    if leads == Leads.LIST_PAGE and not target.document_id and _repeats_the_first_page(job, listed):
        return ParsedPage(links=[], parts=[])
    if reason := wrong_landing(job, reading):
        raise CollectorError(reason, Problem.LANDING)
    parsed = ParsedPage(
        links=[link for link in listed if link.leads not in SAME_PAGE and leads != Leads.FILE_ELSEWHERE],
        parts=[link for link in listed if link.leads in SAME_PAGE and _belongs(link, leads)],
        masked_sha256=reading.masked_sha256,
    )
    if _is_a_document(target, leads, reading, pages_are_documents):
        _add_document(parsed, job, reading, listed)
    elif reason := _why_not_the_page(job, reading, listed):
        raise CollectorError(reason, Problem.EMPTY_SHELL if is_empty_shell(reading) else Problem.IMPOSTOR)
    else:
        parsed.packed_reading = pack(reading.to_bytes())
    return parsed


def _is_a_document(target: Target, leads: Leads, reading: Reading, pages_are_documents: bool) -> bool:
    if target.document_id or target.old_revision_id or (pages_are_documents and leads != Leads.FILE_ELSEWHERE):
        return True
    if reading.format in MESSAGE_FORMATS and target.packed_reading is not None and target.links:
        return any(provision.article for provision in reading.provisions)
    return reading.format not in PAGE_FORMATS


def _add_document(parsed: ParsedPage, job: Job, reading: Reading, listed: Sequence[Listing]) -> None:
    target = job.target
    if (
        DROPPED_UNREAD in target.hint
        and not job.run.is_reconciliation
        and (other := succession.duplicate_of(job, reading))
    ):
        parsed.writes.append(lambda: Target.objects.filter(pk=target.pk).update(replaced_by=other))
        parsed.writes.append(lambda: setattr(target, "varies", succession.token_shown_by(other, job)))
        return
    if older := succession.older_revision_shown(job, reading):
        parsed.writes.append(lambda: setattr(target, "old_revision_id", older))
        return
    predecessor = None if target.document_id else succession.predecessor(job, reading)
    parsed.document = ParsedDocument(
        succession.document_key(job),
        reading,
        key_is_a_guess=True,
        predecessor=predecessor,
        replaces_a_page=target.packed_reading is not None and reading.format not in PAGE_FORMATS,
        rotated_links=partial(rotated_links, job, listed, predecessor),
    )


def _belongs(part: Listing, page_leads: Leads) -> bool:
    """Of a page on another site, only an embedded file is followed: it may be the file that was linked."""
    return page_leads != Leads.FILE_ELSEWHERE or (part.leads == Leads.PART and names_a_file(part.url))


def _repeats_the_first_page(job: Job, listed: Sequence[Listing]) -> bool:
    """Pagers give a list's first page a second address, such as ?page=1."""
    page = job.target
    while (place := Place.of(page.hint)).leads == Leads.LIST_PAGE:
        if place.list_page > 3 and page is job.target:
            return False
        earlier = Target.objects.filter(pk=place.page or 0, pk__lt=page.pk).only("hint", "links").first()
        if earlier is None:
            return False
        page = earlier
    links, first = [link for link in listed if link.leads not in SAME_PAGE], [Listing(*row) for row in page.links or ()]
    ours, theirs = ([(link.label, own_name(link.url)) for link in side] for side in (links, first))
    return bool(ours) and ours == theirs


def _why_not_the_page(job: Job, reading: Reading, listed: Sequence[Listing]) -> str | None:
    """Why this looks like a block or error page. For lists, which have no version to be compared with."""
    target = job.target
    if reading.incomplete:
        return reading.incomplete
    if reading.format not in PAGE_FORMATS:
        return _("No lugar da página veio outra coisa, talvez uma mensagem de erro.")
    has_parts = any(link.leads == Leads.PART for link in listed)
    if target.url != job.connection.url and names_a_file(target.address) and reading.format == "html":
        return None if has_parts else _("O link promete um arquivo, mas veio uma página.")
    files = {own_name(link.url) for link in listed if names_a_file(link.url)}
    if files and (not target.links or not files.isdisjoint(own_name(row[0]) for row in target.links)):
        return None
    last = target.packed_reading
    return impostor_reason(reading, Reading.from_bytes(unpack(last)) if last else None, job.final_url)
