"""Storing a sync's pages. Version, change, outbox row and new validators commit together or not at all."""

from collections.abc import Sequence

from audit import log
from ingestion.db.rows import update_rows
from ingestion.models import Change
from ingestion.versions.recording import Sighting, record_across
from ingestion.versions.snapshots import reading_of
from monitor.collectors import outbox
from monitor.engine.ingest import block_pages, impostors
from monitor.engine.ingest.identities import attach_documents, has_other_addresses, without_former_addresses
from monitor.engine.ingest.interpreting import ComparedPage
from monitor.engine.ingest.minor.recording import record_minor
from monitor.engine.runs import results
from monitor.engine.runs.results import JobResult
from monitor.engine.runs.settling import settle
from monitor.models import Outcome, Run
from monitor.models.work import MISSES_TO_REMOVE, SEEMS_EXPIRED

IMPOSTOR_SYNCS_TO_ASK = 3


def store(pages: Sequence[ComparedPage]) -> None:
    if not pages:
        return
    rules = {page.job.run.connection_id: page.job.connection.rules for page in pages}
    holding = outbox.holding(list(rules))
    sighted = [page for page in pages if _is_a_sighting(page)]
    attach_documents(sighted)
    sighted = without_former_addresses(sighted)
    sightings = {page.job: _sighting(page, hold=page.job.run.connection_id in holding) for page in sighted}
    record_across(rules, [*filter(None, map(_earlier_text, sighted)), *sightings.values()])
    block_pages.keep(page.block_page for page in pages if page.block_page)
    learnt = record_minor([(page.aside_check, sightings.get(page.job)) for page in pages if page.aside_check])
    ended: list[JobResult] = []
    found: list[tuple[Run, Change]] = []
    for page in sorted(pages, key=lambda page: page.job.run_id):
        sighting = sightings.get(page.job)
        changes = [sighting.change] if sighting and sighting.change else []
        changes += page.parsed.save()
        ended.append(_result(page, sighting, changes))
        found += [(page.job.run, change) for change in changes]
    save_links(pages)
    settle(ended)
    outbox.announce(found, holding)
    log.append(learnt)


def save_links(pages: Sequence[ComparedPage]) -> None:
    changed = []
    for page in pages:
        parsed, target = page.parsed, page.job.target
        listed = parsed.links, parsed.parts, parsed.packed_reading
        if parsed.links is not None and listed != (target.links, target.parts, target.packed_reading):
            target.links, target.parts, target.packed_reading = listed
            changed.append(target)
    update_rows(changed, ["links", "parts", "packed_reading"])


def _is_a_sighting(page: ComparedPage) -> bool:
    """Whether the page goes into its document's history. Also updates the target's counts that decide this."""
    target = page.job.target
    if page.result or (SEEMS_EXPIRED in target.hint and (page.job.is_missing or page.impostor)):
        return False
    if page.job.is_missing:
        target.forget_validators()
        if target.misses + 1 < MISSES_TO_REMOVE:
            return False
        if has_other_addresses(page.job):
            target.document_id, target.dead = None, True
        return bool(target.document_id)
    if page.impostor and page.reading:
        target.forget_validators()
        mark = impostors.mark(page.reading)
        target.impostor_syncs = target.impostor_syncs + 1 if target.impostor == mark else 1
        target.impostor = mark
        # A suspected block page at a known document's new address must not become a document of its own.
        is_a_move = page.parsed.document and page.parsed.document.predecessor
        return target.impostor_syncs == IMPOSTOR_SYNCS_TO_ASK and not is_a_move
    return page.parsed.document is not None


def _earlier_text(page: ComparedPage) -> Sighting | None:
    """An older revision that changes becomes a document of its own, starting from the text that it showed."""
    target = page.job.target
    if target.old_revision is None or target.document_id is None or page.impostor:
        return None
    snapshot, target.old_revision = target.old_revision, None
    reading = reading_of(snapshot, page.job.connection.rules)
    snapshot.pk = None
    return Sighting(target.document_id, target.address, snapshot.captured_at, snapshot, reading, baseline=True)


def _sighting(page: ComparedPage, *, hold: bool) -> Sighting:
    job = page.job
    assert job.target.document_id is not None
    return Sighting(
        document_id=job.target.document_id,
        url=job.target.address if page.impostor or not page.snapshot else job.permanent_url,
        at=job.checked_at,
        snapshot=page.snapshot,
        reading=page.reading,
        comparer=page.comparer,
        baseline=page.is_baseline,
        quiet=page.was_a_redirect or bool(page.parsed.document and page.parsed.document.quiet),
        hold=hold or bool(page.impostor),
        doubt=page.impostor,
    )


def _result(page: ComparedPage, sighting: Sighting | None, changes: Sequence[Change]) -> JobResult:
    job = page.job
    if failure := page.failure():
        if failure.partial:
            job.target.forget_validators()
        return failure
    outcome = Outcome(changes[0].kind) if changes else Outcome.UNCHANGED
    if job.is_missing:
        return results.confirmed_missing(job, outcome) if sighting else results.not_found(job)
    read_again = (sighting and sighting.outdated) or page.reader_crashed or page.is_provisional
    return results.verified(job, outcome, keep_validators=not read_again, masked=page.parsed.masked_sha256)
