"""Giving each page its document: the one that its address had, one that it takes over, or a new one."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ingestion.models import Document
from ingestion.reading.addresses import lasting_address
from ingestion.versions.moves import own_name
from ingestion.versions.recording import document_ids_across
from monitor.collectors.protocol import ParsedDocument, Predecessor
from monitor.engine.ingest.interpreting import KEY_SUFFIX, ComparedPage, has_key
from monitor.models import Job, Target


class KnownAddress(NamedTuple):
    """An address that has a document."""

    url: str
    final_url: str
    document_url: str
    sha256: str


def attach_documents(pages: Sequence[ComparedPage]) -> None:
    lacking = [
        (page.job, found) for page in pages if (found := page.parsed.document) and not _has_a_document(page, found)
    ]
    ids = document_ids_across({_key(job, found.key): job.permanent_url for job, found in reversed(lacking)})
    addresses = _known_addresses([ids[_key(job, found.key)] for job, found in lacking if found.key_is_a_guess], lacking)
    for job, found in lacking:
        document_id = ids[_key(job, found.key)]
        others = addresses[document_id] if found.key_is_a_guess else []
        if others and not any(_is_another_address_of(known, job) for known in others):
            [document_id] = document_ids_across({_key(job, _own_key(found, job)): job.permanent_url}).values()
        else:
            others.append(KnownAddress(job.target.address, job.final_url, job.permanent_url, job.sha256))
        job.target.document_id = document_id


def without_former_addresses(pages: Sequence[ComparedPage]) -> list[ComparedPage]:
    """Leave out each address whose document another of these pages has just taken over, so it is told only once."""
    taken = {
        found.predecessor.target.pk
        for page in pages
        if (found := page.parsed.document) and found.predecessor and not found.predecessor.still_shows
        if found.predecessor.target.document_id == page.job.target.document_id
    }
    for page in pages:
        if page.job.target_id in taken:
            page.job.target.document_id, page.aside_check = None, None
    return [page for page in pages if page.job.target_id not in taken]


def has_other_addresses(job: Job) -> bool:
    target = job.target
    return job.connection.targets.filter(document=target.document_id, misses=0).exclude(pk=target.pk).exists()


def _has_a_document(page: ComparedPage, found: ParsedDocument) -> bool:
    """A document follows a permanent redirect, unless another of its addresses still serves it."""
    job = page.job
    if page.history is None:
        return False
    document = page.history.document
    if found.predecessor:
        if page.impostor or not _take_over(found.predecessor, job, document):
            return False
    elif page.impostor:
        return True
    elif not has_key(document, found.key) and has_other_addresses(job):
        has_moved = job.permanent_url != job.target.address and own_name(job.permanent_url) == own_name(document.url)
        if not has_moved:
            return False
    _readdress(document, page, found)
    return True


def _take_over(predecessor: Predecessor, job: Job, document: Document) -> bool:
    """False if another new address got there first."""
    former = Target.objects.filter(pk=predecessor.target.pk, document=document)
    if predecessor.still_shows:
        taken = former.update(document=None, old_revision=predecessor.still_shows)
    else:
        taken = former.update(document=None, replaced_by=job.target, **Target.NO_VALIDATORS)
    if taken:
        job.target.document_id, job.target.old_revision_id, job.target.varies = document.pk, None, predecessor.varies
    return bool(taken)


def _readdress(document: Document, page: ComparedPage, found: ParsedDocument) -> None:
    assert page.history
    assert page.comparer
    job, values = page.job, {}
    if not has_key(document, found.key):
        is_taken = Document.objects.filter(source_id=document.source_id, key=found.key).exists()
        if not is_taken or found.key_is_a_guess:
            values["key"] = _own_key(found, job) if is_taken else found.key
    # If the text changed too, the address is updated later, when the new version comes into force.
    if document.url != job.permanent_url and page.comparer.is_same_as(page.history.accepted):
        values["url"] = job.permanent_url
    if values:
        Document.objects.filter(pk=document.pk).update(**values)


def _known_addresses(
    document_ids: Sequence[int], lacking: Sequence[tuple[Job, ParsedDocument]]
) -> defaultdict[int, list[KnownAddress]]:
    addresses = defaultdict(list)
    others = Target.objects.filter(document__in=document_ids).exclude(pk__in=[job.target_id for job, _found in lacking])
    for document_id, *known in others.values_list("document", "url", "final_url", "document__url", "sha256"):
        addresses[document_id].append(KnownAddress(*known))
    return addresses


def _is_another_address_of(known: KnownAddress, job: Job) -> bool:
    """Both lead to one place, or they differ only in a token and gave the same bytes."""
    places = {url.partition("://")[2] for url in (known.url, known.final_url, known.document_url)}
    if not places.isdisjoint(url.partition("://")[2] for url in (job.final_url, job.permanent_url)):
        return True
    return known.sha256 == job.sha256 and lasting_address(known.url) == lasting_address(job.target.address)


def _key(job: Job, key: str) -> tuple[int, str]:
    return job.run.connection_id, key


def _own_key(found: ParsedDocument, job: Job) -> str:
    return f"{found.key}{KEY_SUFFIX}{job.target_id}"
