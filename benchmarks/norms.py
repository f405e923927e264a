"""How much text the pass over norms reads in a second of CPU.

python -m benchmarks.norms [FILE...]   # a generated law, unless files are given
"""

import argparse
import random
from pathlib import Path

from benchmarks.reading import cpu_seconds
from ingestion.norms import analyse
from ingestion.reading import Block, Provision, read
from ingestion.reading.structure import parse_structure

ARTICLES = 3000
# In the federal laws measured, about one provision in four cites something.
CITING_SHARE = 0.25
WORDS = (
    "o órgão competente deverá publicar a relação das empresas que prestam serviço público em cada exercício".split()
)


def generated_law(chance: random.Random) -> list[Provision]:
    def sentence() -> str:
        article = chance.randint(10, 999)
        citations = (
            f"no art. {article} desta Lei",
            "no caput deste artigo",
            f"no inciso II do § 1º do art. {article} da Lei nº 8.{article:03}, de 3 de maio de 1991",
            f"nos arts. {article} e {article + 2} da Constituição Federal",
        )
        cited = f", observado o disposto {chance.choice(citations)}" if chance.random() < CITING_SHARE else ""
        return " ".join(chance.choices(WORDS, k=30)).capitalize() + cited + "."

    lines = ["LEI Nº 20.000, DE 3 DE MAIO DE 2030", "O PRESIDENTE DA REPÚBLICA Faço saber que sanciono a seguinte Lei:"]
    for number in range(1, ARTICLES + 1):
        lines += [f"{label} {sentence()}" for label in (f"Art. {number}.", "I -", "II -", "§ 1º", "§ 2º")]
    return parse_structure(list(map(Block, lines)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    documents = [read(file.read_bytes()).provisions for file in parser.parse_args().files]
    documents = documents or [generated_law(random.Random(1))]
    megabytes = sum(len(each.text.encode()) for provisions in documents for each in provisions) / 1e6
    citations = sum(len(analyse(provisions).citations) for provisions in documents)
    seconds = cpu_seconds(lambda: list(map(analyse, documents)))
    print(f"{megabytes:.1f} MB of text, {citations} citations: {megabytes / seconds:.1f} MB a second")


if __name__ == "__main__":
    main()
