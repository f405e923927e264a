"""Choosing the next URLs of a site to fetch, within its page limit."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any
from zlib import crc32

from ingestion.db.rows import update_rows
from ingestion.versions.moves import differ_beyond_tokens, has_random_part, own_name, shape
from monitor.collectors.protocol import Request
from monitor.collectors.site.conclusion import conclude, mark_documents
from monitor.collectors.site.ledger import FORMER_ROOTS, Ledger, State
from monitor.collectors.site.links import BASELINE, Rule
from monitor.collectors.site.succession import MAY_CONTINUE, MOST_CANDIDATES, Proof, Succession, is_newcomer
from monitor.collectors.site.walk import PLACE, ROOT, Entry, with_targets
from monitor.models import Need, Problem, Run, Target
from monitor.models.work import SEEMS_EXPIRED

DROPPED_UNREAD = "dropped_unread"  # in a hint: the link left its page before it was ever read


def next_wave(run: Run) -> list[Request]:
    if not run.state:
        run.state = {"requested": 1}
        return [_root_request(run)]
    crawl = Crawl(run)
    requests = crawl.wave()
    crawl.remember(requests)
    if not requests:
        conclude(run, crawl.ledger, crawl.unchecked())
    return requests


def remember_links(run: Run) -> None:
    """Save the links that a cancelled run saw, since the next sync may no longer find them listed."""
    Crawl(run).remember(())


def _root_request(run: Run) -> Request:
    """After a curator has corrected the root's address, the new root continues the old one and its links are news."""
    connection = run.connection
    hint: dict[str, Any] = {PLACE: list(ROOT)}
    former = connection.cursor.get(FORMER_ROOTS, ())
    read = dict(connection.targets.filter(url__in=former, worked=True).values_list("url", "pk")) if former else {}
    if read:
        hint[MAY_CONTINUE] = [(read[url], Proof.NOT_ANOTHER_PAGE) for url in reversed(former) if url in read]
    return Request(connection.url, hint=hint, need=Need.VITAL, baseline=not read)


class Crawl:
    def __init__(self, run: Run) -> None:
        self.run, self.connection = run, run.connection
        self.targets = Target.objects.filter(connection=self.connection)
        self._load()
        if self._retire_former_addresses():
            self._load()

    def wave(self) -> list[Request]:
        """Waiting and failing links come first. The optional ones get what is left of the page limit."""
        state = self.run.state
        room = self.connection.max_pages - state["requested"]
        chosen = self._within(room, self._with_fresh_addresses(sorted(self.unchecked(), key=self._urgency)))
        pending = set(chosen)
        # A link waits for its page, whose latest answer may give it a new token or cookie.
        wave = [entry for entry in chosen if entry.parent not in pending]
        if any(map(self.succession.may_take_over, wave)):
            if established := [entry for entry in wave if not is_newcomer(entry) and not _was_dropped_unread(entry)]:
                wave = established  # first, since they may show that an old address is still listed, or has moved
            elif probes := self._within(room - len(chosen) - state.get("probes", 0), self._just_dropped(wave)):
                state["probes"] = state.get("probes", 0) + len(probes)
                return list(map(self._request, probes))
            else:
                # An older revision gets its document back first, so that the newer one can continue it.
                older = list(filter(self.succession.is_an_older_revision_relisted, wave))
                wave = older or [entry for entry in wave if entry.listed] or wave
                mark_documents(self.ledger)
        wave = _one_of_each_name(wave) or self._within(room - state.get("probes", 0), self._optional())
        state["requested"] += sum(map(self._counts, wave))
        return list(map(self._request, wave))

    def remember(self, requests: Sequence[Request]) -> None:
        """Give every link a target, so that it is still tried after its page has dropped it."""
        requested = {request.url for request in requests}
        entries = self.ledger.standings
        fresh = {entry.url: entry for entry in entries if not entry.known}
        for target in self.targets.filter(url__in=fresh).exclude(replaced_by=None).only("url") if fresh else ():
            target.start_afresh(baseline=self._is_baseline(fresh[target.url]))
        waiting = [entry for entry in entries if entry.url not in requested]
        new = [
            Target(connection=self.connection, url=entry.url, hint=entry.hint, baseline=self._is_baseline(entry))
            for entry in waiting
            if not entry.known
        ]
        Target.objects.bulk_create(new, ignore_conflicts=True)
        stale = [
            Target(pk=known.pk, hint=entry.hint)
            for entry, known in with_targets(waiting)
            if entry.listed and not self.ledger.is_checked(entry) and entry.hint != known.hint
        ]
        update_rows(stale, ["hint"])

    def _load(self) -> None:
        self.ledger = Ledger(self.connection, self.run.pk, self.run.started_at)
        self.succession = Succession(self.ledger, self.connection.revision_pattern)

    def _retire_former_addresses(self) -> bool:
        """Stop checking an unlisted address once its link has been tried at a new one."""
        walk = self.ledger.walk
        owners = {known.document_id: known for _entry, known in with_targets(walk.listed) if known.document_id}
        pairs = [
            (old, owners[old.document_id]) for _entry, old in with_targets(walk.unlisted) if old.document_id in owners
        ]
        pairs += self.succession.unread_and_replaced()
        retired = [Target(pk=old.pk, replaced_by_id=new.pk, **Target.NO_VALIDATORS) for old, new in pairs]
        update_rows(retired, ["replaced_by", "document", *Target.NO_VALIDATORS])
        if still_dead := [new.pk for old, new in pairs if old.dead and new.problem == Problem.NOT_FOUND]:
            self.targets.filter(pk__in=still_dead, worked=False).update(dead=True)
        return bool(retired)

    def unchecked(self) -> list[Entry]:
        """Waiting and failing links not yet tried. An old address waits for the one that seems to replace it."""
        ledger, waiting = self.ledger, set()
        required = ledger.having(State.WAITING, State.FAILING)
        for entry in required:
            old = self.succession.former_target(entry)
            if old and (not ledger.is_checked(entry) or (old.document_id and old.problem == Problem.NOT_FOUND)):
                waiting.add(old.pk)
            if not (entry.known and entry.known.problem == Problem.NOT_FOUND):
                # The new address may have slipped to a page of the list that was not read yet.
                gone = (known for known, _ in self.succession.namesakes(entry) if known.problem == Problem.NOT_FOUND)
                waiting.update(known.pk for known in gone if differ_beyond_tokens(known.address, entry.address))
                revised = self.succession.earlier_revisions(entry)
                waiting.update(known.pk for known in revised if known.problem == Problem.NOT_FOUND)
        unchecked = (entry for entry in required if not ledger.is_checked(entry))
        return [entry for entry in unchecked if not (entry.known and entry.known.pk in waiting)]

    def _optional(self) -> list[Entry]:
        """Unlisted, dead, waived and expired links, which a clean sync does not need. The longest unchecked first."""
        is_thorough = self.run.is_reconciliation or self.run.trigger == Run.Trigger.MANUAL
        # A refusal that seemed an expiry may pass. A reconciliation would take its 404 for a removal.
        still_tried = (None, Rule.WAIVED) if self.run.is_reconciliation else (None, Rule.WAIVED, Rule.EXPIRED)
        optional = []
        for entry, known in with_targets(self.ledger.having(State.UNLISTED, State.DEAD, State.LEFT_OUT)):
            state, rule = self.ledger.standings[entry]
            if self.ledger.is_checked(entry) or rule not in still_tried:
                continue
            holds_something = entry.listed or known.document_id or not known.worked
            is_due = state == State.UNLISTED or is_thorough or not self.ledger.is_backing_off(known, rule)
            if holds_something and is_due:
                optional.append((state != State.UNLISTED, known.last_run_id, known.pk, entry))
        return [entry for *_order, entry in sorted(optional)]

    def _within(self, room: int, entries: Iterable[Entry]) -> list[Entry]:
        chosen = []
        for entry in entries:
            if not self._counts(entry) or (room := room - 1) >= 0:
                chosen.append(entry)
        return chosen

    def _counts(self, entry: Entry) -> bool:
        """A reconciliation reads all that is known, whatever the page limit."""
        return not (self.run.is_reconciliation and entry.known and (entry.known.worked or entry.known.dead))

    def _with_fresh_addresses(self, entries: Iterable[Entry]) -> Iterable[Entry]:
        """Put before each temporary address the pages that list it, since they give its current token."""
        return dict.fromkeys(each for entry in entries for each in self._with_pages(entry))

    def _with_pages(self, entry: Entry) -> Iterator[Entry]:
        page = entry.parent
        if page and not self.ledger.is_checked(page) and self.ledger.is_temporary(entry.address):
            yield from self._with_pages(page)
        yield entry

    def _just_dropped(self, newcomers: Sequence[Entry]) -> list[Entry]:
        """Addresses that have just left the list. A redirect or a 404 from one shows which new link replaces it."""
        explained = {known.pk for entry in newcomers if (known := self.succession.former_target(entry))}
        return [
            entry
            for entry, known in self.succession.vanished
            if known.document_is_listed and known.pk not in explained and not self.ledger.is_checked(entry)
            if self.ledger.state_of(entry) == State.UNLISTED
        ]

    def _urgency(self, entry: Entry) -> tuple[int, ...]:
        """New links, then those of the first capture, then what has drifted, then whatever waited longest."""
        if _was_dropped_unread(entry) and (shape(entry.address), entry.place.label) in self._listed_shapes:
            return (4,)  # it seems to be a listed link under an earlier token, and only the listed one can prove that
        known = self.succession.former_target(entry) or entry.known
        if known and (known.worked or known.problem):
            return (2 if known.drifted else 3), known.last_run_id
        if not entry.listed and self.ledger.walk.variations:
            return (4,)  # its token has probably run out, and the same link is listed under a new one
        # Unlabelled links with ever new tokens are shuffled, so that the page limit does not always cut the same ones.
        shuffled = crc32(entry.address.encode()) if self.ledger.walk.variations and not entry.place.label else 0
        return self._is_baseline(entry), known is not None, shuffled

    @cached_property
    def _listed_shapes(self) -> set[tuple[str, str]]:
        listed = self.ledger.walk.listed
        return {(shape(entry.address), entry.place.label) for entry in listed if has_random_part(entry.address)}

    def _is_baseline(self, entry: Entry) -> bool:
        if entry.known:
            return entry.known.baseline
        former_target = self.succession.former_target(entry)
        return former_target.baseline and not former_target.worked if former_target else entry.since == BASELINE

    def _request(self, entry: Entry) -> Request:
        hint, always_read = entry.hint, False
        if _was_dropped_unread(entry):
            hint[DROPPED_UNREAD] = True
        if self.ledger.standings[entry].rule == Rule.EXPIRED:
            hint[SEEMS_EXPIRED] = True
        if self.succession.may_take_over(entry) and (entry.listed or entry.parent):
            pairs = [(known.pk, proof) for known, proof in self.succession.candidates(entry) if known.document_id]
            hint[MAY_CONTINUE], always_read = pairs, bool(pairs)
        elif namesakes := self.succession.namesakes(entry)[:MOST_CANDIDATES]:
            hint[MAY_CONTINUE] = [(known.pk, proof) for known, proof in namesakes]
        return Request(entry.url, hint=hint, need=Need.LINK, always_read=always_read, baseline=self._is_baseline(entry))


def _was_dropped_unread(entry: Entry) -> bool:
    return not entry.listed and not (entry.known and entry.known.worked)


def _one_of_each_name(wave: Sequence[Entry]) -> list[Entry]:
    """Hold back a dropped link named like another in the wave: once that is stored, it may prove a duplicate."""
    dropped = [entry for entry in wave if _was_dropped_unread(entry)]
    kept = [entry for entry in wave if not _was_dropped_unread(entry)]
    names = {own_name(entry.address) for entry in kept} if dropped else set()
    for entry in dropped:
        if not (name := own_name(entry.address)) or name not in names:
            names.add(name)
            kept.append(entry)
    return kept
