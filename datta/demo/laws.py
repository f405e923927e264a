"""The consolidated laws of an invented town. Edition 0 is the original text; each later one takes in one more act."""

from datetime import date

from datta.demo.layout import Site, Text

WATER, MARKETS, LIBRARIES = "/leis/101.html", "/leis/102.html", "/leis/103.html"
PORTAL = Site("/", "Portal de Legislação de Vale Imaginário", "Leis municipais")
FIRST_ACT = 200
NOTICE_EDITION, FEE_EDITION, LIBRARIES_EDITION = 2, 3, 4

ENACTMENT = "O PREFEITO MUNICIPAL DE VALE IMAGINÁRIO, Estado de Minas Gerais, faz saber que sanciona a seguinte Lei:"
ON_PUBLICATION = "Esta Lei entra em vigor na data de sua publicação."
LONGER_WARNING = "II - ser avisado das interrupções programadas, com três dias de antecedência."
NOTICE = "Art. 3º-A. O corte do fornecimento exige aviso com trinta dias de antecedência."


def texts(edition: int, opened_on: date) -> dict[str, Text]:
    """Every act bears the day on which the demo was first opened."""
    laws = {WATER: _water(edition, opened_on.year), MARKETS: _markets(edition, opened_on.year)}
    if edition >= LIBRARIES_EDITION:
        laws[LIBRARIES] = libraries()
    return laws


def tariff(edition: int) -> str:
    reais = 34 + edition if edition else 30
    return f"Art. 2º A tarifa mínima é de R$ {reais},00 por mês, para o consumo de até dez metros cúbicos."


def _note(what: str, edition: int, year: int) -> str:
    return f"({what} pela Lei nº {FIRST_ACT + edition}, de {year})"


def _water(edition: int, year: int) -> Text:
    # The first act raises the tariff, and so does every act after the fourth: the portal never runs out of news.
    raised_by = edition if edition > LIBRARIES_EDITION else min(edition, 1)
    tariffs = [tariff(0)]
    if raised_by:
        tariffs = [f"<s>{tariff(0)}</s>", f"{tariff(raised_by)} {_note('Redação dada', raised_by, year)}"]
    warnings = ["II - ser avisado das interrupções programadas."]
    if edition >= NOTICE_EDITION:
        warnings = [
            f"<s>{warnings[0]}</s>",
            f"{LONGER_WARNING} {_note('Redação dada', NOTICE_EDITION, year)}",
            f"{NOTICE} {_note('Incluído', NOTICE_EDITION, year)}",
        ]
    return "Lei nº 101, de 3 de março de 2020", [
        "Dispõe sobre o abastecimento de água em Vale Imaginário.",
        ENACTMENT,
        "Art. 1º Esta Lei regula o serviço público de abastecimento de água.",
        *tariffs,
        "Parágrafo único. As famílias de baixa renda pagam metade da tarifa de que trata o caput deste artigo.",
        "Art. 3º São direitos do usuário:",
        "I - receber água potável de forma contínua;",
        *warnings,
        f"Art. 4º {ON_PUBLICATION}",
    ]


def _markets(edition: int, year: int) -> Text:
    fee = "II - pagar a taxa anual de ocupação;"
    return "Lei nº 102, de 14 de agosto de 2021", [
        "Disciplina as feiras livres de Vale Imaginário.",
        ENACTMENT,
        "Art. 1º As feiras livres funcionam aos sábados, das seis às treze horas.",
        "Art. 2º São deveres do feirante:",
        "I - afixar os preços em local visível;",
        f"<s>{fee}</s> {_note('Revogado', FEE_EDITION, year)}" if edition >= FEE_EDITION else fee,
        "III - recolher os resíduos ao fim da feira.",
        f"Art. 3º {ON_PUBLICATION}",
    ]


def libraries() -> Text:
    return "Lei nº 103, de 9 de junho de 2026", [
        "Cria a rede de bibliotecas de bairro de Vale Imaginário.",
        ENACTMENT,
        "Art. 1º Cada bairro terá uma biblioteca pública, aberta ao menos cinco dias por semana.",
        "Art. 2º O empréstimo de livros é gratuito.",
        f"Art. 3º {ON_PUBLICATION}",
    ]
