"""The patterns that "Ignorar isto" suggests. Each matches both sides of a change, and similar text in future."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from ingestion.reading.normative import is_normative, is_stamp

GAP = 160  # the most characters that a gap matches, which is enough for a headline
LEAST_LETTERS = 4  # with fewer in common, a pattern with a gap would match unrelated text
LEAST_LETTERS_AT_THE_END = 10  # two headlines may end alike by chance

_VARYING = {
    "number": r"\d[\d.,]*[º°]?",
    "weekday": r"(?i:(?:segunda|terça|quarta|quinta|sexta)(?:[- ]feira)?|sábado|domingo|seg|ter|qua|qui|sex|sáb|dom)",
    "month": r"(?i:(?:jan|fever)eiro|março|abril|maio|ju[nl]ho|agosto|(?:set|nov|dez)embro|outubro"
    r"|jan|fev|mar|abr|mai|jun|jul|ago|set|out|nov|dez)",
}
_VARIES = re.compile(
    rf"(?P<number>\d+(?:[.,]\d+)*[º°]?)|\b(?:(?P<weekday>{_VARYING['weekday']})|(?P<month>{_VARYING['month']}))\b"
)
_LAST_SENTENCE = re.compile(r"(?<=[.;)|]) (?!.*[.;|] )(.+)$")

Entry = Mapping[str, Any]  # a provision or a link, as a change lists it


def may_ignore(passage: Entry) -> bool:
    """Whether to offer the button. What the pattern would really erase is checked when it is pressed."""
    old, new = _differing(passage["old"] or "", passage["new"] or "")
    return not (is_normative(old) or is_normative(new)) or bool(_stamp_pattern(old, new))


def patterns_for_passage(passages: Sequence[Entry], position: int, links: Sequence[Entry]) -> list[str]:
    """Candidate patterns, the best first."""
    old, new = _differing(*_sides(passages, position))
    patterns = [suggest_pattern(old, new)]
    gone = [link["old"] for link in links if link["text"] == old and link["old"]]
    come = [link["new"] for link in links if link["text"] == new and link["new"]]
    if gone and come:  # when a link's label changes too, only its address can identify it
        patterns.insert(0 if patterns[0].startswith("^(?:") else 1, _address_pattern(gone[0], come[0]))
    return [pattern for pattern in (_stamp_pattern(old, new), *patterns) if pattern]


def patterns_for_link(links: Sequence[Entry], position: int) -> list[str]:
    link = links[position]
    lacking = [other for other in links if not other["old" if link["old"] else "new"]]
    counterpart = link if (link["old"] and link["new"]) or not lacking else lacking[0]
    by_address = _address_pattern(link["old"] or counterpart["old"], link["new"] or counterpart["new"])
    return [f"^{_shape(link['text'])}$", by_address] if link["text"] and counterpart is link else [by_address]


def suggest_pattern(old: str, new: str) -> str:
    """Match the whole paragraph, with any number, weekday or month in place of one, and a gap where words differ."""
    old, new = _differing(old, new)
    shapes = list(dict.fromkeys(_shape(text) for text in (old, new) if text))
    if len(shapes) < 2:
        return f"^{''.join(shapes)}$"
    old_words, new_words = old.split(" "), new.split(" ")
    start = _opening(old_words, new_words)
    end = _common(old_words[len(start) :][::-1], new_words[len(start) :][::-1])[::-1]
    end = end if _letters(end) >= LEAST_LETTERS_AT_THE_END or not start else []
    if _letters(start + end) < LEAST_LETTERS:
        return f"^(?:{'|'.join(shapes)})$"
    return f"^{_shape(' '.join(start))}.{{0,{max(GAP, len(old), len(new))}}}{_shape(' '.join(end))}$"


def differ_only_in_numbers(old: str, new: str) -> bool:
    """Weekdays and months count as numbers."""
    return old != new and _shape(old) == _shape(new)


def _sides(passages: Sequence[Entry], position: int) -> tuple[str, str]:
    """The old and new text. A paragraph replaced whole is listed as two entries, one removed and one added."""
    old, new = passages[position]["old"] or "", passages[position]["new"] or ""
    for other in [*passages[position + 1 : position + 2], *passages[max(position - 1, 0) : position]]:
        if not (old and new) and not other["old" if old else "new"]:
            return old or other["old"], new or other["new"]
    return old, new


def _differing(old: str, new: str) -> tuple[str, str]:
    """One paragraph of each side. A counter after the last article is listed as part of that article."""
    old_lines, new_lines = old.splitlines(), new.splitlines()
    gone = [line for line in old_lines if line not in new_lines]
    come = [line for line in new_lines if line not in old_lines]
    return min(gone, key=is_normative, default=""), min(come, key=is_normative, default="")


def _stamp_pattern(old: str, new: str) -> str:
    """For a counter that shares the paragraph of a provision."""
    was, now = _LAST_SENTENCE.search(old), _LAST_SENTENCE.search(new)
    if not (was and now and is_normative(old) and old[: was.start()] == new[: now.start()]):
        return ""
    return f"{_shape(now[1])}$" if is_stamp(now[1]) and _shape(was[1]) == _shape(now[1]) else ""


def _address_pattern(old: str, new: str) -> str:
    shapes = list(dict.fromkeys(_shape(address) for address in (old, new) if address))
    if len(shapes) == 1:
        return f"^{shapes[0]}$"
    old_parts, new_parts = (re.findall(r"[^/?=]*[/?=]", address) for address in (old, new))
    return rf"^{_shape(''.join(_common(old_parts, new_parts)))}\S*$"


def _opening(old: list[str], new: list[str]) -> list[str]:
    """The shared opening words. After a label such as "Leia também:" they are kept only if they hold a number."""
    words = _common(old, new)
    label_ends = next((at + 1 for at, word in enumerate(words) if word.endswith(":")), len(words))
    return words if any(map(str.isdigit, "".join(words[label_ends:]))) else words[:label_ends]


def _common(one: list[str], other: list[str]) -> list[str]:
    pairs = takewhile(lambda pair: _shape(pair[0]) == _shape(pair[1]), zip(one, other, strict=False))
    return [word for word, _same in pairs]


def _letters(words: list[str]) -> int:
    return sum(map(str.isalpha, "".join(words)))


def _shape(text: str) -> str:
    return "".join(_pieces(text))


def _pieces(text: str) -> Iterator[str]:
    taken = 0
    for found in _VARIES.finditer(text):
        yield _literal(text[taken : found.start()])
        yield _VARYING[found.lastgroup or ""]
        taken = found.end()
    yield _literal(text[taken:])


def _literal(text: str) -> str:
    return re.escape(text).replace(r"\ ", " ")
