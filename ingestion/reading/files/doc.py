"""Word 97 to 2003 documents, through catdoc."""

import re

from ingestion.reading.files import limits
from ingestion.reading.files.appearance import whole_file
from ingestion.reading.files.isolation import run_tool
from ingestion.reading.files.openings import is_labelled
from ingestion.reading.files.paragraphs import plain, row
from ingestion.reading.model import Block, Content, UnreadableError


def read_doc(data: bytes, job: limits.Job) -> Content:
    done = run_tool(["catdoc", "-w", "-s", "cp1252", "-d", "utf-8"], data)
    if done is None:
        raise UnreadableError("Para ler arquivos DOC é preciso instalar o programa catdoc neste servidor.")
    if b"encrypted" in done.stderr:
        raise limits.encrypted()
    if done.returncode or not done.stdout.strip():
        raise limits.damaged("doc")
    blocks: list[Block] = []
    for line in re.split(r"[\n\f]", done.stdout.decode(errors="replace")):
        # catdoc parts cells with tabs; after a label or at the start of a line a tab is only spacing.
        is_row = "\t" in line.strip() and not is_labelled(" ".join(line.split()))
        blocks += row(line.split("\t")) if is_row else plain(line)
    return Content(blocks, appearance=whole_file(data))
