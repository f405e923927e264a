"""How well the search answers citations and questions about real codes, and how fast it is at a million passages.

`--real` names the folder of captures. The answers in search_questions.tsv are model-labelled. The "tuning" set was
written before the ranking was adjusted; the "held-out" set was written afterwards, and nothing is adjusted to it.
The "review" set was written apart from both, and what it missed was then worked on, so it counts as tuning too.
"""

import csv
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

from benchmarks import bulk, product
from benchmarks.measures import Figures
from tests.support.origin import Origin

TOP = 5
ROUNDS = 3
NORMS = {
    "cf": "planalto/cf88_2026-02-27.htm",
    "cdc": "planalto/cdc_2026-03-01.htm",
    "clt": "planalto/clt_2024-06-26.htm",
    "cc": "planalto/codigo-civil-compilado_2025-10-27.htm",
    "cp": "planalto/codigo-penal-compilado_2017-06-06.htm",
    "cpc": "planalto/cpc-compilado_2025-10-27.htm",
    "cpp": "planalto/cpp-compilado_2026-02-27.htm",
    "ldb": "planalto/ldb-compilado_2026-03-01.htm",
    "lgpd": "planalto/lgpd_2025-09-07.htm",
    "lai": "planalto/l12527-lai_2017-07-23.htm",
    "l14300": "planalto/l14300_2026-04-14.htm",
    "ren414": "pdf/aneel-ren414-2010.pdf",
    "nr12": "pdf/nr12_rev2025-01.pdf",
}
WORDS = ("prazo", "lei", "multa contrato", "(multa OU pena) -reclusão", '"ampla defesa"', "inexistente", "8.666/93")
# Common words, and nowhere in this order.
PHRASES_NOWHERE = ('"art art"', '"lei prazo"', '"prazo de lei do juiz"', '"direito caso forma"', '"não será artigo"')
# They have only very common words, or most passages that the index gives fail the exact test.
HARDEST = ('"de de"', '"art de"', '"prazo uma"', "prazo -art", "dever")
# A copy belongs to no document, so that a norm's name still means one text.
_COPY_PASSAGES = """
INSERT INTO search_passage (
    document_id, source_id, digest, valid_from, valid_to, path, article, terms, words, surroundings
) SELECT document_id, source_id, digest, valid_from, valid_to, path, article,
    replace(terms, ' #' || document_id || ' ', ' '), words, surroundings
FROM generate_series(1, %(total)s / (SELECT count(*) FROM search_passage)) copy, search_passage
ORDER BY copy LIMIT greatest(%(total)s - (SELECT count(*) FROM search_passage), 0)
"""


class Case(NamedTuple):
    set: str
    kind: str
    query: str
    norm: str
    answers: str

    def place(self, hits: list[dict[str, Any]]) -> int | None:
        """Where the first right hit is, from 1. A piece of the right article is right; with no answer, any is."""
        answers = [f"{answer}, " for answer in self.answers.split("; ") if answer] or [""]
        right = (
            hit["url"].endswith(f"/{self.norm}") and f"{hit['path'].partition(' (')[0]}, ".startswith(tuple(answers))
            for hit in hits
        )
        return next((place for place, is_right in enumerate(right, 1) if is_right), None)

    def is_answered(self, hits: list[dict[str, Any]]) -> bool:
        return self.place(hits[: 1 if self.kind == "citation" else TOP]) is not None


def cases() -> list[Case]:
    with Path(__file__).with_name("search_questions.tsv").open(encoding="utf-8") as file:
        return [Case(**row) for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]


def scores(ask: Callable[[str], list[dict[str, Any]]]) -> Mapping[str, Any]:
    every = cases()
    missed = [case for case in every if not case.is_answered(ask(case.query))]
    totals, misses = (Counter(f"{case.set} {case.kind}s" for case in some) for some in (every, missed))
    return {name: {"answered": total - misses[name], "of": total} for name, total in totals.items()}


def run(options: Namespace) -> Figures:
    if not options.real:
        return {}
    with Origin() as origin, product.running() as datta:
        for name, path in NORMS.items():
            datta.register(origin.serve(f"/{name}", (options.real / path).read_bytes()), max_depth=0)
        datta.wait_for_syncs()
        datta.wait_for_index()
        datta.wait_for("SELECT count(*) = %s FROM norms_documentnorm", len(NORMS))
        figures: Figures = dict(scores(lambda query: datta.api.get("search/", q=query).json()["results"]))
        with (
            datta.stack.database() as database,
            bulk.loading(database),
            bulk.indexed_afterwards(database, "search_passage"),
        ):
            database.execute(_COPY_PASSAGES, {"total": options.passages})
        figures["passages"] = datta.ask("SELECT count(*) FROM search_passage")
        return figures | dict(_timings(datta))


def _timings(datta: product.Datta) -> Iterator[tuple[str, Figures]]:
    kinds = {f"{kind}s": [case.query for case in cases() if case.kind == kind] for kind in ("citation", "question")}
    kinds |= {"words": list(WORDS), "phrases found nowhere": list(PHRASES_NOWHERE), "hardest": list(HARDEST)}
    times = {name: [_milliseconds(datta, query) for query in queries * ROUNDS] for name, queries in kinds.items()}
    times["all"] = [each for some in times.values() for each in some]
    for name, some in times.items():
        p95 = quantiles(some, n=20, method="inclusive")[-1]
        yield name, {"median_ms": median(some), "p95_ms": p95, "slowest_ms": max(some)}


def _milliseconds(datta: product.Datta, query: str) -> float:
    start = time.perf_counter()
    datta.api.get("search/", q=query).raise_for_status()
    return 1000 * (time.perf_counter() - start)
