"""Each shortcut must give just what a full reading gives, on tidy and on broken markup."""

import random
import string
from unittest import mock

import pytest

from ingestion.reading import Rules, html, read
from ingestion.reading.html.masking import masked_sha256
from ingestion.reading.html.paragraph_runs import build_with_runs_merged
from ingestion.reading.html.tree import build, repaired

URL = "https://example.org/leis/1.htm"
AROUND = [
    *("", "", "", "<div>|</div>", "<main>|</main>", "<center><font>|</font></center>", "<strike>|</strike>"),
    *("<table><tr><td>|</td><td>2</td></tr></table>", "<pre>|</pre>", "<div hidden>|</div>", "<textarea>|</textarea>"),
    *("<xmp>|</xmp>", "<title>|</title>", "<!-- | -->", "<svg><foreignobject>|</foreignobject></svg>", "<p>|", "<b>|"),
    *("<object>|</object>", "<select>|</select>", "<ol type=I><li>|</li></ol>", "<img alt='|'>", "<i data-x='|'>x</i>"),
    *("<noscript>|</noscript>", "<iframe srcdoc='|'></iframe>", "<style>|</style>", "<div class=revogado>|</div>"),
]
FURNITURE = [
    '<p class="menu"><a href="/">Início</a> <a href="/leis">Leis</a> <a href="/contato">Contato</a></p>',
    '<p class="menu"><a href="/">Início</a> <a href="/mapa">Mapa do site</a> <a href="/sic">Ouvidoria</a></p>',
    "<footer>Todos os direitos reservados</footer>",
    "<p>Página gerada em 02/03/2026 às 09:14:15</p>",
    "<style>p:nth-of-type(4) {text-decoration: line-through}</style>",
    '<p><a href="?page=2">2</a> <a href="?page=3">3</a> <a href="?page=2">Próxima</a></p>',
    '<o:p class="rodape">Todos os direitos reservados</o:p>',
    '<p x-merged="abc">Anexo</p>',
]
PARAGRAPHS = [
    '<p align="justify"><font face="Arial" size="2">|</font></p>',
    '<p style="text-indent:35px"><span style="color:black"><font size="2">|</font></span></p>',
    '<p style="text-decoration:line-through">|</p>',
    '<p style="display: none">|</p>',
    "<p>|</p>",
]
TEXTS = ["I - o prazo;", "§ 1º Vale por 30 dias.", "&nbsp;", " ", "", "a) x &amp", 'ver <a href="/l2">Lei 2</a>', "<b>"]
HIDING_PLACES = [
    *("<script>var t = '|';</script>", '<script nonce="|">go()</script>', "<!-- | -->", "<!--|", "<script>|"),
    *('<input type="hidden" name="t" value="|">', '<input type="text" readonly value="|">', "<p>|</p>"),
    *("<script><!--<script>|</script>--></script>", "<b title='<script>'>|</b><script></script>", "<!-->|-->"),
    *('<option title="<input type="hidden" value="|">', "<script>a</scriptb>|</script>", "<script src='>|'></script>"),
    *("<style><!-- p:after {content: 'lei |'} --></style>", "<!-- a --!>|<!-- b -->", "<script/>|</script>"),
    "<span id=cloak1></span><script>getElementById('cloak1'); var addy1 = '|' + '@' + 'example.org';</script>",
]


def generated_law(rng):
    form, space = rng.choice(PARAGRAPHS), rng.choice(["", "\n", "\r\n\r\n"])
    articles = [f"Art. {number}º O órgão publicará o relatório {number}." for number in range(1, rng.randint(2, 9))]
    lines = [line for article in articles for line in (article, *rng.choices(TEXTS, k=rng.randint(0, 3)))]
    body = (rng.choice(AROUND) or "|").replace("|", space.join(form.replace("|", line) for line in lines))
    parts = [body, *rng.sample(FURNITURE, rng.randint(0, 4))]
    rng.shuffle(parts)
    return f"<html><body><h1>Lei nº 1, de 2020</h1>{''.join(parts)}</body></html>"


def read_unmerged(data):
    with mock.patch.object(html, "build_with_runs_merged", build):
        return read(data, URL)


def is_merged(markup):
    return len(list(build_with_runs_merged(repaired(markup)).iter())) < len(list(build(repaired(markup)).iter()))


def test_merging_paragraphs_changes_no_reading():
    pages = [generated_law(random.Random(seed)) for seed in range(700)]
    assert sum(map(is_merged, pages)) > 70
    for markup in pages:
        assert read(markup.encode(), URL) == read_unmerged(markup.encode()), markup


@pytest.mark.parametrize("folder", ["planalto", "acts", "govbr", "other"])
def test_merging_paragraphs_changes_no_reading_of_a_real_page(shared, folder):
    pages = [path.read_bytes() for path in (shared / "corpus" / folder).rglob("*.htm*")]
    assert pages
    for data in pages:
        if len(data) < 200_000:
            assert read(data, URL) == read_unmerged(data)


def with_tokens(seed, draw):
    """A page whose markup comes from `seed`, and whose tokens from `draw`."""
    rng, tokens = random.Random(seed), random.Random(f"{seed} {draw}")
    parts = ["<p>Art. 1º O prazo é de 30 dias.</p>", "<p>Art. 2º Esta Lei entra em vigor hoje.</p>"]
    for _ in range(rng.randint(1, 2)):
        token = "".join(tokens.choices(string.ascii_letters + string.digits, k=rng.choice([2, 8, 40])))
        parts.append((rng.choice(AROUND) or "|").replace("|", rng.choice(HIDING_PLACES).replace("|", token)))
    rng.shuffle(parts)
    return f"<html><body>{''.join(parts)}</body></html>".encode()


def test_a_page_with_a_confirmed_masked_hash_reads_the_same():
    recognised = changed = 0
    for seed in range(1200):
        first, second = with_tokens(seed, 1), with_tokens(seed, 2)
        before, after = read(first, URL), read(second, URL)
        changed += before != after
        if before.masked_sha256 and before.masked_sha256 == masked_sha256(second):
            recognised += 1
            assert before == after, (first, second)
    assert min(recognised, changed) > 100


def test_a_selector_turns_masking_off():
    data = b"<html><body><p>Art. 1\xc2\xba Vale.</p><script>var t = 'abc'</script></body></html>"
    assert read(data, URL).masked_sha256 == masked_sha256(data) != ""
    assert read(data, URL, rules=Rules(exclude_selector="script")).masked_sha256 == ""


def test_the_token_of_planaltos_firewall_is_masked(shared):
    data = (shared / "corpus/planalto/d10946_2026-04-14.htm").read_bytes()
    token = data.partition(b"f5_p:'")[2].partition(b"'")[0]
    assert read(data, URL).masked_sha256 == masked_sha256(data.replace(token, token[::-1])) != ""
    assert read(data, URL).masked_sha256 != masked_sha256(data.replace(b"Art. 2", b"Art. 3"))
