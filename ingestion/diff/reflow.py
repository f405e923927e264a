"""Recognise text that was only split into other paragraphs, even where a repeated line was aligned wrongly."""

from itertools import accumulate

from ingestion.diff.alignment import Gap
from ingestion.diff.words import wording
from ingestion.reading.model import Provision

# Short of the whole document, reflow is looked for across this many paragraphs, which bounds the time.
REACH = 100


def without_reflow(before: list[Provision], after: list[Provision], gaps: list[Gap]) -> list[Gap]:
    """Drop each run of gaps across which both sides have the same words in the same order."""

    def is_reflow(first: Gap, last: Gap) -> bool:
        return _words(before[first.old.start : last.old.stop]) == _words(after[first.new.start : last.new.stop])

    # Between two equal totals, the gaps add exactly the words that they remove.
    weights = (sum(map(hash, _words(after[gap.new]))) - sum(map(hash, _words(before[gap.old]))) for gap in gaps)
    balances = list(accumulate(weights, initial=0))
    if not gaps or (balances[-1] == 0 and is_reflow(gaps[0], gaps[-1])):
        return []
    kept: list[tuple[int, Gap]] = []
    starts: dict[int, int] = {}
    for at, gap in enumerate(gaps):
        kept.append((at, gap))
        starts[balances[at]] = at
        start = starts.get(balances[at + 1])
        if start is not None and gap.old.stop - gaps[start].old.start <= REACH and is_reflow(gaps[start], gap):
            while kept and kept[-1][0] >= start:
                kept.pop()
    return [gap for _, gap in kept]


def _words(provisions: list[Provision]) -> list[str]:
    return wording("\n".join([provision.text for provision in provisions]))
