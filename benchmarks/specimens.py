"""A seeded law, table or index of any length, in each format, and the ways in which one may change."""

# mypy: disable-error-code="no-untyped-call, no-any-return"

import json
import random
from collections.abc import Callable
from itertools import groupby

from benchmarks import portal
from tests.ingestion.reading.files import builders

Rows = list[list[str]]
Versions = tuple[bytes, bytes]

_BYTES_PER_PARAGRAPH = 200
_LAST_ARTICLE = 9999


def law(count: int, seed: int = 1) -> list[str]:
    """Past the longest numbering that a law can have, the articles start again, as in a gazette."""
    rng = random.Random(seed)
    lines: list[str] = []
    while len(lines) < count:
        lines += portal.law(rng, min(count, 5 * _LAST_ARTICLE) * _BYTES_PER_PARAGRAPH)
    return lines[:count]


def rows(count: int, seed: int = 1) -> Rows:
    rng = random.Random(seed)
    return [
        [str(number), rng.choice(portal.SUBJECTS), rng.choice(portal.OBJECTS), f"{rng.random() * 1e4:.2f}", "2026"]
        for number in range(count)
    ]


def _each(template: str, texts: list[str]) -> str:
    return "".join(map(template.format, texts))


def _table(row: str, cell: str, values: Rows) -> str:
    return _each(row, [_each(cell, cells) for cells in values])


def _page(body: str) -> bytes:
    return portal.page("Lei nº 1, de 2026", body).encode()


def _law_page(lines: list[str]) -> bytes:
    return _page("\n".join(map(portal.markup, lines)))


def _table_page(values: Rows) -> bytes:
    return _page(f"<table>{_table('<tr>{}</tr>', '<td>{}</td>', values)}</table>")


def _index_page(numbers: range) -> bytes:
    return _page("".join(f'<p><a href="/leis/l{n}.htm">Lei nº {n}</a> Dispõe sobre o tema {n}.</p>' for n in numbers))


def _xml(opening: str, entry: str, closing: str, count: int) -> bytes:
    return f'<?xml version="1.0"?>{opening}{"".join(entry.format(*row) for row in rows(count))}{closing}'.encode()


def _rtf(lines: list[str]) -> bytes:
    body = _each(r"\pard\plain\qj{{\f0\fs20 {}}}\par" + "\n", lines).encode("cp1252")
    return b"{\\rtf1\\ansi " + b"".join(b"\\'%x" % byte if byte > 127 else b"%c" % byte for byte in body) + b"}"


_WORD_PARAGRAPH = (
    '<w:p><w:pPr><w:jc w:val="both"/></w:pPr><w:r><w:rPr><w:sz w:val="20"/></w:rPr><w:t>{}</w:t></w:r></w:p>'
)
_OPEN_CELL = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
_OPEN_ROW = "<table:table-row>{}</table:table-row>"
_ITEM = (
    "<item><title>{1} {0}</title><link>https://example.org/{0}</link><description>{2} &amp; {3}</description></item>"
)

FORMATS: dict[str, Callable[[int], bytes]] = {
    "HTML law": lambda n: _law_page(law(n)),
    "HTML table": lambda n: _table_page(rows(n)),
    "HTML index": lambda n: _index_page(range(n)),
    "RSS": lambda n: _xml("<rss><channel>", _ITEM, "</channel></rss>", n),
    "Sitemap": lambda n: _xml("<urlset>", "<url><loc>https://example.org/{0}</loc></url>", "</urlset>", n),
    "PDF": lambda n: builders.typeset(law(n)),
    "DOCX": lambda n: builders.docx(_each(_WORD_PARAGRAPH, law(n))),
    "ODT": lambda n: builders.open_document("text", _each("<text:p><text:span>{}</text:span></text:p>", law(n))),
    "RTF": lambda n: _rtf(law(n)),
    "TXT": lambda n: "\n".join(law(n)).encode(),
    "XLSX": lambda n: builders.xlsx("A", _table("<row>{}</row>", '<c t="inlineStr"><is><t>{}</t></is></c>', rows(n))),
    "ODS": lambda n: builders.open_document(
        "spreadsheet", f'<table:table table:name="A">{_table(_OPEN_ROW, _OPEN_CELL, rows(n))}</table:table>'
    ),
    "CSV": lambda n: "\n".join(map(";".join, rows(n))).encode(),
    "JSON": lambda n: json.dumps([dict(zip("abcde", row, strict=True)) for row in rows(n)]).encode(),
    "XML": lambda n: _xml("<atos>", '<ato n="{0}"><a>{1}</a><b>{2}</b><c>{3}</c><d>{4}</d></ato>', "</atos>", n),
    "ZIP": lambda n: builders.zipped({f"{at}.htm": _law_page(law(min(n, 100), at)) for at in range(0, n, 100)}),
}


def _amended(count: int, rng: random.Random) -> Versions:
    lines = law(count)
    before = _law_page(lines)
    portal.amend(rng, "", lines, revision=2)
    return before, _law_page(lines)


def _shuffled(count: int, rng: random.Random) -> Versions:
    lines = law(count)
    articles: list[list[str]] = []
    for is_caput, group in groupby(lines, lambda line: line.startswith("Art.")):
        if is_caput:
            articles += [[line] for line in group]
        else:
            articles[-1] += group
    rng.shuffle(articles)
    return _law_page(lines), _law_page([line for article in articles for line in article])


CHANGES: dict[str, Callable[[int, random.Random], Versions]] = {
    "one article amended": _amended,
    "articles shuffled": _shuffled,
    "law wholly rewritten": lambda n, _: (_law_page(law(n)), _law_page(law(n, seed=2))),
    "one row added": lambda n, _: (_table_page(rows(n)), _table_page(rows(n + 1))),
    "rows shuffled": lambda n, rng: (_table_page(rows(n)), _table_page(rng.sample(rows(n), n))),
    "every row changed": lambda n, _: (_table_page(rows(n)), _table_page([[*row[:4], "2027"] for row in rows(n)])),
    "half an index replaced": lambda n, _: (_index_page(range(n)), _index_page(range(n // 2, n + n // 2))),
}
