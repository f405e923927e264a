import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.reading.model import Block
from ingestion.reading.structure import parse_structure
from tests.support.laws import blocks, invented_law


def check(table):
    """Each line is "path => paragraph"; with no path, the paragraph continues the provision above."""
    rows = [line.strip().rpartition("=> ") for line in table.strip().splitlines()]
    provisions = parse_structure(blocks([text for _, _, text in rows]))
    found = [(p.path, p.text.partition("\n")[0]) for p in provisions]
    assert found == [(path.strip(), text.lstrip("~#")) for path, _, text in rows if path]
    return provisions


def articles(provisions):
    return list(dict.fromkeys(p.article for p in provisions if p.article))


@pytest.mark.parametrize(
    ("typed", "path", "article"),
    [
        ("Art. 1 o Fica criado.", "Art. 1º", "1"),
        ("Art. 5° - A lei dispõe.", "Art. 5º", "5"),
        ("Art. 3.º O prazo corre.", "Art. 3º", "3"),
        ("Art 1.636. O pai responde.", "Art. 1.636", "1636"),
        ("Art. 1636 O pai responde.", "Art. 1.636", "1636"),
        ("Art.55-G. Ato disporá.", "Art. 55-G", "55-G"),
        ("Art. 2º-D Os montantes.", "Art. 2º-D", "2-D"),
        ("Art. 4o-A. O sistema.", "Art. 4º-A", "4-A"),
        ("Art. 10 – B. O sistema.", "Art. 10-B", "10-B"),
        ("Art. 401A. (VETADO)", "Art. 401-A", "401-A"),
        ("Art. 359-M-A. Atentar.", "Art. 359-M-A", "359-M-A"),
        ("Art. 46 -A renda reverte.", "Art. 46", "46"),
        ("Art. 12 - A ANEEL fiscaliza.", "Art. 12", "12"),
        ("Art. 1º-A ANEEL fiscaliza.", "Art. 1º", "1"),
        ("Art. 13 - E' vedado.", "Art. 13", "13"),
        ("Art. . 154 - A observância.", "Art. 154", "154"),
        ("Art. 5 7. (VETADO).", "Art. 57", "57"),
        ("ARTIGO 7º - Fica criado.", "Art. 7º", "7"),
        ("Art. 20. 30 dias bastam.", "Art. 20", "20"),
        ("Arts. 15 a 18. (Revogados)", "Art. 15", "15"),
        ("* Art. 8º Fica criado.", "Art. 8º", "8"),
        ("Artº 9º - Fica criado.", "Art. 9º", "9"),
        ("art. 1º Fica criado.", "Art. 1º", "1"),
        ("Artigo único. Fica criado.", "Art. único", "único"),
    ],
)
def test_article_labels_as_really_typed(typed, path, article):
    assert parse_structure([Block(typed)])[0][:2] == (path, article)


def test_every_level_of_an_article_is_addressed():
    check("""
        Art. 1º => Art. 1º São deveres:
        Art. 1º, I => I – zelar:
        Art. 1º, I, a => a ) pelos bens:
        Art. 1º, I, a, 1 => 1. móveis; e
        Art. 1º, I, a, 2 => 2) imóveis;
        Art. 1º, II => Il - informar;
        Art. 1º, II-A => II-A o que for pedido;
        Art. 1º, III => III prestar contas.
        Art. 1º, § 1º => § 1 o O prazo corre:
        Art. 1º, § 1º, a => a) da ciência.
        Art. 1º, § 1º-A => §1º-A. Não se suspende.
        Art. 1º, § 2º => Parágrafo Segundo - Nem se prorroga.
        Art. 2º => Art. 2º Fica criado.
        Art. 2º, Parágrafo único => PARÁGRAFO ÚNICO - Sem despesa.
    """)


def test_wrapped_references_open_no_provision():
    check("""
        Art. 1º => Art. 1º Aplica-se o disposto no
        § 2º do art. 9º, no inciso
        II do caput, no
        Art. 37 da Constituição e no
        Capítulo II desta Lei.
        Art. 2º => Art. 2º Fica criado.
    """)


def test_headings_titles_and_signatures_belong_to_no_article():
    provisions = check("""
        Preâmbulo => Dispõe sobre furtos.
        Título I => TÍTULO I
        DOS CRIMES
        Título I, Capítulo I => CAPÍTULO I - DO FURTO
        Art. 1º => Art. 1º Subtrair coisa:
        Art. 1º, Pena => Pena - reclusão.
        Art. 1º, Furto qualificado => Furto qualificado
        Art. 1º, § 1º => § 1º Se há:
        Art. 1º, § 1º, I => I - fraude;
        Art. 1º, § 1º, II => II - escalada:
        Art. 1º, § 1º, Pena => Pena: reclusão e multa.
        Furto de uso => Furto de uso (Incluído pela Lei nº 2, de 2001)
        Art. 2º => Art. 2º Usar coisa alheia.
        Título II => TÍTULO II
        Disposições Finais
        (Redação dada pela Lei nº 2, de 2001)
        Art. 3º => Art. 3º Esta Lei entra em vigor hoje.
        Fecho => Palácio do Governo, em Natal, 3 de maio de 2000.
        Fecho => NOME DO GOVERNADOR
        Anexo I => ANEXO I
        Anexo I => Cargo | Vagas
    """)
    assert [p.article for p in provisions if p.article] == ["1"] * 7 + ["2", "3"]


def test_tables_and_formulas_stay_in_their_article():
    check("""
        Art. 1º => Art. 1º As tarifas são:
        #Tabela 1
        Classe | Valor
        Rural | 10
        Art. 9º | 20
        Art. 2º => Art. 2º O índice é:
        I = A / B
        Onde:
        A é a receita.
        Art. 3º => Art. 3º
        Esta Resolução entra em vigor hoje.
        Fecho => NOME DO DIRETOR
    """)


@pytest.mark.parametrize(
    "quoted",
    [
        ["“Art. 7º ......", "§ 2º Novo texto.” (NR)", "“Art. 2º Outro texto.” (NR)"],
        ['"Art. 1º Novo texto, na forma da alínea "a".', "Art. 2º Outro.", 'Art. 3º Mais um."'],
        ["“CAPÍTULO V", "DAS MULTAS", "Art. 40. Novo texto.", "Art. 41. Outro.”"],
        ["“Art. 15. A aspa que fecha se perdeu."],
        ["Art. 15. Sem aspas.", "Art. 16. Também."],
        ["Art. 2º Sem aspas, e com o número do artigo seguinte."],
        ["Art. 15. ........", "§ 2º Novo texto.", "Art. 30. (...)"],
        ["“Art. 9º Um.”", "Art. 30. Depois de fechadas as aspas."],
    ],
)
def test_quoted_articles_belong_to_the_amending_one(quoted):
    lines = [
        "Art. 1º A Lei nº 9 passa a vigorar com a seguinte redação:",
        *quoted,
        "Art. 2º Revoga-se.",
        "Art. 3º Fim.",
    ]
    provisions = parse_structure(blocks(lines))
    assert [(p.path, p.text) for p in provisions[1:]] == [("Art. 2º", lines[-2]), ("Art. 3º", lines[-1])]


def test_an_article_transcribed_after_a_colon_is_quoted():
    lines = ["Art. 1º Mudam:", "I - o art. 15 da Lei nº 9:", "Art. 15. Novo texto.", "Art. 2º Fim."]
    assert articles(parse_structure(blocks(lines))) == ["1", "2"]


def test_transitional_provisions_of_a_state_law_restart_the_numbering():
    check("""
        Art. 1º => Artigo 1.º - Fica criado.
        Art. 2º => Artigo 2.º - Esta lei entra em vigor hoje.
        Fecho => Disposições Transitórias
        Disposições Transitórias, Art. 1º => Artigo 1.º - Os atuais servidores ficam.
        Disposições Transitórias, Art. 1º, § 1º => § 1.º - Sem prejuízo.
        Fecho => Palácio dos Bandeirantes, aos 3 de maio de 1990.
    """)


def test_an_amending_article_resumes_after_its_quotation():
    check("""
        Art. 1º => Art. 1º A Lei nº 9 passa a vigorar assim:
        “Art. 7º Texto.
        § 1º Texto.” (NR)
        Art. 1º, Parágrafo único => Parágrafo único. Vale desde já.
        Art. 4º => Art. 4º Os anteriores foram vetados.
    """)


def test_the_adct_has_articles_of_its_own():
    provisions = check("""
        Preâmbulo => Ato das Disposições Constitucionais Transitórias
        Título I => TÍTULO I
        Art. 1º => Art. 1º A República.
        Art. 2º => Art. 2º Os Poderes.
        Fecho => Brasília, 5 de outubro de 1988.
        Fecho => ATO DAS DISPOSIÇÕES CONSTITUCIONAIS TRANSITÓRIAS
        ADCT, Art. 1º => Art. 1º O compromisso.
        ADCT, Art. 1º, § 1º => § 1º No ato.
    """)
    assert articles(provisions) == ["1", "2", "ADCT 1"]


@pytest.mark.parametrize(
    ("front", "expected"),
    [
        ([], ["ADCT 1"]),
        (["Art. 1º O Estado.", "Art. 2º Os Poderes.", "TÍTULO X"], ["1", "2", "ADCT 1"]),
    ],
)
def test_the_adct_alone_or_as_a_title(front, expected):
    lines = [*front, "Ato das Disposições Constitucionais Transitórias", "Art. 1º O compromisso."]
    assert articles(parse_structure(blocks(lines))) == expected


def test_an_annexed_regulation_is_kept_apart_from_its_decree():
    check("""
        Art. 1º => Art. 1º Fica aprovado o Regimento.
        Art. 2º => Art. 2º Este Decreto entra em vigor hoje.
        Anexo I => ANEXO I
        Anexo I, Capítulo I => CAPÍTULO I
        Anexo I, Art. 1º => Art. 1º O órgão tem sede.
        Anexo II => ANEXO II AO DECRETO Nº 5
        Anexo II, Art. 1º => Art. 1º O quadro é este.
    """)


def test_a_code_keeps_plain_paths_and_its_decree_gives_way():
    check("""
        Ato de aprovação, Art. 1º => Art. 1º Fica aprovada a Consolidação.
        Fecho => Rio de Janeiro, 1 de maio de 1943, 122º da Independência.
        Fecho => CONSOLIDAÇÃO DAS LEIS
        Art. 1º => Art. 1º Esta Consolidação estatui.
    """)


def test_each_act_of_a_gazette_is_named():
    check("""
        Preâmbulo => PORTARIA Nº 7, DE 2 DE MAIO DE 2020
        PORTARIA Nº 7, Art. 1º => Art. 1º Nomeia.
        Fecho => NOME DO SECRETÁRIO
        DECRETO Nº 8, DE 2 DE MAIO DE 2020 => DECRETO Nº 8, DE 2 DE MAIO DE 2020
        DECRETO Nº 8, Art. 1º => Art. 1º Exonera.
    """)


def test_a_treaty_numbers_its_paragraphs():
    check("""
        Art. 1º => Artigo 1
        Definições
        Art. 1º, 1 => 1. Para os fins deste Acordo:
        Art. 1º, 1, a => a) Parte é o Estado.
        Art. 1º, 2 => 2. Os demais termos seguem a lei.
    """)


def test_an_article_run_on_from_the_last_is_found():
    provisions = parse_structure(blocks("DECRETA: Art. 1º Vale o Art. 9º. Art. 2º Fica criado. Art. 7º Citado."))
    assert [p.text for p in provisions] == [
        "DECRETA:",
        "Art. 1º Vale o Art. 9º.",
        "Art. 2º Fica criado. Art. 7º Citado.",
    ]


def test_a_page_that_transcribes_an_article_goes_on_outside_it():
    lines = [
        "Art. 5º Todos são iguais.",
        "O tribunal entendeu que a regra vale também para os estrangeiros.",
        "Art. 37. Cabe.",
    ]
    assert [p.article for p in parse_structure(blocks(lines))] == ["5", None, "37"]


def test_technical_norms_are_addressed_by_item():
    provisions = check("""
        SUMÁRIO => SUMÁRIO
        SUMÁRIO => Anexo I - Prensas.
        SUMÁRIO => Anexo II - Glossário.
        1 => 1. OBJETIVO
        1.1 => 1.1. Os agentes informam:
        1.1, a => (a) o tipo:
        1.1, a, 1 => (1) programado;
        1.1, a, 2 => (2) urgente.
        1.1.2.1 => 1.1.2.1 O prazo é de
        1.1.2.1 => 1.500 horas.
        2 => 2. REFERÊNCIAS
        Anexo I => ANEXO I
        Anexo I, 1.1 => 1.1 As prensas:
        Anexo I, 1.1, a => a) mecânicas.
        Anexo I, 1.1 => Todas levam placa.
    """)
    assert articles(provisions) == []


def test_other_documents_are_addressed_by_heading():
    check("""
        Texto => Bem-vindo.
        Como pedir => #Como pedir
        Como pedir => 1. Preencha o formulário.
        Como pedir => Prazo | 10 dias
        Contato => #Contato
    """)


def test_struck_text_is_kept_and_its_note_stays_with_it():
    provisions = parse_structure(
        blocks(["Art. 1º Vale.", "~Art. 2º Caiu.", "(Revogado pela Lei nº 3)", "Art. 3º Fim."])
    )
    assert [(p.path, p.in_force) for p in provisions[1:3]] == [("Art. 2º", False), ("Art. 2º", True)]


@pytest.mark.parametrize("seed", range(20))
def test_invented_laws_get_the_paths_they_were_written_with(seed):
    law = invented_law(seed)
    assert [(p.path, p.text) for p in parse_structure(blocks([line for _, line in law]))] == law


PIECES = st.sampled_from(
    [
        "Art.",
        "Art. 1º",
        "Art. 2º",
        "Art. 3º-A",
        "Artigo único",
        "§",
        "§ 1º",
        "Parágrafo único.",
        "I -",
        "II",
        "a)",
        "1.",
        "1.1",
        "0",
        "Pena -",
        "CAPÍTULO I",
        "SEÇÃO",
        "ANEXO",
        "Anexo I",
        "“",
        "”",
        '"',
        "(NR)",
        "(",
        ")",
        ":",
        ".",
        "passa a vigorar:",
        "Texto",
        "texto",
        "DOS BENS",
        "ATO DAS DISPOSIÇÕES TRANSITÓRIAS",
        "LEI Nº 1",
        "Brasília, 1 de maio de 2000.",
        "(Revogado pela Lei nº 1)",
        "٣",
        "ſ",
        "İ",
        "",
    ]
)
BLOCKS = st.builds(Block, st.lists(PIECES, max_size=4).map(" ".join), st.booleans(), st.sampled_from([0, 0, 0, 2]))


@settings(derandomize=True, max_examples=250, deadline=None)
@given(st.lists(BLOCKS, max_size=14))
def test_no_text_is_lost_reordered_or_revived(given_blocks):
    def letters(pieces):
        return [(letter, piece.in_force) for piece in pieces for letter in "".join(piece.text.split())]

    provisions = parse_structure(given_blocks)
    assert letters(provisions) == letters(given_blocks)
    assert all(provision.path for provision in provisions)


@pytest.mark.parametrize("piece", ["(", "(Vide ", "1.", "I", "“", ". Vigência", "Art. 1º ", "A, ", "(Incluído pela "])
def test_long_repetitive_paragraphs_are_parsed(piece):
    text = (piece * 5_000).strip()
    provisions = parse_structure([Block("Art. 1º Cabe."), Block(text), Block(f"“{text}"), Block("Fim")])
    assert sum(p.text.count(text) for p in provisions) == 2


@pytest.mark.parametrize(
    "typed",
    [
        "Art. nº 14 Fica.",
        "• Art. 14. Fica.",
        "Art: 14 - Fica.",
        "Art, 14 Fica.",
        "A rt. 14. Fica.",
        "Art. l4. Fica.",
        "ARTIGO XIV",
    ],
)
def test_mistyped_and_roman_article_labels(typed):
    assert parse_structure([Block(typed)])[0][:2] == ("Art. 14", "14")


def test_what_a_colon_announces_belongs_to_its_article():
    check("""
        Art. 1º => Art. 1º Fica aprovada a tabela:
        TABELA DE VALORES
        Art. 2º => Art. 2º Os valores são os seguintes.
        Faixa única R$ 10
        Art. 3º => Art. 3º Esta Lei entra em vigor hoje.
    """)


def test_a_table_that_the_last_article_points_to_belongs_to_it():
    check("""
        Art. 1º => Art. 1º Valem os preços da tabela abaixo.
        Código | Valor
        1 | 10
        Fecho => JOANA LIMA
    """)


def test_an_act_laid_out_in_a_table_keeps_its_inserted_articles():
    texts = ["Art. 1º | Fica criado.", "Art. 1º-A | Fica extinto.", "Art. 3º | Fim."]
    assert articles(parse_structure(blocks(texts))) == ["1", "1-A", "3"]


def test_a_label_broken_across_two_lines_is_mended():
    assert articles(parse_structure(blocks(["Art. 1º Fica criado.", "Art.", "2º Fica extinto."]))) == ["1", "2"]


def test_an_article_left_without_its_label_fills_the_gap_in_the_numbering():
    check("""
        Art. 1º => Art. 1º Fica criado o fundo.
        Capítulo II => CAPÍTULO II
        DA PRORROGAÇÃO
        Art. 2º => As concessões poderão ser prorrogadas quando a licitação for inviável.
        Art. 2º, § 1º => § 1º A agência fundamentará a decisão.
        Art. 3º => Art. 3º Esta Lei entra em vigor hoje.
    """)


def test_an_article_run_on_from_the_name_of_a_section():
    texts = ["Art. 1º Vale o disposto no Art. 2º Desta Lei.", "Seção I Das Multas Art. 2º Cabe multa. Artigo 3º - Fim."]
    assert [p.path for p in parse_structure(blocks(texts))] == ["Art. 1º", "Seção I", "Art. 2º", "Art. 3º"]


def test_an_agreement_is_addressed_by_clause():
    check("""
        Cláusula primeira => Cláusula primeira Ficam os Estados autorizados.
        Cláusula primeira, § 1º => § 1º A isenção alcança:
        Cláusula primeira, § 1º, I => I - o leite.
        Cláusula primeira, § 2º => § 2º O imposto é diferido.
        Cláusula décima segunda => CLÁUSULA DÉCIMA SEGUNDA - Este convênio vigora.
    """)


def test_a_glossary_is_addressed_by_term():
    check("""
        Anexo IV => ANEXO IV
        Anexo IV => GLOSSÁRIO
        Anexo IV, Grau de proteção => Grau de proteção: número que indica:
        Anexo IV, Grau de proteção, 1 => 1 - protegido contra gotas;
        Anexo IV, Grau de proteção, 2 => 2 - protegido contra jatos.
        Anexo IV, Harvester => Harvester: trator florestal.
    """)
