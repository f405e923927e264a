"""Holding what DATTA said of one site against what the site did."""

import re
from collections import Counter

from ingestion.models import Change, Version
from ingestion.versions.snapshots import reading_of
from monitor.models.alerts import Incident

CLEAN = ("COMPLETED", "NO_CHANGES")
_MARK = re.compile(r"marca(\d+)x(\d+)")
_ACT = re.compile(r"ato(\d+)")


def marks(text):
    return {(int(number), int(edition)) for number, edition in _MARK.findall(text)}


class Watch:
    """A site, its source, and what people have been told of it."""

    def __init__(self, seed, site, source):
        self.seed, self.site, self.source = seed, site, source
        self.first_acts = set(site.acts)
        self.known = {}  # by act: the edition that people last heard of, or that the first capture took
        self.told_gone = set()
        self.announced_new = set()
        self.faults, self.story, self.tally = [], [], Counter()
        self._last_change = 0
        self._frame_pages = set()
        self._held = {}  # by act: its state at the sync before

    def judge(self, run):
        changes = Change.objects.filter(document__source=self.source, pk__gt=self._last_change).order_by("pk")
        for change in changes.select_related("snapshot"):
            self._last_change = change.pk
            self.story.append(f"    {change.kind} {change.url} {change.doubt or change.summary}")
            if not change.doubt:
                self._hear(change)
        self.tally["syncs"] += 1
        if run.status in CLEAN:
            self.tally["clean syncs"] += 1
            self._nothing_was_missed(run)
        elif not Incident.objects.filter(connection=self.source, resolved_at=None).exists():
            self.fault(f"a {run.status} sync left no incident open")
        self._held = {number: (act.edition, act.removed) for number, act in self.site.acts.items()}

    def fault(self, text):
        self.faults.append(f"seed {self.seed}, sync {self.site.round}: {text}")

    def _nothing_was_missed(self, run):
        site, habits = self.site, self.site.habits
        listed = {act.number for act in site.listed}
        # What is no longer listed is rechecked with the room that is left, where its last address still leads to it.
        reaches_the_past = run.pages_checked < habits.max_pages and not habits.tokens_expire and not site.redirected
        for number, act in site.acts.items():
            if self._held.get(number) != (act.edition, act.removed) or not act.seen_listed or act.late:
                continue
            if act.removed:
                # Under an unnamed token, a 404 cannot be told from a token that has run out.
                can_tell = reaches_the_past and habits.token not in ("query", "path")
                if number in self.known and number not in self.told_gone and can_tell:
                    self.fault(f"the removal of act {number} was missed")
            elif number not in self.known:
                self.fault(f"act {number} was listed and never read")
            elif self.known[number] != act.edition and (
                number in listed or (reaches_the_past and not habits.revisions and not self._looks_expired(act))
            ):
                self.fault(f"{act.mark()} was missed")

    def _looks_expired(self, act):
        """Whether it answers just as a link does when its token has run out."""
        has_a_token = self.site.habits.token in ("signature", "query", "path")
        return has_a_token and act.trouble in ("403", "maintenance", "home", "index")

    def _hear(self, change):
        shown = marks(reading_of(change.snapshot, self.source.rules).text) if change.snapshot else set()
        self.tally["announcements"] += not change.baseline
        if change.kind == "REMOVED" or (change.withdrawal and not shown and _ACT.search(change.url)):
            self._hear_of_a_removal(change)
        elif shown:
            self._hear_of_an_act(change, *shown.pop())
        elif "Legislação" in change.snapshot.title:
            self._hear_of_the_list(change)
        elif self.site.habits.wrapper != "frame" or not change.snapshot.title.startswith("Portaria"):
            self.fault(f"“{change.snapshot.title}” was taken for a document, at {change.url}")
        elif change.kind == "MODIFIED":
            self.fault(f"a page that only holds a frame was said to change: {change.summary}")
        elif change.document_id in self._frame_pages:
            self.fault(f"a page that only holds a frame was announced again: {change.url}")
        else:
            self._frame_pages.add(change.document_id)

    def _hear_of_a_removal(self, change):
        found = _ACT.search(change.url)
        act = self.site.acts[int(found[1])] if found else None
        self.told_gone.add(act and act.number)
        is_left_behind = not all(self.site.redirected.values()) and act not in self.site.listed
        is_an_old_name = self.site.habits.revisions == "deleted" and act and f"_Rev.{act.edition}." not in change.url
        if not (act and act.removed) and not is_left_behind and not is_an_old_name:
            self.fault(f"{change.url} was said to be removed")

    def _hear_of_an_act(self, change, number, edition):
        before, habits = self.known.get(number), self.site.habits
        if edition not in self.site.acts[number].editions_served:
            self.fault(f"edition {edition} of act {number} was never served")
        if habits.revisions and (change.kind == "NEW" or edition < (before or 0)):
            # Each revision's file that was listed is read, and only the next one continues a document.
            is_repeated = (number, edition) in self.announced_new or edition == before
            self.announced_new.add((number, edition))
            if is_repeated:
                self.fault(f"edition {edition} of act {number} was announced again")
        elif change.baseline:
            if before is not None or number not in self.first_acts:
                self.fault(f"edition {edition} of act {number} was taken for a first capture")
        elif change.kind == "NEW" and before is not None and not habits.holds_changes:
            self.fault(f"act {number} was announced as new again")
        elif change.kind == "MODIFIED" and (before is None or before == edition):
            self.fault(f"act {number} was said to change from edition {before} to {edition}: {change.summary}")
        elif change.kind == "MODIFIED" and any(other != number for other, _ in marks(str(change.provisions))):
            self.fault(f"act {number} took another's history")
        self.known[number] = max(edition, before or 0)
        self.told_gone.discard(number)

    def _hear_of_the_list(self, change):
        told = change.as_told
        if change.baseline or change.kind != "MODIFIED":
            return
        unchanged = [act for act in self.site.listed if self._held.get(act.number) == (act.edition, False)]
        has_an_unnamed_token = self.site.habits.token in ("query", "path")
        if all(act.trouble and has_an_unnamed_token for act in unchanged):
            return  # every link that answers leads to a new text, so nothing shows that its new address is only a token
        for link in told.links:
            old, new = (re.search(r"ato\d+(_Rev\.\d+)?", link[side] or "") for side in ("old", "new"))
            if old and new and old[0] == new[0] and not told.provisions:
                self.fault(f"the list was said to change for {link['old']} becoming {link['new']}")
                return

    def one_text_per_act(self):
        if self.site.habits.revisions:
            return
        in_force = Version.objects.filter(document__source=self.source, in_force=True).select_related("snapshot")
        held = Counter(
            n for version in in_force for n, _ in marks(reading_of(version.snapshot, self.source.rules).text)
        )
        for number in (number for number, texts in held.items() if texts > 1):
            self.fault(f"act {number} has {held[number]} texts in force")
