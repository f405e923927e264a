"""A site of numbered laws, and what an installation knows of it."""

import threading

from tests.support.origin import Response
from tests.support.pages import index, law


class Site:
    """While `open` is clear, the laws from number `held_from` on get no answer. Each takes `delay` seconds."""

    def __init__(self, origin, laws, *others, held_from=0, delay=0.0):
        self.origin, self.days, self.delay = origin, 30, delay
        self.open = threading.Event()
        self.open.set()
        self.askers = []  # the address behind each request for a law
        self.paths = [f"/lei{number}" for number in range(laws)]
        self.url = origin.serve("/", index(*self.paths[: laws // 2], *others, *self.paths[laws // 2 :]))
        for number, path in enumerate(self.paths):
            origin.handle(path, lambda request, number=number: self._answer(request, number, number >= held_from))

    def _answer(self, request, number, held):
        self.askers.append(request.connection.getpeername()[0])
        if held:
            self.open.wait(60)
        self.origin.closing.wait(self.delay)
        return Response(law(self.days, f"Lei nº {number + 1}, de 2020"))


def register(api, url, **values):
    """Returns the ids of the new source and of its first sync."""
    context = api.post("contexts/", name=url).json()["id"]
    source = api.post("connections/", url=url, context=context, **{"max_pages": 500, **values}).json()["id"]
    return source, api.results(f"connections/{source}/syncs/")[0]["id"]


def start_sync(api, source):
    return api.post(f"connections/{source}/sync/").json()["sync_id"]


def checks(api, sync):
    """Each path's check. It fails on a path that was checked twice."""
    rows = api.results(f"syncs/{sync}/checks/")
    by_path = {"/" + row["url"].split("/", 3)[3]: row for row in rows}
    assert len(by_path) == len(rows)
    return by_path


def version_counts(database, source):
    """How many versions each law has."""
    query = """SELECT count(*) FROM ingestion_version JOIN ingestion_document document ON document.id = document_id
        WHERE document.source_id = %s AND url LIKE '%%/lei%%' GROUP BY document.id"""
    return [count for (count,) in database.execute(query, [source])]
