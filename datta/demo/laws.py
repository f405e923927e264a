"""The laws of an invented town. Edition 0 is the original text; each later edition is one more amending act."""

from html import escape

WATER, MARKETS, LIBRARIES = "/leis/101.html", "/leis/102.html", "/leis/103.html"
_FIRST_ACT = 200


def pages(edition: int, visits: int) -> dict[str, str]:
    laws = {WATER: _water(edition), MARKETS: _markets(edition)}
    if edition >= 4:
        laws[LIBRARIES] = _libraries()
    links = "".join(f'<li><a href="{path}">{escape(title)}</a></li>' for path, (title, _) in laws.items())
    bodies = {"/": ("Leis municipais", f"<ul>{links}</ul>")}
    bodies |= {path: (title, "\n".join(f"<p>{line}</p>" for line in lines)) for path, (title, lines) in laws.items()}
    return {path: _page(title, body, visits) for path, (title, body) in bodies.items()}


def _note(what: str, edition: int) -> str:
    return f"({what} pela Lei nº {_FIRST_ACT + edition}, de 2026)"


def _water(edition: int) -> tuple[str, list[str]]:
    tariff = "Art. 2º A tarifa mínima é de R$ {},00 por mês, para o consumo de até dez metros cúbicos."
    # The first act raises the tariff, and so does every act after the fourth: the portal never runs out of news.
    raised_by = edition if edition > 4 else min(edition, 1)
    wordings = [tariff.format(30)]
    if raised_by:
        wordings = [f"<s>{wordings[0]}</s>", f"{tariff.format(34 + raised_by)} {_note('Redação dada', raised_by)}"]
    notice = f"Art. 3º-A. O corte do fornecimento exige aviso com trinta dias de antecedência. {_note('Incluído', 2)}"
    return "Lei nº 101, de 3 de março de 2020", [
        "Dispõe sobre o abastecimento de água em Vale Imaginário.",
        "Art. 1º Esta Lei regula o serviço público de abastecimento de água.",
        *wordings,
        "Parágrafo único. As famílias de baixa renda pagam metade da tarifa mínima.",
        "Art. 3º São direitos do usuário:",
        "I - receber água potável de forma contínua;",
        "II - ser avisado das interrupções programadas.",
        *([notice] if edition >= 2 else []),
        "Art. 4º Esta Lei entra em vigor na data de sua publicação.",
    ]


def _markets(edition: int) -> tuple[str, list[str]]:
    fee = "II - pagar a taxa anual de ocupação;"
    return "Lei nº 102, de 14 de agosto de 2021", [
        "Disciplina as feiras livres de Vale Imaginário.",
        "Art. 1º As feiras livres funcionam aos sábados, das seis às treze horas.",
        "Art. 2º São deveres do feirante:",
        "I - afixar os preços em local visível;",
        f"<s>{fee}</s> {_note('Revogado', 3)}" if edition >= 3 else fee,
        "III - recolher os resíduos ao fim da feira.",
        "Art. 3º Esta Lei entra em vigor na data de sua publicação.",
    ]


def _libraries() -> tuple[str, list[str]]:
    return "Lei nº 103, de 9 de junho de 2026", [
        "Cria a rede de bibliotecas de bairro de Vale Imaginário.",
        "Art. 1º Cada bairro terá uma biblioteca pública, aberta ao menos cinco dias por semana.",
        "Art. 2º O empréstimo de livros é gratuito.",
        "Art. 3º Esta Lei entra em vigor na data de sua publicação.",
    ]


def _page(title: str, body: str, visits: int) -> str:
    """The visit counter changes on every request, as on real portals, and must raise no alert."""
    return f"""<!doctype html>
<html lang="pt-BR"><head><meta charset="utf-8"><title>{escape(title)}</title>
<style>body {{ font: 18px/1.5 serif; max-width: 42em; margin: 2em auto; padding: 0 1em }}</style></head>
<body><nav><a href="/">Portal de Legislação de Vale Imaginário</a></nav>
<main><h1>{escape(title)}</h1>
{body}
</main>
<footer>Município e leis fictícios, para a demonstração do DATTA. Visitas: {visits}</footer></body></html>
"""
