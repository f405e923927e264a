"""Sitemaps, RSS and Atom."""

import gzip

import pytest

from ingestion.diff import compare
from ingestion.reading import Link, feeds, read

URL = "https://portal.example/feed.xml"
RSS = """<?xml version="1.0" encoding="ISO-8859-1"?><rss><channel><title>Normas</title>
<lastBuildDate>{}</lastBuildDate><item><title>Resolução 1 &ndash; P&D</title><link>/r?id=1&utm_source=rss</link>
<description><![CDATA[<p>Fixa <b>prazos</b> &amp; multas.</p>]]></description><enclosure url="/r1.pdf"/></item>
</channel></rss>"""


def sitemap(*paths, day=1, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc> {p} </loc><lastmod>2026-03-0{day}</lastmod></{entry}>" for p in paths)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'.encode()


@pytest.mark.parametrize(
    "data",
    [
        sitemap("/a", "/b"),
        gzip.compress(sitemap("/a", "/b")),
        sitemap("/a", "/b", root="sitemapindex", entry="sitemap"),
    ],
)
def test_a_sitemap_lists_its_addresses(data):
    reading = read(data, URL)
    assert reading.format == "feed"
    assert [link.url for link in reading.links] == ["https://portal.example/a", "https://portal.example/b"]


def test_dates_and_order_of_a_sitemap_are_noise():
    assert read(sitemap("/a", "/b")).fingerprint == read(sitemap("/b", "/a", day=2)).fingerprint
    assert read(sitemap("/a", "/b")).fingerprint != read(sitemap("/a", "/c")).fingerprint


def test_rss_as_templates_write_it():
    reading = read(RSS.format("Mon").encode("latin-1"), URL)
    assert (reading.title, reading.text) == ("Normas", "Resolução 1 – P&D — Fixa prazos & multas.")
    assert [link.url for link in reading.links] == ["https://portal.example/r?id=1", "https://portal.example/r1.pdf"]
    assert reading.fingerprint == read(RSS.format("Tue").encode("latin-1"), URL).fingerprint


def test_atom_entries_link_to_their_pages():
    atom = b"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/atos/"><updated>2026</updated><entry>
        <title>Ato 1</title><link rel="edit" href="e"/><link href="1"/></entry></feed>"""
    assert read(atom, URL).links == [Link("Ato 1", "https://portal.example/atos/1")]


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "canary").write_text("segredo")
    doctype = f'<!DOCTYPE rss [<!ENTITY e SYSTEM "{(tmp_path / "canary").as_uri()}">]>'
    reading = read(f"{doctype}<rss><channel><item><title>&e;</title></item></channel></rss>".encode())
    assert "entidades" in reading.unreadable
    assert not reading.text


def test_a_cut_feed_is_unreadable_rather_than_shorter():
    assert "incompleto" in read(sitemap("/a", "/b")[:-30]).unreadable


def test_a_compressed_sitemap_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(feeds, "MAX_EXPANDED_BYTES", 2**20)
    assert "1 MB" in read(gzip.compress(sitemap("/a" + " " * 2**21))).unreadable


@pytest.mark.parametrize(
    "before", ["", "<br />\n<b>Warning</b>: x in <b>/a.php</b> on line <b>3</b><br />\n", "Notice: x\n"]
)
@pytest.mark.parametrize("after", ["", "\n<script defer src='/b.js'></script>", "Tempo: 0,3 s"])
def test_a_feed_among_what_its_server_prints_is_still_a_feed(before, after):
    feed = RSS.format("Mon").replace("<rss>", "<rss version='2.0'>")
    assert read(f"{before}{feed}{after}".encode(), URL) == read(feed.encode(), URL)


def test_a_feed_that_reorders_its_entries_has_a_minor_change():
    items = [f"<item><title>Ato {n}</title><link>/{n}</link></item>" for n in (1, 2)]
    old, new = (read(f"<rss><channel>{''.join(each)}</channel></rss>".encode(), URL) for each in (items, items[::-1]))
    assert (compare(old, new).changed, len(compare(old, new).aside)) == (False, 1)
