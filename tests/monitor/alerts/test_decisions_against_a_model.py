"""Any mix of edits, outages, removals, decisions and policies, against a reader who only knows what she was told."""

import os
import re
from itertools import count

from django.utils import timezone
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ingestion.models import Change
from ingestion.versions import decisions
from ingestion.versions.history import text_at
from monitor.alerts.incidents import unstable
from monitor.sources.monitoring import update_monitoring
from tests.support import engine
from tests.support.alerts import add_channel, deliver, subscribe
from tests.support.api import user_as
from tests.support.pages import law
from tests.support.receivers import Hook

EXAMPLES = int(os.environ.get("DATTA_TEST_EXAMPLES", "4"))
FIRST = {"2": 30, "3": 1}
TEXTS = st.fixed_dictionaries({"2": st.sampled_from([30, 15]), "3": st.sampled_from([1, 2])})
STEPS = TEXTS | st.sampled_from(["gone", "outage", "approve", "approve", "reject", "reject", "policy"])


def numbers(text):
    """The number that each of the two articles holds."""
    return {article: int(number) for article, number in re.findall(r"Art\. ([23])º\D*(\d+)", text)}


class Watched:
    """One source. A text is {article: number}, and None while the document is gone."""

    def __init__(self, origin, path):
        self.origin, self.path = origin, path
        self.shown = self.accepted = self.last_text = FIRST
        self.holds, self.is_down, self.decision = True, False, None
        self.serve(FIRST)
        self.source = engine.add_source(origin.url(path), max_depth=0, monitoring={"change_policy": "APENAS_NOTIFICAR"})
        self.accepted_seen_at = timezone.now()
        self.reader, self.follower = Hook(origin, f"{path}/reader"), Hook(origin, f"{path}/follower")
        for hook, articles in ((self.reader, []), (self.follower, ["2"])):
            channel = add_channel("WEBHOOK", hook.url, hook.url)
            subscribe(channel, connection=self.source, articles=articles, incidents=False)

    def serve(self, text):
        self.origin.serve(self.path, law(text["2"]).replace("relatório anual", f"{text['3']} relatórios"))

    def syncs(self, times):
        """What the reader and the follower of article 2 were told meanwhile."""
        hooks = (self.reader, self.follower)
        before = [len(hook.bodies()) for hook in hooks]
        for _ in range(times):
            engine.sync(self.source)
        deliver()
        return [
            [c for body in hook.bodies()[n:] for c in body["changes"]] for hook, n in zip(hooks, before, strict=True)
        ]

    def show(self, text):
        self.serve(text) if text else self.origin.serve(self.path, "", 404)
        told, followed = self.syncs(1 if text else 2)
        was, was_down, self.shown, self.is_down = self.shown, self.is_down, text, False
        # With no one to wait for, a change that an outage interrupted is found again, and applied.
        is_found_again = was_down and not self.holds and self.decision == "PENDING"
        if text != was:
            [change] = told
            assert change["kind"] == ("REMOVED" if not text else "MODIFIED" if was else "RESTORED")
            assert change["withdrawal"] == (text == self.accepted)
            assert bool(followed) == (not text or not was or text["2"] != was["2"])
            if text:
                self.check_difference(change["provisions"], self.last_text, text)
                self.last_text = text
            self.decision = "PENDING"
        else:
            assert told == followed == []
        if text == self.accepted or (not self.holds and (text != was or is_found_again)):
            self.accepted, self.decision = text, None
        if text == self.accepted:
            self.accepted_seen_at = timezone.now()

    def outage(self):
        self.origin.serve(self.path, "<h1>Voltamos logo</h1>")
        assert self.syncs(3) == [[], []]
        self.is_down = True

    def gone(self):
        self.show(None)

    def approve(self):
        if change := self.open_change():
            if self.shown and self.accepted:
                self.check_difference(change.provisions, self.accepted, self.shown)
                assert change.previously_seen_at <= self.accepted_seen_at
            decisions.approve(change, user_as("curator"))
            self.accepted, self.decision, self.accepted_seen_at = self.shown, None, timezone.now()

    def reject(self):
        if (change := self.open_change()) and self.decision == "PENDING":
            decisions.reject(change, user_as("curator"))
            self.decision = "REJECTED"

    def policy(self):
        self.holds = not self.holds
        update_monitoring(self.source, None, change_policy="APENAS_NOTIFICAR" if self.holds else "REINGERIR_AUTO")

    def open_change(self):
        shown = Change.objects.filter(document__source=self.source, shown_until=None, doubt="")
        return shown.exclude(status="APPLIED").first()

    def check_difference(self, provisions, old, new):
        differing = [article for article in FIRST if old[article] != new[article]]
        assert [(numbers(each["old"]), numbers(each["new"])) for each in provisions] == [
            ({article: old[article]}, {article: new[article]}) for article in differing
        ]

    def check(self):
        reading = text_at(self.source.documents.get()).reading
        assert (reading and numbers(reading.text)) == self.accepted
        change = self.open_change()
        assert (change and change.status) == (None if self.is_down else self.decision)


def test_people_know_what_the_source_shows_and_the_store_holds_what_was_approved(transactional_db, origin, monkeypatch):
    monkeypatch.setattr(unstable, "FLIPS_TOLD", 1000)  # so few texts would all pass for flipping
    paths = (f"/lei{number}" for number in count())

    # Each step runs real syncs, so shrinking a failure would take many minutes.
    @settings(max_examples=EXAMPLES, derandomize=True, deadline=None, phases=[Phase.generate])
    @given(st.lists(STEPS, min_size=12, max_size=12))
    def walk(steps):
        watched = Watched(origin, next(paths))
        for step in steps:
            watched.show(step) if isinstance(step, dict) else getattr(watched, step)()
            watched.check()

    walk()
