"""Invented laws, and readings made straight from their paragraphs."""

import random

from ingestion.reading.model import Block, Reading
from ingestion.reading.structure import parse_structure

WORDS = [
    "o",
    "órgão",
    "deverá",
    "publicar",
    "edital",
    "relatório",
    "prazo",
    "dias",
    "contrato",
    "multa",
    "de",
    "da",
    "em",
    "para",
    "com",
    "sem",
    "outorga",
    "registro",
    "fiscalização",
    "consulta",
    "pública",
    "autoridade",
    "regulamento",
    "decisão",
    "fundamentada",
    "receita",
    "cadastro",
]
ROMANS = ["I", "II", "III", "IV", "V"]


def blocks(text):
    """One block a line; "~" opens a struck line and "#" a heading."""
    lines = filter(None, map(str.strip, text.splitlines() if isinstance(text, str) else text))
    return [Block(line.lstrip("~#"), not line.startswith("~"), int(line.startswith("#"))) for line in lines]


def reading(text, links=(), file_format="html"):
    return Reading(format=file_format, provisions=parse_structure(blocks(text)), links=list(links))


def invented_law(seed, articles=12):
    """Return (path, line) for each provision. Some wording repeats, as it does in real laws."""
    rng = random.Random(seed)

    def phrase():
        return "(VETADO)" if rng.random() < 0.15 else "Cabe " + " ".join(rng.choices(WORDS, k=rng.randint(4, 14)))

    def incisos(parent):
        for roman in ROMANS[: rng.choice([0, 0, 2, 5])]:
            yield f"{parent}, {roman}", f"{roman} {rng.choice('-–')} {phrase()};"
            for letter in "abc"[: rng.choice([0, 0, 3])]:
                yield f"{parent}, {roman}, {letter}", f"{letter}) {phrase()};"

    law = []
    for number in range(1, articles + 1):
        path = f"Art. {number}º" if number < 10 else f"Art. {number}"
        typed = rng.choice(["Art. {}º", "Art {}o", "Art.{}°", "Artigo {}º -", "Art. {}."]).format(number)
        law += [(path, f"{typed} {phrase()}."), *incisos(path)]
        for paragraph in range(1, rng.choice([1, 1, 3, 4])):
            law += [(f"{path}, § {paragraph}º", f"§ {paragraph}º {phrase()}."), *incisos(f"{path}, § {paragraph}º")]
    return law
