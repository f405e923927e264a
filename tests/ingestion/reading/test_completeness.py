"""Cut files, and pages whose script died in the middle."""

import gzip
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.reading import Reading, impostor_reason, read
from ingestion.reading.completeness import with_completeness
from ingestion.reading.files import sniff
from tests.ingestion.reading.files.builders import column, docx, open_document, pdf, xlsx, zipped

URL = "https://portal.example/lei"
LINES = [f"Art. {n}º O órgão publicará o relatório {n} em trinta dias." for n in range(1, 9)]
PDF = pdf(column(LINES))
UPDATE = b"\n9 0 obj\n<</Title(Lei)>>\nendobj\nxref\n9 1\ntrailer<</Prev 12>>\nstartxref\n999\n%%EOF\n"
RSS = "<?xml version='1.0'?><rss version='2.0'><channel>{}</channel></rss>".format(
    "<item><title>Lei</title></item>" * 9
).encode()


def stored(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


FILES = {
    "pdf": PDF,
    "docx": docx("<w:p><w:r><w:t>Texto</w:t></w:r></w:p>"),
    "xlsx": xlsx("Tarifas", "<row><c><v>1</v></c></row>"),
    "odt": open_document("text", "<text:p>Texto</text:p>"),
    "zip in a zip": stored({"a.zip": zipped({"a.txt": "a"}), "b.txt": "b" * 300}),
    "rtf": rb"{\rtf1 {\b Lei \{1\}} " + rb"{\i O prazo} e de dez dias.\par " * 9 + b"}",
    "json": b'{"leis": [' + b'{"n": 1, "texto": "a } \\" ] b"},' * 9 + b"{}]}",
    "xml": b"<?xml version='1.0'?><!-- <a> --><leis>" + b"<lei n='1'>texto</lei>" * 9 + b"</leis>",
    "feed": RSS,
    "gzip": gzip.compress(RSS),
    "png": b"\x89PNG\r\n\x1a\n" + bytes(range(200)) + b"IEND\xaeB`\x82",
}


def verdict(data, unreadable=""):
    """Without the reader, which would take a process for each file."""
    return with_completeness(Reading(format=sniff(data), unreadable=unreadable), data).incomplete


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data())
def test_a_file_cut_anywhere_is_incomplete(name, data):
    whole = FILES[name]
    cut = whole[: data.draw(st.integers(45, len(whole) - 1))]
    assert verdict(cut, "danificado")
    assert len(whole) - len(cut) < 40 or verdict(cut.ljust(len(whole), b"\0"), "danificado")


@pytest.mark.parametrize("name", FILES)
def test_a_whole_file_is_complete_though_it_cannot_be_read(name):
    assert not verdict(FILES[name])
    assert not verdict(FILES[name], "senha")


@pytest.mark.parametrize("data", [b"", b" \r\n", bytes(5000), b"a;b\n1;2\n3;" + bytes(99)])
def test_nothing_and_padding_are_incomplete(data):
    assert impostor_reason(read(data), None, URL)


@pytest.mark.parametrize("after", [b"\r\n", bytes(4000), b"\n<html><body>10 acessos</body></html>", UPDATE])
def test_what_servers_and_editors_append_to_a_pdf_does_not_cut_it(after):
    assert not verdict(PDF + after)


def test_a_pdf_cut_in_its_last_save_does_not_pass_for_the_earlier_one():
    assert all(verdict(PDF + UPDATE[:size]) for size in range(2, len(UPDATE) - 1))
    whole, cut = read(PDF), read(PDF + UPDATE[:30])
    assert cut.text == whole.text
    assert cut.fingerprint != whole.fingerprint
    assert impostor_reason(cut, whole, URL) == cut.incomplete


def test_a_linearized_pdf_cut_after_its_first_trailer():
    start = b"%PDF-1.5\n1 0 obj<</Linearized 1/L 90000/N 1>>endobj\n"
    assert verdict(start + b"xref\ntrailer<</Prev 89000>>\nstartxref\n0\n%%EOF\n")
    assert not verdict(start + PDF[9:])  # rewritten, with its old size left in


def test_real_files_are_whole_and_their_halves_are_not(shared):
    paths = [*(shared / "corpus/pdf").iterdir(), *(shared / "corpus/office").iterdir()]
    for path in (path for path in paths if path.suffix != ".csv"):
        data = path.read_bytes()
        assert not verdict(data, "senha"), path
        assert verdict(data[: len(data) // 2], "danificado"), path
    for path in (shared / "corpus").glob("*/*.htm*"):
        assert not verdict(path.read_bytes()), path


FRAMES = "".join(f"\tat br.gov.leis.Lei.artigo{n}(Lei.java:{n})\n" for n in range(300))
ERRORS = [
    "<br />\n<b>Fatal error</b>:  Allowed memory size of 134217728 bytes exhausted in <b>/a.php</b> on line <b>8</b>",
    "\nFatal error: Maximum execution time of 30 seconds exceeded",
    "\nPHP Fatal error:  Uncaught Exception: Não foi possível ler o texto da lei in /a.php:3\nStack trace:\n#0 {main}\n"
    "  thrown in /a.php on line 3",
    "<font face=Arial><p>Microsoft OLE DB Provider for ODBC Drivers</font> <font>error '80004005'</font><p>"
    "<font>Tempo limite expirado</font><p><font>/lei.asp</font><font>, line 45</font>",
    "<p>Erro de tempo de execução do Microsoft VBScript erro '800a000d'<p>Tipos incompatíveis<p>/lei.asp, linha 4",
    "<html><body><h1>Erro de Servidor no Aplicativo '/'.</h1><p>Ocorreu uma exceção durante a execução da atual "
    "solicitação da Web.<hr><b>Informações sobre a Versão:</b>&nbsp;Microsoft .NET Framework Versão:4.0</body></html>",
    f"<pre>java.lang.NullPointerException\n{FRAMES}\t... 42 more</pre>",
    "\njavax.servlet.ServletException: não há conexão com o banco de dados",
    "</td></tr></table><h1>Error Occurred While Processing Request</h1><p>Element X is undefined in Y.</p>"
    "<p>The error occurred in <b>C:/a.cfm: line 12</b></p><ul><li>Check the ColdFusion documentation.</li></ul>",
    "<pre>Traceback (most recent call last):\n  File &quot;a.py&quot;, line 3, in lei\n    f()\nKeyError: 'a'</pre>",
    "<h1>Software error:</h1><pre>Can't call method on an undefined value at a.pl line 3.</pre>",
    "<p>SQLSTATE[HY000] [2002] Connection refused",
]


def law(lines, end="</main></body></html>"):
    body = "".join(f"<p>{line}</p>" for line in lines)
    return f"<html><head><title>Lei nº 9</title></head><body><main><h1>Lei nº 9</h1>{body}{end}".encode()


@pytest.mark.parametrize("error", ERRORS, ids=range(len(ERRORS)))
@pytest.mark.parametrize(
    "end",
    ["{}", "<p>Art. 5º São deveres:</p>{}", "<p>Art. 5º O pra{}", "{}</main><footer>Rua da Paz</footer></body></html>"],
)
def test_a_page_that_ends_in_a_scripts_error_is_incomplete(error, end):
    assert "erro do programa" in impostor_reason(read(law(LINES[:4], end.format(error))), None, URL)


@pytest.mark.parametrize(
    "lines",
    [
        ["Art. 9º A mensagem “Fatal error: Allowed memory size exhausted in a.php on line 8” suspende o prazo."],
        ['Art. 9º Suspende o prazo a mensagem "Fatal error: Call to undefined function in a.php on line 8".'],
        ["Art. 9º Suspende o prazo o erro java.lang.NullPointerException"],
        ["Art. 9º Suspende o prazo a seguinte mensagem:", ERRORS[0]],
        ["Art. 9º Suspende o prazo a seguinte mensagem:", ERRORS[6]],
        ["Art. 9º Suspende o prazo a mensagem abaixo.", f"<blockquote>{ERRORS[1]}</blockquote>"],
        [ERRORS[0], "Art. 9º Esta Lei entra em vigor."],
        [ERRORS[0], "Nesse caso, o interessado deve abrir um chamado na central de serviços do órgão."],
        ["<b>Warning</b>: Undefined variable $a in <b>/a.php</b> on line <b>8</b>"],
        ["<script>throw new TypeError: x</script>"],
    ],
    ids=range(10),
)
def test_a_law_that_quotes_an_error_or_goes_on_after_one_is_whole(lines):
    page = read(law(LINES + lines))
    assert impostor_reason(page, None, URL) is None
    assert impostor_reason(page, read(law(LINES)), URL) is None


@pytest.mark.parametrize("end", ["<p>Art. 5º O pra", "<p cla", "<p>" + "\0" * 99])
def test_a_page_that_stops_inside_a_paragraph_is_incomplete(end):
    assert read(law(LINES[:4], end)).incomplete


def test_a_page_that_stops_between_paragraphs_is_known_by_the_last_whole_one():
    whole, cut = read(law(LINES)), read(law(LINES[:4], ""))
    assert impostor_reason(cut, whole, URL)
    assert impostor_reason(cut, None, URL) is None
    assert impostor_reason(cut, read(law(LINES, "")), URL) is None
    assert impostor_reason(read(law(LINES[:4])), whole, URL) is None


def test_an_error_in_place_of_articles_with_the_page_going_on():
    page = law([*LINES[:4], ERRORS[0], "Este texto não substitui o que foi publicado no Diário Oficial da União."])
    assert impostor_reason(read(page), read(law(LINES)), URL)


def test_a_feed_after_a_servers_warning_is_judged_by_its_own_end():
    warning = b"<br />\n<b>Warning</b>: Undefined variable in <b>/a.php</b> on line <b>8</b><br />\n"
    assert not read(warning + RSS).incomplete
    assert read(warning + RSS[:-30]).incomplete
