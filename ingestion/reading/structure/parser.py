"""Give every block of a document its address."""

import re
from collections.abc import Sequence

from ingestion.reading.model import Block, Provision

_LABEL = re.compile(r"Art\.? ?(\d[\d.]*)[º°o]?(-[A-Z])?|(§ ?\d+º?|Parágrafo único)|([IVXLC]+) ?[-–]|([a-z])\)")


def parse_structure(blocks: Sequence[Block]) -> list[Provision]:
    """Return the provisions of a document, in reading order."""
    provisions = []
    trail, article = ["Texto", "", "", ""], None
    for text, in_force, heading in blocks:
        label = _LABEL.match(text)
        if label and label[1]:
            number = int(label[1].replace(".", ""))
            article = f"{number}{label[2] or ''}"
            trail = [f"Art. {number}{'º' if number < 10 else ''}{label[2] or ''}", "", "", ""]
        elif label and article and label.lastindex:
            level = label.lastindex - 2
            trail[level:] = [label[label.lastindex]] + [""] * (3 - level)
        elif heading:
            trail, article = [text[:120], "", "", ""], None
        provisions.append(Provision(", ".join(filter(None, trail)), article, text, in_force))
    return provisions
