import gzip
import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.reading.files import read_file, sniff
from ingestion.reading.model import UnreadableError
from tests.ingestion.reading.files.builders import docx, open_document, pdf, shown, xlsx, zipped

SITEMAP = b'<?xml version="1.0"?>\n<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"></urlset>'
SAMPLES = {
    "html": [
        b"",
        b" \r\n",
        b"\xef\xbb\xbf<!DOCTYPE html><title>%PDF-1.4</title>",
        b"<p>Art. 1</p>",
        b"Texto solto<br>e mais",
        b"<app-root></app-root><script src=x></script>",
        b'<?xml version="1.0"?><!DOCTYPE html PUBLIC "x"><html xmlns="y"/>',
        b"<!--" + b"x" * 20_000 + b"--><html>",
        b"Warning: session_start() in a.php, line 3\n<html><body>",
        "<html><p>é".encode("utf-16"),
        "<html><p>é".encode("utf-16-be"),
    ],
    "feed": [SITEMAP, gzip.compress(SITEMAP), b"<sitemapindex/>", b"<!-- x --><rss><channel>", b"<a:feed xmlns:a='x'>"],
    "xml": [
        b"<?xml version='1.0'?><article/>",
        b"<xml><Texto><![CDATA[<p>a</p>]]></Texto></xml>",
        b"<feedback><p>a</p></feedback>",
    ],
    "json": [
        b'{"html": "<html><body>"}',
        b"\xef\xbb\xbf[\n  1,\n  2\n]",
        b"[]",
        b'[{"a": 1}]',
        b'["a"]',
        b"[[1], [2]]",
    ],
    "csv": [b"a,b\n1,2\n", b"Tarifas\n\nclasse;valor\nB1;1,25\nB2;2,50\n", b"a\tb\n1\t2", b"a;b\n<p>x</p>;2\n"],
    "txt": [b"I - um, dois;\nII - tres, quatro;\n", b"[1] Nota de rodape", b"[texto]", b"tensao <69 kV", b"{chave}"],
    "pdf": [pdf(""), b"\r\n" + pdf(""), b"Notice: x\n" + pdf("")],
    "docx": [docx("")],
    "xlsx": [xlsx("A", "")],
    "odt": [open_document("text", "")],
    "ods": [open_document("spreadsheet", "")],
    "rtf": [rb"{\rtf1 a}"],
    "zip": [zipped({"a.docx": docx("")}), docx("")[:-30], gzip.compress(b"a;b\n1;2")],
    "unknown": [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0", bytes(range(256))],
}


@pytest.mark.parametrize("format", SAMPLES)
def test_the_format_is_told_from_the_bytes(format):
    assert [sniff(data) for data in SAMPLES[format]] == [format] * len(SAMPLES[format])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from([data for each in SAMPLES.values() for data in each]), st.integers(0, 400), st.binary(max_size=9)
)
def test_a_corrupted_file_is_read_or_refused_with_a_reason(data, place, junk):
    try:
        blocks = shown(data[:place] + junk + data[place + len(junk) :])
    except UnreadableError as error:
        blocks = [str(error)]
    assert all(block and block == block.strip() for block in blocks)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "text",
    ['serviço,valor\nligação,"1,25"\n', "serviço;valor;\r\n\r\nligação; 1,25;", "sep=|\nserviço|valor\nligação|1,25"],
)
def test_a_table_reads_the_same_however_it_was_saved(text, encoding):
    assert shown(text.encode(encoding)) == ["serviço | valor", "ligação | 1,25"]


def test_a_source_can_name_its_charset():
    content = read_file("Seção".encode("cp850"), "txt", charset="cp850")
    assert (content.blocks[0].text, content.charset) == ("Seção", "cp850")


@pytest.mark.parametrize("width", [40, 55, 72, 100, 1000])
def test_rewrapping_plain_text_is_no_change(width):
    paragraphs = [
        "Art. 1º O prazo de que trata o art. 5º da Lei nº 9.427, de 1996, passa a ser de trinta dias, contados:",
        "I - do protocolo do pedido, observado o disposto no § 2º do art. 7º desta Resolução.",
    ]
    assert shown("\r\n".join(textwrap.fill(each, width) for each in paragraphs).encode()) == paragraphs


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("aé §", max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", min_size=1, max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES)
def test_json_spacing_escapes_and_key_order_are_no_change(value):
    compact = json.dumps({"z": value, "a": 1}, separators=(",", ":"), ensure_ascii=False)
    assert shown(compact.encode()) == shown(json.dumps({"z": value, "a": 1}, indent=2, sort_keys=True).encode())


def test_json_is_one_line_per_record_with_exact_numbers():
    data = b'{"tarifas": [{"valor": 1.50, "id": 12345678901234567890123}, {"valor": 1e2}], "texto": "Art. 1 Vale."}'
    assert shown(data) == ["tarifas › id: 12345678901234567890123 | valor: 1.5", "tarifas › valor: 100", "Art. 1 Vale."]


def test_xml_spacing_prefixes_and_attribute_order_are_no_change():
    one = '<n:ato xmlns:n="urn:x" b="2" a="1"><n:nome>Ação &amp; cia</n:nome>fim</n:ato>'.encode()
    other = """<?xml version="1.0" encoding="ISO-8859-1"?><!-- gerado às 10h -->
        <ato xmlns="urn:x" a='1' b='2'>
          <nome><![CDATA[Ação & cia]]></nome> fim
        </ato>""".encode("latin-1")
    assert shown(one) == shown(other) == ["ato › @a: 1 | @b: 2 | nome: Ação & cia | fim"]


def test_an_archive_is_read_member_by_member_in_any_order():
    members = {
        "b.csv": "a;b\n1;2",
        "a.html": "<p>Página</p>",
        "c.zip": zipped({"d.txt": "Dentro"}),
        "__MACOSX/._a": "x",
    }
    expected = ["#a.html", "Página", "#b.csv", "a | b", "1 | 2", "#c.zip", "#d.txt", "Dentro"]
    assert shown(zipped(members)) == shown(zipped(dict(reversed(members.items())))) == expected


def test_a_change_in_an_unreadable_member_still_shows():
    assert shown(zipped({"mapa.bin": b"\0\1\2"})) != shown(zipped({"mapa.bin": b"\0\1\3"}))
