"""A table of contents is text, but not structure."""

import pytest

from ingestion.diff import compare
from ingestion.reading import read
from ingestion.reading.structure.passages import passages

ENTRIES = ["1. OBJETIVO", "2. PRAZOS", "2.1. Envio de dados em 2026", "ANEXO A – Formulário"]
BODY = [
    *("1. OBJETIVO", "1.1. Fixar os prazos.", "2. PRAZOS", "2.1. Envio de dados em 2026"),
    *("2.1.1. O agente envia os dados em dez dias.", "ANEXO A", "Formulário", "Nome do agente e data do envio."),
]
STYLES = ["{} ........ {}", "{}. . . . . {}", "{} {}", "{} | {}", "{}"]


def page(lines):
    return read("<html><body><main>{}</main></body></html>".format("".join(f"<p>{x}</p>" for x in lines)).encode())


def listed(style, first=3, entries=ENTRIES):
    return [style.format(entry, number) for number, entry in enumerate(entries, first)]


@pytest.mark.parametrize("closing", [False, True])
@pytest.mark.parametrize("style", STYLES)
def test_the_body_reads_as_it_would_without_its_contents(style, closing):
    def document(first):
        contents = ["ÍNDICE", *listed(style, first)]
        return page(BODY + contents if closing else contents + BODY)

    reading = document(3)
    assert [p for p in reading.provisions if p.path != "Índice"] == page(BODY).provisions
    assert [p.text for p in (reading.provisions[-4:] if closing else reading.provisions[1:5])] == ENTRIES
    assert document(9).fingerprint == reading.fingerprint


@pytest.mark.parametrize("style", STYLES[:4])
def test_contents_with_no_heading(style):
    assert [p.path for p in page(listed(style) + BODY).provisions[:5]] == ["Sumário"] * 4 + ["1"]


@pytest.mark.parametrize("style", STYLES)
def test_the_words_of_an_entry_are_compared(style):
    edited = [entry.replace("2026", "2027") for entry in ENTRIES]
    old, new = (page(["Sumário", *listed(style, entries=entries), *BODY]) for entries in (ENTRIES, edited))
    assert [change.path for change in compare(old, new).provisions] == ["Sumário"]


@pytest.mark.parametrize("heading", ["Índice", "Conteúdo", "Taxas"])
@pytest.mark.parametrize("style", STYLES[:4])
def test_the_numbers_of_a_price_list_count(heading, style):
    old, new = (page([heading, *listed(style, first, ["Vistoria", "Aferição", "Corte"]), *BODY]) for first in (3, 4))
    assert old.fingerprint != new.fingerprint


@pytest.mark.parametrize("style", STYLES[:4])
@pytest.mark.parametrize("heading", ["Taxas", "Sumário"])
def test_values_count_though_their_names_are_headings_too(heading, style):
    names = ["Vistoria", "Aferição", "Corte"]
    body = [line for name in names for line in (name, "O serviço é cobrado na fatura seguinte.")]
    old, new = (page([heading, *listed(style, first, names), *body]) for first in (30, 40))
    assert (old.fingerprint != new.fingerprint) == (heading == "Taxas")


def test_a_closing_index_may_list_one_name_twice():
    headings = ["CAPÍTULO I", "Seção I Do Prazo", "CAPÍTULO II", "Seção I Do Prazo", "CAPÍTULO III"]
    body = [line for n, heading in enumerate(headings, 1) for line in (heading, f"Art. {n}º O prazo é de {n} dias.")]
    assert [p.path for p in page([*body, "ÍNDICE", *headings]).provisions[-6:]] == ["Índice"] * 6


def test_real_contents(shared):
    submodule = read((shared / "corpus/pdf/ons-submodulo_4.5_PDO_op.pdf").read_bytes())
    assert [p.text[:9] for p in submodule.provisions if p.path == "2.1.1"][:1] == ["2.1.1. Pa"]
    assert sum(p.path == "2.1" for p in submodule.provisions) == 1
    resolution = read((shared / "corpus/pdf/aneel-ren414-2010.pdf").read_bytes())
    assert 0 < sum(p.path.startswith(("Anexo VIII", "Sumário")) for p in passages(resolution.provisions)) < 4
