"""Editorial notes: what a publisher writes beside the law, such as "(Redação dada pela Lei nº 1, de 2020)"."""

import re

_ACT = (
    r"(?:Lei|Decreto|Emenda|Medida|Resolução|Portaria|Instrução|Ato|Circular|Deliberação|Despacho|Provimento"
    r"|Convênio|Ajuste|Norma|(?-i:(?!DO)[A-Z]{2,5}))(?:\b|(?=n[º°.]))"
)
_REVOKED = r"revogad|suprimid|exclu[íi]d|extint"
_AMENDED = (
    r"(?:inclu[íi]d|incu[íi]d|acrescid|acrescentad|inserid|alterad|modificad|r?e?numerad|transformad|retificad"
    rf"|restabelecid|restaurad|revigorad|repristinad|convertid|{_REVOKED})[oa]s?|redação"
)
_BY = r"\b(?:pel[ao]s?|por|n[ao]|d[ao]|conforme|dada)\b(?:\(a\))?"
_REMARK = (
    r"vigência(?: encerrada)?|produção de efeitos?|regulamento|regulamentação|mensagem de veto|sem eficácia"
    r"|promulgação(?: das?)? partes? vetadas?"
)
_INSIDE = r"(?:[^()\[\]\n]|\([^()\n]{0,80}\)){0,600}+"
_NOTE = re.compile(
    r"(?-i:(?=[-(\[*•A-Z]))(?:"  # only turns most positions away sooner
    # Between brackets, which publishers sometimes forget to close.
    rf"[(\[] ?(?:(?:{_REMARK}|NR|AC|revogad[oa]s?)\.? ?[)\]]|(?:"
    rf"vide\b|ver (?:também|{_ACT})|(?:declarad|regulamentad|prorrogad)[oa]s? (?:inconstitucional|pel)"
    rf"|(?:vigência|eficácia|execução) (?:encerrada|suspensa)|com vigência suspensa"
    rf"|[^()\n]{{0,60}}?\bvetad[oa]s? pel[ao]"
    rf"|[^()\n]{{0,60}}?\b(?:{_AMENDED})\b(?:[^()\n]{{0,60}}?{_BY})?,? {_ACT}"
    rf"){_INSIDE}(?:[)\]]|$))"
    # On a line of its own, as state assemblies and tax authorities write them.
    rf"|^[-*•] ?(?:[^\n.]{{0,50}} )?(?:{_AMENDED})\b[^\n]{{0,40}}?{_BY} {_ACT}[^\n]{{0,200}}$"
    rf"|^(?-i:(?=[A-Z]))(?:nova )?(?:(?:{_AMENDED})\b[^\n]{{0,40}}?{_BY}|vide) {_ACT}[^\n]{{0,200}}$"
    # Bare links after the wording.
    rf"|(?:^|(?<=[.;:)] )|(?<=[.;:)]))(?:(?-i:(?=[A-Z]))(?:{_REMARK}) ?){{1,6}}(?=$|\())",
    re.IGNORECASE | re.MULTILINE,
)
_REVOCATION = re.compile(rf"^(?![(\[] ?(?:vide|ver)\b).{{0,40}}?(?:{_REVOKED}|vigência encerrada|sem eficácia)", re.I)
_AMENDING_ACT = re.compile(
    rf"^(?![(\[]? ?(?:vide|ver)\b).*\b(?:{_AMENDED})\b.*?(?:{_BY}|(?<=[oa])),? "
    rf"(?P<act>{_ACT}[^\d,;()]{{0,60}}\d+(?:[./-]\d+)*(?:-[A-Z]\b)?"
    r"(?:,? de (?:\d{1,2}º? de \w+ de \d{4}|\d+º?(?:[./-]\d+)*))?)",
    re.IGNORECASE,
)
_BETWEEN_NOTES = " .,;\n"
_RUN_ON_NUMBER = re.compile(r"(?<=\w)(?=n[º°.] ?\d)")  # "Leinº 1"
_BARE_REVOCATION = re.compile(r"\W*(?:revogad|suprimid)[oa]s?\W*", re.IGNORECASE)


def notes_in(text: str) -> list[str]:
    return _NOTE.findall(text)


def without_notes(text: str) -> str:
    """Return the text as enacted."""
    return _NOTE.sub("", text).strip()


def is_note(text: str) -> bool:
    if not _NOTE.match(text, len(text) - len(text.lstrip(_BETWEEN_NOTES))):
        return False
    return not _NOTE.sub("", text).strip(_BETWEEN_NOTES)


def revokes(note: str) -> bool:
    """Tell whether a note, or a provision's whole wording, says that the provision is no longer in force."""
    return bool(_BARE_REVOCATION.fullmatch(note) or (is_note(note) and _REVOCATION.match(note)))


def amending_act(note: str) -> str | None:
    """Return the latest act that a note names as the author of an amendment."""
    found = _AMENDING_ACT.match(note)
    return _RUN_ON_NUMBER.sub(" ", found["act"]) if found else None
