"""Real documents, where they are present."""

import csv
import random
import re
from functools import cache
from itertools import groupby, pairwise
from textwrap import wrap

import pytest

from ingestion.diff import compare
from ingestion.reading import Block, Reading, read
from ingestion.reading.structure import parse_structure


@cache
def reading_of(file):
    return read(file.read_bytes())


def rows(shared, table):
    with (shared / "corpus" / table).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def letters(text):
    return re.sub(r"\W", "", text).casefold()


def test_labelled_pairs(shared):
    for row in rows(shared, "pairs.tsv"):
        difference = compare(*(reading_of(shared / "corpus" / row[side]) for side in ("before", "after")))
        in_articles = [change for change in difference.provisions if change.article]
        if row["expect"] == "same-text":
            assert not difference.provisions, row
        else:
            assert difference.changed == (row["expect"] == "changed"), row
        if row["articles"]:
            assert {change.article for change in in_articles} == set(row["articles"].split(",")), row
        if row["provisions"]:
            assert ";".join(f"{change.path}={change.kind}" for change in in_articles) == row["provisions"]


def test_labelled_texts(shared):
    for row in rows(shared, "texts.tsv"):
        if "SCANNED" in row["file"]:
            continue  # its OCR alone takes longer than all the other files
        reading = reading_of(shared / "corpus" / row["file"])
        if reading.unreadable and row["file"].endswith(".doc"):
            continue  # the converter is optional
        text = letters(reading.text)
        assert letters(row["phrase"]) in text, row
        assert not row["revoked"] or letters(row["revoked"]) not in text, row


@pytest.mark.parametrize(
    ("file", "last", "jumps"),
    [
        ("planalto/cf88_2026-02-27.htm", "ADCT 138", [(250, 1)]),
        ("planalto/codigo-civil-compilado_2025-10-27.htm", "2046", [(1620, 1630)]),
        ("planalto/codigo-penal-compilado_2017-06-06.htm", "361", []),
        ("planalto/cpc-compilado_2025-10-27.htm", "1072", []),
        ("planalto/cdc_2026-03-01.htm", "119", []),
        ("other/aneel-ren2016714_2026-04-17.html", "21", []),
        ("office/LEI-14230-2021-10-25-CP-S00.docx", "5", []),
        ("pdf/aneel-ren414-2010.pdf", "229", []),
    ],
)
def test_articles_run_in_sequence(shared, file, last, jumps):
    articles = [
        article for article, _ in groupby(p.article for p in reading_of(shared / "corpus" / file).provisions) if article
    ]
    numbers = [int(re.search(r"\d+", article)[0]) for article in articles]
    assert articles[-1] == last
    assert [pair for pair in pairwise(numbers) if pair[1] - pair[0] not in (0, 1)] == jumps


def test_editing_any_one_provision_of_a_real_law_reports_exactly_that_one(shared):
    rng = random.Random(1)
    for file in sorted((shared / "corpus" / "planalto").iterdir()):
        reading = reading_of(file)
        blocks = [Block(line, p.in_force) for p in reading.provisions for line in p.text.split("\n")]
        old = Reading(provisions=parse_structure(blocks))
        owners = [p for p in old.provisions for _ in p.text.split("\n")]
        editable = [
            at
            for at, p in enumerate(owners)
            if p.article and p.in_force and " de " in blocks[at].text.partition("(")[0]
        ]
        for at in rng.sample(editable, min(4, len(editable))):
            edited = [*blocks[:at], Block(blocks[at].text.replace(" de ", " de nova ", 1)), *blocks[at + 1 :]]
            changes = compare(old, Reading(provisions=parse_structure(edited))).provisions
            assert [(change.article, change.kind) for change in changes] == [(owners[at].article, "MODIFIED")], file
            assert changes[0].path.replace(" de nova ", " de ") == owners[at].path


@pytest.mark.parametrize("name", ["ldb-compilado_2026-02-24.htm", "lgpd_2025-09-07.htm", "l14300_2026-04-14.htm"])
def test_only_an_edit_shows_through_the_rewrapping_of_a_real_law(shared, name):
    def wrapped(text, width):
        options = {"break_on_hyphens": False, "break_long_words": False}
        lines = [line for paragraph in text.split("\n") for line in wrap(paragraph, width, **options)]
        return Reading(provisions=parse_structure(list(map(Block, lines))))

    text = reading_of(shared / "corpus" / "planalto" / name).text
    assert not compare(wrapped(text, 80), wrapped(text, 67)).changed
    edited = text.replace("Art. 3º ", "Art. 3º Salvo exceção, ", 1)
    assert [change.path for change in compare(wrapped(text, 80), wrapped(edited, 67)).provisions] == ["Art. 3º"]
