"""Small invented pages."""


def page(body, title="Portal"):
    return (
        f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{title}</title></head><body>'
        f'<nav><a href="/menu">Menu</a></nav><main><h1>{title}</h1>{body}</main><footer>Rodapé</footer></body></html>'
    )


def paragraphs(*texts):
    return page("".join(f"<p>{text}</p>" for text in texts))


def law(days=30, title="Lei nº 1.234, de 2020"):
    """`days` is in article 2."""
    articles = [
        "Art. 1º Esta Lei dispõe sobre a tarifa do transporte coletivo e sobre os direitos dos usuários.",
        f"Art. 2º A concessionária responderá às reclamações no prazo de {days} dias.",
        "Art. 3º O órgão regulador publicará relatório anual sobre a qualidade do serviço.",
        "Art. 4º Esta Lei entra em vigor na data de sua publicação.",
    ]
    return page("".join(f"<p>{article}</p>" for article in articles), title)


def index(*paths):
    links = "".join(f'<li><a href="{path}">Norma {path}</a></li>' for path in paths)
    return page(f"<p>Normas em vigor publicadas por este órgão.</p><ul>{links}</ul>", "Legislação")
