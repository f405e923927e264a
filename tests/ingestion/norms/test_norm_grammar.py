from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.norms import Hints, Norm, Verdict, analyse, check, norm_key, norms_amended_by, parse_norm, summarise
from ingestion.reading import Block
from ingestion.reading.structure import parse_structure

HEADING = "LEI Nº 20.000, DE 3 DE MAIO DE 2030"
FEDERAL = (HEADING, "O PRESIDENTE DA REPÚBLICA Faço saber que o Congresso Nacional decreta:")
LAW = "Lei nº 9.000, de 2 de março de 1995"
FIRST = "Art. 1º Fica criado o programa."


def provisions(*lines):
    return parse_structure([Block(line) for text in lines for line in text.split("\n")])


def act(*lines, head=FEDERAL, **hints):
    return analyse(provisions(*head, *lines), Hints(**{"published_on": date(2030, 5, 6)} | hints))


@pytest.mark.parametrize(
    ("head", "url", "urn"),
    [
        (FEDERAL, "", "br:federal:lei:2030-05-03;20000"),
        ((HEADING,), "https://www.planalto.gov.br/l.htm", "br:federal:lei:2030-05-03;20000"),
        ((HEADING,), "", None),
        ((HEADING, "O PREFEITO MUNICIPAL DE CAMPINAS faz saber:"), "", None),
        (
            (HEADING, "O PREFEITO MUNICIPAL DE CAMPINAS, Estado de São Paulo, faz saber:"),
            "",
            "br;sao.paulo;campinas:municipal:lei:2030-05-03;20000",
        ),
        (
            (HEADING, "MARIA DA SILVA, Prefeita do Município de Itu - SP, faz saber:"),
            "",
            "br;sao.paulo;itu:municipal:lei:2030-05-03;20000",
        ),
        (("LEI Nº 8.078, DE 11 DE SETEMBRO DE 1990", "JOÃO SILVA, Prefeito Municipal de Itu, faz saber:"), "", None),
        ((HEADING, "O GOVERNADOR DO ESTADO DO PARANÁ:"), "", "br;parana:estadual:lei:2030-05-03;20000"),
        (
            ("EMENDA CONSTITUCIONAL Nº 150, DE 3 DE MAIO DE 2030", "As Mesas da Câmara dos Deputados promulgam:"),
            "",
            "br:federal:emenda.constitucional:2030-05-03;150",
        ),
        (
            ("INSTRUÇÃO NORMATIVA RFB Nº 2.500, DE 3 DE MAIO DE 2030",),
            "",
            "br:receita.federal.brasil:instrucao.normativa:2030-05-03;2500",
        ),
        (("MINISTÉRIO DA SAÚDE", "PORTARIA Nº 5, DE 3 DE MAIO DE 2030", "O SECRETÁRIO DE ATENÇÃO resolve:"), "", None),
    ],
)
def test_a_urn_needs_a_sure_authority(head, url, urn):
    assert act(FIRST, head=head, url=url).identity.norm.urn == (urn and f"urn:lex:{urn}")


def test_a_bill_and_a_list_of_laws_are_no_norm():
    assert act(FIRST, head=("PROJETO DE LEI Nº 5, DE 2030",)).identity is None
    assert act(head=[f"LEI Nº {n}, DE 3 DE MAIO DE 2030" for n in (1, 2, 3)]).identity is None


def test_hints_settle_what_the_text_does_not():
    head = ("PORTARIA Nº 5, DE 3 DE MAIO DE 2030",)
    by_gazette = act(FIRST, head=head, issuer="Ministério de Minas e Energia/Gabinete do Ministro")
    assert by_gazette.identity.norm.authority == "ministerio.minas.energia"
    corrected = Norm("lei", "7", 2030, authority="federal")
    assert act(FIRST, norm=corrected).identity.norm == corrected
    [cited] = act("Art. 1º Vale o art. 2º do Marco do Gás.", names={"Marco do Gás": corrected}).citations
    assert (cited.norm, cited.target) == (corrected, "Art. 2º")


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("Lei 8.078/1990", "federal:lei:1990;8078"),
        ("lei 8078/90", "federal:lei:1990;8078"),
        ("clt", "federal:decreto.lei:1943;5452"),
        ("codigo civil", "federal:lei:2002;10406"),
        ("LC 95/98", "federal:lei.complementar:1998;95"),
        ("REN 414", "agencia.nacional.energia.eletrica:resolucao.normativa:2010;414"),
        ("nr-12", "ministerio.trabalho.emprego:norma.regulamentadora:1978;12"),
        ("urn:lex:br:federal:lei:1990-09-11;8078", "federal:lei:1990;8078"),
        ("Lei municipal 8.078/1990", None),
        ("Portaria 5/2020", None),
    ],
)
def test_what_a_person_types(typed, key):
    norm = parse_norm(typed)
    assert norm.key == (key and f"urn:lex:br:{key}")
    assert not key or norm_key(norm.urn) == norm.key


@pytest.mark.parametrize(
    ("phrase", "targets"),
    [
        ("o inciso II do § 1º e o § 2º do art. 5º", "Art. 5º, § 1º, II|Art. 5º, § 2º"),
        ("os arts. 8º a 10 e 12-A", "Art. 8º|Art. 9º|Art. 10|Art. 12-A"),
        ("os arts. 7º-A a 7º-C", "Art. 7º-A|Art. 7º-B|Art. 7º-C"),
        ("as alíneas a e b do inciso I do caput do art. 3º", "Art. 3º, I, a|Art. 3º, I, b"),
        ("o art. 84, caput, incisos IV e VI, alínea “a”,", "Art. 84, IV|Art. 84, VI, a"),
        ("os arts. 153, § 5º, e 154, I,", "Art. 153, § 5º|Art. 154, I"),
        ("o art. 5º e seus §§ 1º e 2º", "Art. 5º|Art. 5º, § 1º|Art. 5º, § 2º"),
        ("o art. 839 e seguintes", "Art. 839"),
        ("o parágrafo único do art. 1.636", "Art. 1.636, Parágrafo único"),
        ("o art. 2º do Anexo I", "Anexo I, Art. 2º"),
    ],
)
def test_lists_and_ranges(phrase, targets):
    cited = act(f"Art. 1º Vale {phrase} da {LAW}.").citations
    assert [(each.norm.number, each.target) for each in cited] == [("9000", each) for each in targets.split("|")]


def test_relative_citations_and_their_spans():
    text = f"§ 2º Valem o § 1º deste artigo, a {LAW}, o art. 4º da referida Lei e o art. 1º do Regimento Interno."
    cited = act(FIRST, "§ 1º É anual.", f"{text} (Incluído pela Lei nº 20.001, de 2031)").citations
    assert [(text[each.start : each.end], each.norm.number, each.target) for each in cited] == [
        ("§ 1º", "20000", "Art. 1º, § 1º"),
        (LAW, "9000", None),
        ("art. 4º da referida Lei", "9000", "Art. 4º"),
    ]


def test_a_town_s_law_is_never_the_federal_one():
    town = (HEADING, "O PREFEITO MUNICIPAL DE CAMPINAS, Estado de São Paulo, faz saber:")
    analysis = act(
        "Art. 1º Valem a Lei nº 8.078, de 1990, e a Lei Federal nº 8.666, de 1993.",
        "Art. 2º Fica revogada a Lei nº 8.078, de 1990.",
        head=town,
    )
    assert [each.norm.key for each in analysis.citations[:2]] == [None, "urn:lex:br:federal:lei:1993;8666"]
    assert analysis.amendments[0].norm.key == "urn:lex:br;sao.paulo;campinas:municipal:lei:1990;8078"
    [cited] = act("Art. 1º Vale a Lei nº 8.078, de 1990, do Município de Santos.").citations
    assert cited.norm.urn is None


def test_this_law_inside_a_quotation_is_the_amended_one():
    analysis = act(f"Art. 1º A {LAW}, passa a vigorar assim:", "“Art. 7º Vale o art. 1º desta Lei.” (NR)")
    assert (analysis.citations[-1].norm.number, analysis.citations[-1].target) == ("9000", "Art. 1º")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            f"A {LAW}, passa a vigorar com as seguintes alterações:\n“Art. 2º ......\n......\nII - novo;\n"
            "III - (VETADO);\nIV - (revogado).\n§ 1º ......\nI - outro.” (NR)",
            "WORDED Art. 2º, II|REVOKED Art. 2º, IV|WORDED Art. 2º, § 1º, I",
        ),
        (f"O inciso II do § 2º do art. 5º da {LAW}, passa a vigorar assim: “II - novo;”", "WORDED Art. 5º, § 2º, II"),
        (
            f"O art. 5º da {LAW}, passa a vigorar acrescido do seguinte § 2º, renumerando-se o atual parágrafo único "
            "como § 1º:\n“Art. 5º ......\n§ 1º ......\n§ 2º Novo.” (NR)",
            "RENUMBERED Art. 5º, Parágrafo único|WORDED Art. 5º, § 2º",
        ),
        (
            f"Ficam revogados:\nI - os seguintes dispositivos da {LAW}:\na) o art. 3º; e\nb) do art. 4º:\n"
            "1. o inciso I; e\n2. o § 2º; e\nII - a Lei nº 9.001, de 1995, que altera a Lei nº 9.002, de 1995.",
            "REVOKED Art. 3º|REVOKED Art. 4º, I|REVOKED Art. 4º, § 2º|REVOKED None",
        ),
        (f"Fica revogado, a partir de 1º de janeiro de 2031, o art. 3º da {LAW}.", "REVOKED Art. 3º"),
        (f"Revogam-se as disposições em contrário, especialmente o art. 3º da {LAW}.", "REVOKED Art. 3º"),
        (f"Revogam-se o § 2º e seu inciso I do art. 5º da {LAW}.", "REVOKED Art. 5º, § 2º|REVOKED Art. 5º, § 2º, I"),
        (f"Fica revogada a Tabela II do Anexo I da {LAW}.", "OTHER Anexo I"),
        (f"A {LAW}, fica acrescida de:\n“Seção III\nDo Tema\n‘Art. 5º-A. Novo.’”", "OTHER Seção III|WORDED Art. 5º-A"),
        ("O ADCT passa a vigorar acrescido do art. 120:\n“Art. 120. Novo.”", "WORDED ADCT, Art. 120"),
        ("Fica revogado o art. 5º da Consolidação das Leis do Trabalho - CLT.", "REVOKED Art. 5º"),
        (f"Revoga-se o art. 2º da {LAW} (Lei do Bem).", "REVOKED Art. 2º"),
        (f"Fica revogada a {LAW}, exceto o seu art. 3º.", "OTHER None"),
        (f"Fica revogado o art. 1º da {LAW}, na parte em que altera o art. 2º da Lei nº 8, de 1947.", "OTHER Art. 1º"),
        (f"O Anexo II da {LAW}, passa a vigorar na forma do Anexo desta Lei.", "OTHER Anexo II"),
        (f"Ficam revogados, na {LAW}, os arts. 3º e 4º.", "REVOKED Art. 3º|REVOKED Art. 4º"),
        (f"Na {LAW}, fica revogado o art. 3º.", "REVOKED Art. 3º"),
        (f"Ficam revogados os seguintes dispositivos da {LAW}: arts. 3º e 4º.", "REVOKED Art. 3º|REVOKED Art. 4º"),
        (f"Fica revogada a {LAW}, art. 3º.", "REVOKED Art. 3º"),
        (f"Ficam revogados os dispositivos da {LAW}, que contrariem esta Lei.", "OTHER None"),
        (f"Ficam revogadas as disposições da {LAW}, relativas a prazos.", "OTHER None"),
        (f"Revogam-se o art. 2º e seus parágrafos e o art. 3º, ambos da {LAW}.", "REVOKED Art. 2º|REVOKED Art. 3º"),
        (
            f"Passam a vigorar, com a redação que se segue, os dispositivos adiante indicados da {LAW}:\n"
            "I - o inciso II do artigo 2º:\n“II - novo;” (NR);\nII - o § 1º do artigo 5º:\n“§ 1º - Outro.” (NR)",
            "WORDED Art. 2º, II|WORDED Art. 5º, § 1º",
        ),
        (
            f"A {LAW}, passa a vigorar assim:\nI - fica acrescido o art. 2º-A:\n“Art. 2º-A. Novo.”\n"
            "II - fica revogado o art. 9º.",
            "WORDED Art. 2º-A|REVOKED Art. 9º",
        ),
        (f"É dada nova redação ao art. 2º da {LAW}:\n“Art. 2º Novo.”", "WORDED Art. 2º"),
        (f"Fica renumerado para § 1º o parágrafo único do art. 5º da {LAW}.", "RENUMBERED Art. 5º, Parágrafo único"),
        (f"No art. 2º da {LAW}, onde se lê “dez”, leia-se “vinte”.", "OTHER Art. 2º"),
        (f"Fica substituída a expressão “dez” por “vinte” no art. 2º da {LAW}.", "OTHER Art. 2º"),
        (f"Fica restabelecida a vigência do art. 2º da {LAW}.", "OTHER Art. 2º"),
        (
            f"Fica revogado o art. 4º da {LAW}, e o art. 3º da mesma Lei passa a vigorar assim:\n“Art. 3º Novo.”",
            "WORDED Art. 3º|REVOKED Art. 4º",
        ),
        (
            f"O art. 3º da {LAW}, passa a vigorar assim, revogado o seu § 2º:\n“Art. 3º Novo.”",
            "WORDED Art. 3º|REVOKED Art. 3º, § 2º",
        ),
        (f"Fica revogada a autorização de que trata o art. 3º da {LAW}.", ""),
        (f"Ficam acrescidos dez cargos ao quadro criado pela {LAW}.", ""),
        (f"Fica revogado o art. 3º da {LAW}.\n§ 1º Continua a valer o art. 4º da {LAW}.", "REVOKED Art. 3º"),
    ],
)
def test_amendments(text, expected):
    assert "|".join(f"{each.kind} {each.target}" for each in act(f"Art. 1º {text}").amendments) == expected


def test_a_provisional_measure_says_so():
    head = ("MEDIDA PROVISÓRIA Nº 2.000, DE 3 DE MAIO DE 2030", FEDERAL[1])
    amendments = act(f"Art. 1º Ficam revogados os arts. 3º e 4º da {LAW}.", head=head).amendments
    assert all(each.is_provisional for each in amendments)
    assert summarise(amendments) == "Em caráter provisório, revoga os arts. 3º e 4º da Lei nº 9.000, de 1995"


@pytest.mark.parametrize(
    ("ementa", "numbers"),
    [
        ("Altera as Leis nºs 8.212 e 8.213, de 24 de julho de 1991, e o Código Civil.", "8212 8213 10406"),
        (f"Altera a {LAW}, que dispõe sobre o tema, e a Lei nº 9.001, de 1995.", "9000 9001"),
        (f"Acrescenta § 3º ao art. 5º da CLT, para estender o benefício previsto na {LAW}.", "5452"),
        (f"Regulamenta o art. 7º da Constituição Federal e revoga a {LAW}.", "9000"),
    ],
)
def test_what_a_bill_would_amend(ementa, numbers):
    assert [norm.number for norm in norms_amended_by(ementa)] == numbers.split()


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("na data de sua publicação", "2030-05-06"),
        ("na data da sua publicação, revogadas as disposições em contrário", "2030-05-06"),
        ("na data de sua publicação no Diário Oficial da União", "2030-05-06"),
        ("em 1º de julho de 2030", "2030-07-01"),
        ("após decorridos 45 (quarenta e cinco) dias de sua publicação oficial", "2030-06-20"),
        ("no prazo de cento e vinte dias, a contar da data de sua publicação", "2030-09-03"),
        ("1 (um) ano após a sua publicação", "2031-05-06"),
        ("no primeiro dia do quarto mês subsequente ao de sua publicação", "2030-09-01"),
        ("dez dias úteis após a sua publicação", None),
        ("30 (sessenta) dias após a sua publicação", None),
        ("na data de publicação do regulamento", None),
        ("noventa dias após a regulamentação", None),
    ],
)
def test_dates_of_effect(words, day):
    clause = f"Art. 2º Esta Lei entra em vigor {words}."
    effect = act(FIRST, clause).effect
    assert (effect.on and effect.on.isoformat(), effect.clause) == (day, clause)


@pytest.mark.parametrize(
    "clause",
    [
        ":\nI - em 1º de janeiro de 2031, quanto ao art. 2º; e\nII - na data de sua publicação, quanto aos demais.",
        " na data de sua publicação, exceto o art. 2º, que entra em vigor em 1º de janeiro de 2031.",
        f" na data de sua publicação, produzindo efeitos, quanto ao art. 4º da {LAW}, a partir de 1º de"
        " janeiro de 2031.",
    ],
)
def test_stages(clause):
    revocations = [f"Art. {n}º Fica revogado o art. {n + 2}º da {LAW}." for n in (1, 2)]
    analysis = act(*revocations, f"Art. 3º Esta Lei entra em vigor{clause}")
    assert [each.effective_on for each in analysis.amendments] == [date(2030, 5, 6), date(2031, 1, 1)]


@pytest.mark.parametrize(
    ("shown", "verdict"),
    [
        ("Art. 1o O prazo é de 30 dias – corridos. (Redação dada pela Lei nº 20.000, de 2030)", Verdict.AGREES),
        ("Art. 1º O prazo é de 60 dias, corridos. (Redação dada pela Lei nº 20.000, de 2030)", Verdict.DIFFERS),
        ("Art. 1º O prazo é de 3,0 dias, corridos.", Verdict.DIFFERS),
        ("Art. 1º O prazo é de 10 dias.", Verdict.BEHIND),
        ("Art. 1º O prazo é de 5 dias. (Redação dada pela Lei nº 20.500, de 2031)", Verdict.OVERTAKEN),
    ],
)
def test_an_amendment_is_held_against_the_text(shown, verdict):
    analysis = act(f"Art. 1º A {LAW}, passa a vigorar assim:", "“Art. 1º O prazo é de 30 dias, corridos.” (NR)")
    before = provisions("Art. 1º O prazo é de 10 dias.")
    assert check(analysis.amendments[0], provisions(shown), analysis.identity.norm, before).verdict is verdict


PIECES = (
    "art.|arts.|§|§§|inciso|alínea|item|caput|Anexo|Capítulo|parágrafo único|do|da|e|a|,|:|\n|“|”|(NR)|......|1º|0|12|"
    f"5º-A|1.2|II|IC|b|{LAW}|desta Lei|deste artigo|Ficam revogados|passa a vigorar|renumerando-se|como|Art. 2º|"
    "Esta Lei entra em vigor|9999 anos|após a publicação|31 de fevereiro de 2020|NR|CLT|artigo anterior"
).split("|")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_gives_spans_that_do_not_overlap(pieces):
    rows = provisions(*FEDERAL, "Art. 1º " + " ".join(pieces))
    reached = (0, 0)
    for each in analyse(rows, Hints(published_on=date(2030, 5, 6))).citations:
        assert each.start <= each.end <= len(rows[each.at].text)
        if each.start < each.end:
            assert (each.at, each.start) >= reached
            reached = (each.at, each.end)


@pytest.mark.parametrize(
    ("clause", "in_force", "amended"),
    [
        ("entra em vigor na data de sua publicação e produz efeitos a partir de 1º de junho de 2030", (5, 6), (6, 1)),
        ("entra em vigor no dia seguinte ao de sua publicação", (5, 7), (5, 7)),
        ("entra em vigor duas semanas após sua publicação", (5, 20), (5, 20)),
        ("vigorará a partir de sua publicação", (5, 6), (5, 6)),
    ],
)
def test_the_day_of_an_act_and_of_its_amendment(clause, in_force, amended):
    analysis = act(f"Art. 1º Fica revogado o art. 3º da {LAW}.", f"Art. 2º Esta Lei {clause}.")
    assert (analysis.effect.on, analysis.amendments[0].effective_on) == (date(2030, *in_force), date(2030, *amended))
