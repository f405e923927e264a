"""Word 97 to 2003 documents, through catdoc."""

import re

from ingestion.reading.files import limits
from ingestion.reading.files.isolation import run_tool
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
        # catdoc ends each cell with a tab, the last of a row included; typists' tabs are only spacing.
        blocks += row(line.split("\t")) if line.endswith("\t") and line.count("\t") > 1 else plain(line)
    return Content(blocks)
