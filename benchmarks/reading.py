"""CPU time of reading and comparing documents, and how it grows with their size.

python -m benchmarks.reading pages [FILE...]   # generated laws, unless files are given
python -m benchmarks.reading formats
python -m benchmarks.reading changes
python -m benchmarks.reading commands OLD NEW
"""

import argparse
import random
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import portal, specimens
from ingestion.diff import compare
from ingestion.reading import Reading, impostor_reason, read

RUNS = 3
PAGES = 300
PARAGRAPHS = (10, 5_000, 50_000)
URL = "https://legislacao.example/leis/l1.htm"


def cpu_seconds(work: Callable[[], object]) -> float:
    """Return the least CPU time of a few runs, child processes included."""

    def spent() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    times = []
    for _ in range(RUNS):
        start = spent()
        work()
        times.append(spent() - start)
    return min(times)


def capture(data: bytes) -> Reading:
    """What a worker does with a new document, short of storing it."""
    reading = read(data, URL)
    if reading.unreadable:
        sys.exit(reading.unreadable)
    reading.to_bytes()
    impostor_reason(reading, None, URL)
    return reading


def pages(files: list[Path]) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        if not files:
            portal.Portal(Path(folder), PAGES, seed=1)
            files = list(Path(folder).glob("leis/*"))
        bodies = [file.read_bytes() for file in files]
    yield f"{len(bodies)} pages of {sum(map(len, bodies)) / len(bodies) / 1000:.0f} KB"
    for name, work in (("fingerprint", partial(read, url=URL)), ("first capture", capture)):
        seconds = cpu_seconds(lambda: all(map(work, bodies)))  # noqa: B023
        yield f"{name:14} {seconds / len(bodies) * 1000:7.2f} ms a page"


def formats(files: list[Path]) -> Iterator[str]:
    yield "paragraphs" + "".join(f"{count:9}" for count in PARAGRAPHS)
    for name, write in specimens.FORMATS.items():
        yield f"{name:10}" + "".join(f"{cpu_seconds(partial(capture, write(count))):9.3f}" for count in PARAGRAPHS)


def changes(files: list[Path]) -> Iterator[str]:
    yield f"{'paragraphs':22}" + "".join(f"{count:9}" for count in PARAGRAPHS[1:])
    for name, versions in specimens.CHANGES.items():
        pairs = (map(capture, versions(count, random.Random(1))) for count in PARAGRAPHS[1:])
        yield f"{name:22}" + "".join(f"{cpu_seconds(partial(compare, *pair)):9.3f}" for pair in pairs)


def commands(files: list[Path]) -> Iterator[str]:
    program = Path(sys.executable).with_name("datta")
    for name, arguments in (("extract", files[-1:]), ("diff", files)):
        run = partial(subprocess.run, [program, name, *arguments], stdout=subprocess.DEVNULL)
        yield f"datta {name:8} {cpu_seconds(run):7.3f} s"


def main() -> None:
    suites = {suite.__name__: suite for suite in (pages, formats, changes, commands)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("files", nargs="*", type=Path)
    arguments = parser.parse_args()
    if arguments.suite == "commands" and len(arguments.files) != 2:
        parser.error("commands takes two files")
    for line in suites[arguments.suite](arguments.files):
        print(line, flush=True)


if __name__ == "__main__":
    main()
