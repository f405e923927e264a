"""CPU time of reading and comparing two versions of a law, and how it grows with the text.

python benchmarks/reading.py OLD.htm NEW.htm
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from ingestion.diff import compare
from ingestion.reading import Block, Reading, read
from ingestion.reading.structure import parse_structure

RUNS = 5
SCALE = 10
ROWS = 10_000


def cpu_seconds(work: Callable[[], object]) -> float:
    """Return the median CPU time of a few runs."""
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def enlarged(page: bytes) -> bytes:
    """Repeat a page's body. Every provision then has twins, which is the hard case for alignment."""
    body = max(page.lower().find(b"<body"), 0)
    return page + page[body:] * (SCALE - 1)


def table(changed: range) -> Reading:
    """Return a long table of similar rows, some of them changed."""
    rows = [Block(f"Processo {row} | {'indeferido' if row in changed else 'deferido'} | 2025") for row in range(ROWS)]
    return Reading(provisions=parse_structure(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    arguments = parser.parse_args()
    old, new = arguments.old.read_bytes(), arguments.new.read_bytes()
    large_old, large_new = enlarged(old), enlarged(new)

    once = cpu_seconds(lambda: compare(read(old), read(new)))
    scaled = cpu_seconds(lambda: compare(read(large_old), read(large_new)))
    growth = len(read(large_new).text) / len(read(new).text)
    print(f"read both and compare      {once:7.3f} s")
    print(f"the same, {growth:4.1f}x the text   {scaled:7.3f} s  ({scaled / once:.1f}x)")

    before, one, every = table(range(0)), table(range(7_000, 7_001)), table(range(ROWS))
    print(f"{ROWS} rows, one changed    {cpu_seconds(lambda: compare(before, one)):7.3f} s")
    print(f"{ROWS} rows, all changed    {cpu_seconds(lambda: compare(before, every)):7.3f} s")


if __name__ == "__main__":
    main()
