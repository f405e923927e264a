"""Comparing a page's asides with those of its last check. It writes nothing, and runs outside the transaction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from django.db.models import Min

from ingestion.diff import AsideChange, compare
from ingestion.models import AsideState, RegionRule, Snapshot, Version
from ingestion.reading import Reading, Rules, SelectorMissedError, read, reader_signature
from ingestion.reading.model import Aside
from ingestion.reading.normative import is_normative
from ingestion.versions.recording import Comparer, History
from ingestion.versions.snapshots import is_current, read_again, reading_of
from monitor.collectors.protocol import ParsedDocument
from monitor.engine.ingest.minor import states
from monitor.engine.ingest.minor.volatility import CHECKS_COUNTED, Edit, Evidence, edits_between
from monitor.models import Job, Run, Sync

SIBLINGS_ASKED = 20


@dataclass
class AsideCheck:
    """The comparison of one known page's asides."""

    job: Job
    history: History
    document: ParsedDocument
    comparer: Comparer | None = None  # set when the content may have changed

    # Set by `compare_asides`:
    state: AsideState | None = None  # to be saved
    is_state_whole: bool = False
    changes: list[AsideChange] = field(default_factory=list)
    learnt: list[AsideChange] = field(default_factory=list)  # noise in regions not yet listed as volatile
    is_reread: bool = False  # the content differs only because a region moved between content and aside

    @property
    def rules(self) -> Rules:
        return self.job.connection.rules

    @property
    def reading(self) -> Reading:
        return self.document.reading

    @cached_property
    def snapshot(self) -> Snapshot:
        return self.document.snapshot_of(self.job)


class _Source:
    """Facts about a source, queried at most once for a batch, and only if some page changed."""

    def __init__(self, run: Run, histories: Sequence[History]) -> None:
        self._run, self._histories = run, histories
        self._edits: dict[tuple[tuple[Aside, ...], ...], list[Edit]] = {}

    def edits_between(self, old: list[Aside], new: list[Aside]) -> list[Edit]:
        """A site's pages mostly show the same asides, and change them together."""
        if (key := (tuple(old), tuple(new))) not in self._edits:
            self._edits[key] = edits_between(old, new)
        return self._edits[key]

    def first_seen(self, history: History) -> datetime:
        assert history.shown is not None
        return self._first_versions[history.document.pk] if _was_amended(history) else history.shown.captured_at

    def checks_after(self, moment: datetime) -> list[int]:
        return [*(pk for pk, started_at in self._earlier_syncs if started_at > moment), self._run.pk]

    def has(self, kind: str, region: str, *, undone: bool = False) -> bool:
        return self._rules.get((kind, region)) == undone

    @cached_property
    def volatile_places(self) -> set[str]:
        siblings = AsideState.objects.filter(document__source=self._run.connection_id).exclude(evidence__volatile=[])
        found = siblings.values_list("evidence", flat=True)[:SIBLINGS_ASKED]
        return {place for evidence in found for place in evidence["volatile"]}

    @cached_property
    def _first_versions(self) -> dict[int, datetime]:
        amended = [history.document.pk for history in self._histories if _was_amended(history)]
        versions = Version.objects.filter(document__in=amended).order_by()
        return dict(versions.values_list("document").annotate(Min("valid_from")))

    @cached_property
    def _earlier_syncs(self) -> list[tuple[int, datetime]]:
        earlier = Sync.objects.filter(connection=self._run.connection_id, pk__lt=self._run.pk, aborted=False)
        return list(earlier.order_by("-pk").values_list("pk", "started_at")[: CHECKS_COUNTED - 1])[::-1]

    @cached_property
    def _rules(self) -> dict[tuple[str, str], bool]:
        rules = RegionRule.objects.filter(source=self._run.connection_id).values_list("kind", "region", "undone_at")
        return {(kind, region): undone_at is not None for kind, region, undone_at in rules}


def compare_asides(pages: Sequence[AsideCheck]) -> None:
    if not pages:
        return
    stored = AsideState.objects.in_bulk([page.history.document.pk for page in pages])
    by_run: defaultdict[Run, list[History]] = defaultdict(list)
    for page in pages:
        by_run[page.job.run].append(page.history)
    sources = {run.pk: _Source(run, histories) for run, histories in by_run.items()}
    for page in pages:
        _compare(page, stored.get(page.history.document.pk), sources[page.job.run.pk])


def _compare(page: AsideCheck, state: AsideState | None, source: _Source) -> None:
    shown, reading, rules = page.history.shown, page.reading, page.rules
    assert shown is not None
    if state is None:
        if _is_as_shown(page, shown):
            return
        if not (edits := source.edits_between(reading_of(shown, rules).aside, reading.aside)):
            return
        state = AsideState(document=page.history.document, since=source.first_seen(page.history), snapshot=shown)
    elif state.reader != reader_signature(rules):
        edits = _edits_across_readers(page, state, shown)
    elif (state.fingerprint, state.content_fingerprint) == (reading.aside_fingerprint, reading.fingerprint):
        return
    else:
        edits = source.edits_between(states.blocks_of(state), reading.aside)
    _sift(page, state, edits, source)
    page.state, page.is_state_whole = state, bool(page.changes) or state.reader != reader_signature(rules)
    states.remember(state, reading, rules, whole=page.is_state_whole)


def _is_as_shown(page: AsideCheck, shown: Snapshot) -> bool:
    return is_current(shown, page.rules) and shown.aside_fingerprint == page.reading.aside_fingerprint


def _sift(page: AsideCheck, state: AsideState, edits: list[Edit], source: _Source) -> None:
    checks = source.checks_after(state.since)
    evidence = Evidence(**state.evidence or {})
    # A new page has no evidence of its own, so it borrows what the source's other pages showed to be noise.
    known = source.volatile_places if len(checks) == 1 else set()
    inherited = {edit.place for edit in edits if edit.place in known and not edit.states_a_fact}
    noise = set(evidence.noise_among(edits, checks, inherited))
    state.evidence = vars(evidence)
    for edit in edits:
        old, new, region = edit.change
        if source.has(RegionRule.Kind.IGNORED, region) and not _is_new_and_normative(edit):
            continue
        if edit not in noise or source.has(RegionRule.Kind.VOLATILE, region, undone=True):
            page.changes.append(edit.change)
        elif not source.has(RegionRule.Kind.VOLATILE, region):
            page.learnt.append(AsideChange(old, new, region))


def _is_new_and_normative(edit: Edit) -> bool:
    """A provision or deadline that appears in an ignored region is still reported: the curator never saw it."""
    return is_normative(edit.change.new) and not is_normative(edit.change.old)


def _edits_across_readers(page: AsideCheck, state: AsideState, shown: Snapshot) -> list[Edit]:
    """The reader or rules changed since the last check. Report the source's edits, and none caused by that."""
    old_rules = states.rules_of(state)
    if reader_signature(old_rules) == state.reader and (as_before := _read_with(page, old_rules)):
        return _edits_across_rules(page, state, shown, as_before)
    last_kept = max(shown, state.snapshot, key=lambda snapshot: snapshot.captured_at)
    known = {block.text for block in states.blocks_of(state)}
    return [
        edit
        for edit in edits_between(reading_of(last_kept, page.rules).aside, page.reading.aside)
        if (edit.change.new not in known if edit.change.new else edit.change.old in known)
    ]


def _edits_across_rules(page: AsideCheck, state: AsideState, shown: Snapshot, as_before: Reading) -> list[Edit]:
    """`as_before` is this page read under the rules of the last check, which makes the two comparable."""
    was_aside, is_aside = ({block.region for block in reading.aside} for reading in (as_before, page.reading))
    edits = edits_between(states.blocks_of(state), as_before.aside)
    kept = [edit for edit in edits if edit.change.region not in was_aside - is_aside]
    if as_before.fingerprint != state.content_fingerprint:  # the edit may be in a region that has just been set aside
        since_the_version = edits_between(reading_of(shown, page.rules).aside, page.reading.aside)
        was_aside |= {block.region for block in states.blocks_of(state)}
        return kept + [edit for edit in since_the_version if edit.change.region not in was_aside]
    page.is_reread = len(kept) == len(edits) and _differs_only_by_regions(page, states.rules_of(state))
    return kept


def _differs_only_by_regions(page: AsideCheck, old_rules: Rules) -> bool:
    """Whether the page differs from its version, and would not with the regions of before."""
    accepted = page.history.accepted
    if page.history.unapplied or not (accepted and page.comparer) or page.comparer.is_same_as(accepted):
        return False
    rules = replace(
        page.rules, content_selector=old_rules.content_selector, template_selector=old_rules.template_selector
    )
    return not compare(read_again(accepted, rules), _read_with(page, rules)).changed


def _read_with(page: AsideCheck, rules: Rules) -> Reading | None:
    try:
        return read(page.job.body, page.job.final_url, content_type=page.job.content_type, rules=rules)
    except SelectorMissedError:
        return None


def _was_amended(history: History) -> bool:
    return history.latest is not None and history.latest.number > 1
