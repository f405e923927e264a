"""Storing a sync's answers. Version, change, outbox row and new validators commit together or not at all."""

from collections.abc import Sequence

from audit import log
from ingestion.models import Change, Document
from ingestion.rows import update_rows
from ingestion.versioning import Sighting, document_ids_across, record_across
from monitor.engine import outbox, verdicts
from monitor.engine.answers import Answer
from monitor.engine.asides import store_asides
from monitor.engine.settling import settle
from monitor.engine.verdicts import Verdict
from monitor.models import Job, Outcome, Run

IMPOSTOR_SYNCS_TO_ASK = 3


def store(answers: Sequence[Answer]) -> None:
    if not answers:
        return
    rules = {answer.job.run.connection_id: answer.job.run.connection.rules for answer in answers}
    holding = outbox.holding(list(rules))
    sighted = [answer for answer in answers if _is_a_sighting(answer)]
    _attach_documents(sighted)
    sightings = {answer.job: _sighting(answer, hold=answer.job.run.connection_id in holding) for answer in sighted}
    record_across(rules, list(sightings.values()))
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
        if harvest.links not in (None, target.links) or harvest.packed_reading:
            target.links, target.packed_reading = harvest.links, harvest.packed_reading
            changed.append(target)
    update_rows(changed, ["links", "packed_reading"])


def _is_a_sighting(answer: Answer) -> bool:
    """Whether the answer is to be taken as what the source now shows. Keeps the counts that decide it."""
    target = answer.job.target
    if answer.verdict:
        return False
    if verdicts.is_missing(answer.job):
        target.forget_validators()
        if not verdicts.is_confirmed_missing(answer.job):
            return False
        if _has_other_addresses(answer.job):
            target.document_id = None
        return bool(target.document_id)
    if answer.impostor:
        target.forget_validators()
        target.impostor_syncs = target.impostor_syncs + 1 if target.impostor == answer.impostor_mark else 1
        target.impostor = answer.impostor_mark
        return target.impostor_syncs == IMPOSTOR_SYNCS_TO_ASK
    return answer.harvest.document is not None


def _has_other_addresses(job: Job) -> bool:
    target = job.target
    return job.run.connection.targets.filter(document=target.document_id, misses=0).exclude(pk=target.pk).exists()


def _attach_documents(answers: Sequence[Answer]) -> None:
    keys: dict[Job, tuple[int, str]] = {}
    for answer in answers:
        found = answer.harvest.document
        if found and not _keeps_its_document(answer, found.key):
            keys[answer.job] = answer.job.run.connection_id, found.key
    ids = document_ids_across({key: job.permanent_url for job, key in keys.items()})
    for job, key in keys.items():
        job.target.document_id = ids[key]


def _keeps_its_document(answer: Answer, key: str) -> bool:
    """A document follows a permanent redirect, unless it is also checked at another address."""
    if answer.history is None:
        return False
    document = answer.history.document
    if answer.impostor or document.key == key:
        return True
    if _has_other_addresses(answer.job):
        return False
    if not Document.objects.filter(source_id=document.source_id, key=key).exists():
        Document.objects.filter(pk=document.pk).update(key=key, url=answer.job.permanent_url)
    return True


def _sighting(answer: Answer, *, hold: bool) -> Sighting:
    job = answer.job
    assert job.target.document_id is not None
    assert job.fetched_at is not None
    return Sighting(
        document_id=job.target.document_id,
        url=job.target.url if answer.impostor or not answer.snapshot else job.permanent_url,
        at=job.fetched_at,
        snapshot=answer.snapshot,
        reading=answer.reading,
        comparer=answer.comparer,
        baseline=job.target.baseline,
        hold=hold or bool(answer.impostor),
        doubt=answer.impostor,
    )


def _verdict(answer: Answer, sighting: Sighting | None, changes: Sequence[Change]) -> Verdict:
    job = answer.job
    if answer.verdict:
        return answer.verdict
    if answer.impostor:
        # A link that never led anywhere else is merely broken once a curator has said so.
        unapplied = answer.history.unapplied if answer.history else None
        dismissed = unapplied is not None and unapplied.status == Change.Status.REJECTED
        return verdicts.failed(job, answer.impostor_problem, answer.impostor, exists=not dismissed)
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
