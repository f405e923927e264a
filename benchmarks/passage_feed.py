"""The passage feed on the portal: a first replay, a second one, a request with no news, and an archived source."""

import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path

from benchmarks import nginx, portal, product
from benchmarks.measures import Figures
from benchmarks.stopwatch import Stopwatch


def run(options: Namespace) -> Figures:
    with tempfile.TemporaryDirectory() as work, product.running() as datta:
        watch = Stopwatch(datta)
        with nginx.serving(portal.Portal(Path(work, "www"), options.pages, options.seed).www):
            source = datta.register(f"{nginx.BASE}/index.html", max_pages=1_000_000)
            datta.sync(source, first=True)
        datta.wait_for_index()
        watch.once("export", partial(datta.api.get, f"contexts/{datta.context}/passages/"))
        _replay(watch, "first replay", "")
        cursor = _replay(watch, "second replay", "")
        watch.repeated("no news", partial(datta.api.get, "passages/feed/", context=datta.context, after=cursor))
        datta.api.request("DELETE", f"connections/{source}/").raise_for_status()
        _replay(watch, "archived", cursor)
        return watch.figures


def _replay(watch: Stopwatch, name: str, cursor: str) -> str:
    with watch.timing(name) as figures:
        figures["results"], more = 0, True
        while more:
            answer = watch.datta.api.get("passages/feed/", context=watch.datta.context, after=cursor, page_size=1000)
            answer.raise_for_status()
            page = answer.json()
            figures["results"] += len(page["results"])
            cursor, more = page["cursor"], page["more"]
    return cursor
