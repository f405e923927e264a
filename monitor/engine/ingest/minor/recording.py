"""Storing minor changes, in the transaction that stores the validators of their pages."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import accumulate
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from audit import log
from audit.locks import advisory_lock
from audit.models import AuditEvent
from ingestion.db.rows import insert_rows, update_rows
from ingestion.diff import AsideChange
from ingestion.diff.summary import shorten
from ingestion.models import Change, RegionRule, SharedChange
from ingestion.reading import reader_signature
from ingestion.reading.normative import is_normative
from ingestion.versions.recording import Sighting, Writes, histories
from ingestion.versions.snapshots import save_snapshots
from monitor.engine.ingest.minor import states
from monitor.engine.ingest.minor.comparing import AsideCheck
from monitor.models import Detection, Run

MOST_CHARS = 25_000  # of one change's entries, which lists and webhooks carry whole
LONGEST_ENTRY = 1000
QUOTED_CHARS = 80

Seen = tuple[AsideCheck, Sighting | None]  # with the sighting of its content, when that was compared


def record_minor(seen: Sequence[Seen]) -> list[AuditEvent]:
    """Call it after the sightings are recorded. The caller appends the returned events last, to avoid a deadlock."""
    seen = [(page, sighting) for page, sighting in seen if page.state and not (sighting and sighting.outdated)]
    by_run: defaultdict[Run, list[Seen]] = defaultdict(list)
    for page, sighting in seen:
        if page.state and sighting and sighting.change and sighting.snapshot:
            page.state.snapshot = sighting.snapshot
        if page.changes or page.learnt:
            by_run[page.job.run].append((page, sighting))
    _version_again([page for page, _sighting in seen if page.is_reread])
    events = []
    for run in sorted(by_run, key=lambda run: run.connection_id):
        lock_source(run.connection_id)
        _record(run, by_run[run])
        events += _list_volatile(run, [change for page, _sighting in by_run[run] for change in page.learnt])
    whole = [page.state for page, _sighting in seen if page.state and page.is_state_whole]
    states.save(whole, [page.state for page, _sighting in seen if page.state and not page.is_state_whole])
    return events


def lock_source(source_id: int) -> None:
    """Until the transaction ends, so that two workers make one notice of one template change."""
    advisory_lock(f"minor changes:{source_id}")


def _record(run: Run, seen: Sequence[Seen]) -> None:
    entries = {page.history.document.pk: _entries(page.changes) for page, _sighting in seen}
    notices = _notices_of(run, [entry for listed in entries.values() for entry in listed])
    new: list[tuple[AsideCheck, Change]] = []
    shared: dict[tuple[int, int], tuple[Change, int]] = {}
    with_content = []
    for page, sighting in seen:
        document_id = page.history.document.pk
        own = [entry for entry in entries[document_id] if entry not in notices]
        for entry in entries[document_id]:
            if (notice := notices.get(entry)) and notice.document_id != document_id:
                shared[id(notice), document_id] = notice, document_id
        if own and sighting and sighting.change:
            sighting.change.aside = [entry._asdict() for entry in own]
            with_content.append(sighting.change)
        elif own:
            new.append((page, change := _minor_change(page, own)))
            notices |= dict.fromkeys(own, change)
    save_snapshots([page.snapshot for page, _change in new])
    insert_rows([change for _page, change in new])
    Detection.objects.bulk_create(Detection(run=run, change=change) for _page, change in new)
    update_rows(with_content, ["aside"])
    insert_rows([SharedChange(change=notice, document_id=pk) for notice, pk in shared.values()], skip_existing=True)
    _count_pages({notice for notice, _document_id in shared.values()})
    for page, _change in new:
        assert page.state
        page.state.snapshot = page.snapshot


def _entries(changes: Sequence[AsideChange]) -> list[AsideChange]:
    """When there are too many to keep, obligations and deadlines come first. The original has the rest."""
    entries = [AsideChange(old[:LONGEST_ENTRY], new[:LONGEST_ENTRY], region) for old, new, region in changes]
    if sum(map(_size, entries)) > MOST_CHARS:
        entries.sort(key=lambda entry: not (is_normative(entry.old) or is_normative(entry.new)))
    sizes = accumulate(map(_size, entries))
    return [entry for entry, size in zip(entries, sizes, strict=True) if size <= MOST_CHARS] or entries[:1]


def _size(entry: AsideChange) -> int:
    return sum(map(len, entry))


def _notices_of(run: Run, entries: Collection[AsideChange]) -> dict[AsideChange, Change]:
    """The minor changes that this sync has recorded, by each edit in them."""
    if not entries:
        return {}
    earlier = Change.with_minor.filter(minor=True, detection__run=run).only("document_id", "aside", "summary")
    return {AsideChange(**entry): change for change in earlier for entry in change.aside}


def _minor_change(page: AsideCheck, entries: Sequence[AsideChange]) -> Change:
    history = page.history
    aside = [entry._asdict() for entry in entries]
    return Change(
        document=history.document,
        kind=Change.Kind.MODIFIED,
        status=Change.Status.APPLIED,
        minor=True,
        url=page.job.permanent_url,
        detected_at=page.job.checked_at,
        previously_seen_at=_previously_seen_at(page),
        old_version=history.latest,
        snapshot=page.snapshot,
        summary=_summary(aside, pages=1),
        aside=aside,
    )


def _previously_seen_at(page: AsideCheck) -> datetime | None:
    """Checks under another reader did not compare asides, so they do not prove that the old text was there."""
    if page.job.target.reader != reader_signature(page.rules) and page.state and page.state._state.adding:
        return page.state.snapshot.captured_at
    return page.history.document.verified_at


def _count_pages(notices: Collection[Change]) -> None:
    for notice in notices:
        notice.summary = _summary(notice.aside, pages=1 + notice.shared.count())
    update_rows(list(notices), ["summary"])


def _summary(aside: Sequence[dict[str, Any]], pages: int) -> str:
    quoted = {side: shorten(aside[0][side], QUOTED_CHARS) for side in ("old", "new")}
    if quoted["old"] and quoted["new"]:
        what = _("“%(old)s” passou a “%(new)s”") % quoted
    else:
        what = (_("entrou “%(new)s”") if quoted["new"] else _("saiu “%(old)s”")) % quoted
    if others := len(aside) - 1:
        what += ngettext(", e mais %d trecho", ", e mais %d trechos", others) % others
    if pages > 1:
        return _("Mudança menor em %(pages)d páginas: %(what)s") % {"pages": pages, "what": what}
    return _("Mudança menor: %(what)s") % {"what": what}


def _version_again(pages: Sequence[AsideCheck]) -> None:
    """A region became content, and had changed while aside. Store a new version, and alert no one."""
    if not pages:
        return
    known, writes = histories([page.history.document.pk for page in pages], lock=True), Writes()
    for page in {page.history.document.pk: page for page in pages}.values():
        history = known[page.history.document.pk]
        version = history.current_version
        if version is None or version != page.history.current_version or history.unapplied:
            continue
        version.left_after = history.document.verified_at
        change = Change(
            document=history.document,
            kind=Change.Kind.MODIFIED,
            minor=True,
            baseline=True,
            url=history.document.url,
            detected_at=page.job.checked_at,
            old_version=history.latest,
            snapshot=page.snapshot,
            summary=_("Nova leitura: uma região da página passou a ser conteúdo"),
        )
        writes.snapshots.append(page.snapshot)
        writes.documents.append(history.document)
        writes.new_changes.append(change)
        writes.apply(change, history)
    writes.save()


def _list_volatile(run: Run, noise: Iterable[AsideChange]) -> list[AuditEvent]:
    samples = {change.region: change.new or change.old for change in noise}
    return [event for each in samples.items() for event in learn(run.connection_id, RegionRule.Kind.VOLATILE, *each)]


def learn(source_id: int, kind: str, region: str, sample: str) -> list[AuditEvent]:
    """Save a learnt rule, unless it exists or was undone. Returns its audit event, still to be appended."""
    defaults = {"sample": shorten(sample), "created_at": timezone.now()}
    _rule, created = RegionRule.objects.get_or_create(defaults, source_id=source_id, kind=kind, region=region)
    return [log.draft("SOURCE.REGION_LEARNT", None, source_id, treatment=kind, region=region)] if created else []
