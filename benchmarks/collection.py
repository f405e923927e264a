"""Indexing, searching and looking back in time, and browsing the legislative tables, on small and large inputs."""

import random
import tempfile
from argparse import Namespace
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from benchmarks import bulk, congress, nginx, portal, product
from benchmarks.measures import Figures
from benchmarks.stopwatch import Stopwatch
from tests.support.origin import Origin

PASSAGES = 1_000_000
QUERIES = (
    *("editais", "prazo multa contrato", "8.045", "8.045/2000", '"consulta pública"', "multa OU outorga -edital"),
    *("inexistente", "editais&page_size=100", "editais&at=2001-01-01"),
    '"edital cadastro parecer"',  # common words, and nowhere in this order
    '"art prazo"',  # likewise, and far more passages have both
    '"art art"',  # every passage has the word
)
# Bytes of a law, and how many older captures of it are loaded.
HISTORIES = {"small": (30_000, 5), "large": (1_000_000, 60)}
FIRST_CAPTURE = date(2015, 1, 1)
_COPY_PASSAGES = """
INSERT INTO search_passage (document_id, source_id, digest, valid_from, valid_to, path, article, terms, words)
SELECT document_id, source_id, digest, valid_from, valid_to, path, article, terms, words
FROM generate_series(1, %(total)s / (SELECT count(*) FROM search_passage)) copy, search_passage
ORDER BY copy LIMIT %(total)s - (SELECT count(*) FROM search_passage)
"""


def run(options: Namespace) -> Figures:
    return {part.__name__: part(options) for part in (searching, looking_back, legislative)}


def searching(options: Namespace) -> Figures:
    """On the portal's passages, and then on copies of them up to a million."""
    with tempfile.TemporaryDirectory() as work, product.running() as datta:
        watch = Stopwatch(datta)
        with nginx.serving(portal.Portal(Path(work, "www"), options.pages, options.seed).www):
            datta.sync(datta.register(f"{nginx.BASE}/index.html", max_pages=1_000_000), first=True)
        datta.wait_for_index()
        with watch.timing("index"):  # again, since some of it was done during the sync
            datta.ask("TRUNCATE search_passage, search_progress; UPDATE ingestion_document SET indexed = false")
            datta.wait_for_index()
        watch.once("export, API", partial(datta.api.get, f"contexts/{datta.context}/passages/"))
        watch.command("export, command", "passages", datta.context)
        _search(watch)
        with (
            datta.stack.database() as database,
            bulk.loading(database),
            bulk.indexed_afterwards(database, "search_passage"),
        ):
            database.execute(_COPY_PASSAGES, {"total": PASSAGES})
        _search(watch)
        return watch.figures


def _search(watch: Stopwatch) -> None:
    passages = watch.datta.ask("SELECT count(*) FROM search_passage")
    watch.log_in()
    watch.repeated(f"{passages} passages, page: {QUERIES[0]}", partial(watch.page, f"research/?q={QUERIES[0]}"))
    for query in QUERIES:
        watch.repeated(f"{passages} passages, API: {query}", partial(watch.datta.api.get, f"search/?q={query}"))


def looking_back(options: Namespace) -> Figures:
    with Origin() as origin, product.running() as datta:
        watch = Stopwatch(datta)
        watch.log_in()
        for size, (length, captures) in HISTORIES.items():
            with tempfile.TemporaryDirectory() as work:
                *older, latest = write_captures(Path(work), length, captures + 1, options.seed)
                source = datta.register(origin.serve(f"/{size}", latest.read_bytes()))
                datta.sync(source, first=True)
                document = datta.api.get("documents/", connection=source).json()["results"][0]["id"]
                watch.command(f"{size}: backfill of {captures}", "backfill", document, *older)
            with watch.timing(f"{size}: index"):
                datta.wait_for_index()
            _look_back(watch, size, document)
            watch.once(f"{size}: export", partial(datta.api.get, f"contexts/{datta.context}/passages/"))
        return watch.figures


def write_captures(folder: Path, length: int, captures: int, seed: int) -> list[Path]:
    """One a month. Each amends an article, and every third one amends the first article too."""
    rng, files = random.Random(seed), []
    lines = portal.law(rng, length)
    for month in range(captures):
        portal.amend(rng, "", lines, month)
        lines[0] = lines[0] if month % 3 else f"Art. 1º {portal.sentence(rng)}."
        files.append(folder / f"lei_{FIRST_CAPTURE + timedelta(30 * month)}.htm")
        files[-1].write_text(portal.page("Código", "\n".join(map(portal.markup, lines))), encoding="utf-8")
    return files


def _look_back(watch: Stopwatch, size: str, document: int) -> None:
    questions = {
        "text at a date": (f"text/?at={FIRST_CAPTURE + timedelta(45)}",) * 2,
        "the last two versions": ("compare/",) * 2,
        "the first and last versions": ("compare/?old=1",) * 2,
        "an article's history": ("history/?article=1", "article/?article=1"),
    }
    for name, (endpoint, page) in questions.items():
        watch.repeated(f"{size}: {name}, API", partial(watch.datta.api.get, f"documents/{document}/{endpoint}"))
        watch.repeated(f"{size}: {name}, page", partial(watch.page, f"research/documents/{document}/{page}"))


def legislative(options: Namespace) -> Figures:
    with product.running(workers=1) as datta:
        with datta.stack.database() as database:
            congress.fill(database, options.seed)
        watch = Stopwatch(datta)
        watch.log_in()
        for path in congress.PAGES:
            watch.repeated(f"page: {path}", partial(watch.page, f"legislative/{path}"))
        for path in congress.LISTS:
            watch.repeated(f"API: {path}", partial(datta.api.get, path))
        for path in congress.EXPORTS:
            watch.once(f"API: {path}", partial(datta.api.get, path))
        return watch.figures
