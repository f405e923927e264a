"""Any mix of refusals, outages, edits and restarts, against a real receiver and a clock that jumps."""

import json
from collections import defaultdict

import hypothesis
from django.conf import settings
from django.utils import timezone
from hypothesis import strategies as st

from ingestion.db.claims import LONGEST_BACKOFF
from monitor.alerts.sending.retries import DUE, pending
from monitor.alerts.sending.sender import Sender
from monitor.alerts.service.channels import prepare_channel, save_channel
from monitor.alerts.service.subscriptions import retry_delivery
from monitor.models.alerts import Delivery, Incident
from tests.support.alerts import add_channel, let_pass, queue, stated_wait
from tests.support.large_changes import add_change, articles
from tests.support.origin import Response

LIMIT = 6000
ALWAYS = {"always 422": 422, "always 500": 500}
ONCE = {"once 422": 422, "once 500": 500}
STEPS = st.one_of(
    st.tuples(st.just("post"), st.sampled_from(["good", "large", *ALWAYS, *ONCE])),
    st.tuples(st.just("post"), st.sampled_from(["good", *ALWAYS])),
    st.tuples(st.just("answer"), st.sampled_from([200, 200, 503, 500, 429, 404, 410])),
    st.tuples(st.just("wait"), st.sampled_from([0.5, 1, 1])),
    st.tuples(st.sampled_from(["edit", "crash", "send_now", "wait"])),
)


class World:
    def __init__(self, origin, source, admin):
        self.source, self.admin, self.status = source, admin, 200
        self.url = origin.handle("/hook", self.receive)
        self.channel = add_channel("WEBHOOK", self.url)
        self.deliverable, self.received, self.seen, self.tries = set(), set(), set(), []
        self.accepted_ids = defaultdict(set)

    def receive(self, request):
        body = json.loads(request.body)
        changes, nature = {change["id"] for change in body["changes"]}, body["changes"][0]["summary"]
        status = self.status
        if status == 200:
            own = ALWAYS.get(nature) or (ONCE.get(nature) if not changes & self.seen else None)
            status = 413 if len(request.body) > LIMIT else own or 200
            self.seen |= changes
        self.tries.append((request.headers["webhook-id"], status))
        if status == 200:
            self.received |= changes
            for change in changes:
                self.accepted_ids[change].add(body["id"])
        return Response(status=status, headers={"Retry-After": "700"} if status == 429 else {})

    def post(self, nature):
        sizes = (1, 30, 2) if nature == "large" else (1,)
        changes = [add_change(self.source, articles(size, 300), summary=nature) for size in sizes]
        self.deliverable |= set() if nature in ALWAYS else {change.pk for change in changes}
        queue(self.channel, *changes)

    def answer(self, status):
        self.status = status

    def edit(self):
        self.channel.refresh_from_db()
        prepare_channel(self.channel, self.url)
        save_channel(self.channel, None)

    def crash(self):
        """A sender dies after its request was answered, and before it could record that."""
        self.post("good")
        sender = Sender()
        sender.dispatch()
        for _ in sender.in_progress:
            sender._results.get(timeout=10)
        let_pass(settings.DATTA_LEASE_SECONDS)

    def send_now(self):
        if delivery := pending().first():
            retry_delivery(delivery, self.admin)
            self.tries.clear()
            self.send()
            assert str(delivery.message_id) in dict(self.tries)

    def wait(self, share=1):
        if not pending().exists():
            return
        let_pass(stated_wait() * share + 5)
        due = list(pending().filter(DUE))
        owed = set(pending().filter(DUE).values_list("changes", flat=True)) & self.deliverable & self.seen
        self.tries.clear()
        self.send()
        if self.status == 200:
            assert owed <= self.received, "not delivered by the time that the log stated"
        if not any(status in (200, 413) for _id, status in self.tries):
            tried = [message_id for message_id, _status in self.tries]
            assert len(tried) == len(set(tried)), "tried twice without a wait"
            assert bool(tried) == bool(due), "tried before the time that the log stated, or not at that time"

    def send(self):
        """Each time by a new sender, which remembers nothing."""
        sender = Sender()
        for _ in range(100):
            sender.dispatch()
            if not sender.in_progress:
                break
            sender.collect(5)
        assert not sender.in_progress, "the sender never rests"
        for delivery in pending():
            assert 0 < (delivery.next_attempt_at - timezone.now()).total_seconds() <= LONGEST_BACKOFF


def test_every_deliverable_message_arrives_within_its_stated_back_off(source, origin, settings, admin_user):
    settings.DATTA_RETRY_DELAY = 200  # far longer than the test takes

    @hypothesis.settings(derandomize=True, max_examples=12, deadline=None)
    @hypothesis.given(st.lists(STEPS, min_size=8, max_size=16))
    def check(steps):
        Delivery.objects.all().delete()
        Incident.objects.all().delete()
        world = World(origin, source, admin_user)
        for name, *arguments in steps:
            getattr(world, name)(*arguments)
            world.send()

        world.answer(200)
        world.channel.refresh_from_db()
        if world.channel.disabled_at:
            world.edit()
        for _ in range(2):  # those that fail once need a second round
            let_pass(LONGEST_BACKOFF)
            world.send()
        assert world.received == world.deliverable
        assert set(Delivery.objects.filter(status="SENT").values_list("changes", flat=True)) == world.deliverable
        assert all(len(ids) == 1 for ids in world.accepted_ids.values())
        world.channel.delete()

    check()
