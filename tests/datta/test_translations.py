import gettext
import re
import shutil
import subprocess
from pathlib import Path

import django
import pytest
import rest_framework
from django.utils import translation

from datta.locale.update import ENGLISH, PORTUGUESE, extract
from monitor.importing.sheets import columns
from monitor.schedule import PRESETS
from tests.support.api import browser_as, registered

needs_gettext = pytest.mark.skipif(not shutil.which("msgfmt"), reason="GNU gettext is not installed")


def messages(path):
    """msgid, or (msgid, plural form), to its translation."""
    with path.with_suffix(".mo").open("rb") as file:
        return {key: text for key, text in gettext.GNUTranslations(file)._catalog.items() if key}


def placeholders(text):
    return sorted(re.findall(r"%(?:\(\w+\))?[\d.]*[sdfgr%]|\{\w*\}", text))


@needs_gettext
def test_every_message_has_an_english_translation(tmp_path):
    template = extract(tmp_path)
    assert template.read_text().count("\nmsgid ") > 1000
    result = subprocess.run(["msgcmp", "--no-fuzzy-matching", ENGLISH, template], capture_output=True, text=True)
    assert result.returncode == 0, f"Run `make messages` and translate what is new.\n{result.stderr}"


@needs_gettext
@pytest.mark.parametrize("catalogue", [ENGLISH, PORTUGUESE], ids=["en", "pt_BR"])
def test_the_compiled_catalogue_is_up_to_date(catalogue, tmp_path):
    subprocess.run(["msgfmt", "--check-format", "--output-file", tmp_path / "django.mo", catalogue], check=True)
    assert messages(catalogue) == messages(tmp_path / "django.mo")


@pytest.mark.parametrize("catalogue", [ENGLISH, PORTUGUESE], ids=["en", "pt_BR"])
def test_translations_keep_their_placeholders(catalogue):
    """The compiled file lacks the plurals' source text, so those are left to msgfmt's own check."""
    pairs = [(key, text) for key, text in messages(catalogue).items() if isinstance(key, str)]
    assert [pair for pair in pairs if placeholders(pair[0]) != placeholders(pair[1])] == []


def test_a_portuguese_message_never_retranslates_an_english_one():
    """Both share one namespace: if Django said "data", translating ours would make it say "date"."""
    packages = (Path(package.__file__).parent for package in (django, rest_framework))
    theirs = [PORTUGUESE, *(path for folder in packages for path in folder.glob("**/pt_BR/LC_MESSAGES/django.mo"))]
    english = {key for path in theirs for key in messages(path)}
    assert "Save" in english
    assert {key: text for key, text in messages(ENGLISH).items() if key in english and key != text} == {}


def test_a_page_is_in_english_with_the_language_cookie(db):
    client, page = browser_as("curator"), f"/admin/monitor/connection/{registered().pk}/change/"
    portuguese = ["Verificar agora", "Salvar monitoramento", *PRESETS.values()]
    english = ["Check now", "Save monitoring", "Daily at 06:00"]

    def shown():
        text = client.get(page, follow=True).text
        return [words for words in portuguese + english if words in text]

    assert shown() == portuguese
    client.cookies["django_language"] = "en"
    assert shown() == english


def test_a_list_of_sources_exported_in_english_can_be_imported():
    with translation.override("en"):
        headings = [columns.heading_of(column) for column in columns.COLUMNS]
    assert "Root URL" in headings
    assert tuple(map(columns.column_named, headings)) == columns.COLUMNS
