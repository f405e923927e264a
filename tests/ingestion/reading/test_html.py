"""Text, structure and links of web pages, however they are marked up."""

import csv
import gc
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.diff import compare
from ingestion.reading import Link, Reading, Rules, read
from ingestion.reading.decoding import decode
from ingestion.reading.html import read_html
from ingestion.reading.html.page import Region
from ingestion.reading.spacing import joined, single_spaced

URL = "https://portal.example/leis/l1.htm"
LINES = [
    "LEI Nº 10, DE 2 DE MAIO DE 2020",
    "Art. 1º A licença vale por 30 dias — “prazo comum”:",
    "I - na área urbana;",
    "II - na área rural, desde 01/02/2026.",
    "§ 1º A renovação é automática.",
    "Art. 2º Esta Lei entra em vigor na data de sua publicação.",
]
PAGE = "<html><body>" + "".join(f"<p>{line}</p>" for line in LINES) + "</body></html>"


def blocks(markup):
    return [(block.text, block.in_force) for block in read_html(markup.encode(), URL, "", Rules()).blocks]


def lines(markup):
    return [text for text, _ in blocks(markup)]


def links(markup):
    return [link.url for link in read(f"<html><p>Texto {markup}</p>".encode(), URL).links]


@st.composite
def remarked(draw):
    spaces = st.sampled_from([" ", "  ", "\r\n", "\n\t", "&nbsp;", "\xa0 ", " <!-- x --> ", "<span> </span>"])
    inline = st.sampled_from(
        ["{}", "<b>{}</b>", "<font size=2>{}</font>", "<span class='c1'>{}</span>", "<a name=x>{}</a>", "<o:p>{}</o:p>"]
    )
    paragraph = st.sampled_from(
        ["<p>{}</p>", "<P class=MsoNormal>{}", "<div>{}</div>", "<br>{}<br>", "<ul><li>{}</ul>", "<p>{}</body></html>",
         "<table><tr><td></td><td>{}</td></tr></table>", "<blockquote><p>{}</p></blockquote><p>&nbsp;</p>"]
    )  # fmt: skip
    body = ""
    for line in LINES:
        words = []
        for word in line.split():
            cut = draw(st.integers(0, len(word)))
            words.append(draw(inline).format(word[:cut]) + draw(inline).format(word[cut:]) + draw(spaces))
        body += draw(paragraph).format("".join(words))
    return "<html>" + draw(st.sampled_from(["{}", "<main>{}</main>", "<form><div id=x>{}</div></form>"])).format(body)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(remarked())
def test_rewrapping_or_remarking_changes_nothing(markup):
    assert read(markup.encode()).text == "\n".join(LINES)


TAGS = ["p", "div", "s", "strike", "table", "tr", "td", "a href=x", "h2", "pre", "nav", "main", "span id=clock", "br"]
SOUP = [f"<{tag}>" for tag in TAGS] + [f"</{tag.split()[0]}>" for tag in TAGS]
SOUP += ["Art. 1º a", "º", "1", " ", "\n", "\x81", "&#141;", "&#x9d;", "\0", "\x0b", "&#1;", "<img src=x>", "<", "|"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(SOUP), max_size=40))
def test_tag_soup_reads_cleanly_and_keeps_the_last_article(soup):
    found = lines("".join(soup) + " <p>Art. 9º Fim.</p>")
    assert any("Art. 9º Fim." in line for line in found)
    assert all(line == " ".join(line.split()) and line and not re.search("[\x7f-\x9f]", line) for line in found)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from([b"", b"<html>", b"<rss>", b"\x1f\x8b\x08", b"\xff\xfe"]), st.binary(max_size=200))
def test_any_bytes_give_a_reading_that_survives_storage(start, rest):
    reading = read(start + rest)
    assert reading.fingerprint
    assert not reading.reader_crashed
    assert Reading.from_bytes(reading.to_bytes()) == reading


def test_cells_do_not_run_together():
    table = "<table><tr><th>Faixa</th><th>Valor</th></tr><tr><td><p>{}</p></td><td>{}</td></tr></table>"
    assert lines(table.format(1, 25)) == ["Faixa | Valor", "1 | 25"]
    assert lines(table.format(12, 5)) == ["Faixa | Valor", "12 | 5"]
    assert lines(table.format("", 5)) != lines(table.format(5, ""))


def test_layout_tables_are_only_containers():
    assert lines("<table><tr><td>Brasão</td><td><p>Art. 1º A.</p><p>Art. 2º B.</p></td></tr></table>") == [
        "Brasão", "Art. 1º A.", "Art. 2º B.",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p><strike>Art. 5º Velho.</strike> (Revogado)</p>", [("Art. 5º Velho.", False), ("(Revogado)", True)]),
        ("<p>§ 1<s>º</s> Vale a Lei n<s>o</s> 8.</p>", [("§ 1º Vale a Lei no 8.", True)]),
        ("<p><s>§ 1<s>º</s> Velho</s>.</p>", [("§ 1º Velho", False)]),
        ("<p><s>§ 1</s><sup>o</sup><s> Velho.</s></p>", [("§ 1o Velho.", False)]),
        ("<p><s>Art. 1</s><b><s>º</s></b> <s>Velho.</s></p>", [("Art. 1º Velho.", False)]),
        ("<strike><p>Um.</p><p>Dois.</p></strike><p>Três.</p>", [("Um.", False), ("Dois.", False), ("Três.", True)]),
        ("<p><s>Um.</p><p>Dois.</s></p><p>Três.</p>", [("Um.", False), ("Dois.", False), ("Três.", True)]),
        ("<p><strike>Um.</p><p>Dois.</p>", [("Um.", False), ("Dois.", True)]),
        ("<p style='TEXT-DECORATION: line-through'>Um.</p><p>Dois.</p>", [("Um.", False), ("Dois.", True)]),
        ("<style>p.r, .x {text-decoration: line-through}</style><p class='r'>Um.</p>", [("Um.", False)]),
        ("<p>Prazo de <del>10</del> 20 dias.</p>", [("10", False), ("Prazo de 20 dias.", True)]),
        ("<table><tr><td><s>1</s></td><td><s>25</s></td></tr></table>", [("1 | 25", False)]),
    ],
)
def test_struck_wording_is_kept_as_not_in_force(markup, expected):
    assert blocks(markup) == expected


def test_headings_and_preformatted_lines_are_blocks():
    content = read_html(b"<title> A  lei </title><h2>Prazos</h2><pre>Art. 1 A.\nArt. 2 B.</pre>", URL, "", Rules())
    assert content.title == "A lei"
    assert [(block.text, block.heading) for block in content.blocks] == [
        ("Prazos", 2),
        ("Art. 1 A.", 0),
        ("Art. 2 B.", 0),
    ]


def test_a_sentence_rewrapped_with_line_breaks_is_no_change():
    plain = read("<p>Art. 1º O prazo é de 30 dias.</p><p>Art. 2º Fim.</p>".encode())
    assert not compare(plain, read("<pre>Art. 1º O prazo é\n   de 30 dias.\n\nArt. 2º Fim.</pre>".encode())).changed
    assert not compare(plain, read("<p>Art. 1º O prazo<br>é de 30 dias.<br>Art. 2º Fim.</p>".encode())).changed


@pytest.mark.parametrize("opener", ["<font size=2>", "<div>", "<span class=a><b>"])
@pytest.mark.parametrize("count", [300, 1000, 1900, 3000])
def test_thousands_of_unclosed_tags_lose_nothing(opener, count):
    expected = [f"Art. {n}. Texto." for n in range(count)]
    assert lines("".join(f"{opener}{line}<br>" for line in expected)) == expected


def test_nesting_past_the_limit_is_refused_rather_than_cut():
    reading = read(b"<html><p>Art. 1 A.</p>" + b"<div>" * 30_000 + b"Art. 2 B.")
    assert "níveis" in reading.unreadable
    assert not reading.provisions


def test_a_huge_text_node_is_read_to_its_end():
    assert lines("<p>" + "palavra " * 1_400_000 + "</p><p>Fim.</p>")[-1] == "Fim."


def test_a_list_of_ten_thousand_rows_is_whole():
    rows = "".join(f"<tr><td><a href='/a/{n}'>Ato {n}</a></td><td>2026</td></tr>" for n in range(10_000))
    reading = read(f"<html><table>{rows}</table>".encode(), URL)
    assert len(reading.links) == len(reading.provisions) == 10_000


@pytest.mark.parametrize(
    ("label", "encoding", "charset"),
    [
        ("", "utf-8", "utf-8"),
        ("", "utf-8-sig", "utf-8"),
        ("", "utf-16", "utf-16le"),
        ("", "windows-1252", "windows-1252"),
        ("iso-8859-1", "windows-1252", "windows-1252"),
        ("iso-8859-1", "utf-8", "utf-8"),
        ("utf-8", "windows-1252", "windows-1252"),
        ("uft-8", "utf-8", "utf-8"),
        ("windos-1252", "windows-1252", "windows-1252"),
    ],
)
def test_the_same_text_in_any_charset_reads_the_same(label, encoding, charset):
    reading = read(f"<meta charset='{label}'>{PAGE}".encode(encoding), content_type=f"text/html; charset={label}")
    assert (reading.text, reading.charset) == ("\n".join(LINES), charset)


def test_a_declared_or_chosen_charset_is_obeyed():
    data = "<p>Ação já</p>".encode("cp850")
    assert read(data, content_type="text/html; charset=cp850").text == "Ação já"
    assert read(data, rules=Rules(charset="cp850")).text == "Ação já"


def test_the_format_comes_from_the_bytes():
    assert read(PAGE.encode(), "https://portal.example/pdf/lei.pdf", content_type="application/pdf").format == "html"
    damaged = read(b"%PDF-1.4\n1 0 obj", "https://portal.example/download?id=1", content_type="text/html")
    assert damaged.format == "pdf"
    assert damaged.unreadable
    assert damaged.fingerprint != read(b"%PDF-1.4\n2 0 obj").fingerprint


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<a href='a.pdf;jsessionid=A1?utm_source=x&id=7&PHPSESSID=9'>a</a>", ["/leis/a.pdf?id=7"]),
        ("<a href='/(S(abcdefghij0123456789abcd))/v.aspx?sid=9f8e7d6c'>a</a>", ["/v.aspx"]),
        ("<a href='/pauta?sessao=ordinaria&sessionId=12&sid=4'>a</a>", ["/pauta?sessao=ordinaria&sessionId=12&sid=4"]),
        ("<a href='#art1'>a</a><a href='l1.htm#art2'>b</a><a href='mailto:?body=x'>c</a><a href=''>d</a>", []),
        ("<a href='..\\l2.htm#art1'>a</a>", ["/l2.htm#art1"]),
        ("<a href=' Anexo ç.pdf\n'>a</a>", ["/leis/Anexo%20%C3%A7.pdf"]),
        ("<base href='/x/'><a href='a'>a</a>", ["/x/a"]),
        ("<iframe src='v.pdf'></iframe><object data='o.pdf'></object>", ["/leis/v.pdf", "/leis/o.pdf"]),
        ("<meta http-equiv='Refresh' content='0; URL=/novo'>", ["/novo"]),
        ("<a href=\"javascript:abrir('/a.pdf')\">a</a><a href='javascript:void(0)'>b</a>", ["/a.pdf"]),
        ("<img src='m.png?t=1767225600'><img src='p.gif?n=5' width=1>", ["/leis/m.png"]),
        ("<a href='https://twitter.com/share?u=1'>t</a><a href='http://[bad'>b</a>", []),
    ],
)
def test_links_are_absolute_and_free_of_session_parts(markup, expected):
    assert links(markup) == [f"https://portal.example{path}" for path in expected]


def test_link_and_image_targets_are_content():
    def reading(revision):
        return read(f"{PAGE}<a href='rev{revision}.pdf'>Anexo I</a>".encode(), URL)

    assert reading(1).links == [Link("Anexo I", "https://portal.example/leis/rev1.pdf")]
    assert reading(1).fingerprint != reading(2).fingerprint
    assert links("<img src='data:image/png;base64,AAAA'>") != links("<img src='data:image/png;base64,AAAB'>")


def test_a_frameset_leads_to_its_frames():
    reading = read(b"<html><frameset><frame src='menu.htm'><frame src='texto.htm'></frameset></html>", URL)
    assert [link.url.rpartition("/")[2] for link in reading.links] == ["menu.htm", "texto.htm"]


def test_reading_imports_no_django():
    code = "import sys, ingestion.reading as r; r.read(b'<p>a</p>'); sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_real_laws_are_read_to_their_last_articles(shared):
    with (shared / "corpus/texts.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["file"].endswith(".htm")]
    assert rows
    for row in rows:
        text = re.sub(r"\W", "", read((shared / "corpus" / row["file"]).read_bytes()).text)
        assert re.sub(r"\W", "", row["phrase"]) in text, row["file"]
        assert not row["revoked"] or re.sub(r"\W", "", row["revoked"]) not in text, row["file"]


def test_real_laws_remarked_read_the_same(shared):
    for name in ("cdc_2026-03-01.htm", "lgpd_2025-09-07.htm", "l12527-lai_2017-07-23.htm"):
        markup, _ = decode((shared / "corpus/planalto" / name).read_bytes())
        plainer = re.sub(r"</?(?:font|b|i|u)\b[^>]*>", "", " ".join(markup.split())).replace("strike>", "del>")
        assert read(plainer.encode()).fingerprint == read(markup.encode()).fingerprint


@pytest.mark.parametrize(("given", "title"), [("L1234", "LEI Nº 1.234, DE 2020"), ("Lei de Tarifas", "Lei de Tarifas")])
def test_a_law_titled_with_a_file_name_takes_its_own_heading(given, title):
    page = f"<title>{given}</title><p>LEI Nº 1.234, DE 2020.</p><p>Art. 1º A tarifa é única.</p>"
    assert read(page.encode()).title == title


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.text(" ab", max_size=4).map(single_spaced), max_size=8))
def test_pieces_are_joined_with_single_spaces(pieces):
    assert joined(pieces) == single_spaced("".join(pieces))


def test_a_style_reaches_only_the_elements_that_have_it():
    page = """<style>p.old { text-decoration: line-through }</style>
        <p style="color: red">um</p><p style="text-decoration: line-through">dois</p><p style="color: red">três</p>
        <div class="old">quatro</div><p class="new">cinco</p><p class="old">seis</p>
        <span style="display: none">a81f0c9e77b2d4c1</span><span\nhidden>b81f0c9e77b2d4c1</span>"""
    assert blocks(page) == [(text, text not in ("dois", "seis")) for text in "um dois três quatro cinco seis".split()]


def test_reading_a_page_leaves_its_regions_to_no_garbage_collector():
    gc.disable()
    try:
        before = sum(type(each) is Region for each in gc.get_objects())
        read(b"<div><nav><a href='/'><span id='a'>Menu</span></a></nav><table><tr><td>1<td>2</table></div>")
        assert sum(type(each) is Region for each in gc.get_objects()) == before
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("name", "in_force"), [("REVOGADO", False), ("textoRevogada", False), ("NAO-REVOGADO", True), ("NãoRevogado", True)]
)
def test_a_class_that_says_revoked_strikes_a_provision_in_any_case(name, in_force):
    assert blocks(f"<p class='{name}'>Art. 1º Velho.</p>") == [("Art. 1º Velho.", in_force)]


@pytest.mark.parametrize("left_open", ["<font>", "<form>"])
def test_rows_left_open_keep_their_cells_apart(left_open):
    rows = "".join(f"<tr><td>Faixa {number}</td><td>{number}</td><td>25</td>{left_open}" for number in (1, 2, 3))
    assert lines(f"<table>{rows}</table>") == ["Faixa 1 | 1 | 25", "Faixa 2 | 2 | 25", "Faixa 3 | 3 | 25"]


def test_a_row_that_only_resembles_a_stamp_is_single_spaced():
    assert lines("<table><tr><td>Downloads </td><td> Manual</td></tr></table>") == ["Downloads | Manual"]
