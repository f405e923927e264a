"""A client that follows the feeds of changes and of passages all through the faults."""

import threading
from contextlib import suppress

import requests

from tests.support.waiting import wait_until

POLL_SECONDS = 1


class FeedReaders:
    def __init__(self, api, context):
        self.changes = []  # ids, as they came
        self.passages = {}  # by id, as an index would hold them
        self._api, self.context = api, context
        self._changes_after, self._passages_after = {}, {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def catch_up(self):
        self.close()
        wait_until(self._read, 120)

    def close(self):
        self._stopped.set()
        self._thread.join()

    def _poll(self):
        while not self._stopped.wait(POLL_SECONDS):
            self._read()

    def _read(self):
        """One page of each feed. True when neither had more to give."""
        with suppress(requests.RequestException):
            changes = self._page("changes/feed/", self._changes_after)
            self.changes += [change["id"] for change in changes["results"]]
            passages = self._page("passages/feed/", self._passages_after, context=self.context)
            for entry in passages["results"]:
                if entry.pop("op") == "upsert":
                    self.passages[entry["id"]] = entry
                else:
                    self.passages.pop(entry["id"], None)
            return not (changes["results"] or passages["more"])
        return False

    def _page(self, path, after, **query):
        answer = self._api.get(path, **after, **query)
        answer.raise_for_status()
        page = answer.json()
        after["after"] = page["cursor"]
        return page
