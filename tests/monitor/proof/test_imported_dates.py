"""A date that came with an imported capture never passes for one of DATTA's checks."""

import csv
import gzip
import io
import json
import random
import zipfile
from importlib import import_module
from pkgutil import iter_modules

import pytest
from django.apps import apps
from django.urls import reverse
from lxml import html

from ingestion import migrations
from ingestion.models import Document
from ingestion.versions.backfill import Capture, backfill
from tests.support.api import API, api_as, browser_as, march, registered, show
from tests.support.pages import law
from tests.support.research import catch_up

CHECKED = {20, 25}  # the days of March on which DATTA saw the source


@pytest.fixture
def source(db):
    source = registered()
    show(source, law(30), march(20))
    show(source, law(40), march(25))
    return source


def load(*captures):
    backfill(Document.objects.get(), [Capture(f"{d}.htm", march(d), law(n).encode()) for d, n in captures], None)
    return Document.objects.get()


@pytest.mark.parametrize("seed", range(8))
def test_exactly_the_dates_that_no_check_saw_are_marked_and_an_upgrade_marks_the_same(source, seed):
    chance = random.Random(seed)
    for _batch in range(3):
        document = load(*((day, chance.choice([10, 30, 40])) for day in chance.sample(range(1, 26), 5)))
    name = next(each.name for each in iter_modules(migrations.__path__) if each.name.endswith("mark_imported_moments"))
    Document.objects.update(imported_moments=None)
    import_module(f"{migrations.__name__}.{name}").mark_imported_moments(apps, None)
    dates = {at for v in document.versions.all() for at in (v.valid_from, v.last_seen_at, v.valid_to) if at}
    for marked in (document, Document.objects.get()):
        assert {at.day for at in dates if marked.imported_from(at)} == {at.day for at in dates} - CHECKED != set()


def test_the_mark_goes_wherever_the_date_does(source):
    document = load((3, 10), (9, 30))
    catch_up()
    browser, api, own = browser_as("viewer"), api_as("viewer"), document.versions.get(number=2)
    for address in (
        reverse("admin:ingestion_document_change", args=[document.pk]),
        reverse("admin:ingestion_version_changelist"),
        reverse("admin:ingestion_version_change", args=[own.pk]),
        *(reverse("research-text", args=[document.pk]) + query for query in ("?version=2", f"?at={march(1).date()}")),
        reverse("research-article", args=[document.pk]) + "?article=2",
        reverse("research-search") + f"?q=prazo&at={march(5).date()}",
    ):
        page = html.fromstring(browser.get(address).text)
        marked = page.xpath("//span[.='data importada']/preceding::time[1]/@datetime")
        assert marked == [at for at in page.xpath("//time/@datetime") if at[5:10] in ("03-03", "03-09")] != [], address
    assert browser.get(reverse("research-compare", args=[document.pk])).text.count("(data importada)") == 4

    def imported(path):
        return [row["imported_dates"] for row in api.get(f"{API}{path}").json()["results"]]

    assert imported(f"documents/{document.pk}/versions/") == [
        [],
        ["valid_from"],
        ["valid_from", "valid_to", "last_seen_at"],
    ]
    assert imported(f"documents/{document.pk}/history/?article=2")[1] == ["previously_seen_at", "valid_from"]
    assert ["valid_from", "valid_to"] in imported(f"search/?q=prazo&at={march(5).date()}")
    for day, expected in ((10, ["valid_from"]), (1, [])):
        assert (
            api.get(f"{API}documents/{document.pk}/text/?at={march(day).date()}").json()["imported_dates"] == expected
        )
    lines = b"".join(api.get(f"{API}contexts/{source.context_id}/passages/").streaming_content).splitlines()
    assert {(row["since_version"], "valid_from" in row["imported_dates"]) for row in map(json.loads, lines)} == {
        *((1, True), (2, True), (3, False))
    }


def test_the_evidence_package_says_which_dates_were_imported(source):
    load((3, 10), (9, 30))
    answer = browser_as("viewer").get(reverse("proof-evidence", args=[source.pk]), {"start": march(1).date()})
    package = zipfile.ZipFile(io.BytesIO(b"".join(answer.streaming_content)))
    rows = csv.DictReader(io.StringIO(package.read("originais.csv").decode("utf-8-sig")), delimiter=";")
    assert [(row["Origem"], row["Datas importadas"]) for row in rows] == [
        ("Importado de 3.htm", "Vista desde: data importada de 3.htm; Substituída em: data importada de 9.htm"),
        ("Capturado pelo DATTA, com data importada", "Vista desde: data importada de 9.htm"),
        ("Capturado pelo DATTA", ""),
    ]
    assert gzip.decompress(package.read("originais.warc.gz")).count(b"DATTA-Imported-From: 3.htm") == 1


def test_the_coverage_buttons_send_the_dates_as_typed(source):
    page = html.fromstring(browser_as("viewer").get(reverse("proof-coverage", args=[source.pk])).text)
    buttons = page.xpath("//form[.//input[@name='start'] and .//input[@name='end']]//button")
    exports = [reverse(f"proof-{name}", args=[source.pk]) for name in ("print", "csv", "evidence")]
    assert [button.get("formaction") for button in buttons] == [None, *exports]
