"""A portal whose laws keep being amended, and which remembers when it showed each wording."""

import random
import threading
from collections import defaultdict
from datetime import UTC, datetime

from tests.support.origin import Origin, Response
from tests.support.pages import index, law

LAWS_PER_SITE = 12
AMENDMENT_SECONDS = 0.15
LONGEST_LATENCY = 0.3  # so that faults find requests under way


class Portal:
    def __init__(self, seed, sites=4):
        self._random = random.Random(seed)
        self._frozen = threading.Event()
        self._amender = threading.Thread(target=self._amend, daemon=True)
        self.origins = [Origin(f"127.0.1.{number + 1}") for number in range(sites)]
        self.roots = []
        self.shown_since = defaultdict(list)  # URL → when each wording, by its number, was first shown
        for origin in self.origins:
            paths = [f"/lei{number}" for number in range(LAWS_PER_SITE)]
            self.roots.append(origin.serve("/", index(*paths)))
            for path in paths:
                url = origin.url(path)
                self.shown_since[url].append(datetime.now(UTC))
                origin.handle(path, lambda request, origin=origin, url=url: self._answer(origin, url, request))

    def start_changing(self):
        self._amender.start()

    def freeze(self):
        self._frozen.set()
        self._amender.join()

    def close(self):
        self._frozen.set()
        for origin in self.origins:
            origin.close()

    def _amend(self):
        while not self._frozen.wait(AMENDMENT_SECONDS):
            self.shown_since[self._random.choice(sorted(self.shown_since))].append(datetime.now(UTC))

    def _answer(self, origin, url, request):
        origin.closing.wait(random.uniform(0, LONGEST_LATENCY))
        number = len(self.shown_since[url]) - 1
        etag = {"ETag": f'"{number}"'}
        if request.headers["If-None-Match"] == etag["ETag"]:
            return Response(status=304, headers=etag)
        return Response(law(days=number), headers=etag)
