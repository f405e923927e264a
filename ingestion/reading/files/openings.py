"""Tell a line that opens a provision from a wrapped line that happens to begin with a citation."""

import re

_ARTICLE = r"(?:Art|ART|Artigo|ARTIGO)\.? ?\d[\d.]*(?: ?[º°]|o\b| o\b(?= [A-ZÀ-Ý]))?(?:-[A-Z]{1,2}\b)*"
_SECTION = r"§ ?\d+(?: ?[º°]|o\b| o\b(?= [A-ZÀ-Ý]))?(?:-[A-Z]\b)*|(?i:par[áa]grafo [úu]nico)"
_DIVISION = (
    r"(?:PARTE|LIVRO|T[ÍI]TULO|CAP[ÍI]TULO|(?:SUB)?SE[ÇC][ÃA]O|ANEXO|AP[ÊE]NDICE|Título|Capítulo|Seção|Subseção|Anexo)"
    r"(?: (?:[IVXLC]+|\d+|[A-Z]|[ÚU]NIC[OA]|[Úú]nic[oa])(?:-[A-Z])?\b|$)"
)
_ITEM = r"(?:[A-Z]\.)?\d{1,3}(?:(?:\.\d{1,2})+\.?|\.|(?= [-–] ))(?= |$|[A-ZÀ-Ý][a-zà-ÿ ])"
# What follows these starts with a capital, so lower case gives a citation away.
_SENTENCE_LABEL = re.compile(rf"[“\"‘']?(?:{_ARTICLE}|{_SECTION}|{_DIVISION}|{_ITEM}|Pena(?= ?[-–:]))[ .:–—-]*")
_LIST_LABEL = re.compile(
    r"[“\"]?(?:[IVXLC]{1,9}(?:-[A-Z])? ?[-–—](?![A-Z]\b[,.])|[IVXLC]{1,9}\. "
    r"|\(?(?:[a-z]{1,2}|[ivxl]{1,6}|[A-Z]|\d{1,2})(?:\.?\d{1,2})*\)(?![,.;:)])|[a-z]\. |[•▪●◦■➢✓\uf000-\uf8ff])"
)
_CITING = re.compile(r"[,;)]|(?:d[aeo]s?|dest[ae]s?|dess[ae]s?|e|ou|a|ao|até|c/c|acima|abaixo|anterior)\b")
_FINISHED = re.compile(r"(?:[.;:!?][”\"’')]*|[;,] ?(?:e|ou|e/ou),?|\((?:NR|AC)\))$")
_UNFINISHED = re.compile(
    r"(?:^|[ (])(?:[dn]?[ao]s?|de|em|aos?|às?|pel[ao]s?|com|para|por|conforme|e|ou|ver|vide|seus?"
    r"|[dn]?es[st][ae]s?|(?:sub)?ite(?:m|ns)|(?i:arts?\.|artigos?|incisos?|al[íi]neas?|(?:sub)?módulos?|n\.?[º°]\.?)|§§?)$"
)
_CONJUNCTION = re.compile(r"[;,.] ?(?:e|ou)$")


def is_labelled(text: str) -> bool:
    return bool(_SENTENCE_LABEL.match(text) or _LIST_LABEL.match(text))


def is_unfinished(text: str) -> bool:
    """Whether the last word is one that no paragraph ends with: "…nos termos do"."""
    tail = text[-16:]
    return bool(_UNFINISHED.search(tail)) and not _CONJUNCTION.search(tail)


def is_finished(text: str) -> bool:
    return bool(_FINISHED.search(text[-12:])) and not is_unfinished(text)


def opens_provision(before: str, text: str) -> bool:
    """Whether, by its words and those of the line before, a line starts a provision."""
    if _LIST_LABEL.match(text):
        is_spelt_number = text[0] == "(" and before[-1:].isdigit()
        closes_bracket = text[0] != "(" and before.rfind("(") > before.rfind(")") and not is_finished(before)
        dangles = is_unfinished(before) and before.rpartition(" ")[2] not in ("e", "ou")
        return not (is_spelt_number or closes_bracket or dangles)
    label = _SENTENCE_LABEL.match(text)
    if not label or is_unfinished(before):
        return False
    rest = text[label.end() :]
    if _CITING.match(rest):
        return is_finished(before) and label[0].endswith(". ") and rest[0].isalpha()
    if rest[:1].islower():
        return is_finished(before)
    return not before.endswith(",") if rest else is_finished(before) or not label[0].endswith(".")
