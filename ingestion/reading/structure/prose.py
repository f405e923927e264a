"""What a paragraph with no label looks like: a title, a dateline, a quotation, a finished sentence."""

import re

from ingestion.reading.structure.notes import without_notes

ADCT, TRANSITIONAL = "ADCT", "Disposições Transitórias"
CELL_BOUNDARY = " | "
OPENING_QUOTES = "“\"«‘'”"
TITLE_CHARS = 160
NAME_CHARS = 120
# Only the end of a long paragraph says whether it is finished.
_TAIL_CHARS = 800

_MONTH = "janeiro|fevereiro|mar[çc]o|abril|maio|junho|julho|agosto|setembro|outubro|novembro|dezembro"
_CLOSING = re.compile(
    r"[A-ZÀ-Ú][^\d:;]{2,120}+(?:(?<=[,.])|(?<=[,.] )|(?<= [Ee][Mm] )|(?<= aos )|(?<= ao ))"
    rf"(?i:\d{{1,2}} ?[º°o]? (?:dias do mês )?de (?:{_MONTH}) de )\d\.?\d{{3}} ?(?:\.?$|[;,.–-] ?\d|\. [A-Z])"
    r"|(?=[A-Z])(?i:pal[áa]cio |pa[çc]o |sala das sess|done at |gabinete d[oa] (?:prefeit|govern)"
    r"|(?:publique|registre|cumpra)-se\b|est[ae] (?:texto|conteúdo) não substitui)"
)
_EPIGRAPH = re.compile(
    r"(?:LEI|DECRETO|PORTARIA|RESOLUÇÃO|INSTRUÇÃO|MEDIDA PROVISÓRIA|EMENDA|ATO|DELIBERAÇÃO|CIRCULAR|PROVIMENTO"
    r"|DESPACHO|EDITAL)\b[^a-z\d]{0,60}?o? ?\d[\d./-]*"
)
_TRANSITIONAL = re.compile(r"(ato das )?disposi[çc](?:[õo]es|ão) (constitucionais )?(?:gerais e )?transit[óo]ria", re.I)
_AMENDS = re.compile(
    r"vigorar|viger|seguintes? (?:redaç|alteraç|art|dispositivo|acréscimo|modificaç)|acrescid|acrescent|redigid", re.I
)
_PUBLICATION = re.compile(r"ublicad[oa] (?:n[oa]|em|por)|D\.?O\.?[UE]\b|©|direitos reservados|[Cc]ookies")
_DATA = re.compile(r"=|\.\.|R\$ ?\d|\d ?%|: \d[\d.,]*$")
_CAPITAL_WORD = re.compile("[A-ZÀ-Ú]{4}")
_POINTS_BELOW = re.compile(r"(?:tabela|quadro|relação|lista|fórmula)s? (?:abaixo|a seguir|seguintes?)\b")
_FINISHED = re.compile(r"(?:[.;:!?…)][”\"’»]?|[;,] (?:e|ou|e/ou),?|[”\"])$")
_CLOSING_QUOTE = re.compile(r"[”\"»’']")
_QUOTE_END = re.compile(rf"{_CLOSING_QUOTE.pattern}[ .;,]{{0,3}}$")
_NEW_WORDING = re.compile(r"\( ?(?:NR|AC) ?\)[^\w]{0,4}(?:$|\()")


def is_finished(text: str) -> bool:
    """Tell whether a paragraph ends as a provision does, rather than in mid-sentence."""
    wording = without_notes(text[-_TAIL_CHARS:])
    return not wording or len(wording) < len(text[-_TAIL_CHARS:]) or bool(_FINISHED.search(wording[-8:]))


def leads_on(text: str) -> bool:
    """Tell whether a paragraph points to what follows it, with a colon or in so many words."""
    return text.endswith(":") or bool(_POINTS_BELOW.search(text[-80:]))


def is_title(text: str, *, full_stop: bool = False) -> bool:
    if not text[:1].isupper() or CELL_BOUNDARY in text or len(text) > 4 * TITLE_CHARS:
        return False
    wording = without_notes(text)
    if wording.count(")") > wording.count("("):
        return False
    if full_stop:
        wording = wording.removesuffix(".")
    return 2 < len(wording) <= TITLE_CHARS and wording[-1] not in ".;:," and not _DATA.search(wording)


def is_capitals(text: str) -> bool:
    if not (text[:3].isupper() and is_title(text, full_stop=True)):
        return False
    wording = without_notes(text)
    return wording == wording.upper() and bool(_CAPITAL_WORD.search(wording))


def is_sentence(text: str) -> bool:
    """Tell whether a paragraph reads as a sentence of an act, and not as a publisher's remark."""
    return text[:1].isupper() and text.count(" ") >= 8 and is_finished(text) and not _PUBLICATION.search(text[:200])


def is_closing(text: str) -> bool:
    """Tell whether a paragraph opens the close of an act: its place and date, or an order to publish."""
    return bool(_CLOSING.match(text))


def epigraph(text: str) -> str | None:
    """Return the name of the act that a line such as "PORTARIA Nº 12, DE 3 DE MAIO DE 2020" opens."""
    found = _EPIGRAPH.match(text) if len(text) <= TITLE_CHARS else None
    return found[0].rstrip(".-/") if found else None


def transitional_part(text: str) -> str | None:
    """Return the name of the separately numbered transitional provisions that a heading may open."""
    found = _TRANSITIONAL.search(text) if len(text) <= 2 * TITLE_CHARS else None
    return found and (ADCT if found[1] or found[2] else TRANSITIONAL)


def introduces_wording(text: str) -> bool:
    """Tell whether a paragraph announces the new wording of another law: "… passa a vigorar assim:"."""
    tail = text[-_TAIL_CHARS:]
    return ":" in tail and without_notes(tail).endswith(":") and bool(_AMENDS.search(text))


def closes_quotation(text: str) -> bool:
    """Tell whether a paragraph ends a quotation, and not merely with a quoted word."""
    if _NEW_WORDING.search(text):
        return True
    wording = without_notes(text).lstrip(OPENING_QUOTES) if _CLOSING_QUOTE.search(text) else ""
    if not _QUOTE_END.search(wording[-4:]):
        return False
    unopened = wording.count("”") + wording.count("»") - wording.count("“") - wording.count("«")
    return unopened > 0 or (wording.count('"') + unopened) % 2 == 1 or wording.rstrip(" .;,")[-1] in "’'"


def name_of(heading: str) -> str:
    name = without_notes(heading[: 4 * TITLE_CHARS]) or heading
    return name if len(name) <= NAME_CHARS else name[: NAME_CHARS - 1] + "…"
