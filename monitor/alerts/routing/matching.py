"""Whether a change passes a subscription's filters, and which of its provisions do."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Q

from ingestion.diff import Kind, redline
from ingestion.legislative.bills import bill_voted_in
from ingestion.models import Change
from ingestion.reading.model import Provision
from ingestion.reading.structure import Address, address_of, address_or_none, article_path, passages
from ingestion.search.expression import Either, Node
from ingestion.search.query import Query
from ingestion.search.words import spaced
from ingestion.versions.snapshots import reading_of
from monitor.alerts.error_isolation import contained
from monitor.alerts.routing.snapshot_facts import SnapshotFacts
from monitor.alerts.routing.terms import Terms, terms_of
from monitor.models.alerts import Subscription

# Positions in `Change.provisions`; None stands for the whole change.
Matches = set[int] | None

# A change that may be a block page raises an incident instead of an alert, until a curator approves it.
NEWS = Q(doubt="") | Q(status=Change.Status.APPLIED)


def is_news(change: Change) -> bool:
    return not change.doubt or change.status == Change.Status.APPLIED


def is_record(change: Change) -> bool:
    return change.document.key.startswith("record:")


def union(one: Matches, other: Matches) -> Matches:
    return None if one is None or other is None else one | other


class Stretch(NamedTuple):
    """What changed in one article or section, on one side of the change, cut as the search would cut it."""

    words: str
    paths: list[str]
    positions: list[int]


class ChangedText:
    """One change, read at most once however many subscriptions ask."""

    def __init__(self, change: Change, facts: SnapshotFacts | None = None) -> None:
        self.change, self.facts = change, facts or SnapshotFacts([change])
        self._by_keyword: dict[Node, list[int]] = {}

    def matches(self, subscription: Subscription) -> tuple[bool, Matches]:
        """Whether it passes the filters, and where. If filtering fails it passes whole, so that no alert is lost."""
        if subscription.articles or terms_of(subscription):
            with contained(f"Filtering change {self.change.pk}"):
                return self._filtered(subscription)
        return True, None

    def _filtered(self, subscription: Subscription) -> tuple[bool, Matches]:
        terms = terms_of(subscription)
        wanted = [self._positions_of_articles(subscription.articles)] if subscription.articles else []
        wanted += [self._positions_of_keywords(terms.keywords)] if terms.keywords else []
        wanted += [self._positions_of_query(terms.query)] if terms.query else []
        found = set.intersection(*wanted)
        if not subscription.articles and self._is_about(terms):
            return True, None if is_record(self.change) else found
        if self._revoked_text and self._revocation_concerns(subscription.articles, terms):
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

    def _positions_of_keywords(self, keywords: Either) -> set[int]:
        """Most changes lack a phrase altogether, and then no provision is searched for it."""
        possible = [each for each in keywords.members if each.may_match_part(self._all_words)]
        return {at for each in possible for at in self._positions_of_keyword(each)}

    def _positions_of_keyword(self, keyword: Node) -> list[int]:
        if keyword not in self._by_keyword:  # subscriptions share keywords
            found = (at for at, texts in enumerate(self._texts) if any(map(keyword.matches, texts)))
            self._by_keyword[keyword] = list(found)
        return self._by_keyword[keyword]

    def _positions_of_query(self, query: Query) -> set[int]:
        """In each stretch that it finds, the provisions that hold one of its words, or else all that it names."""
        document = self.change.document_id
        if not (query.addresses or document in query.documents or query.literal.may_match_part(self._all_words)):
            return set()
        found: set[int] = set()
        for words, paths, positions in self._stretches:
            if query.finds(words, document, paths):
                named = [at for at, path in zip(positions, paths, strict=True) if query.is_about(path)]
                worded = (at for at in positions for term in query.wanted if any(map(term.matches, self._texts[at])))
                found |= set(named) or set(worded) or set(positions)
        return found

    def _is_about(self, terms: Terms) -> bool:
        """The search also finds a document by its title, which is news when the document is."""
        if terms.found_among(self._about):
            return True
        is_new = self.change.kind == Change.Kind.NEW
        return is_new and not terms.keywords and terms.found_in(self.change.document.title)

    def _revocation_concerns(self, articles: list[str], terms: Terms) -> bool:
        provisions = self._revoked_text
        if articles:
            addresses = filter(None, map(address_or_none, articles))
            provisions = [provision for address in addresses for provision in address.select(provisions)]
        if not terms:
            return bool(provisions)
        document = self.change.document_id
        return any(terms.found_in(each.text, document=document, paths=[each.path]) for each in passages(provisions))

    @cached_property
    def _by_number(self) -> dict[str, list[tuple[int, str]]]:
        """Each provision's position and path, and the path that it was renumbered from, by article or top item."""
        rows = defaultdict(list)
        for position, provision in enumerate(self.content["provisions"]):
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
        causes = self.facts.revocation_causes(self.change)
        is_from_version = self.change.as_told is self.change and not self.change.withdrawal
        now, before = causes.new, causes.old if is_from_version else causes.superseded
        return self._provisions if None not in (now, before) and bool(now) != bool(before) else []

    @cached_property
    def _all_words(self) -> str:
        """Each side runs on from one provision to the next, as a phrase may."""
        return "".join(stretch.words for stretch in self._stretches)

    @cached_property
    def _stretches(self) -> list[Stretch]:
        sides: defaultdict[tuple[int, str], list[tuple[int, Provision]]] = defaultdict(list)
        for position, provision in enumerate(self.content["provisions"]):
            for side, text in enumerate(_changed_wording(provision)):
                path = (side == 0 and provision.get("old_path")) or provision["path"]
                unit = article_path(path) if provision["article"] else path
                if text:
                    sides[side, unit].append((position, Provision(path, provision["article"], text)))
        return [stretch for changed in sides.values() for stretch in _cut(changed)]

    @cached_property
    def content(self) -> Any:
        # Not kept on the change, which outlives this object.
        return self.change.told_rows.values("provisions", "links").get()

    @cached_property
    def _texts(self) -> list[list[str]]:
        return [list(map(spaced, _changed_wording(provision))) for provision in self.content["provisions"]]

    @cached_property
    def _about(self) -> list[str]:
        """Other text that terms match: a bill's number and subject, or the labels of a page's changed links."""
        if is_record(self.change):
            document = self.change.document
            return [" | ".join(map(spaced, [document.title, self.change.as_told.summary, bill_voted_in(document)]))]
        return [spaced(link["text"]) for link in self.content["links"]]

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
        content = self.content
        if any(self.facts.unreadable(self.change)):
            return True
        return not (content["provisions"] or content["links"] or is_record(self.change))


def _cut(changed: list[tuple[int, Provision]]) -> Iterable[Stretch]:
    pieces = passages(provision for _position, provision in changed)
    for piece in pieces:
        own = [(at, each) for at, each in changed if len(pieces) == 1 or each.text in piece.text] or changed
        yield Stretch(spaced(piece.text), [each.path for _at, each in own], [at for at, _each in own])


def _changed_wording(provision: dict[str, Any]) -> list[str]:
    """The old and the new wording or, if only a note changed, what was taken out and put in."""
    old, new = provision["old"] or "", provision["new"] or ""
    if provision["kind"] == Kind.ANNOTATED:
        return [segment.text for segment in redline(old, new) if segment.kind != "same"]
    return [old, new]
