"""What counts as the same wording, and the word-level redline."""

import re
from typing import Literal, NamedTuple

from ingestion.diff.alignment import gaps

# A number keeps its separators, so that "1,5" is not "1, 5".
_TOKEN = re.compile(r"\s*(?:\d+(?:[.,]\d+)*|[^\W\d]+|\S)\s*|\s+")


class Segment(NamedTuple):
    """A stretch of a redline."""

    kind: Literal["same", "removed", "added"]
    text: str


def redline(old: str, new: str) -> list[Segment]:
    """Mark the words removed from `old` and added in `new`; unchanged words keep the spacing of `new`."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    segments = []
    done = 0
    for gap in gaps([t.strip() for t in before], [t.strip() for t in after]):
        segments += [
            Segment("same", "".join(after[done : gap.new.start])),
            Segment("removed", "".join(before[gap.old])),
            Segment("added", "".join(after[gap.new])),
        ]
        done = gap.new.stop
    segments.append(Segment("same", "".join(after[done:])))
    return [segment for segment in segments if segment.text]
