"""Storing a sync's answers. Version, change, outbox row and new validators commit together or not at all."""

from collections.abc import Sequence

from audit import log
from ingestion.db.rows import update_rows
from ingestion.models import Change
from ingestion.versions.recording import Sighting, record_across
from ingestion.versions.snapshots import reading_of
from monitor.collectors import outbox
from monitor.engine.ingest import block_pages
from monitor.engine.ingest.answers import Answer
from monitor.engine.ingest.asides import store_asides
from monitor.engine.ingest.identities import attach_documents, has_other_addresses
from monitor.engine.runs import verdicts
from monitor.engine.runs.settling import settle
from monitor.engine.runs.verdicts import Verdict
from monitor.models import Outcome, Run

IMPOSTOR_SYNCS_TO_ASK = 3


def store(answers: Sequence[Answer]) -> None:
    if not answers:
        return
    rules = {answer.job.run.connection_id: answer.job.run.connection.rules for answer in answers}
    holding = outbox.holding(list(rules))
    sighted = [answer for answer in answers if _is_a_sighting(answer)]
    attach_documents(sighted)
    sightings = {answer.job: _sighting(answer, hold=answer.job.run.connection_id in holding) for answer in sighted}
    record_across(rules, [*filter(None, map(_earlier_text, sighted)), *sightings.values()])
    block_pages.keep(answer.block_page for answer in answers if answer.block_page)
    learnt = store_asides(answers, sightings)
    ended: list[Verdict] = []
    found: list[tuple[Run, Change]] = []
    for answer in sorted(answers, key=lambda answer: answer.job.run_id):
        sighting = sightings.get(answer.job)
        changes = [sighting.change] if sighting and sighting.change else []
        changes += answer.harvest.load() if answer.harvest.load else ()
        ended.append(_verdict(answer, sighting, changes))
        found += [(answer.job.run, change) for change in changes]
    save_links(answers)
    settle(ended)
    outbox.announce(found, holding)
    log.append(learnt)


def save_links(answers: Sequence[Answer]) -> None:
    changed = []
    for answer in answers:
        harvest, target = answer.harvest, answer.job.target
        listed = harvest.links, harvest.parts, harvest.packed_reading
        if harvest.links is not None and listed != (target.links, target.parts, target.packed_reading):
            target.links, target.parts, target.packed_reading = listed
            changed.append(target)
    update_rows(changed, ["links", "parts", "packed_reading"])


def _is_a_sighting(answer: Answer) -> bool:
    """Whether the answer is to be taken as what the source now shows. Keeps the counts that decide it."""
    target = answer.job.target
    if answer.verdict:
        return False
    if verdicts.is_missing(answer.job):
        target.forget_validators()
        if not verdicts.is_confirmed_missing(answer.job):
            return False
        if has_other_addresses(answer.job):
            target.document_id, target.dead = None, True
        return bool(target.document_id)
    if answer.impostor:
        target.forget_validators()
        target.impostor_syncs = target.impostor_syncs + 1 if target.impostor == answer.impostor_mark else 1
        target.impostor = answer.impostor_mark
        # A new address of a known document gets no document of its own for a page that is in doubt.
        is_a_move = answer.harvest.document and answer.harvest.document.predecessor
        return target.impostor_syncs == IMPOSTOR_SYNCS_TO_ASK and not is_a_move
    return answer.harvest.document is not None


def _earlier_text(answer: Answer) -> Sighting | None:
    """An older revision that changes becomes a document of its own, starting from the text that it showed."""
    target = answer.job.target
    if target.old_revision is None or target.document_id is None or answer.impostor:
        return None
    snapshot, target.old_revision = target.old_revision, None
    reading = reading_of(snapshot, answer.job.run.connection.rules)
    snapshot.pk = None
    return Sighting(target.document_id, target.address, snapshot.captured_at, snapshot, reading, baseline=True)


def _sighting(answer: Answer, *, hold: bool) -> Sighting:
    job = answer.job
    assert job.target.document_id is not None
    assert job.fetched_at is not None
    return Sighting(
        document_id=job.target.document_id,
        url=job.target.address if answer.impostor or not answer.snapshot else job.permanent_url,
        at=job.fetched_at,
        snapshot=answer.snapshot,
        reading=answer.reading,
        comparer=answer.comparer,
        baseline=answer.is_baseline,
        quiet=answer.was_a_redirect,
        hold=hold or bool(answer.impostor),
        doubt=answer.impostor,
    )


def _verdict(answer: Answer, sighting: Sighting | None, changes: Sequence[Change]) -> Verdict:
    job = answer.job
    if answer.verdict:
        return answer.verdict
    if answer.impostor:
        return answer.impostor_verdict()
    if answer.harvest.errors:
        job.target.forget_validators()
        return verdicts.partly_read(job, answer.harvest.errors)
    outcome = Outcome(changes[0].kind) if changes else Outcome.UNCHANGED
    if verdicts.is_missing(job):
        missing = verdicts.not_found(job)
        return verdicts.confirmed(missing, outcome) if sighting else missing
    verdict = verdicts.verified(job, outcome)
    if (sighting and sighting.outdated) or answer.reader_crashed:
        job.target.forget_validators()
    return verdict
