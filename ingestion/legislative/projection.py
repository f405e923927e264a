"""Keeping the typed tables equal to the versions in force.

Two connections to one house keep separate histories and share these rows, so the latest sighting wins.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from django.db import connection
from django.db.models.functions import Now
from django.utils import timezone

from audit.locks import advisory_lock
from ingestion.db.rows import insert_rows
from ingestion.legislative import models, records
from ingestion.legislative.keys import PREFIX, Key
from ingestion.legislative.records import Record
from ingestion.legislative.wording import title_of
from ingestion.models import Change, Document
from ingestion.versions.clock_repair import database_time

TABLES: dict[str, Any] = {kind: getattr(models, shape.__name__) for kind, shape in records.KINDS.items()}

_SAVE_BALLOTS = """
WITH wanted AS (
    SELECT * FROM json_to_recordset(%s) AS wanted (
        vote bigint, source_id text, name text, party text, state text, choice text, stated text)
), withdrawn AS (
    DELETE FROM legislative_ballot
    WHERE vote_id = ANY(%s) AND (vote_id, legislator_source_id) NOT IN (SELECT vote, source_id FROM wanted)
)
INSERT INTO legislative_ballot (vote_id, legislator_source_id, name, party, state, choice, stated)
SELECT * FROM wanted
ON CONFLICT (vote_id, legislator_source_id) DO UPDATE SET name = excluded.name, party = excluded.party,
    state = excluded.state, choice = excluded.choice, stated = excluded.stated
"""


class CurrentRecord(NamedTuple):
    key: Key
    record: Record
    digest: str
    document_id: int
    seen_at: datetime


def lock_house(house: str) -> None:
    """One writer to a house until the transaction ends: two would lock its rows in opposite orders."""
    advisory_lock(f"legislative:{house}")


def on_changes_applied(changes: Sequence[Change], **_signal: object) -> None:
    applied = []
    for change in changes:
        if not change.document.key.startswith(PREFIX):
            continue
        key = Key.parse(change.document.key)
        if snapshot := change.snapshot:
            record = records.from_bytes(key.kind, snapshot.original.data)
            applied.append(CurrentRecord(key, record, snapshot.original.pk, change.document_id, change.detected_at))
            if not snapshot.title:  # reading it again while it was pending lost the title
                Document.objects.filter(pk=change.document_id).update(title=title_of(record))
        else:
            lock_house(key.house)
            row = rows_of(key.house, key.kind, [key.record_id]).exclude(
                updated_at__gt=change.detected_at, updated_at__lte=Now()
            )
            row.update(active=False, digest="", updated_at=change.detected_at, document=change.document_id)
    project(applied)


def rows_of(house: str, kind: str, record_ids: Iterable[str]) -> Any:
    return TABLES[kind].objects.filter(source=house, source_id__in=list(record_ids))


def project(entries: Iterable[CurrentRecord]) -> None:
    groups: defaultdict[tuple[str, str], dict[str, CurrentRecord]] = defaultdict(dict)
    for entry in entries:
        groups[entry.key.house, entry.key.kind][entry.key.record_id] = entry
    for (house, kind), group in sorted(groups.items()):
        lock_house(house)
        for record_id, digest, at in rows_of(house, kind, group).values_list("source_id", "digest", "updated_at"):
            if digest == group[record_id].digest or group[record_id].seen_at < at <= database_time():
                del group[record_id]
        if group:
            _upsert(TABLES[kind], list(group.values()))


def _upsert(table: Any, entries: list[CurrentRecord]) -> None:
    rows = [table(**_columns(entry)) for entry in entries]
    updated = [field.name for field in table._meta.concrete_fields if not (field.primary_key or field.generated)]
    table.objects.bulk_create(rows, update_conflicts=True, unique_fields=["source_id", "source"], update_fields=updated)
    parts = {row.pk: records.parts_of(entry.record) for row, entry in zip(rows, entries, strict=True)}
    if table is models.Matter:
        _replace_steps(parts)
    elif table is models.Vote:
        _save_ballots(parts)


def _columns(entry: CurrentRecord) -> dict[str, Any]:
    record = entry.record
    columns: dict[str, Any] = {
        name: (value or None) if name.endswith("_on") else value for name, value in records.fields_of(record).items()
    }
    columns.update(source=entry.key.house, digest=entry.digest, document_id=entry.document_id, updated_at=entry.seen_at)
    if isinstance(record, records.Matter):
        columns.update(year=record.year or None, moved_on=records.day_of(record) or None)
    elif isinstance(record, records.Vote):
        columns["yes"], columns["no"], columns["abstentions"] = records.totals_of(record) or (None, None, None)
        columns["approved"] = {records.APPROVED: True, records.REJECTED: False}.get(record.result)
        columns.update(secret=bool(record.secret), ballots_unavailable=bool(record.ballots_unavailable))
    return columns


def _replace_steps(steps_by_matter: dict[int, Any]) -> None:
    zone = timezone.get_default_timezone()
    models.Step.objects.filter(matter__in=list(steps_by_matter)).delete()
    rows = [
        models.Step(
            matter_id=matter_id,
            **step._asdict() | {"occurred_at": datetime.fromisoformat(step.occurred_at).replace(tzinfo=zone)},
        )
        for matter_id, steps in steps_by_matter.items()
        for step in steps
    ]
    insert_rows(rows)


def _save_ballots(ballots_by_vote: dict[int, Any]) -> None:
    choices = models.Ballot.CHOICE_BY_WORD
    wanted = [
        ballot._asdict() | {"vote": vote_id, "choice": choices[ballot.choice], "stated": ballot.stated or ballot.choice}
        for vote_id, ballots in ballots_by_vote.items()
        for ballot in ballots
    ]
    with connection.cursor() as cursor:
        cursor.execute(_SAVE_BALLOTS, [orjson.dumps(wanted).decode(), list(ballots_by_vote)])
