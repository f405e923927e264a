"""How long the pages of norms take with 100,000 norms and a million citations, all of them of the norm measured."""

import argparse
from datetime import date

from benchmarks import bulk
from benchmarks.measures import Figures
from benchmarks.product import Datta, running
from benchmarks.screens import logged_in, p95_ms
from datta.demo import gazette, laws, portal
from tests.support.origin import Origin

DOCUMENTS, CITATIONS_EACH, NORMS, ACTS, ARTICLES = 50_000, 20, 100_000, 300, 100
FIRST_ID = 1_000_000
PAGES = """
norms/norm/{norm}/change/  norms/norm/{norm}/change/?citing=2500&amended_by=20  norms/norm/{norm}/citations/
norms/norm/{norm}/citations/?article=2&citations=200  norms/norm/{norm}/citations/?document={citing}
norms/norm/{norm}/amendments/?page=100  norms/norm/  norms/norm/?p=1000  norms/norm/?q=8.078  norms/norm/?q=CLT
norms/norm/?q=abastecimento  norms/norm/?show=behind  norms/norm/calendar/  norms/documentnorm/{law}/projected/
ingestion/document/{law}/change/  research/documents/{law}/text/  ingestion/change/{change}/change/
"""
LISTS = """
norms/?document={law}  amendments/?document={law}  citations/?document={law}  citations/?document={law}&article=2
"""
_SAMPLE = f"""
SELECT json_build_object('norm', norm_id, 'act', act_id, 'citing', {FIRST_ID + 1}, 'law', comparison.document_id,
  'change', (SELECT max(id) FROM ingestion_change WHERE document_id = act_id))
FROM norms_amendment amendment JOIN norms_comparison comparison ON amendment_id = amendment.id
"""
_FILL = f"""
INSERT INTO ingestion_document (id, source_id, key, url, title, listed, indexed)
SELECT {FIRST_ID} + n, source_id, key || n, url || n, 'Documento ' || n, true, true
FROM ingestion_document, generate_series(1, {DOCUMENTS}) n WHERE id = {{law}};

INSERT INTO norms_documentnorm (document_id, state, name, issuer, facts, edition, corrected_urn)
SELECT {FIRST_ID} + n, 'NOT_A_NORM', '', '', facts, edition, ''
FROM norms_documentnorm, generate_series(1, {DOCUMENTS}) n WHERE document_id = {{law}};

INSERT INTO norms_norm (id, key, urn, cited_urn, name, ementa, effect_clause, stages, stated_status)
SELECT {FIRST_ID} + n, urn, urn, urn, 'Lei nº ' || n || ', de 2001', '', '', '[]', 'UNKNOWN'
FROM generate_series(1, {NORMS}) n, concat('urn:lex:br:federal:lei:2001;', n) urn;

INSERT INTO norms_citation (document_id, path, position, start, "end", norm_id, target, article, is_internal)
SELECT {FIRST_ID} + n, 'Art. ' || at, at, 0, 9, {{norm}}, 'Art. ' || cited || 'º', cited, false
FROM generate_series(1, {DOCUMENTS}) n, generate_series(1, {CITATIONS_EACH}) at,
  LATERAL (SELECT 1 + (n + at) % {ARTICLES} AS cited) article;

INSERT INTO norms_citingdocument (norm_id, document_id, count)
SELECT {{norm}}, {FIRST_ID} + n, {CITATIONS_EACH} FROM generate_series(1, {DOCUMENTS}) n;

INSERT INTO norms_amendment (act_id, act_norm_id, path, position, norm_id, kind, target, article, new_target, runs_on,
  text, is_provisional, in_force, withdrawn, state, found)
SELECT {FIRST_ID} + n, {FIRST_ID} + n, 'Art. 1º', at, {{norm}}, 'WORDED', 'Art. ' || at, at, '', false,
  repeat('palavra ', 40), false, true, false, 'CONSOLIDATED', ''
FROM generate_series(1, {ACTS}) n, generate_series(10, 19) at;
"""


def run(options: argparse.Namespace) -> Figures:
    with Origin() as origin, running(workers=1) as datta:
        sample = _fill(datta, origin)
        browser = logged_in(datta.stack)
        figures = {path: p95_ms(browser, f"{datta.stack.url}/admin/{path.format(**sample)}") for path in PAGES.split()}
        figures |= {path: p95_ms(datta.api.session, datta.api.root + path.format(**sample)) for path in LISTS.split()}
        return {
            "citations": datta.ask("SELECT count(*) FROM norms_citation"),
            "p95_ms": figures,
            "worst_p95_ms": max(figures.values()),
        }


def _fill(datta: Datta, origin: Origin) -> dict[str, int]:
    """The demo's law and its first amending act are really captured, and the rest is made in SQL."""
    pages = portal.pages(0, date(2026, 3, 3), 1)
    for path in (laws.WATER, f"{gazette.GAZETTE.root}lei-{laws.FIRST_ACT + 1}.html"):
        datta.sync(datta.register(origin.serve(path, pages[path]), max_depth=0), first=True)
    datta.wait_for("SELECT NOT EXISTS (SELECT FROM norms_pendinganalysis)")
    sample: dict[str, int] = datta.ask(_SAMPLE)
    with (
        datta.stack.database() as database,
        bulk.loading(database),
        bulk.indexed_afterwards(database, "norms_citation"),
    ):
        database.execute(_FILL.format(**sample))
    return sample
