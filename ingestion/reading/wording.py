"""Quick signs of official content. They only ever protect text; the structure parser decides what a provision is."""

import re

ARTICLE_START = r"""["“]?(?:A(?:rt|RT)(?:igo|IGO)?\.? ?(?:\d|[úÚuU](?:nico|NICO))|Art\.? ?$)"""
PROVISION_START = (
    ARTICLE_START + r"|§ ?(?:\d|$)|Par[áa]grafo [úÚu]nico|[IVXL]{1,7} ?[-–—] |[a-z]\) |\d\d?(?:\.\d\d?)+\.? [A-ZÀ-Ú]"
)
_ACT = (
    r"(?:lei|decreto|resolu[çc][ãa]o|portaria|instru[çc][ãa]o|medida provis[óo]ria|emenda|delibera[çc][ãa]o|edital"
    r"|circular|despacho|ato|s[úu]mula|provimento|parecer|norma)\b"
)
ACT_TITLE = re.compile(rf"^{_ACT}.{{0,40}}?\bn\.? ?[º°o]?\.? ?\d", re.IGNORECASE | re.MULTILINE)
ACT_NAME = re.compile(rf"{_ACT}.{{0,30}}?\d", re.IGNORECASE)
ACT_STATUS = re.compile(
    rf"(?:^\(?|\b(?:{_ACT}|texto|situa[çc][ãa]o|status|efic[áa]cia|vig[êe]ncia|consulta).{{0,50}}?\b)"
    r"(?:revogad|revoga[çc][ãa]o|suspens[ao]|sem efeito|em vigor|vigente|inconstitucional|retificad"
    r"|(?:alterad|regulamentad)[ao] p(?:el|or))"
    r"|^(?:anexo|ementa|vide)\b|^(?:altera[çc][õo]es|\w+ alterador[ae]s)\W*$",
    re.IGNORECASE | re.MULTILINE,
)
_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|txt|zip|rar|7z)(?:$|[?#;&/])", re.IGNORECASE)
_NUMBERED = re.compile(r"\d(?:\d|(?<=[nN][º°].)|(?<=[nN][º°] .)|(?<=[^\W\d]{3} .))")  # "12", "nº 1", "Lei 1"
_TERMS = re.compile(
    r"R\$ ?\d|\d (?:\(\w+\) )?(?:reais|dias|meses)\b"
    r"|\b(?:prazos?|até|vencimento|vigência|taxas?|tarifas?|multas?|al[íi]quotas?|prorrogad[oa]s?)\b.{0,60}\d",
    re.IGNORECASE,
)
_ORDINAL_SIGN = re.compile(r" ?[ºª°oa]s?\.? ?")
_TAKES_ORDINAL = re.compile(r"(?:\d|\b[Nn]\.?) ?$")


def states_terms(text: str) -> bool:
    return bool(_TERMS.search(text))


def is_ordinal_sign(before: str, sign: str) -> bool:
    """Typists strike the "o" of "1º" to draw its underline, so a struck ordinal sign revokes nothing."""
    return bool(_ORDINAL_SIGN.fullmatch(sign) and (sign.strip()[0] in "ºª°" or _TAKES_ORDINAL.search(before[-4:])))


def names_file(address: str) -> bool:
    return bool(_FILE.search(address)) or "@@download" in address.lower()


def names_document(label: str) -> bool:
    """Menus say "Leis" or "Fale conosco"; the entries of an index carry a number or a whole title."""
    return len(label) > 45 or bool(_NUMBERED.search(label)) or label[:5].lower() == "anexo"
