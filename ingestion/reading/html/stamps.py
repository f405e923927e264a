"""Clocks, counters and a page's own "Atualizado em".

A stamp is a stretch of a short line made only of the words below and of numbers. One other word, as in "Valor
atualizado em 01/02/2026", makes it content, and so is any figure after the stamp's own date, time or count.
"""

import re
from functools import lru_cache

from ingestion.reading.html.marks import CELL
from ingestion.reading.spacing import single_spaced
from ingestion.reading.wording import ARTICLE_START, PROVISION_START

LONGEST_LINE = 200
MOST_UPDATE_STAMPS = 2  # more than these date the entries of a list, not the page

_WEEKDAY = (
    r"(?:segunda|ter[çc]a|quarta|quinta|sexta)(?:[- ]feira)?|s[áa]bado|domingo|(?:mon|tues"
    r"|wednes|thurs|fri|satur|sun)day"
)
MONTH = (
    r"jan(?:eiro|uary)?|fev(?:ereiro)?|feb(?:ruary)?|mar(?:[çc]o|ch)?|a[bp]r(?:il)?|maio?|may|ju[nl](?:ho|e|y)?"
    r"|ago(?:sto)?|aug(?:ust)?|set(?:embro)?|sep(?:tember)?|out(?:ubro)?|oct(?:ober)?|nov(?:embro|ember)?"
    r"|dez(?:embro)?|dec(?:ember)?"
)
_UNIT = (
    r"(?:segundo|minuto|hora|dia|semana|ano|second|minute|hour|day|week|month|year)s?|m[êe]s(?:es)?|seg|min|ms|hs?|s"
)
_NUMBER = r"\d[\d:./,ºª°hmstz+-]*+(?:in)?"
_LINKING = (
    r"em|[àa]s?|os?|d[eoa]s?|n[oa]s?|e|é|s[ãa]o|h[áa]|atr[áa]s"
    r"|on|at|in|of|the|is|ago|uma?|poucos|alguns|[ap]m|utc|gmt|brt"
)
_MOMENT = rf"{_NUMBER}|{_WEEKDAY}|{MONTH}|{_UNIT}|{_LINKING}|hoje|ontem|agora|hor[áa]rio|bras[íi]lia|oficial|local"
_ABOUT_PAGE = (
    r"[dn]?es[ts][ae]|this|[ao]|p[áa]gina|page|site|portal|conte[úu]do|documento|[úu]ltim[ao]|last|data|date|foi|was"
    r"|sua|bo[am] (?:dia|tarde|noite)|pela|vez|automaticamente|e|hora|d[aeo]|informa[çc][õo]es"
)
_UPDATED = (
    r"atualizad[ao]s?|atualiza[çc][ãa]o|modificad[ao]|modifica[çc][ãa]o"
    r"|[úu]ltima (?:altera[çc][ãa]o|edi[çc][ãa]o em|(?:edi[çc]|revis)[ãa]o d\w+ p[áa]gina)|updated?|modified"
)
_NOW = (
    r"gerad[ao]|generated|impress[ao]|acessad[ao] em|acesso em|consultad[ao] em|consulta (?:realizada|efetuada|feita)"
    r"|(?:p[áa]gina) (?:carregada|processada|renderizada|emitida|criada|servida|exibida)|hoje (?:é"
    r"|e|s[ãa]o)|agora (?:s[ãa]o|é)"
    r"|(?:hor[áa]rio|hora|data|data e hora|data/hora) (?:atual|certa|oficial|local|de hoje"
    r"|de bras[íi]lia|do (?:servidor|sistema|acesso))"
    r"|tempo de (?:processamento|gera[çc][ãa]o|carregamento|execu[çc][ãa]o da p[áa]gina)"
    r"|sess[ãa]o expira(?:r[áa])?|today is|current time|data d[eo] (?:acesso|impress[ãa]o)"
    # These may date the document itself, unless they are exact to the second.
    r"|(?:emitid[ao]|emiss[ãa]o|consulta|processad[ao])(?=.{0,40}\d:\d\d:(?!00|59)\d\d)"
)
_COUNTED = (
    r"visitantes?|visitas|visualiza[çc](?:[ãa]o|[õo]es)|visualizad[ao]|acessos|acesso n[º°]"
    r"|acessad[ao]|(?:vist|lid|baixad|visitad)[ao]"
    r"|(?:leram|acessaram|visualizaram|visitaram)|(?:usu[áa]rios?|pessoas?) conectad[oa]s?|consultad[ao](?= \S+ vez)"
    r"|leituras|cliques|(?:lendo|vendo|visitando|navegando)|curtidas|compartilhamentos"
    r"|coment[áa]rios|downloads|on-?line|views?|viewed|visitors?|visits|hits|comments"
)
_ABOUT_COUNT = (
    r"[dn]?es[ts][ae] (?:lei|norma|ato|decreto|documento|arquivo|texto|artigo|mat[ée]ria|publica[çc][ãa]o)"
    r"|voc[êe]|é|[oa]s?|noss[oa]|n[º°o.]*|n[úu]mero|total|contador|d[aeo]|[dn]?es[ts][ae]|p[áa]gina"
    r"|site|portal|not[íi]cia"
    r"|conte[úu]do|j[áa]|foi|teve|recebeu|temos|h[áa]|vezes|vez|usu[áa]rios?|pessoas?|leitores|hoje"
    r"|agora|momento|[úu]nic[oa]s"
    r"|at[ée] (?:agora|hoje|o momento)|est[ãa]o|mil|por|you|are|number|of|times|this|page|has|been|users"
)
# What a server says of itself or of the visit. A "servidor" is also a civil servant, so the value decides.
_DIAGNOSTIC = (
    r"(?:servidor|server|host|n[óo]|node|inst[âa]ncia):? (?-i:[a-z][a-z.-]*\d[\w.-]*)"
    r"|(?:seu |your )(?:endere[çc]o )?ip(?: é| is)?:? [\da-f.:]{7,}"
    r"|(?:(?:id|c[óo]digo) da )?(?:requisi[çc][ãa]o|sess[ãa]o|request|session|trace|token)(?: id)?:? "
    r"(?=[\d-]*[a-f])[\da-f-]{12,}"
    r"|tempo de \w+:? [\d.,]+ ?(?:ms|s|seg)|(?:vers[ãa]o do (?:sistema|portal|site)|build|release):? v?\d[\w.-]*"
    r"|p[áa]gina \d+ de \d+"
    r"|👁\W*\d[\d.,]*|(?:est[ae] \w+|isso|isto) (?:foi [úu]til|(?:te |lhe )?ajudou)\?(?:\W|\d|sim|n[ãa]o){1,40}"
)
_GAP = r"[\s:,.()#!–—-]++"


def _words(*kinds: str) -> str:
    return rf"(?:{'|'.join(kinds)})(?!\w)"


def _stretch(before: str, key: str, after: str, tail: str = "") -> str:
    """A pattern for the key word with the words that usually surround it, as a whole line or between separators."""
    return (
        rf"(?:^|(?<=[|·•/(;])|(?<=[\d.,–—-] ))\s*(?:{before}{_GAP}){{0,8}}{key}(?:{_GAP}{after}){{0,24}}{tail}"
        r"[.!)]*\s*(?=$|[|·•/;]|[–—-] |(?-i:[A-ZÚ][a-zú]+:| ?Publicad))"
    )


_INTEGER = r"\d[\d.,]*+[ºª°k]?"
_COUNT_WORD = _words(_ABOUT_COUNT, _COUNTED, _INTEGER)
_BY_SOMEONE = r"(?: por(?:(?: (?-i:[A-ZÀ-Ú][^\W\d]+|d[aeo]s?)){1,5}| [\w.]+$))?"
_UPDATE_STAMP = re.compile(
    _stretch(
        _words(_ABOUT_PAGE),
        _words(_UPDATED),
        _words(_MOMENT, "p[áa]gina|site|dest[ae]|pela|[úu]ltima|vez"),
        _BY_SOMEONE,
    ),
    re.I,
)
_LIVE_STAMPS = (
    re.compile(
        _stretch(
            _words(_ABOUT_PAGE),
            _words(_NOW),
            _words(_MOMENT, r"pelo|por|ip|servidor(?: [a-z-]+\d+)?|sistema(?: \w+)?|automaticamente"),
        ),
        re.I,
    ),
    re.compile(_stretch(_COUNT_WORD, _words(_COUNTED), _COUNT_WORD, r"(?: desde [\d/]{4,10})?"), re.I),
    re.compile(_stretch("(?:publicad|postad)[ao]", rf"h[áa] \d+ {_words(_UNIT)}", "atr[áa]s"), re.I),
    re.compile(rf"(?:^|(?<=[|·•(])|(?<= [–—-] ))\s*(?:{_DIAGNOSTIC})[.)]*\s*(?=$|[|·•]|[–—-] )", re.I),
)
_COUNT_STAMP, _DIAGNOSTIC_STAMP = _LIVE_STAMPS[1], _LIVE_STAMPS[3]
_KEY_WORD = rf"\W(?:{_UPDATED}|{_NOW}|{_COUNTED}|h[áa] \d|{_DIAGNOSTIC})"
_KEY_WORD_IN_LOWER_CASE = re.compile(_KEY_WORD)
_ONLY_MOMENT = re.compile(rf"(?:{_words(_MOMENT)}[\s:,.()|–—-]*+){{1,24}}", re.I)
_TICKING = re.compile(rf"\d:\d\d:\d\d|\b(?:{_WEEKDAY})\b.*\d{{4}}", re.I)
_TIME_OF_DAY = re.compile(r"\d[:h]\d\d")
_TIME_OR_YEAR = re.compile(r"\d[:h\d]\d\d")
_PLACE = re.compile(r"^(?:Bo[am] (?:dia|tarde|noite)[,!]|[A-ZÀ-Ú][^\W\d]+(?: [^\W\d]+){0,3}(?:[/-][A-Z]{2})?,) ")
_NAMES_A_YEAR = re.compile(r"^\D*\b(?:de|em) (?:19|20)\d\d\W*$")  # "Atualização de 2025" is a title
_LIVE_SIGN = re.compile(
    r"\d:\d\d:(?!00)\d\d|\b(?:visitante|visitas|acessos|acessad|acessaram|visualiza|leitores|on-?line|conectad|internautas"
    r"|(?:p[áa]gina|site|portal)\b.{0,30}\b(?:vezes|\d\d?[:h]\d\d)|rel[óo]gio)",
    re.IGNORECASE,
)
_MATTER = re.compile(
    r"R\$|%|\b(?:assinad|publicad|prazo|at[ée] |inscri|sess[ãa]o|edital|limite|vagas|atendimento)", re.I
)
_EVENT = re.compile(
    r"(?:prazo|data (?!e hora\W*$|atual)|abertura|in[íi]cio d|t[ée]rmino|encerramento|vencimento|vig[êe]ncia"
    r"|pr[óo]xima|sess[ãa]o|reuni[ãa]o|audi[êe]ncia|publica[çd]|assina[td]).{0,40}",
    re.IGNORECASE,
)
_WHEN = re.compile(rf"\d[/.:h-]\d|\d{{4}}|\b(?:{MONTH}|h[áa]|ago|atr[áa]s|hoje|ontem|agora)\b", re.IGNORECASE)
_PERIOD = re.compile(r"\d/\d+ (?:a|e|até) \d+/\d")
_BYLINE = re.compile(r"\W*(?:$|\d|por |(?:publicad|postad|criad|escrit)[oa]|publica[çc][ãa]o)", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_ARTICLE = re.compile(ARTICLE_START)
_PROVISION = re.compile(PROVISION_START)
_SEPARATORS = " |·•/;:,–—-("
_TO_THE_SECOND = re.compile(r"\d:\d\d:(?!00)(?!(?<=59:)59)\d\d")
_OF_AN_ACT = re.compile(r"altera|modifica", re.IGNORECASE)
_OF_A_PAGE = re.compile(r"p[áa]gina|site|portal|\d[:h]\d\d|\bh[áa] ", re.IGNORECASE)
_FIGURES = re.compile(
    r"(?P<origin>\d+(?:\.\d+){3}|(?<=[a-z_])\d+|(?<=desde )[\d/]+"
    r"|(?:(?<=utc)|(?<=gmt)) ?[+-][\d:]+|(?<= )[+-]0\d:?00)"
    rf"|(?P<date>\d{{4}}-\d\d-\d\d(?:t[\d:.]+(?:z|[+-][\d:]+)?)?"
    rf"|\d\d?[/.-]\d\d?[/.-]\d{{2,4}}|\d\d?/\d{{2,4}}"
    rf"|(?:\d\d?[º°]?[ /-](?:de )?)?\b(?:{MONTH})\b\.?(?: \d\d?\b)?,?(?:[ /-](?:de )?\d{{4}})?)"
    r"|(?P<time>\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?|h(?:\d\d(?:min|m)?(?:\d\ds)?)?(?![a-z])|(?= horas)))"
    r"|(?P<lapse>(?<=h[áa] )\d+|[\d.,]+(?= ?(?:ms|s|seg|segundos?|seconds?|min|minutos?|\w+ ago|\w+ atr[áa]s)\b))"
    r"|(?P<figure>\d[\d.,]*)",
    re.IGNORECASE,
)
_LETTER = re.compile(r"[^\W\d]")
_METER = re.compile(r"[\d\W]+|.*(?:\d:\d\d:\d\d|\d ?(?:min|seg)|\b(?:falta|resta)m?\b).*", re.IGNORECASE | re.DOTALL)


def is_clock(text: str) -> bool:
    """Whether the text says only what time it is. A date alone never does: it may be the date of something."""
    if len(text) > LONGEST_LINE or not _TIME_OR_YEAR.search(text):
        return False
    place = _PLACE.match(text)
    is_moment = _ONLY_MOMENT.fullmatch(text) or (place and _ONLY_MOMENT.fullmatch(text[place.end() :]))
    return bool(is_moment and (_TICKING.search(text) or _TIME_OF_DAY.search(text)))


def is_meter(text: str) -> bool:
    """Whether the text is what a clock or a counter shows, and no amount, rate or date of something."""
    return bool(ticks(text) or is_clock(text) or (_METER.fullmatch(text) and not re.search(r"[%$/]|,\d", text)))


def names_event(line: str) -> bool:
    """Whether a line labels the date after it, which is then no clock."""
    return bool(_EVENT.fullmatch(line.strip()))


def ticks(text: str) -> bool:
    """A looser test for text that stands outside the content: it mentions a count of readers or a machine's time."""
    return bool(_DIGIT.search(text) and _LIVE_SIGN.search(text) and not _MATTER.search(text))


def erase_stamps(lines: list[str], *, is_aside: bool = False) -> None:
    """Erase stamps in place. Nothing between the first article and the last is touched."""
    numbers = range(len(lines))
    first = next((at for at in numbers if _ARTICLE.match(lines[at])), len(lines))
    last = next((at for at in reversed(numbers[first:]) if _ARTICLE.match(lines[at])), first)
    loose = [at for at in (*numbers[:first], *numbers[last + 1 :]) if _stands_alone(lines, at)]
    keyed = [at for at in loose if _has_key_word(lines[at])]
    for at in keyed:
        _join_value(lines, at)
        _open_row(lines, at)
    keyed = [at for at in keyed if CELL not in lines[at]]
    updates = sum(_erased(lines[at], _UPDATE_STAMP) != lines[at] for at in keyed)
    for at in keyed:
        for stamp in (*_LIVE_STAMPS, _UPDATE_STAMP) if updates <= MOST_UPDATE_STAMPS else _LIVE_STAMPS:
            lines[at] = _erased(lines[at], stamp)
    # A date or an hour may be an event's. Only running seconds prove a clock.
    timed = (at for at in loose if ":" in lines[at] and _TO_THE_SECOND.search(lines[at]))
    clocks = [at for at in timed if is_clock(lines[at]) and not (at and names_event(lines[at - 1]))]
    edges = (0, 1, len(lines) - 1) if first == len(lines) else (*numbers[: min(first, 3)], *numbers[-3:])
    if len(clocks) == 1 and (is_aside or (clocks[0] in edges and len(lines) > 2)):
        lines[clocks[0]] = ""


@lru_cache(maxsize=8192)  # labels and table values recur, within a page and across a site
def _has_key_word(line: str) -> bool:
    # A pattern that minds case turns most words away by their first letter, several times sooner.
    # The second search decides: "Servidor: web01" is a machine, "Servidor: DAS4" a civil servant's post.
    return bool(_KEY_WORD_IN_LOWER_CASE.search(f" {line.lower()}") and re.search(_KEY_WORD, f" {line}", re.I))


def _stands_alone(lines: list[str], at: int) -> bool:
    line, previous = lines[at], lines[at - 1] if at else ""
    if len(line) > LONGEST_LINE or _PROVISION.match(line):
        return False
    continues_sentence = line[:1].islower() or previous.endswith((":", ","))
    return not (continues_sentence and (_PROVISION.match(previous) or previous.endswith(":")))


def _join_value(lines: list[str], at: int) -> None:
    """A stamp's label and its value may be two paragraphs."""
    if _DIGIT.search(lines[at]):
        return
    other = at - 1 if at and lines[at].islower() and re.fullmatch(_INTEGER, lines[at - 1]) else at + 1
    if other == len(lines) or len(lines[other]) > LONGEST_LINE or not _ONLY_MOMENT.fullmatch(lines[other]):
        return
    joined = " ".join(lines[min(at, other) : max(at, other) + 1])
    if any(not _erased(joined, stamp) for stamp in (_UPDATE_STAMP, *_LIVE_STAMPS)):
        lines[at], lines[other] = joined, ""


def _open_row(lines: list[str], at: int) -> None:
    """Turn a table row that stands alone into a plain line, which may be a stamp. Other rows hold data."""
    if CELL not in lines[at]:
        return
    label, *values = lines[at].split(CELL)
    is_lone = sum(CELL in line for line in lines[max(at - 1, 0) : at + 2]) == 1
    if is_lone and len(values) == 1 and not _DIGIT.search(label) and not _erased(f"{label} {values[0]}", _UPDATE_STAMP):
        lines[at] = f"{label} {values[0]}"
    elif is_lone:
        lines[at] = single_spaced(" | ".join([label, *values])).strip()


def _erased(line: str, stamp: re.Pattern[str]) -> str:
    rest = stamp.sub(lambda match: f" {_value_in(match)}" if _is_stamp(match) else match[0], line)
    return line if rest == line else " ".join(rest.split()).strip(_SEPARATORS)


def _value_in(found: re.Match[str]) -> str:
    """What follows the stamp's own date, time or count, from the first figure that is none of them."""
    stretch = found[0]
    if found.re is _DIAGNOSTIC_STAMP:
        return ""
    seen: set[str | None] = set()
    end = 0
    for figure in _FIGURES.finditer(stretch):
        kind = figure.lastgroup
        if found.re is _COUNT_STAMP:
            is_value = end > 0 and kind == "figure" and not _LETTER.search(stretch, end, figure.start())
        else:
            is_value = kind != "origin" and bool(seen) and (kind == "figure" or (kind in seen and kind != "lapse"))
        if is_value:
            return stretch[figure.start() :]
        seen.add(kind)
        end = figure.end()
    return ""


def _is_stamp(found: re.Match[str]) -> bool:
    stretch, before = found[0], found.string[: found.start()].rstrip()
    if _NAMES_A_YEAR.search(stretch) or _PERIOD.search(stretch):
        return False
    if found.re is not _UPDATE_STAMP:
        return bool(_DIGIT.search(stretch))
    if _OF_AN_ACT.search(stretch) and not _OF_A_PAGE.search(stretch):
        return False
    dates_something_else = before.endswith((",", "(")) and not _BYLINE.match(before)  # "R$ 10 (atualizado em…)"
    return bool(_WHEN.search(stretch)) and not dates_something_else
