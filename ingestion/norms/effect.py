"""When an act takes effect. Periods are counted as art. 8º, § 1º of Lei Complementar 95/1998 says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import takewhile
from typing import NamedTuple

from ingestion.norms.amendment import Amendment
from ingestion.norms.citations import Citation
from ingestion.norms.dates import DATE, QUANTITY, date_of, quantity_of
from ingestion.norms.norm import plain

CLAUSE = re.compile(
    r"(?i:(?:est[ae]|[ao] presente) [^.;:]{3,90}?)(?:entra(?:m|r[áa]|rão)? em (?:vigor|vigência)"
    r"|(?:passa(?:rá)? a vigorar|vigorará|vigora)(?= (?:a partir|na data)))"
)
_PUBLICATION = (
    r"(?:(?:d?[ao]|na) (?:data|dia) )?(?:d[ea] |a )?(?:sua )?(?:respectiva )?publicacao(?: oficial)?(?!"
    r" d[oae]s? (?!presente))"
)
_SINCE = r"(?:(?:apos|depois|contad[oa]s?|a contar|a partir|decorridos|corridos|subsequentes?|seguinte|ao?|de),? )*"
_PERIOD = re.compile(rf"({QUANTITY}) (dias?|semanas?|mes|meses|anos?),? ?(?:{_SINCE}{_PUBLICATION}|(?=\.?\s*$))")
_FIRST_DAY = re.compile(
    rf"(?:primeiro|1o)(?: \(primeiro\))? (?:dia|de janeiro) do (?:({QUANTITY}) )?(mes|ano"
    r"|exercicio)(?: financeiro|-calendario)? "
    rf"(?:subsequente|seguinte|apos) {_SINCE}{_PUBLICATION}"
)
_NEXT_DAY = re.compile(rf"\bno (?:primeiro )?dia (?:seguinte|subsequente|imediato|apos) {_SINCE}{_PUBLICATION}")
_ON_PUBLICATION = re.compile(_PUBLICATION)
_ON_DATE = re.compile(rf"(?:\bem|partir d[eo]|\bdia|desde|^\W*de|data de) ({DATE})")
_UNCOUNTED = re.compile(r"\b(?:dias?|mes|meses|anos?|exercicio|semanas?|ut(?:il|eis)|que ocorrer)\b")
_EXCEPTION = re.compile(
    r"[,;]? (?:e |mas )?(?:(?P<effects>(?:produz|surt|ger|retroag)\w* (?:os )?(?:seus )?efeitos?"
    r"|com efeitos?|aplicando-se)"
    r"|exceto|salvo|ressalvad|com exceção|à exceção|excetuad|observad|sendo que)"
)
_NEXT_STAGE = re.compile(r"; |,? e,? (?=quanto|em relação|a partir|na data)")
_REST = re.compile(r"\b(?:demais|restantes?|outros dispositivos)\b")
_LIMITED = re.compile(r"quanto a|em relacao|relativamente|no que|para (?:[oa]s?|fins) |disposto")
_REWORDED_BY = re.compile(r"(?:redação|acrescid|incluíd|alterad|introduzid)[^;]{0,30} pel[oa]s? $")


class Sentence(NamedTuple):
    """A provision's own words, with what they cite."""

    at: int
    path: str
    text: str
    start: int  # past the label
    citations: Sequence[Citation]


class Stage(NamedTuple):
    """A part of an act with a date of its own. With no `provisions`, the text does not say which by number."""

    on: date | None
    clause: str
    provisions: tuple[Citation, ...]


@dataclass(frozen=True)
class Effect:
    on: date | None = None  # when the act enters into force; None when the text does not settle it
    clause: str = ""  # its own words; empty when it has no such clause
    path: str = ""
    stages: tuple[Stage, ...] = ()
    rest_on: date | None = None  # when whatever no stage names produces its effects

    def date_of(self, amendment: Amendment) -> date | None:
        """A stage that names the amended provision comes before one that names the article that amends it."""
        named = [(each, stage) for stage in self.stages for each in stage.provisions]
        ofs = [
            (len(each.target or ""), stage.on)
            for each, stage in named
            if not each.is_internal
            and each.norm
            and each.norm.may_be(amendment.norm)
            and (not each.target or each.address.covers(amendment.target or ""))
        ]
        own = [
            (len(each.target or ""), stage.on)
            for each, stage in named
            if each.is_internal and each.address.covers(amendment.path)
        ]
        if found := ofs or own:
            closest = max(depth for depth, _ in found)
            dates = {on for depth, on in found if depth == closest}
            return dates.pop() if len(dates) == 1 else None
        return self.rest_on


def read_effect(sentences: Sequence[Sentence], published_on: date | None) -> Effect:
    """`sentences` are the clause and the rest of its article."""
    head = sentences[0]
    found = CLAUSE.search(head.text, head.start)
    start = found.end() if found else head.start
    exception = _EXCEPTION.search(head.text, start)
    main = head.text[start : exception.start() if exception else None]
    pieces = [(head, start, len(head.text))]
    on, stages = None, []
    if len(_NEXT_STAGE.split(main)) == 1 and not _LIMITED.search(plain(main)):
        on = when(main, published_on)
        pieces = [(head, exception.start(), len(head.text))] if exception else []
    rest_on, has_effects = on, bool(exception and exception["effects"])
    entries = list(takewhile(lambda each: each.path.startswith(head.path), sentences[1:]))
    for sentence in entries:
        if not re.search("§|Parágrafo", sentence.path[len(head.path) :]) or re.search("vigor|efeito", sentence.text):
            pieces.append((sentence, sentence.start, len(sentence.text)))
    leads: dict[str, str] = {}
    is_unsure = False
    for sentence, begin, end in pieces:
        lead = leads.get(sentence.path.rpartition(", ")[0], "")
        if sentence.text.rstrip().endswith(":"):
            leads[sentence.path] = (
                f"{lead} {sentence.text[begin:]}" if sentence is not head or _has_time(sentence.text[begin:]) else ""
            )
            continue
        for left, right in _stretches(sentence.text, begin, end):
            words = sentence.text[left:right]
            cited = tuple(
                each
                for each in sentence.citations
                if left <= each.start < right and not _REWORDED_BY.search(sentence.text[left : each.start])
            )
            if any(not each.is_internal for each in cited) and re.search(
                "na parte|no que|que (?:alter|acresc|inclu)", words
            ):
                cited = tuple(each for each in cited if not each.is_internal)
            day = when(words if _has_time(words) else lead, published_on)
            if _REST.search(words) or (
                not cited and not _LIMITED.search(plain(words)) and sentence is head and has_effects
            ):
                rest_on = day
                on = on if has_effects or on else day
            else:
                is_unsure |= not cited
                stages.append(Stage(day, " ".join(words.split()).strip(",; "), cited))
    if is_unsure and any(stage.on != rest_on for stage in stages if not stage.provisions):
        rest_on = None
    clause = "\n".join(" ".join(each.text.split()) for each in (head, *entries))
    return Effect(on, clause, head.path, tuple(stages), rest_on)


def _stretches(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Cut a sentence into stages, each with a time of its own."""
    stretches = []
    for cut in _NEXT_STAGE.finditer(text, start, end):
        if _has_time(text[start : cut.start()]) and _has_time(text[cut.end() : end]):
            stretches.append((start, cut.start()))
            start = cut.end()
    return [*stretches, (start, end)]


def _has_time(words: str) -> bool:
    words = plain(words)
    return bool("publicacao" in words or _UNCOUNTED.search(words) or _ON_DATE.search(_without_norms(words)))


def _without_norms(words: str) -> str:
    return re.sub(rf"\d, de {DATE}", "", words)


def when(words: str, published_on: date | None) -> date | None:
    """Return the one day that a phrase sets. Working days, and events other than publication, settle nothing."""
    words = _without_norms(plain(words))
    days = {date_of(found[1]) for found in _ON_DATE.finditer(words)}
    rest = _ON_DATE.sub("", words)
    if first := _FIRST_DAY.search(rest):
        count = quantity_of(first[1]) if first[1] else 1
        if published_on and count:
            start = published_on.replace(day=1) if first[2] == "mes" else published_on.replace(month=1, day=1)
            days.add(_after(start, count, first[2]))
        else:
            days.add(None)
        rest = _FIRST_DAY.sub("", rest, 1)
    elif period := _PERIOD.search(rest):
        count = quantity_of(period[1])
        days.add(_after(published_on, count, period[2]) if published_on and count else None)
        rest = _PERIOD.sub("", rest, 1)
    elif _NEXT_DAY.search(rest):
        days.add(published_on + timedelta(1) if published_on else None)
        rest = _NEXT_DAY.sub("", rest, 1)
    elif _ON_PUBLICATION.search(rest):
        days.add(published_on)
        rest = _ON_PUBLICATION.sub("", rest)
    return days.pop() if len(days) == 1 and not _UNCOUNTED.search(rest) else None


def _after(start: date, count: int, unit: str) -> date | None:
    """The period takes in its first and its last day, and the act is in force on the next."""
    if unit.startswith("dia"):
        return start + timedelta(count)
    if unit.startswith("semana"):
        return start + timedelta(weeks=count)
    year, month = divmod(start.year * 12 + start.month - 1 + count * (1 if unit.startswith("mes") else 12), 12)
    if year >= date.max.year:
        return None
    # A month that lacks the day gives the first of the next (Lei 810/1949, art. 3º).
    day = date(year, month + 1, 1) + timedelta(start.day - 1)
    return day if day.month == month + 1 else day.replace(day=1)
