"""One chaos run: `python -m tests.chaos.run --faults 200 --seed 1`."""

import argparse
import json
import random
import sys
import time
from collections import Counter
from contextlib import closing, suppress

import psycopg
import redis

from datta import config
from tests.chaos import invariants
from tests.chaos.acts import AMENDED_LAW, Acts
from tests.chaos.faults import Faults
from tests.chaos.feed_readers import FeedReaders
from tests.chaos.gazettes import Gazettes
from tests.chaos.portal import Portal
from tests.support.origin import Origin
from tests.support.receivers import Hook
from tests.support.stack import Stack
from tests.support.waiting import wait_until

SETTLING_SECONDS = 120
FAULTS_FOR_EACH_ACT = 13  # not a multiple of a round, so that acts meet every point of it
OPEN_WORK = """SELECT json_agg(open) FROM (
    SELECT connection_id, started_at, state, stage, not_before, lease_until, crashes
    FROM monitor_run run LEFT JOIN monitor_job ON run_id = run.id WHERE status = 'RUNNING'
    ORDER BY started_at LIMIT 20) open"""
CHECKS_OF = "SELECT count(*) FROM monitor_check JOIN monitor_run run ON run.id = run_id WHERE connection_id = %s"


def run(faults, seed, lease_seconds=20, pause=3.0):
    """Returns the figures of the run, whose "violations" should be empty."""
    chance = random.Random(seed)
    # Whole rounds of every kind, shuffled, so that even a short run meets them all.
    plan = [kind for _ in range(faults) for kind in chance.sample(Faults.KINDS, len(Faults.KINDS))][:faults]
    with (
        Stack(DATTA_LEASE_SECONDS=str(lease_seconds), DATTA_HOST_RATE="20") as stack,
        closing(Portal(seed)) as portal,
        closing(Gazettes(count=faults)) as gazettes,
        closing(Acts()) as acts,
        Origin() as receiver,
        closing(Faults(stack, chance)) as saboteur,
    ):
        hooks = [Hook(receiver, f"/{number}") for number in range(2)]
        follower = Hook(receiver, "/follower")
        context = stack.api.post("contexts/", name="Caos").json()["id"]
        _subscribe(stack, hooks, follower)
        wanted = [{"url": acts.root, "max_pages": 500}, *({"url": root} for root in portal.roots), gazettes.source]
        sources = _register(stack, context, wanted)
        readers = FeedReaders(stack.api_as("admin"), context)
        portal.start_changing()
        for number, kind in enumerate(plan):
            if number % FAULTS_FOR_EACH_ACT == 0:
                acts.publish()
            time.sleep(chance.uniform(0, 2 * pause))
            getattr(saboteur, kind)()
        portal.freeze()
        saboteur.heal()
        _settle(stack, sources)
        readers.catch_up()
        figures = _judge(stack, portal, gazettes, hooks)
        figures["violations"] += [
            *invariants.follower_heard_of_every_act(follower, acts),
            *invariants.feeds_gave_everything(stack, readers),
            *invariants.search_finds_the_latest_wordings(stack, portal),
        ]
        return {"faults": dict(Counter(plan)), "acts": len(acts.news), "passages": len(readers.passages)} | figures


def _subscribe(stack, hooks, follower):
    for number, (hook, filters) in enumerate([*((hook, {}) for hook in hooks), (follower, {"norm": AMENDED_LAW})]):
        channel = stack.api.post("channels/", name=f"Receptor {number}", kind="WEBHOOK", url=hook.url).json()
        stack.api.post("subscriptions/", channel=channel["id"], **filters).raise_for_status()


def _register(stack, context, wanted):
    sources = [stack.api.post("connections/", context=context, **fields).json()["id"] for fields in wanted]
    # An act published during the first capture would be no news.
    stack.api.wait_for_sync(stack.api.results(f"connections/{sources[0]}/syncs/")[0]["id"])
    for source in sources:
        stack.api.patch(f"connections/{source}/monitoring/", cron="* * * * * *").raise_for_status()
    return sources


def _settle(stack, sources):
    """Wait for one more scheduled sync of each source, then for everything to come to rest. Nothing is repaired."""

    def answer(query, *values):
        with suppress(psycopg.OperationalError), stack.database() as database:
            return database.execute(query, values).fetchone()[0]
        return None

    def wait(query, *values):
        try:
            wait_until(lambda: answer(query, *values), SETTLING_SECONDS, interval=0.3, message=query)
        except AssertionError as error:
            error.add_note(f"Open work: {answer(OPEN_WORK)}\nLog: {stack.output[-6000:]}")
            raise

    # Under frequent faults the gazettes' backlog outlasts them. It has all the time that it needs, while it advances.
    loaded = "SELECT EXISTS (SELECT FROM monitor_run WHERE connection_id = %s AND finished_at IS NOT NULL)"
    while not answer(loaded, sources[-1]):
        wait(f"{loaded} OR ({CHECKS_OF}) > %s", sources[-1], sources[-1], answer(CHECKS_OF, sources[-1]) or 0)
    calm_since = wait_until(lambda: answer("SELECT now()"), SETTLING_SECONDS)
    synced = "SELECT count(DISTINCT connection_id) = %s FROM monitor_run WHERE started_at > %s AND finished_at < now()"
    wait(synced, len(sources), calm_since)
    wait_until(stack.healthy, SETTLING_SECONDS, interval=0.3)
    for source in sources:
        stack.api.patch(f"connections/{source}/monitoring/", enabled=False).raise_for_status()
    wait("SELECT NOT EXISTS (SELECT FROM monitor_run WHERE status = 'RUNNING')")
    wait("SELECT NOT EXISTS (SELECT FROM ingestion_document WHERE NOT indexed)")
    wait("SELECT NOT EXISTS (SELECT FROM norms_pendinganalysis)")
    wait("SELECT NOT EXISTS (SELECT FROM monitor_detection WHERE NOT routed)")
    wait("SELECT NOT EXISTS (SELECT FROM alerts_delivery WHERE status = 'PENDING')")


def _judge(stack, portal, gazettes, hooks):
    with stack.database() as database, redis.Redis.from_url(config.load(stack.env).redis_url) as client:
        violations = [
            *invariants.versions_match_the_portal(database, portal),
            *invariants.cursor_skipped_nothing(database, gazettes),
            *invariants.histories_are_whole(database),
            *invariants.syncs_took_turns_and_ended_well(database, client),
            *(violation for hook in hooks for violation in invariants.subscriber_got_every_change(database, hook)),
        ]
        messages = [event["id"] for hook in hooks for event in hook.bodies()]
        return {
            "syncs": database.execute("SELECT count(*) FROM monitor_run").fetchone()[0],
            "changes": database.execute("SELECT count(*) FROM ingestion_change WHERE NOT baseline").fetchone()[0],
            "messages": len(messages),
            "repeated_messages": len(messages) - len(set(messages)),
            "longest_stall_seconds": round(invariants.longest_stall(database), 1),
            "violations": violations,
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--lease-seconds", type=float, default=20)
    parser.add_argument("--pause", type=float, default=3.0, help="mean seconds between faults")
    figures = run(**vars(parser.parse_args()))
    print(json.dumps(figures, indent=1, ensure_ascii=False))
    sys.exit(bool(figures["violations"]))
