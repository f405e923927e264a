"""What a site lists now: a walk from its root over the links that its pages were last seen to hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

from django.db.models import F

from ingestion.reading.addresses import lasting_address, unsigned
from ingestion.reading.wording import names_document
from ingestion.versions.moves import ORIGIN, differing_parts, has_random_part, own_name, random_parts, shape
from monitor.collectors.site.links import BASELINE, SAME_LEVEL, Leads, Listing, Rule, Scope, list_page_after
from monitor.models import Connection, Target
from monitor.models.work import ADDRESS


class Place(NamedTuple):
    """Where a link is listed, or last was. It is kept in the hint of the link's target."""

    leads: Leads = Leads.PAGE
    depth: int = 1
    page: int | None = None  # the target that lists it
    list_page: int = 1
    label: str = ""  # empty unless it is the only link on its page with those words

    @classmethod
    def of(cls, hint: dict[str, Any]) -> "Place":
        return cls(*hint.get(PLACE, ()))


PLACE = "place"
ROOT = Place(depth=0)


class TargetRow(NamedTuple):
    """The columns of a target that planning needs."""

    pk: int
    url: str
    hint: dict[str, Any]
    baseline: bool
    last_run_id: int
    document_id: int | None
    document_is_listed: bool | None
    document_part_of: int | None
    old_revision_id: int | None
    final_url: str
    parts: list[Any] | None
    varies: str
    worked: bool
    drifted: bool
    dead: bool
    problem: str
    problem_since: datetime | None
    failed_at: datetime | None
    waived_at: datetime | None

    @property
    def address(self) -> str:
        return str(self.hint.get(ADDRESS, self.url))

    @property
    def place(self) -> Place:
        return Place.of(self.hint)


@dataclass(eq=False, slots=True)
class Entry:
    """One link of a source, listed or not. It has no target until a run has met it."""

    address: str
    place: Place
    known: TargetRow | None
    listed: bool = True
    since: int = BASELINE
    parent: "Entry | None" = None

    @property
    def url(self) -> str:
        """The URL of its target, which stays the first that the link had, whatever its token is now."""
        return self.known.url if self.known else self.address

    @property
    def hint(self) -> dict[str, Any]:
        return {PLACE: list(self.place)} | ({ADDRESS: self.address} if self.address != self.url else {})


class Walk:
    """With `whole`, it also opens the pages at the last level, to find every link that is left out."""

    def __init__(self, connection: Connection, *, whole: bool = False) -> None:
        self.scope, self._connection, self._whole = Scope(connection), connection, whole
        self._targets = Target.objects.filter(connection=connection, replaced_by=None)
        rows = self._targets.annotate(
            document_is_listed=F("document__listed"),
            document_part_of=F("document__part_of"),
            waived_at=F("waiver__created_at"),
        )
        self.known = list(starmap(TargetRow, rows.order_by("pk").values_list(*TargetRow._fields)))
        self._by_address = {known.url: known for known in self.known} | {known.address: known for known in self.known}
        self.variations = {known.varies for known in self.known if known.varies}
        self.left_out: dict[str, tuple[Rule, Entry]] = {}  # with the page that lists it
        self._taken: set[int] = set()
        self._met = {connection.url}
        self._first_with_a_token: dict[object, Entry] = {}
        self.root = Entry(connection.url, ROOT, self._take(self._by_address.get(connection.url)))
        self.listed = [self.root]
        self._walk([self.root])
        self.unlisted = [
            Entry(known.address, known.place, known, listed=False)
            for known in self.known
            if known.pk not in self._taken
        ]

    def links_never_met(self, pages: Sequence[Entry]) -> list[Entry]:
        """The links with no target yet on these pages, which are no longer listed themselves."""
        entries = (entry for page, links in self._links_of(pages) for entry in self._entries(page, links))
        found = {entry.address: replace(entry, listed=False) for entry in entries if not entry.known}
        replaced = Target.objects.filter(connection=self._connection, url__in=found) if found else ()
        return [found[address] for address in sorted(found.keys() - {target.url for target in replaced})]

    def is_rotation(self, old: str, new: str) -> bool:
        """Whether two addresses differ only in parts that this source is known to use as tokens."""
        parts = differing_parts(old, new)
        return parts in self.variations and (shape(old) == shape(new) or own_name(old) == own_name(new) != "")

    def has_a_token(self, address: str) -> bool:
        """Whether it is random in a part that this source is known to use as a token."""
        return bool(self._token_parts) and not self._token_parts.isdisjoint(random_parts(address))

    def _walk(self, level: list[Entry]) -> None:
        while level:
            below: list[Entry] = []
            while level:
                pages, level = level, []
                for page, links in self._links_of(pages):
                    for entry in self._entries(page, links):
                        self.listed.append(entry)
                        (level if entry.place.depth == page.place.depth else below).append(entry)
            level = below

    def _links_of(self, pages: Sequence[Entry]) -> Iterator[tuple[Entry, list[Listing]]]:
        standing = [(page, page.known) for page in pages if page.known and not page.known.dead]
        opened = [known.pk for page, known in standing if self._whole or self.scope.opens(page.place.depth)]
        links = dict(self._targets.filter(pk__in=opened).values_list("pk", "links")) if opened else {}
        for page, known in standing:
            if rows := [*(links.get(known.pk) or ()), *(known.parts or ())]:
                yield page, list(starmap(Listing, rows))

    def _entries(self, page: Entry, links: list[Listing]) -> list[Entry]:
        labels = Counter(link.label for link in links)
        entries = []
        for link in links:
            if link.url in self._met:
                continue
            place = _place_of(link, page, is_label_unique=labels[link.label] == 1)
            known = self._by_address.get(link.url)
            if place.leads == Leads.PAGE_ELSEWHERE and (known or link.url in self._landing_places):
                place = place._replace(leads=Leads.PAGE)  # a document of this source that moved there
            if rule := self.scope.rule_against(link.url, place.leads, page.place.depth, place.list_page):
                self.left_out.setdefault(link.url, (rule, page))
                continue
            self._met.add(link.url)
            entry = Entry(link.url, place, known, since=link.since, parent=page)
            if not (known and known.pk in self._taken) and not self._is_repeated(entry, link.label):
                self._take(known)
                entries.append(entry)
        if self._by_address and (unknown := [entry for entry in entries if not entry.known]):
            self._recognise(unknown)
        return entries

    def _is_repeated(self, entry: Entry, label: str) -> bool:
        """A file linked twice under two tokens is one link. The page that was read last has the good token."""
        address = entry.address
        key: object
        if unsigned(address) != address:
            key = lasting_address(address)
        elif lasting_address(address) != address and names_document(label):
            key = lasting_address(address), label
        elif self.has_a_token(address) and (name := self.name_in_its_list(address, entry.place)):
            key = name, shape(address)
            # A random part may choose the file. It is taken for a token only while one of the pages is out of date.
            if (first := self._first_with_a_token.get(key)) and _last_read(first.parent) == _last_read(entry.parent):
                return False
        else:
            return False
        first = self._first_with_a_token.setdefault(key, entry)
        # If each already has a document, they were found to be different, so both stay.
        if first is entry or (entry.known and first.known and entry.known.document_id and first.known.document_id):
            return False
        if _last_read(entry.parent) > _last_read(first.parent):
            first.address, first.place, first.parent = address, entry.place, entry.parent
        first.known = first.known or self._take(entry.known)
        return True

    def _recognise(self, entries: list[Entry]) -> None:
        """Match each new address to the target of the same link under an earlier token, if only one fits."""
        for key_of in (_by_lasting_address, self.name_in_its_list) if self.variations else (_by_lasting_address,):
            keys = {entry: key for entry in entries if not entry.known and (key := key_of(entry.address, entry.place))}
            counts = Counter(keys.values())
            for entry, key in keys.items():
                former = [known for known in self._former[key] if known.pk not in self._taken]
                if key_of is not _by_lasting_address:
                    former = [known for known in former if self._only_rotated(known.address, entry.address)]
                former = [known for known in former if known.document_id] or former[-1:]
                if counts[key] == len(former) == 1:
                    entry.known = self._take(former[0])

    def _only_rotated(self, old: str, new: str) -> bool:
        """Whether only a token changed. A real move gets a new target, so that its checks name the new address."""
        parts = differing_parts(old, new)
        return self.is_rotation(old, new) and ORIGIN not in parts and (parts.startswith("?") or has_random_part(new))

    def name_in_its_list(self, address: str, place: Place) -> object:
        """A link's label or file name tells it apart within one list, whichever of the list's pages it is on."""
        page = place.page
        while (known := self._by_id.get(page or 0)) and known.place.leads == Leads.LIST_PAGE:
            if (page := known.place.page or 0) >= known.pk:
                break  # pages may list each other, and this one was not found through an earlier one
        name = place.label or own_name(address)
        return (name, page) if name else None

    @cached_property
    def _token_parts(self) -> set[str]:
        """A move changes parts of an address too, but not the random ones."""
        varying = (known for known in self.known if known.varies)
        return {part for known in varying for part in random_parts(known.address) if part in known.varies.split()}

    @cached_property
    def _by_id(self) -> dict[int, TargetRow]:
        return {known.pk: known for known in self.known}

    @cached_property
    def _former(self) -> defaultdict[object, list[TargetRow]]:
        former = defaultdict(list)
        for known in self.known:
            for key_of in (_by_lasting_address, self.name_in_its_list):
                former[key_of(known.address, known.place)].append(known)
        return former

    @cached_property
    def _landing_places(self) -> set[str]:
        return {known.final_url for known in self.known if known.document_id and not known.problem}

    def _take(self, known: TargetRow | None) -> TargetRow | None:
        if known:
            self._taken.add(known.pk)
        return known


def with_targets(entries: Iterable[Entry]) -> Iterator[tuple[Entry, TargetRow]]:
    return ((entry, entry.known) for entry in entries if entry.known)


def _last_read(page: Entry | None) -> int:
    return page.known.last_run_id if page and page.known and not page.known.problem else 0


def _place_of(link: Listing, page: Entry, *, is_label_unique: bool) -> Place:
    assert page.known
    list_page = page.place.list_page
    if link.leads == Leads.LIST_PAGE:
        list_page = list_page_after(list_page if page.place.leads == Leads.LIST_PAGE else 1, link.label)
    depth = page.place.depth + (link.leads not in SAME_LEVEL)
    return Place(link.leads, depth, page.known.pk, list_page, link.label if is_label_unique else "")


def _by_lasting_address(address: str, place: Place) -> object:
    """A link's key without its token. Only a signature is surely one: otherwise the label and page must match too."""
    lasting = lasting_address(address)
    if lasting == address:
        return None
    if unsigned(address) != address:
        return lasting
    return lasting, place.label, None if names_document(place.label) else place.page
