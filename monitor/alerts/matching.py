"""Whether a change passes a subscription's filters, and which of its provisions do."""

import re
import unicodedata
from functools import cached_property, lru_cache
from typing import Any

from ingestion.diff import Kind, redline
from ingestion.models import Change
from monitor.alerts.models import Subscription

# Positions in `Change.provisions`; None stands for the whole change.
Matches = set[int] | None

_UNSEEN = re.compile(r"[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")
_DASH = re.compile(r"[\u2010-\u2015\u2212]")
# "1.000" is not "1", and "3º-A" is not "3º".
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*o?-[a-z]\b|\w+(?:(?<=\d)[.,]\d\w*)*|\S")


def fold(text: str) -> str:
    """Words and punctuation marks, each between spaces, without case or accents: a phrase matches as a substring."""
    plain = _UNSEEN.sub("", unicodedata.normalize("NFKD", text.replace("°", "º")).casefold())
    return f" {' '.join(_TOKEN.findall(_DASH.sub('-', plain)))} "


_phrase = lru_cache(maxsize=4096)(fold)


def is_record(change: Change) -> bool:
    return change.document.key.startswith("record:")


def union(one: Matches, other: Matches) -> Matches:
    return None if one is None or other is None else one | other


class ChangedText:
    """One change, read at most once however many subscriptions ask."""

    def __init__(self, change: Change) -> None:
        self.change = change

    def matches(self, subscription: Subscription) -> tuple[bool, Matches]:
        if not subscription.articles and not subscription.keywords:
            return True, None
        phrases = [_phrase(keyword) for keyword in subscription.keywords]
        found = {
            position
            for position, provision in enumerate(self._content["provisions"])
            if (not subscription.articles or provision.get("article") in subscription.articles)
            and (not phrases or any(phrase in self._texts[position] for phrase in phrases))
        }
        if not subscription.articles and any(phrase in self._about for phrase in phrases):
            return True, None if is_record(self.change) else found
        return bool(found) or self._cannot_rule_out(subscription), found

    @cached_property
    def _content(self) -> Any:
        # Not kept on the change, which outlives this object.
        return Change.objects.values("provisions", "links", "snapshot__unreadable").get(pk=self.change.pk)

    @cached_property
    def _texts(self) -> list[str]:
        return ["|".join(map(fold, _changed_wording(provision))) for provision in self._content["provisions"]]

    @cached_property
    def _about(self) -> str:
        """A bill is followed by its number or subject, whichever of its fields changed."""
        if is_record(self.change):
            return "|".join(map(fold, [self.change.document.title, self.change.summary]))
        return "|".join(fold(link["text"]) for link in self._content["links"])

    def _cannot_rule_out(self, subscription: Subscription) -> bool:
        """A file whose text cannot be read may hold anything."""
        if self._content["provisions"] or self._content["links"] or is_record(self.change):
            return False
        return bool(
            self._content["snapshot__unreadable"]
            or self.change.kind == Change.Kind.MODIFIED
            or subscription.document_id
        )


def _changed_wording(provision: dict[str, Any]) -> list[str]:
    old, new = provision["old"] or "", provision["new"] or ""
    if provision["kind"] == Kind.ANNOTATED:
        return [segment.text for segment in redline(old, new) if segment.kind != "same"]
    return [text for text in (old, new) if text]
