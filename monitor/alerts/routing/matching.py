"""Whether a change passes a subscription's filters, and which of its provisions do."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import Any

from django.db.models import Q

from ingestion.diff import Kind, redline
from ingestion.legislative.bills import bill_voted_in
from ingestion.models import Change
from ingestion.reading.folding import fold_letters
from ingestion.reading.model import Provision
from ingestion.reading.structure import Address, address_of, address_or_none
from ingestion.versions.snapshots import reading_of
from monitor.alerts.error_isolation import contained
from monitor.models.alerts import Subscription

# Positions in `Change.provisions`; None stands for the whole change.
Matches = set[int] | None

# A change that may be a block page raises an incident instead of an alert, until a curator approves it.
NEWS = Q(doubt="") | Q(status=Change.Status.APPLIED)

_DASH = re.compile(r"[\u2010-\u2015\u2212]")
# "1.000" is not "1", and "3º-A" is not "3º".
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*o?-[a-z]\b|\w+(?:(?<=\d)[.,]\d\w*)*|\S")


def fold(text: str) -> str:
    """Words and punctuation marks, each between spaces, without case or accents: a phrase matches as a substring."""
    plain = fold_letters(text.replace("°", "º"))
    return f" {' '.join(_TOKEN.findall(_DASH.sub('-', plain)))} "


_phrase = lru_cache(maxsize=4096)(fold)


def is_news(change: Change) -> bool:
    return not change.doubt or change.status == Change.Status.APPLIED


def is_record(change: Change) -> bool:
    return change.document.key.startswith("record:")


def union(one: Matches, other: Matches) -> Matches:
    return None if one is None or other is None else one | other


class ChangedText:
    """One change, read at most once however many subscriptions ask."""

    def __init__(self, change: Change) -> None:
        self.change = change

    def matches(self, subscription: Subscription) -> tuple[bool, Matches]:
        """Whether it passes the filters, and where. If filtering fails it passes whole, so that no alert is lost."""
        if subscription.articles or subscription.keywords:
            with contained(f"Filtering change {self.change.pk}"):
                return self._filtered(subscription)
        return True, None

    def _filtered(self, subscription: Subscription) -> tuple[bool, Matches]:
        phrases = [_phrase(keyword) for keyword in subscription.keywords]
        wanted = [self._positions_of_articles(subscription.articles)] if subscription.articles else []
        wanted += [self._positions_of_phrases(phrases)] if phrases else []
        found = set.intersection(*wanted)
        if not subscription.articles and any(phrase in self._about for phrase in phrases):
            return True, None if is_record(self.change) else found
        if self._revoked_text and _concerns(subscription.articles, phrases, self._revoked_text):
            return True, found or None
        if found:
            return True, found
        if self._removal:
            return self._removal.matches(subscription)[0], None
        return self._is_illegible, None

    def _positions_of_articles(self, articles: list[str]) -> set[int]:
        addresses = filter(None, map(address_or_none, articles))
        return {position for address in addresses for position in self._positions_of(address)}

    def _positions_of(self, address: Address) -> set[int]:
        numbers = address.numbers or self._by_number
        near = [row for number in numbers for row in self._by_number.get(number, ())]
        found = [(position, path) for position, path in near if address.covers(path)]
        if any(address_of(path).item for _position, path in found):
            address = address.settled(self._paths)
        return {position for position, path in found if address.covers(path)}

    def _positions_of_phrases(self, phrases: list[str]) -> set[int]:
        """Most changes lack some word of a phrase, and then no provision is searched for it."""
        possible = [phrase for phrase in phrases if self._words.issuperset(phrase.split())]
        return {position for phrase in possible for position, text in enumerate(self._texts) if phrase in text}

    @cached_property
    def _by_number(self) -> dict[str, list[tuple[int, str]]]:
        """Each provision's position and path, and the path that it was renumbered from, by article or top item."""
        rows = defaultdict(list)
        for position, provision in enumerate(self._content["provisions"]):
            for path in filter(None, (provision["path"], provision.get("old_path"))):
                rows["".join(address_of(path).numbers)].append((position, path))
        return rows

    @cached_property
    def _paths(self) -> list[str]:
        """The paths of the whole document, needed to tell which item a number such as 1.2 refers to."""
        paths = [path for rows in self._by_number.values() for _position, path in rows]
        return paths + [provision.path for provision in self._provisions]

    @cached_property
    def _provisions(self) -> list[Provision]:
        snapshot = self.change.snapshot
        return reading_of(snapshot, self.change.document.source.rules).provisions if snapshot else []

    @cached_property
    def _revoked_text(self) -> list[Provision]:
        """The whole text, if this change revokes or revives the norm: one note at its head alters every provision."""
        earlier = "old_version" if self.change.as_told is self.change and not self.change.withdrawal else "supersedes"
        sides = Change.with_minor.values_list("snapshot__revocation_cause", f"{earlier}__snapshot__revocation_cause")
        now, before = sides.get(pk=self.change.pk)
        return self._provisions if None not in (now, before) and bool(now) != bool(before) else []

    @cached_property
    def _words(self) -> set[str]:
        return {word for text in self._texts for word in text.split()}

    @cached_property
    def _content(self) -> Any:
        # Not kept on the change, which outlives this object.
        return self.change.told_rows.values("provisions", "links").get()

    @cached_property
    def _texts(self) -> list[str]:
        return ["|".join(map(fold, _changed_wording(provision))) for provision in self._content["provisions"]]

    @cached_property
    def _about(self) -> str:
        """Other text that keywords match: a bill's number and subject, or the labels of a page's changed links."""
        if is_record(self.change):
            document = self.change.document
            return "|".join(map(fold, [document.title, self.change.as_told.summary, bill_voted_in(document)]))
        return "|".join(fold(link["text"]) for link in self._content["links"])

    @cached_property
    def _removal(self) -> "ChangedText | None":
        """For a restored document, its removal: whoever was told of that is also told of the return."""
        if self.change.as_told.kind != Change.Kind.RESTORED:
            return None
        earlier = self.change.document.changes.filter(kind=Change.Kind.REMOVED, pk__lt=self.change.pk)
        removal = earlier.defer("provisions", "links").order_by("pk").last()
        return ChangedText(removal) if removal else None

    @cached_property
    def _is_illegible(self) -> bool:
        """A change with no readable text passes every filter, since nothing shows that it is irrelevant."""
        content = self._content
        sides = ("snapshot__unreadable", "old_version__snapshot__unreadable", "supersedes__snapshot__unreadable")
        if any(Change.with_minor.values_list(*sides).get(pk=self.change.pk)):
            return True
        return not (content["provisions"] or content["links"] or is_record(self.change))


def _concerns(articles: list[str], phrases: list[str], provisions: list[Provision]) -> bool:
    if articles:
        addresses = filter(None, map(address_or_none, articles))
        provisions = [provision for address in addresses for provision in address.select(provisions)]
    if not phrases:
        return bool(provisions)
    texts = (fold(provision.text) for provision in provisions if provision.in_force)
    return any(phrase in text for text in texts for phrase in phrases)


def _changed_wording(provision: dict[str, Any]) -> list[str]:
    old, new = provision["old"] or "", provision["new"] or ""
    if provision["kind"] == Kind.ANNOTATED:
        return [segment.text for segment in redline(old, new) if segment.kind != "same"]
    return [text for text in (old, new) if text]
