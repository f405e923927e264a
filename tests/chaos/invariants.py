"""What must hold afterwards. Each check yields its violations."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise

import zstandard

from tests.support.waiting import wait_until


def versions_match_the_portal(database, portal):
    syncs = database.execute(
        "SELECT url, started_at, finished_at FROM monitor_run JOIN monitor_connection ON source_ptr_id = connection_id"
    ).fetchall()
    stored = defaultdict(list)
    for url, packed, changes in database.execute(
        """SELECT d.url, packed, (SELECT count(*) FROM ingestion_change WHERE new_version_id = v.id)
        FROM ingestion_version v JOIN ingestion_document d ON d.id = document_id
        JOIN ingestion_snapshot s ON s.id = snapshot_id JOIN ingestion_original ON sha256 = original_id
        WHERE d.url LIKE '%/lei%' ORDER BY number"""
    ):
        stored[url].append(int(re.search(rb"prazo de (\d+) dias", zstandard.decompress(packed))[1]))
        if changes != 1:
            yield f"{url}: a version has {changes} changes"
    for url, since in portal.shown_since.items():
        if stored[url] != sorted(set(stored[url])):
            yield f"{url}: versions doubled or out of order: {stored[url]}"
        for number, (first, last) in enumerate(pairwise([*since, None])):
            held = any(
                url.startswith(root) and first < start and (not last or end < last) for root, start, end in syncs
            )
            if held and number not in stored[url]:
                yield f"{url}: wording {number} was held for a whole sync and lost"


def cursor_skipped_nothing(database, gazettes):
    query = "SELECT count(*) FROM ingestion_version JOIN ingestion_document d ON d.id = document_id WHERE url ^@ %s"
    stored = database.execute(query, [gazettes.origin.url()]).fetchone()[0]
    if stored != len(gazettes.scraped):
        yield f"{stored} versions of {len(gazettes.scraped)} gazettes"


def histories_are_whole(database):
    yield from _rows(
        database,
        "not one version in force",
        "SELECT document_id FROM ingestion_version GROUP BY 1 HAVING count(*) FILTER (WHERE in_force) <> 1",
    )
    yield from _rows(
        database,
        "intervals with a gap or an overlap",
        """SELECT a.id FROM ingestion_version a JOIN ingestion_version b
        ON a.document_id = b.document_id AND b.number = a.number + 1 WHERE a.valid_to <> b.valid_from""",
    )
    yield from _rows(
        database, "URL checked twice", "SELECT run_id, target_id FROM monitor_check GROUP BY 1, 2 HAVING count(*) > 1"
    )


def syncs_took_turns_and_ended_well(database, redis):
    yield from _rows(
        database,
        "two syncs at once",
        """SELECT a.id, b.id FROM monitor_run a JOIN monitor_run b
        ON a.connection_id = b.connection_id AND a.id < b.id WHERE b.started_at < a.finished_at""",
    )
    yield from _rows(
        database, "sync not whole", "SELECT id, status, error FROM monitor_run WHERE status !~ 'COMPLETED|NO_CHANGES'"
    )
    yield from _rows(database, "job left", "SELECT id FROM monitor_job")
    yield from (f"lock left: {key}" for key in redis.keys("datta:sources:sync-lock:*"))


def subscriber_got_every_change(database, hook):
    message_ids = defaultdict(set)
    for event in hook.bodies():
        for change in event["changes"]:
            message_ids[change["id"]].add(event["id"])
    for (change,) in database.execute("SELECT id FROM ingestion_change WHERE NOT baseline"):
        if len(message_ids[change]) != 1:
            yield f"change {change} came under {len(message_ids[change])} message ids"


def follower_heard_of_every_act(follower, acts):
    def unheard():
        changes = [change for event in follower.bodies() for change in event["changes"]]
        return set(acts.news) - {change["url"] for change in changes if change["amends"]}

    with suppress(AssertionError):  # amendments that a slow pass finds are sent in a message of their own
        wait_until(lambda: not unheard(), 60)
    yield from (f"{url}: the follower never got its amendments" for url in sorted(unheard()))


def feeds_gave_everything(stack, readers):
    with stack.database() as database:
        applied = [pk for (pk,) in database.execute("SELECT id FROM ingestion_change WHERE NOT minor ORDER BY id")]
    if sorted(readers.changes) != applied:
        yield f"the feed gave {len(readers.changes)} changes ({len(set(readers.changes))} distinct) of {len(applied)}"
    lines = stack.api.get(f"contexts/{readers.context}/passages/", in_force="true").text.splitlines()
    exported = {passage["id"]: passage["text"] for passage in map(json.loads, lines)}
    replayed = {key: passage["text"] for key, passage in readers.passages.items()}
    if replayed != exported or not exported:
        yield f"the feed of passages and the export differ in {sorted(replayed.items() ^ exported.items())[:5]}"


def search_finds_the_latest_wordings(stack, portal):
    hits = stack.api.results("search/", q='"responderá às reclamações"')
    found = sorted((hit["url"], int(re.search(r"prazo de (\d+) dias", hit["snippet"])[1])) for hit in hits)
    wanted = sorted((url, len(since) - 1) for url, since in portal.shown_since.items())
    if found != wanted:
        yield f"the search and the portal differ in {sorted(set(found) ^ set(wanted))[:5]}"


def longest_stall(database):
    """The longest that a running sync went without finishing a URL, in seconds."""
    query = """WITH moments AS (
        SELECT run_id, checked_at AS at FROM monitor_check
        UNION ALL SELECT id, started_at FROM monitor_run UNION ALL SELECT id, finished_at FROM monitor_run)
    SELECT max(gap) FROM (SELECT at - lag(at) OVER (PARTITION BY run_id ORDER BY at) AS gap FROM moments) gaps"""
    return database.execute(query).fetchone()[0].total_seconds()


def _rows(database, complaint, query):
    return (f"{complaint}: {row}" for row in database.execute(query))
