"""One article's own history, read from the versions themselves so that it is never behind."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ingestion.diff import compare
from ingestion.models import Document, Version
from ingestion.reading.model import Reading
from ingestion.reading.structure import normalise_article
from ingestion.search.indexing import is_caught_up
from ingestion.search.models import Passage
from ingestion.search.spans import Step, steps_of
from ingestion.snapshots import reading_of


@dataclass
class Wording:
    """What an article said for a while. With no text it was not in force, and with no version the document was gone."""

    version: Version | None
    valid_from: datetime
    text: str
    provisions: list[dict[str, Any]]  # what differs from the wording before
    previously_seen_at: datetime | None
    unreadable: str = ""  # why this version says nothing about the article
    valid_to: datetime | None = None


def article_named(typed: str) -> str:
    if len(typed) < 100 and (article := normalise_article(typed)):
        return article
    raise ValidationError(_("Informe o número de um artigo, como 37, 338-A ou ADCT 76."))


def article_history(document: Document, article: str) -> list[Wording]:
    """Newest first; empty if no version ever had the article in force."""
    steps, rules = steps_of([document.pk])[document.pk], document.source.rules
    turns = _turning_points(document, article, steps)
    history: list[Wording] = []
    known = Reading()
    for before, (at, version) in zip([None, *steps], steps, strict=False):
        if turns is not None and at not in turns:
            continue
        whole = reading_of(version.snapshot, rules) if version else Reading()
        reading = Reading(format=whole.format, provisions=[p for p in whole.provisions if p.article == article])
        if reading.text == (history[-1].text if history else ""):
            continue
        last_seen_at = before.version.left_after if before and before.version else None
        wording = Wording(version, at, reading.text, [], last_seen_at, whole.unreadable)
        if version and not whole.unreadable:
            wording.provisions = compare(known, reading).as_json()["provisions"] if history else []
            known = reading
        if history:
            history[-1].valid_to = at
        history.append(wording)
    return history[::-1]


def _turning_points(document: Document, article: str, steps: list[Step]) -> set[datetime | None] | None:
    """When the article may have changed, if the index knows: the other versions then need not be opened."""
    if not is_caught_up(document, steps):
        return None
    intervals = Passage.objects.filter(document=document, article=article).values_list("valid_from", "valid_to")
    return {moment for interval in intervals for moment in interval}
