"""Where a sync's answers meet `monitor.engine.ingest.minor`."""

from collections.abc import Mapping, Sequence

from audit.models import AuditEvent
from ingestion.versions.recording import Sighting
from monitor.engine.ingest.answers import Answer, interpret
from monitor.engine.ingest.minor.comparing import Visit, compare_asides
from monitor.engine.ingest.minor.recording import record_minor
from monitor.engine.ingest.minor.site_template import learn_templates
from monitor.models import Job


def with_asides_compared(answers: list[Answer]) -> list[Answer]:
    """The answers of a source whose template has just been learnt are read again."""
    if relearnt := learn_templates(_visits(answers)):
        answers = [
            interpret(each.job, each.history) if each.job.run.connection_id in relearnt else each for each in answers
        ]
    compare_asides(_visits(answers))
    for answer in answers:
        if answer.visit and answer.visit.is_reread:
            answer.harvest.document = None
    return answers


def store_asides(answers: Sequence[Answer], sightings: Mapping[Job, Sighting]) -> list[AuditEvent]:
    return record_minor([(each.visit, sightings.get(each.job)) for each in answers if each.visit and not each.verdict])


def _visits(answers: Sequence[Answer]) -> list[Visit]:
    return [answer.visit for answer in answers if answer.visit and not answer.verdict]
