"""Which known document a new address continues. Names suggest it when a wave is planned, and the text decides."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Q

from ingestion.models import Snapshot
from ingestion.reading import Reading, impostor_reason
from ingestion.reading.addresses import lasting_address
from ingestion.reading.wording import ACT_NAME, names_document
from ingestion.versions.identity import Identity, identify
from ingestion.versions.moves import (
    ORIGIN,
    after_a_move,
    differ_beyond_tokens,
    differ_only_in_tokens,
    differing_parts,
    has_random_part,
    likeness,
    own_name,
    resembles,
    shape,
)
from ingestion.versions.recording import History, histories
from ingestion.versions.snapshots import reading_of
from monitor.collectors.protocol import Predecessor
from monitor.collectors.site.landings import MustWaitError
from monitor.collectors.site.ledger import Ledger
from monitor.collectors.site.links import BASELINE, Leads, Rule
from monitor.collectors.site.rotation import known_variations
from monitor.collectors.site.walk import Entry, Place, TargetRow, with_targets
from monitor.models import Job, Problem, Target, Wait
from monitor.models.work import ADDRESS

MAY_CONTINUE = "may_continue"  # in a hint: pairs of a target's id and a Proof
MOST_CANDIDATES = 50


class Proof(IntEnum):
    """What the new address's text must show, for it to continue the old one's document."""

    NONE = 0
    RESEMBLANCE = 1
    RESEMBLANCE_WHILE_LISTED = 2  # the old address stays on the list, so it is still watched
    NOT_ANOTHER_PAGE = 3  # a curator has corrected the root's address
    SAME_ACT = 4  # the addresses and labels have nothing in common, so the title must name the same act
    KNOWN_VARIATION = 5  # the same name: the addresses must differ only as other links of the source were shown to


class Candidate(NamedTuple):
    known: TargetRow
    proof: Proof


class Succession:
    def __init__(self, ledger: Ledger, revision_pattern: str) -> None:
        self._ledger, self._pattern = ledger, revision_pattern
        walk = ledger.walk
        documents = {known.document_id for _entry, known in with_targets(walk.listed)} - {None}
        self.vanished = [
            (entry, known)
            for entry, known in with_targets(walk.unlisted)
            if known.document_id not in documents and (known.document_id or not known.worked)
        ]
        self._unlisted_revisions = {
            own_name(entry.address) for entry, known in with_targets(walk.unlisted) if known.old_revision_id
        } - {""}
        self._found: dict[Entry, list[Candidate]] = {}

    def candidates(self, entry: Entry) -> list[Candidate]:
        """The addresses whose place this one may have taken, read or not, the likeliest first."""
        if entry not in self._found:
            found = [*self._by_revision(entry), *self._by_words(entry)] if entry.parent and is_newcomer(entry) else []
            self._found[entry] = sorted(found, key=lambda candidate: candidate.proof)[:MOST_CANDIDATES]
        return self._found[entry]

    def may_take_over(self, entry: Entry) -> bool:
        """Whether it may continue a known document, or be an older revision at a new address."""
        if not is_newcomer(entry):
            return False
        return bool(self.vanished or self.candidates(entry)) or (
            bool(self._unlisted_revisions) and own_name(entry.address) in self._unlisted_revisions
        )

    def former_target(self, entry: Entry) -> TargetRow | None:
        """The target that seems to be this link under an earlier token. The link inherits its priority and baseline."""
        for known, proof in self.candidates(entry):
            is_alike = known.place.label == entry.place.label and shape(known.address) == shape(entry.address)
            if is_alike or (proof == Proof.NONE and own_name(known.address) == own_name(entry.address)):
                return known
        return None

    def namesakes(self, entry: Entry) -> list[Candidate]:
        """For a link that left its page unread: the unlisted documents of the same name, which it may continue."""
        name = "" if entry.listed or not _is_unread(entry) else own_name(entry.address)
        return [
            Candidate(known, Proof.NONE if self._is_the_same_part(old, entry) else Proof.RESEMBLANCE)
            for old, known in (self._vanished_by["name", name] if name else ())
            if known.document_id
        ]

    def earlier_revisions(self, entry: Entry) -> list[TargetRow]:
        """For a link that was never read: the documents whose next revision it may be."""
        found = self._by_revision(entry) if entry.parent and self.vanished and _is_unread(entry) else ()
        return [known for known, _proof in found if known.document_id]

    def is_an_older_revision_relisted(self, entry: Entry) -> bool:
        """Whether it seems to be a known file at a new address, and a newer revision has arrived beside it."""
        name = own_name(entry.address) if entry.listed and _is_unread(entry) else ""
        is_known = bool(name) and any(known.document_id for _old, known in self._vanished_by["name", name])
        return is_known and self._has_a_newer_revision_unread(entry)

    def unread_and_replaced(self) -> Iterator[tuple[TargetRow, TargetRow]]:
        """Pairs each address that was never read with the address, already tried, that its link has now."""
        unread = [known for _entry, known in self.vanished if not known.worked]
        if not unread or not self._ledger.walk.variations:
            return
        current = defaultdict(list)
        for entry, known in with_targets(self._ledger.walk.listed):
            if known.worked or known.problem:
                current[entry.place.label].append(known)
                current[own_name(entry.address)].append(known)
        for old in unread:
            alike = (new for name in (old.place.label, own_name(old.address)) if name for new in current[name])
            if new := next((new for new in alike if self._ledger.walk.is_rotation(old.address, new.address)), None):
                yield old, new

    def _by_revision(self, entry: Entry) -> Iterator[Candidate]:
        if entry.since == BASELINE and not self.vanished:
            return
        if self._has_a_newer_revision_unread(entry):
            return
        key, revision = self._identity(entry.address)
        same_key = self._by_key[key]
        # A revision that is listed under a new token has not left the list.
        relisted = {theirs for other, theirs in same_key if other.listed and () < theirs < revision}
        for other, theirs in sorted(same_key, key=lambda pair: pair[1], reverse=True):
            if not other.known or other is entry:
                continue
            if not other.listed and theirs not in relisted:
                only_a_token = theirs == revision and "?" in differing_parts(other.address, entry.address)
                is_sure = not only_a_token or other.place.label == entry.place.label != ""
                yield Candidate(other.known, Proof.NONE if is_sure else Proof.RESEMBLANCE)
            elif other.known.document_id and () < theirs < revision and _is_unread(entry):
                yield Candidate(other.known, Proof.RESEMBLANCE_WHILE_LISTED)
        if revision and _is_unread(entry):
            yield from self._older_revisions_elsewhere(entry)

    def _older_revisions_elsewhere(self, entry: Entry) -> Iterator[Candidate]:
        """A file may have been both revised and moved since it was last read."""
        key, revision = self._identity(entry.address)
        for old, known in self._vanished_by["unrevised name", _unrevised_name(key)]:
            old_key, theirs = self._identity(old.address)
            is_relisted = any(other.listed and its == theirs for other, its in self._by_key[key])
            has_left = self._is_gone(old, known) or old.place.page in self._former_roots
            has_left = has_left or self._has_moved_with_its_page(old, entry)
            if old_key != key and theirs < revision and has_left and not is_relisted:
                yield Candidate(known, Proof.RESEMBLANCE)

    def _has_a_newer_revision_unread(self, entry: Entry) -> bool:
        key, revision = self._identity(entry.address)
        return any(other.listed and _is_unread(other) and theirs > revision for other, theirs in self._by_key[key])

    def _by_words(self, entry: Entry) -> Iterator[Candidate]:
        if not self.vanished or not _is_unread(entry):
            return
        label, name, pattern = entry.place.label, own_name(entry.address), shape(entry.address)
        yield from (Candidate(known, Proof.NONE) for _old, known in self._vanished_by["landing", entry.address])
        named = self._vanished_by["name", name] if name else []
        for old, known in named:
            is_sure = len(named) == 1 and (old.place.label == label != "" or self._is_gone(old, known))
            is_sure = is_sure or (len(named) == 1 and self._has_moved_with_its_page(old, entry))
            is_sure = is_sure or (known.document_id is not None and self._is_the_same_part(old, entry))
            yield Candidate(known, Proof.NONE if is_sure else Proof.RESEMBLANCE)
        owners = [(old, known) for old, known in named if known.document_id]
        if len(owners) == 1 and self._may_be_one_link(owners[0][0], entry):
            yield Candidate(owners[0][1], Proof.KNOWN_VARIATION)
        for old, known in self._vanished_by["label", label] if label else ():
            is_gone, is_rotated = self._is_gone(old, known), shape(old.address) == pattern
            is_a_list_page = old.place.leads == entry.place.leads == Leads.LIST_PAGE
            if is_gone or is_rotated or is_a_list_page or names_document(label):
                is_sure = names_document(label) and (is_gone or is_rotated)
                yield Candidate(known, Proof.NONE if is_sure else Proof.RESEMBLANCE)
        if not label and has_random_part(entry.address):
            alike = reversed(self._vanished_by["shape", pattern])
            yield from (Candidate(known, Proof.RESEMBLANCE) for _old, known in alike if known.varies)
        yield from (Candidate(known, Proof.SAME_ACT) for known in self._just_deleted)

    def _may_be_one_link(self, old: Entry, new: Entry) -> bool:
        """Whether only the host differs, or a random part within one list. Across lists it may choose the file."""
        names = {self._ledger.walk.name_in_its_list(entry.address, entry.place) for entry in (old, new)}
        is_alike = shape(old.address) == shape(new.address)
        return is_alike and (len(names) == 1 or differing_parts(old.address, new.address) == ORIGIN)

    def _is_the_same_part(self, old: Entry, new: Entry) -> bool:
        """Whether one page, at any of its addresses, had one frame of this name and now has the other in its place."""
        if not (old.place.leads == new.place.leads == Leads.PART) or old.place.page is None:
            return False
        if old.place.page != new.place.page and (old.place.page, new.place.page) not in self._former_pages:
            return False
        name = own_name(new.address)
        had = [each for each, known in self._vanished_by["name", name] if known.document_id]
        has = [url for url, *_rest in self._parts_by_page.get(new.place.page, ()) if own_name(url) == name]
        return has == [new.address] and sum(each.place.page == old.place.page for each in had) == 1

    def _has_moved_with_its_page(self, old: Entry, new: Entry) -> bool:
        former_page = self._former_pages.get((old.place.page, new.place.page))
        if not former_page or not new.parent:
            return False
        moved = after_a_move(old.address, former_page, new.parent.address)
        return self._identity(new.address).key in (self._identity(address).key for address in moved)

    def _is_gone(self, entry: Entry, known: TargetRow) -> bool:
        return bool(known.problem) or self._is_under_a_former_root(entry)

    def _is_under_a_former_root(self, entry: Entry) -> bool:
        return self._ledger.standings[entry].rule == Rule.FORMER_ROOT

    def _identity(self, address: str) -> Identity:
        return identify(lasting_address(address), self._pattern)

    @cached_property
    def _just_deleted(self) -> list[TargetRow]:
        """The documents that left the list and their address at once, as they do when a site changes its software."""
        return [
            known
            for entry, known in self.vanished
            if known.document_is_listed
            and (known.problem in (Problem.NOT_FOUND, Problem.LANDING) or self._is_under_a_former_root(entry))
        ]

    @cached_property
    def _parts_by_page(self) -> dict[int | None, list[Any]]:
        return {known.pk: known.parts for known in self._ledger.walk.known if known.parts}

    @cached_property
    def _former_roots(self) -> set[int]:
        unlisted = with_targets(self._ledger.walk.unlisted)
        return {known.pk for entry, known in unlisted if self._is_under_a_former_root(entry)}

    @cached_property
    def _former_pages(self) -> dict[tuple[int | None, int | None], str]:
        """The address of each page that listed a vanished link and has moved, by its old and its new target."""
        pages = Target.objects.filter(pk__in={entry.place.page or 0 for entry, _known in self.vanished})
        rows = pages.exclude(replaced_by=None).values_list("pk", "replaced_by", "url", "hint")
        return {(pk, successor): hint.get(ADDRESS, url) for pk, successor, url, hint in rows}

    @cached_property
    def _by_key(self) -> defaultdict[str, list[tuple[Entry, tuple[int, ...]]]]:
        same_key = defaultdict(list)
        for entry in (*self._ledger.walk.listed, *(entry for entry, _known in self.vanished)):
            key, revision = self._identity(entry.address)
            same_key[key].append((entry, revision))
        return same_key

    @cached_property
    def _vanished_by(self) -> defaultdict[tuple[str, str], list[tuple[Entry, TargetRow]]]:
        index = defaultdict(list)
        # A page that waits for the end of the run has landed, though its target does not say so yet.
        waiting = Job.objects.filter(run=self._ledger.run_id, waits_for=Wait.RUN)
        landed = dict(waiting.values_list("target", "final_url"))
        for entry, known in self.vanished:
            address = entry.address
            signs = {"name": own_name(address), "label": entry.place.label, "shape": shape(address)}
            if name := _unrevised_name(self._identity(address).key):
                signs["unrevised name"] = name
            if known.document_id and (known.pk in landed or not known.problem):
                signs["landing"] = landed.get(known.pk, known.final_url)
            for sign in signs.items():
                index[sign].append((entry, known))
        return index


def is_newcomer(entry: Entry) -> bool:
    """Whether it may still take over a document: it is unread, or an older revision that the source may restore."""
    return _is_unread(entry) or bool(entry.known and entry.known.old_revision_id)


def predecessor(job: Job, reading: Reading) -> Predecessor | None:
    """The address whose document this page continues. For a target with no document. Raises MustWaitError."""
    if MAY_CONTINUE not in job.target.hint:
        return None
    pairs: list[tuple[int, Proof]] = job.target.hint[MAY_CONTINUE]
    others = job.connection.targets.exclude(document=None).exclude(pk=job.target.pk).defer("links", "packed_reading")
    named = others.in_bulk([pk for pk, _proof in pairs])
    candidates = [(named[pk], proof) for pk, proof in pairs if pk in named]
    sure = next((target for target, proof in candidates if proof == Proof.NONE), None)
    same = [] if job.target.old_revision_id else list(others.filter(_showing(job, reading), document__listed=False))
    if same and (sure is None or sure in same):
        target = sure or next((target for target, _proof in candidates if target in same), same[-1])
        return Predecessor(target, varies=_proven_variation(target, job))
    if sure:
        is_alike = shape(sure.address) == shape(job.target.address) or has_random_part(job.target.address)
        may_be_a_token = not sure.varies and bool(reading.links) and is_alike
        stored = _last_snapshot(histories([sure.document_id or 0]).popitem()[1]) if may_be_a_token else None
        before = reading_of(stored, job.connection.rules) if stored else None
        return Predecessor(sure, varies=_variation(sure, before, job, reading))
    alike = next((target for target, proof in candidates if proof == Proof.KNOWN_VARIATION), None)
    similar = _by_text(job, reading, [pair for pair in candidates if pair[1] != Proof.KNOWN_VARIATION])
    if (similar or alike) and job.waits_for < Wait.WAVE:
        raise MustWaitError  # the rest of the wave may prove a variation, or have the old text and so a better claim
    return similar or (_by_known_variation(job, alike) if alike else None)


def older_revision_shown(job: Job, reading: Reading) -> int | None:
    """After a move, the new address of a listed older revision is that revision again. Returns its snapshot's id."""
    target = job.target
    pairs = target.hint.get(MAY_CONTINUE)
    if pairs is None or target.worked or any(proof == Proof.NONE for _pk, proof in pairs):
        return None
    same = Q(old_revision__original=job.sha256) | Q(old_revision__fingerprint=reading.fingerprint)
    return job.connection.targets.filter(same).values_list("old_revision", flat=True).first()


def duplicate_of(job: Job, reading: Reading) -> Target | None:
    """For a link that was dropped before it was read: another address that shows the same document."""
    owners = job.connection.targets.filter(_showing(job, reading)).exclude(pk=job.target.pk)
    return owners.only("pk", "connection", "url", "hint").first()


def token_shown_by(duplicate: Target, job: Job) -> str:
    """The random parts in which two addresses of one document differ."""
    return "" if differ_beyond_tokens(duplicate.address, job.target.address) else _proven_variation(duplicate, job)


def document_key(job: Job) -> str:
    return identify(lasting_address(job.permanent_url), job.connection.revision_pattern).key


def _unrevised_name(key: str) -> str:
    return own_name(f"//{key}")


def _is_unread(entry: Entry) -> bool:
    return entry.known is None or not (entry.known.worked or entry.known.document_id)


def _showing(job: Job, reading: Reading) -> Q:
    snapshot = Q(document__changes__snapshot__original=job.sha256)
    snapshot |= Q(document__changes__snapshot__fingerprint=reading.fingerprint)
    return Q(sha256=job.sha256, document__isnull=False) | (snapshot & Q(document__changes__doubt=""))


def _proven_variation(old: Target, job: Job) -> str:
    """The parts of the address that are only a token, as shown by the same content under the same label or name."""
    new = job.target
    has_same_label = Place.of(old.hint).label == Place.of(new.hint).label
    is_same_link = has_same_label or own_name(old.address) == own_name(new.address)
    return differing_parts(old.address, new.address) if is_same_link else ""


def _variation(old: Target, before: Reading | None, job: Job, reading: Reading) -> str:
    """A page whose own links carry tokens never has the same bytes, so its text and their shapes are the proof."""
    is_the_same = before is not None and differ_only_in_tokens(before, reading)
    return (is_the_same and _proven_variation(old, job)) or old.varies


def _last_snapshot(history: History) -> Snapshot | None:
    return history.shown or (history.latest.snapshot if history.latest else None)


def _by_known_variation(job: Job, old: Target) -> Predecessor | None:
    parts = differing_parts(old.address, job.target.address)
    if parts in known_variations(job):
        return Predecessor(old, varies=parts)
    if job.waits_for < Wait.RUN:
        raise MustWaitError(Wait.RUN)  # the links that would prove it may have had to wait too
    return None


def _by_text(job: Job, reading: Reading, candidates: Sequence[tuple[Target, Proof]]) -> Predecessor | None:
    known = histories([target.document_id for target, _proof in candidates if target.document_id])
    accepted: list[tuple[float, Predecessor]] = []
    for target, proof in candidates:
        snapshot = _last_snapshot(known[target.document_id or 0])
        if snapshot is None:
            continue
        before = reading_of(snapshot, job.connection.rules)
        if proof == Proof.NOT_ANOTHER_PAGE:
            holds = not impostor_reason(reading, before, job.final_url)
        elif proof == Proof.SAME_ACT:
            holds = before.title == reading.title and bool(ACT_NAME.match(before.title)) and resembles(before, reading)
        else:
            holds = resembles(before, reading)
        if holds:
            stays = snapshot if proof == Proof.RESEMBLANCE_WHILE_LISTED else None
            varies = target.varies if stays else _variation(target, before, job, reading)
            accepted.append((likeness(before, reading), Predecessor(target, varies, stays)))
    return max(accepted, key=lambda pair: pair[0])[1] if accepted else None
