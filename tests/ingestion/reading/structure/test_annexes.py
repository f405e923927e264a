from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.reading.structure import parse_structure
from tests.ingestion.reading.structure.test_parser import check
from tests.support.laws import blocks

ACT = """
    Art. 1º => Art. 1º Fica criada a taxa de poços, nos valores que esta Lei estabelece.
    Art. 2º => Art. 2º Esta Lei entra em vigor na data de sua publicação.
    Fecho => Vale Verde, 4 de maio de 2026.
    Fecho => MARTA QUEIROZ"""
ROMAN = "I II III IV V VI VII VIII".split()


def test_an_annex_may_hold_an_appendix_or_the_annexes_of_another_act():
    check(f"""{ACT}
        Anexo I => ANEXO I (VETADO)
        Anexo II => ANEXO II
        Anexo II => (Lei nº 7, de 2 de junho de 2001)
        Anexo II, Anexo I => ANEXO I
        Anexo II, Anexo I => Urbana | 5,0%
        Anexo III => ANEXO III
        Anexo III => Rural | 1,0%
        Anexo III, Apêndice A => APÊNDICE A
        Anexo III, Apêndice A => Poço | 2,0%
        Anexo IV => ANEXO IV
        Anexo IV, Anexo II => ANEXO II DA LEI Nº 7, DE 2001
        Anexo IV, Anexo II => Poço | 3,0%
    """)


def test_new_wordings_of_the_annexes_and_a_list_of_them_are_not_inner_annexes():
    check(f"""{ACT}
        Anexo I => ~ANEXO I
        Anexo I => ~Urbana | 4,0%
        Anexo II => ~ANEXO II
        Anexo I => ANEXO I
        Anexo I => Urbana | 5,0%
        Anexo II => ANEXO II
        Anexo II => Rural | 1,0%
    """)
    check(f"""{ACT}
        Anexo I => ANEXO I
        Anexo I => Tarifas
        Anexo II => ANEXO II
        Anexo II => Prazos
        Anexo I => ANEXO I
        Anexo I => Urbana | 5,0%
        Anexo II => ANEXO II
    """)


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.none() | st.tuples(st.integers(0, 6), st.integers(1, 2)), min_size=1, max_size=5))
def test_a_row_stays_in_the_annex_of_its_own_act(transcribed):
    lines, owners = [line.partition("=> ")[2] for line in ACT.strip().splitlines()], []
    for at, inner in enumerate(transcribed):
        lines += [f"ANEXO {ROMAN[at]}", *(["(Lei Complementar nº 123, de 2006)"] if inner else [])]
        numbers = range(inner[0], sum(inner)) if inner else [None]
        if at + 1 == len(transcribed) and at + 1 in numbers:
            return  # nothing tells that one from the act's own next annex
        for number in numbers:
            lines += [*([] if number is None else [f"ANEXO {ROMAN[number]}"]), "Urbana | 5,0%"]
            owners.append(f"Anexo {ROMAN[at]}")
    rows = [each for each in parse_structure(blocks(lines)) if " | " in each.text]
    assert [row.path.partition(", ")[0] for row in rows] == owners


def test_tables_and_lists_after_the_signature_are_not_the_close():
    check(f"""{ACT}
        Fecho => Retificado no D.O. de 14.06.2021.
        Tabela 1 => TABELA 1 – TARIFAS (vigentes até 2027).
        Tabela 1 => A4 | 10,00
        Tabela 1 => SUBGRUPO RURAL
        Quadro II => Quadro II
        LISTA DE SERVIÇOS => LISTA DE SERVIÇOS
        LISTA DE SERVIÇOS => 01 - perfuração de poços.
    """)
    check(f"{ACT}\nTabela => Faixa | Valor\nTabela => A4 | 10,00")
    check(f"{ACT}\nTexto após o fecho => 01 - perfuração.\nTexto após o fecho => 02 - análise.")
    check(f"{ACT}\nFecho => Ana Lima | Rui Sá\nFecho => Ministra | Ministro\nFecho => *")


def test_articles_that_start_again_have_paths_of_their_own():
    check("""
        Art. 1º => Art. 1º Fica criada a taxa de poços, nos valores que esta Lei estabelece.
        Art. 2º => Art. 2º Esta Lei entra em vigor na data de sua publicação.
        Texto 2, Art. 1º => Art. 1º O conselho se reúne uma vez por mês, na sede da agência.
        Texto 2, Art. 2º => Art. 2º As atas são públicas.
        Anexo I => ANEXO I
        Anexo I, Art. 40 => Art. 40. O poço terá tampa, que será mantida fechada pelo proprietário.
    """)


def test_articles_in_english_and_spanish():
    check("""
        Capítulo I => CHAPTER I
        Art. 1º => Article 1
        #Subject matter and scope
        Art. 1º, 1 => 1. This Regulation applies to wells.
        Article 5 of the Treaty shall apply to them.
        Art. 1º-A => Article 1a
        GENERAL PERMITS
        Art. 2º => Artículo 2.- El permiso dura cinco años.
        Fecho => Done at Brussels, 27 April 2016.
        Anexo I => ANNEX I
    """)


def test_three_digits_make_an_item_only_in_sequence():
    check("""
        12.98 => 12.98. A máquina terá manual.
        12.99 => 12.99. O manual será legível.
        12.100 => 12.100. O operador será treinado.
        12.100 => 1.500 Horas é a duração do treinamento.
    """)
