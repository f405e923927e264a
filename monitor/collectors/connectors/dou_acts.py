"""An act of the Diário Oficial da União, by either route: what is stated of it, and which acts a source selects."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from ingestion.reading.folding import fold_letters
from monitor.collectors.connectors.base import OptionsForm
from monitor.collectors.connectors.documents.fields import ValuesField
from monitor.models import Connection

DOU_CONNECTORS = ("dou", "inlabs")
# A version's metadata, under the names that the site's index uses.
STATED = ("pubName", "pubDate", "editionNumber", "numberPage", "artType", "hierarchyStr")
_WORD = re.compile(r"[^\W_]+")


class DouOptions(OptionsForm):
    sections = ValuesField(
        label=_("Seções"),
        initial=["do1"],
        separators=r"\s,;",
        pattern="(?i)(do)?[123]",
        help_text=_("do1, do2 ou do3. As edições extras vêm junto."),
    )
    bodies = ValuesField(
        label=_("Órgãos"),
        required=False,
        pattern=r".*[^\W_].*",
        help_text=_("Um por linha, como no DOU: Agência Nacional de Energia Elétrica. Em branco, todos."),
    )
    kinds = ValuesField(
        label=_("Tipos de ato"),
        required=False,
        pattern=r".*[^\W_].*",
        help_text=_("Um por linha: Resolução, Portaria. Em branco, todos."),
    )

    def clean_sections(self) -> list[str]:
        return sorted({f"do{section[-1]}" for section in self.cleaned_data["sections"]})


class Place(NamedTuple):
    """Where an act was printed. The two routes share no id, but both state this. Short notices may share a place."""

    day: str
    section: str
    page: str
    body: str
    title: str


def is_act(stated: Mapping[str, Any]) -> bool:
    return "pubDate" in stated


def section_of(stated: Mapping[str, Any]) -> str:
    """`do1` for the day's edition, and `do1e` for any other: each route has its own names for those."""
    name = str(stated.get("pubName") or "").lower()
    return name[:3] + "e" * (len(name) > len("do1"))


def place_of(stated: Mapping[str, Any], title: str) -> Place:
    page, body = str(stated.get("numberPage", "")).lstrip("0"), words(stated.get("hierarchyStr", ""))
    return Place(stated["pubDate"], section_of(stated), page, body, words(title))


def is_selected(connection: Connection, stated: Mapping[str, Any]) -> bool:
    options = connection.options
    return passes(stated["hierarchyStr"], options.get("bodies", ())) and passes(
        stated["artType"], options.get("kinds", ())
    )


def passes(text: str, phrases: Sequence[str]) -> bool:
    """An act with this field empty passes, so that a filter never hides it."""
    return not phrases or not text or mentions(text, phrases)


def mentions(text: str, phrases: Sequence[str]) -> bool:
    return any(_name_words(phrase) in _name_words(text) for phrase in phrases)


def words(text: str) -> str:
    """Without case, accents or punctuation, and padded so that `in` matches whole words."""
    return f" {' '.join(_WORD.findall(fold_letters(text)))} "


_name_words = lru_cache(maxsize=4096)(words)
