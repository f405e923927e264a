import csv
import io
import re
import shutil

import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.reading import read
from ingestion.reading.files import limits, read_file, sniff
from ingestion.reading.model import UnreadableError
from tests.ingestion.reading.files.builders import column, pdf, rule, shown, table, text, typeset

LAW = [
    "Art. 1º Esta Resolução estabelece as condições gerais de fornecimento, nos termos do art. 5º da Lei nº 9.427, de"
    " 26 de dezembro de 1996, e do Art. 7º do Decreto nº 2.335, observado o disposto no § 2º deste artigo.",
    "§ 1º A distribuidora deve atender ao pedido em até 30 (trinta) dias. O prazo conta-se da data do protocolo:",
    "I - na área urbana, conforme o subitem 12.3.1 desta NR e o item 12.5 - Sistemas de Segurança e seus subitens; e",
    "II - na área rural, quando a unidade consumidora for atendida em tensão inferior a 2,3 kV, nos casos de:",
    "a) ligação nova (conforme a alínea b) solicitada pelo titular da unidade consumidora ou por seu representante;",
    "b) aumento de carga, ressalvado o que dispõem o Anexo II desta Resolução e os incisos I e II do caput.",
    "Parágrafo único. O descumprimento sujeita a distribuidora às penalidades previstas no Capítulo IV da norma.",
    "1.1.2. Os agentes encaminham ao Operador as solicitações de intervenção em instalações sob sua responsabilidade.",
    "Art. 2º Esta Resolução entra em vigor na data de sua publicação.",
]
WHOLE_PAGE = "q 595 0 0 842 0 0 cm /P Do Q\n"
needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")


def scan_of(*lines):
    bitmap = pypdfium2.PdfDocument(pdf(column(lines)))[0].render(scale=3, grayscale=True)
    return bitmap.stride, bitmap.height, bytes(bitmap.buffer)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(40, 85), st.integers(5, 50), st.sampled_from(["Agência Nacional", "Impresso em 02/03/2026"]))
def test_any_wrapping_and_pagination_gives_the_same_paragraphs(width, height, header):
    assert shown(typeset(LAW, width, height, header)) == LAW


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["aprova o regula-", "mento geral"], "aprova o regulamento geral"),
        (["para isso aplica-", "se a tarifa"], "para isso aplica-se a tarifa"),
        (["até a próxima segunda-", "-feira"], "até a próxima segunda-feira"),
        (["conforme o Decreto-", "Lei e a NR-", "12"], "conforme o Decreto-Lei e a NR-12"),
        (["um guarda-corpo e outro guarda-", "corpo"], "um guarda-corpo e outro guarda-corpo"),
    ],
)
def test_only_the_hyphens_of_the_layout_are_dropped(lines, expected):
    assert shown(pdf(column(lines))) == [expected]


def test_a_paragraph_runs_on_from_one_column_to_the_next():
    left = column(["Art. 1º O prazo para a entrega do", "relatório anual é de sessenta"])
    right = column(["dias corridos.", "Art. 2º Revogam-se as demais."], x=320)
    assert shown(pdf(left + rule(300, 50, 300, 800) + right)) == [
        "Art. 1º O prazo para a entrega do relatório anual é de sessenta dias corridos.",
        "Art. 2º Revogam-se as demais.",
    ]


def test_the_order_of_drawing_is_no_change():
    article, caption = text(60, 700, "Art. 1º Texto."), text(60, 600, "Figura 1")
    assert shown(pdf(caption + article)) == shown(pdf(article + caption)) == ["Art. 1º Texto.", "Figura 1"]


def test_a_line_through_text_revokes_it_and_an_underline_does_not():
    page = column(["Art. 1º Texto antigo.", "Art. 2º O prazo é de dez vinte dias.", "Art. 3º Sublinhado."])
    page += rule(60, 743, 186, 743) + "186 730.7 18 0.6 re f\n" + rule(60, 714.5, 174, 714.5)
    assert shown(pdf(page)) == [
        "~Art. 1º Texto antigo.",
        "~dez",
        "Art. 2º O prazo é de vinte dias.",
        "Art. 3º Sublinhado.",
    ]


def test_annotations_strike_and_add_text():
    strike = "<</Subtype/StrikeOut/Rect[60 738 190 748]/QuadPoints[60 748 190 748 60 738 190 738]>>"
    typed = "<</Subtype/FreeText/Rect[60 600 200 612]/Contents(Prazo prorrogado.)>>"
    data = pdf(column(["Art. 1º Texto antigo."]), page_extras=f"/Annots[{strike}{typed}]")
    assert shown(data) == ["~Art. 1º Texto antigo.", "Prazo prorrogado."]


@pytest.mark.parametrize("matrix", ["0 1 -1 0 800 0", "0 -1 1 0 -300 800", "-1 0 0 -1 595 842"])
def test_a_turned_page_reads_like_an_upright_one(matrix):
    page = column(["Art. 1º O prazo para a entrega é de", "dez dias.", "Art. 2º Antigo."]) + rule(60, 719, 150, 719)
    assert shown(pdf(f"{matrix} cm\n{page}")) == ["Art. 1º O prazo para a entrega é de dez dias.", "~Art. 2º Antigo."]


def test_table_rows_keep_their_columns_however_the_cells_wrap():
    rows = [[["Serviço"], ["Urbano"], ["Rural"]], [["Vistoria de", "unidade"], [], ["7,65"]]]
    assert shown(pdf(table(rows))) == ["Serviço | Urbano | Rural", "Vistoria de unidade | | 7,65"]


def test_a_table_cut_by_the_page_is_one_table():
    heading = [["Serviço"], ["Prazo"]]
    first = table([heading, [["Vistoria"], ["Até três dias"]]], y=800)
    second = table([heading, [[], ["úteis"]], [["Ligação"], ["Dois dias"]]], y=800)
    assert shown(pdf(first, second)) == ["Serviço | Prazo", "Vistoria | Até três dias úteis", "Ligação | Dois dias"]


def test_rows_without_rules_stay_apart():
    rows = [("Residencial urbano", "10,50"), ("Comercial", "12,75"), ("Industrial", "9,10")]
    page = "".join(
        text(60, 700 - 12 * n, name) + text(400, 700 - 12 * n, price) for n, (name, price) in enumerate(rows)
    )
    assert shown(pdf(page)) == [" | ".join(row) for row in rows]


def test_content_that_only_resembles_a_header_is_kept():
    pages = [column([f"Tarifa {price}", "Vale para todos."], y=800) for price in (10, 25, 70)]
    assert re.findall(r"Tarifa \d+", " ".join(shown(pdf(*pages)))) == ["Tarifa 10", "Tarifa 25", "Tarifa 70"]


def test_acts_printed_one_to_a_page_keep_their_titles():
    titles = [f"PORTARIA Nº {number}, DE 3 DE MAIO" for number in (11, 12, 13)]
    assert shown(pdf(*(text(60, 780, title) + text(60, 500, "Nomeia servidor.") for title in titles)))[::2] == titles


def test_a_footnote_does_not_interrupt_its_paragraph():
    first = column(["Art. 1º O prazo para a entrega do relatório é de"]) + text(60, 90, "1 Ver o manual.", size=7)
    assert shown(pdf(first, column(["sessenta dias corridos, contados do pedido."]))) == [
        "Art. 1º O prazo para a entrega do relatório é de sessenta dias corridos, contados do pedido.",
        "#Notas",
        "1 Ver o manual.",
    ]


def test_page_numbers_go_from_a_table_of_contents_but_prices_stay():
    assert read(pdf(column(["SUMÁRIO", "1. Objetivo ........ 3"]))).text == "SUMÁRIO\n1. Objetivo"
    assert shown(pdf(column(["Taxa de vistoria ............ 30"]))) == ["Taxa de vistoria ..... 30"]


@needs_tesseract
def test_a_scanned_page_among_text_pages_is_read():
    picture = scan_of("Art. 2º O prazo para recurso passa a ser de trinta dias.")
    first, second = shown(pdf(column(["Art. 1º Texto digital."]), WHOLE_PAGE, picture=picture))
    assert first == "Art. 1º Texto digital."
    assert "prazo para recurso passa a ser de trinta dias" in second


@pytest.mark.parametrize("obstacle", ["no Tesseract", "too many pages"])
def test_a_change_in_a_scan_that_cannot_be_read_still_shows(monkeypatch, obstacle):
    if obstacle == "no Tesseract":
        monkeypatch.setenv("PATH", "")
    else:
        monkeypatch.setattr(limits, "MAX_OCR_PAGES", 0)
    stamped = WHOLE_PAGE + text(60, 20, "Assinado eletronicamente")
    ten, again, twenty = (
        shown(pdf(column(["Art. 1º Texto."]), stamped, picture=scan_of(f"Prazo de {days} dias.")))
        for days in (10, 10, 20)
    )
    assert ten == again != twenty


def test_a_scan_without_tesseract_says_what_is_missing(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnreadableError, match="Tesseract"):
        shown(pdf(WHOLE_PAGE, picture=scan_of("Texto.")))


def test_a_letterhead_under_the_text_is_not_a_scan(monkeypatch):
    monkeypatch.setenv("PATH", "")
    articles = [f"Art. {number}º Texto." for number in range(1, 6)]
    assert shown(pdf(WHOLE_PAGE + column(articles, y=600), picture=scan_of("Timbre"))) == articles


def test_attached_files_count():
    document, saved = pypdfium2.PdfDocument(pdf(column(["Capa"]))), io.BytesIO()
    document.new_attachment("anexo.csv").set_data(b"a;b\n1;2")
    document.save(saved)
    assert shown(saved.getvalue()) == ["Capa", "#anexo.csv", "a | b", "1 | 2"]


def test_bad_pdfs_say_why(monkeypatch):
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<00><00>]"
    with pytest.raises(UnreadableError, match="senha"):
        shown(pdf(column(["Segredo"]), trailer=lock))
    with pytest.raises(UnreadableError, match="danificado"):
        shown(typeset(LAW)[:300])
    monkeypatch.setattr(limits, "MAX_PDF_PAGES", 2)
    with pytest.raises(UnreadableError, match="limite de 2 páginas"):
        shown(pdf("", "", ""))


def test_published_files_hold_their_known_phrases(shared):
    with (shared / "corpus/texts.tsv").open(encoding="utf-8") as listing:
        rows = list(csv.DictReader(listing, delimiter="\t", quoting=csv.QUOTE_NONE))
    slow = ("SCANNED", "nr12", "ren414", "2.14", *([] if shutil.which("catdoc") else [".doc"]))
    rows = [
        row for row in rows if row["file"].startswith(("pdf/", "office/")) and not any(s in row["file"] for s in slow)
    ]
    assert rows
    for row in rows:
        live = "".join(block for block in shown((shared / "corpus" / row["file"]).read_bytes()) if block[0] != "~")
        assert re.sub(r"\W", "", row["phrase"]) in re.sub(r"\W", "", live), row["file"]


def test_a_published_ordinance_struck_by_lines(shared):
    data = (shared / "corpus/pdf/aneel-cedoc-prt2016104mme.pdf").read_bytes()
    dates = [block for block in read_file(data, sniff(data)).blocks if block.text.startswith("§ 1º O Leilão de que")]
    assert [(block.in_force, "29 de julho" in block.text) for block in dates[:2]] == [(False, True), (True, False)]
