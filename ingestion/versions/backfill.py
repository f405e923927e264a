"""Fitting older captures into a document's history. No change is recorded, so no one is alerted."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models import Min
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from audit import log
from ingestion.db.rows import update_rows
from ingestion.diff import compare
from ingestion.models import Change, Document, Snapshot, Source, Version
from ingestion.models.documents import moment_key
from ingestion.reading import Reading, Rules, impostor_reason
from ingestion.versions.snapshots import digest, new_original, new_snapshot, read_again, reading_of, save_snapshots

ATTEMPTS = 3
ORIGIN = "backfilled_from"  # in a snapshot's metadata
# Texts of at least this many three-word runs must share this much of them to pass for the same document.
COMPARABLE_SIZE = 300
LEAST_LIKENESS = 0.2
TEXTS_KEPT_OPEN = 3  # a capture and its two neighbours


class Capture(NamedTuple):
    """What a source showed at some moment, as someone else recorded it."""

    name: str
    at: datetime
    data: bytes
    content_type: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    defect: str = ""  # why the bytes cannot be trusted


class Outcome(models.TextChoices):
    ADDED = "ADDED", _("nova versão")
    EXTENDED = "EXTENDED", _("estende uma versão igual")
    KNOWN = "KNOWN", _("já consta")
    REFUSED = "REFUSED", _("recusada")


class Result(NamedTuple):
    name: str
    at: datetime
    sha256: str
    outcome: Outcome
    reason: str = ""


class _Candidate(NamedTuple):
    name: str
    snapshot: Snapshot
    defect: str


class _RefusedError(Exception):
    """A capture that cannot be part of the history."""


def backfill(
    document: Document, captures: Iterable[Capture], actor: User | None, *, dry_run: bool = False, force: bool = False
) -> list[Result]:
    """Say what became of each capture, oldest first. `force` accepts a text unlike its neighbours.

    Raises ValidationError, having stored nothing.
    """
    if not document.versions.exists():
        raise ValidationError(_("O documento ainda não tem versão. Verifique a fonte antes de carregar o passado."))
    rules = Source.objects.get(pk=document.source_id).rules
    candidates = list(_candidates(captures, document, rules))
    # Newest first, so that each capture is judged against a neighbour that has itself been accepted.
    candidates.sort(key=lambda candidate: candidate.snapshot.captured_at, reverse=True)
    for _attempt in range(ATTEMPTS):
        timeline = _Timeline.of(document.pk)
        if timeline.rules != rules:
            break
        results = [timeline.fit(candidate, force) for candidate in candidates][::-1]
        accepted = [result for result in results if result.outcome in (Outcome.ADDED, Outcome.EXTENDED)]
        if dry_run or not accepted or _store(timeline, accepted, actor):
            return results
    raise ValidationError(_("O documento mudou durante a carga, e nada foi gravado. Tente de novo."))


@dataclass
class _Text:
    reading: Reading

    @cached_property
    def runs(self) -> set[int]:
        words = self.reading.text.casefold().split()
        return set(map(hash, zip(words, words[1:], words[2:], strict=False)))

    def is_unrelated_to(self, other: "_Text") -> bool:
        smaller = min(len(self.runs), len(other.runs))
        return smaller >= COMPARABLE_SIZE and len(self.runs & other.runs) < LEAST_LIKENESS * smaller


@dataclass
class _Period:
    version: Version
    seen: list[datetime]  # when it is known to have been shown, in order
    watched_from: datetime | None = None  # since when DATTA's own checks vouch for it


@dataclass
class _Timeline:
    """A document's history, rearranged in memory so that no lock is held while texts are compared."""

    document: Document
    rules: Rules
    state: object
    periods: list[_Period] = field(default_factory=list)
    unapplied: list[tuple[datetime, datetime | None]] = field(default_factory=list)
    imported: dict[str, str] = field(default_factory=dict)  # the moments that only a capture vouches for
    opened: dict[tuple[str, str, str], _Text] = field(default_factory=dict)  # the latest used comes last

    @classmethod
    def of(cls, document_id: int) -> "_Timeline":
        state = _state(document_id)  # first: whatever changes from here on shows when it is compared
        document = Document.objects.select_related("source").get(pk=document_id)
        timeline = cls(document, document.source.rules, state)
        versions = document.versions.select_related("snapshot").defer("snapshot__packed_reading").order_by("number")
        for version in versions.annotate(watched_from=Min("changes__detected_at")):
            seen = {version.valid_from, version.watched_from or version.valid_from, version.last_seen_at}
            timeline.periods.append(_Period(version, sorted(seen), version.watched_from))
        unapplied = document.changes.exclude(status=Change.Status.APPLIED)
        timeline.unapplied = list(unapplied.values_list(Coalesce("previously_seen_at", "detected_at"), "shown_until"))
        return timeline

    def fit(self, candidate: _Candidate, force: bool) -> Result:
        snapshot = candidate.snapshot
        facts = candidate.name, snapshot.captured_at, snapshot.original_id
        try:
            if candidate.defect:
                raise _RefusedError(candidate.defect)
            is_new_moment = not any(snapshot.captured_at in period.seen for period in self.periods)
            outcome = self._place(snapshot, force)
        except _RefusedError as refusal:
            return Result(*facts, Outcome.REFUSED, str(refusal))
        if is_new_moment:
            self.imported[moment_key(snapshot.captured_at)] = candidate.name
        return Result(*facts, outcome)

    def _place(self, snapshot: Snapshot, force: bool) -> Outcome:
        at = snapshot.captured_at
        position = sum(period.seen[0] <= at for period in self.periods)
        before = self.periods[position - 1] if position else None
        after = self.periods[position] if position < len(self.periods) else None
        self._check_moment(at, before)
        if before and self._shows(before, snapshot):
            is_known = at <= before.seen[-1]
            before.seen = sorted({*before.seen, at})
            return Outcome.KNOWN if is_known else Outcome.EXTENDED
        if before and at <= before.seen[-1]:
            self._check_content(snapshot, before, force)
            return self._split(position - 1, snapshot)
        ends_at = before.version.valid_to if before else self.periods[0].seen[0]
        if after and after.seen[0] == ends_at and self._shows(after, snapshot):
            after.seen.insert(0, at)
            if after.version.pk is None:
                after.version.snapshot = snapshot
            outcome = Outcome.EXTENDED
        else:
            self._check_content(snapshot, after or self.periods[-1], force)
            self.periods.insert(position, self._period(snapshot, [at], ends_at))
            outcome = Outcome.ADDED
        if before:
            before.version.valid_to = at
        return outcome

    def _split(self, position: int, snapshot: Snapshot) -> Outcome:
        """Another text between two sightings of the same one makes three versions."""
        at, period = snapshot.captured_at, self.periods[position]
        if period.watched_from and at >= period.watched_from:
            raise _RefusedError(_("Nesse período o próprio DATTA verificava a fonte, e viu outro texto."))
        if at in period.seen:
            raise _RefusedError(_("Já há outro texto registrado para esse mesmo momento."))
        earlier = [moment for moment in period.seen if moment < at]
        period.seen = period.seen[len(earlier) :]
        self.periods[position:position] = [
            self._period(period.version.snapshot, earlier, at),
            self._period(snapshot, [at], period.seen[0]),
        ]
        return Outcome.ADDED

    def _text(self, snapshot: Snapshot) -> _Text:
        key = snapshot.original_id, snapshot.url, snapshot.content_type
        text = self.opened.pop(key) if key in self.opened else _Text(reading_of(snapshot, self.rules))
        self.opened[key] = text
        if len(self.opened) > TEXTS_KEPT_OPEN:
            del self.opened[next(iter(self.opened))]
        return text

    def _shows(self, period: _Period, snapshot: Snapshot) -> bool:
        known, reading = self._text(period.version.snapshot).reading, self._text(snapshot).reading
        if any(ORIGIN in each.metadata and not each.headers for each in (period.version.snapshot, snapshot)):
            # A browser rewrites the links when it saves a page.
            known, reading = replace(known, links=[]), replace(reading, links=[])
        return not compare(known, reading).changed

    def _check_moment(self, at: datetime, before: _Period | None) -> None:
        if any(start < at and (end is None or at < end) for start, end in self.unapplied):
            raise _RefusedError(_("Nesse período a fonte exibia uma mudança que não foi aplicada."))
        if before and before.version.in_force and at > before.seen[-1]:
            # Taking it would hide a change from the next sync, and so from everyone who waits for alerts.
            raise _RefusedError(_("É mais recente que a última verificação. Verifique a fonte antes."))
        if before and before.version.valid_to and at >= before.version.valid_to:
            raise _RefusedError(_("Nesse período o documento estava removido da fonte."))

    def _check_content(self, snapshot: Snapshot, neighbour: _Period, force: bool) -> None:
        theirs, ours = self._text(neighbour.version.snapshot), self._text(snapshot)
        known, reading = theirs.reading, ours.reading
        if reason := impostor_reason(reading, known, self.document.url):
            raise _RefusedError(reason)
        if force:
            return
        if reading.unreadable and not known.unreadable:
            raise _RefusedError(_("%(reason)s Para guardá-la assim, use --force.") % {"reason": reading.unreadable})
        if ours.is_unrelated_to(theirs):
            raise _RefusedError(_("O texto parece ser de outro documento. Se for mesmo deste, use --force."))

    def _period(self, snapshot: Snapshot, seen: list[datetime], valid_to: datetime | None) -> _Period:
        return _Period(Version(document=self.document, snapshot=snapshot, in_force=False, valid_to=valid_to), seen)


def _candidates(captures: Iterable[Capture], document: Document, rules: Rules) -> Iterator[_Candidate]:
    """An archive often holds the same bytes many times, and they are read once."""
    read: dict[tuple[str, str, str], Snapshot] = {}
    for capture in captures:
        defect = capture.defect or ("" if capture.data else str(_("Está vazia.")))
        key = digest(capture.data), capture.content_type, defect
        if key not in read:
            read[key] = _read(capture, document.url, rules, is_sound=not defect)
        snapshot = copy(read[key])
        snapshot.captured_at, snapshot.headers = capture.at, list(capture.headers)
        snapshot.metadata = {ORIGIN: capture.name}
        yield _Candidate(capture.name, snapshot, defect)


def _read(capture: Capture, url: str, rules: Rules, *, is_sound: bool) -> Snapshot:
    original = new_original(capture.data)
    unread = Snapshot(original=original, url=url, content_type=capture.content_type)
    reading = read_again(unread, rules) if is_sound else Reading()
    return new_snapshot(original, reading, rules, url=url, captured_at=capture.at, content_type=capture.content_type)


def _state(document_id: int) -> object:
    """What the plan was based on, to detect a concurrent change. A check that finds nothing new leaves it the same."""
    versions = Version.objects.filter(document=document_id).order_by("pk")
    changes = Change.objects.filter(document=document_id).order_by("pk")
    return (
        list(versions.values_list("pk", "valid_from", "valid_to", "left_after")),
        list(changes.values_list("pk", "status", "shown_until")),
        Source.objects.get(documents=document_id).rules,
    )


@transaction.atomic
def _store(timeline: _Timeline, accepted: list[Result], actor: User | None) -> bool:
    """Save the plan. Returns False if the history changed since it was read."""
    document = Document.objects.select_for_update(no_key=True).get(pk=timeline.document.pk)
    if _state(document.pk) != timeline.state:
        return False
    versions = []
    for number, period in enumerate(timeline.periods, 1):
        version = period.version
        version.number, version.valid_from = number, period.seen[0]
        if not version.in_force:
            version.left_after = period.seen[-1]
        versions.append(version)
    added = [version for version in versions if version.pk is None]
    save_snapshots(list({id(v.snapshot): v.snapshot for v in added if v.snapshot.pk is None}.values()))
    update_rows([version for version in versions if version.pk], ["number", "valid_from", "valid_to", "left_after"])
    Version.objects.bulk_create(added)
    shown = {moment_key(at) for v in versions for at in (v.valid_from, v.left_after, v.valid_to) if at}
    imported = {key: name for key, name in timeline.imported.items() if key in shown} | (
        document.imported_moments or {}
    )
    Document.objects.filter(pk=document.pk).update(indexed=False, imported_moments=imported)
    captures = [f"{result.at.isoformat()} {result.sha256} {result.name}" for result in accepted]
    details = {"document": document.pk, "url": document.url, "versions_added": len(added), "captures": captures}
    log.record("DOCUMENT.BACKFILLED", actor, document.source_id, **details)
    return True
