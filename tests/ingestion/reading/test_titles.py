"""Every PDF has a title."""

import pytest

from ingestion.reading import read
from tests.ingestion.reading.files.builders import column, pdf, text

PROSE = column(["Este manual de ligação explica como pedir o serviço.", "O pedido é feito pela internet."] * 3, y=500)


def with_field(page, title):
    return pdf(page, page_extras=f"/Title <{title.encode('latin-1').hex()}>", trailer="/Info 5 0 R")


@pytest.mark.parametrize(
    ("page", "field", "title"),
    [
        (text(60, 760, "AGÊNCIA", 20) + text(60, 700, "PORTARIA Nº 7, DE 2026"), "", "PORTARIA Nº 7, DE 2026"),
        (text(60, 760, "Agência") + text(60, 700, "Nota Técnica nº 7/2026"), "", "Nota Técnica nº 7/2026"),
        (
            text(60, 700, "Submódulo 9.1", 20) + text(60, 650, "Indicadores de carga", 20) + text(60, 600, "Critérios"),
            "",
            "Submódulo 9.1 – Indicadores de carga (Critérios)",
        ),
        (text(60, 760, "Agência") + text(60, 700, "Guia do", 20) + text(60, 676, "Usuário", 20), "", "Guia do Usuário"),
        (text(60, 760, "Agência"), "Manual de ligação", "Manual de ligação"),
        (text(60, 760, "Agência"), "Microsoft Word - manual de ligação.doc", "Agência"),
        (text(60, 760, "Agência"), "Edital de outro ano", "Agência"),
    ],
)
def test_the_title_of_a_pdf(page, field, title):
    assert read(with_field(page + PROSE, field)).title == title


def test_a_pdf_with_no_text_is_called_by_its_file():
    assert read(pdf(""), "https://portal.example/a/Parecer_n%C2%BA%207.pdf?v=1").title == "Parecer nº 7"


def test_a_wholly_struck_act_keeps_its_name():
    assert (
        read(b"<p><s>AGENCIA</s><p><s>PORTARIA N. 7, DE 2016</s><p><s>Art. 1 Fica.</s>").title
        == "PORTARIA N. 7, DE 2016"
    )
