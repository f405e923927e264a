"""What a batch of changes means for the followers of norms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from django.db.models import Q

from ingestion.diff import Kind
from ingestion.models import Change
from ingestion.norms.citations import article_of
from ingestion.reading.structure import Address, address_of
from monitor.alerts.error_isolation import contained
from monitor.alerts.norms import held
from monitor.alerts.norms.following import (
    AmendedProvision,
    followed_addresses,
    follows_document,
    follows_norm,
    has_keyword,
    is_inside,
)
from monitor.alerts.norms.held import Held, HeldTexts
from monitor.alerts.norms.reasons import Reasons
from monitor.models.alerts import NormFollowUp, Subscription
from monitor.models.norms import Amendment, Bill, Citation


class NormNews:
    """Reads what the pass found in these changes with a few queries, however many they are."""

    def __init__(self, changes: Sequence[Change], subscriptions: Sequence[Subscription]) -> None:
        self._subscriptions = subscriptions
        self._amendments: defaultdict[int | None, list[Amendment]] = defaultdict(list)
        self._bills: defaultdict[int | None, list[Bill]] = defaultdict(list)
        ids = [change.pk for change in changes]
        amendments = Amendment.objects.filter(announced_by__in=ids).select_related("norm")
        for amendment in amendments:
            self._amendments[amendment.announced_by_id].append(amendment)
        bills = Bill.objects.filter(announced_by__in=ids)
        for bill in bills:
            self._bills[bill.announced_by_id].append(bill)
        self._origins = held.by_id({change.document_id for change in changes})
        self._documents = held.by_norm({each.norm_id for each in amendments} | {each.norm_id for each in bills})
        self._former_norms = set(NormFollowUp.objects.filter(change__in=ids).values_list("change", "former_norm"))
        self._asking_impact = [each for each in subscriptions if each.impact]

    def is_of_its_norm(self, subscription: Subscription, change: Change) -> bool:
        is_now = subscription.norm_id in (None, self._origins[change.document_id].norm_id)
        return is_now or (change.pk, subscription.norm_id) in self._former_norms

    def followers(self, change: Change) -> Iterator[tuple[Subscription, Reasons]]:
        """A subscription comes once for each kind of reason."""
        if change.minor:
            return
        origin, texts = self._origins[change.document_id], HeldTexts(change.detected_at)
        amended = [AmendedProvision(each, texts) for each in self._amendments[change.pk]]
        yield from self._of_amendments(amended, origin)
        yield from self._of_bills(self._bills[change.pk], origin)
        if self._asking_impact:
            with contained(f"Finding the impact of change {change.pk}"):
                yield from Impact(change, origin, amended).followers(self._asking_impact)

    def _of_amendments(self, amended: list[AmendedProvision], origin: Held) -> Iterator[tuple[Subscription, Reasons]]:
        norms = {each.amendment.norm_id: self._documents[each.amendment.norm_id] for each in amended}
        for subscription in self._subscriptions if amended else ():
            followed = {pk for pk, documents in norms.items() if follows_norm(subscription, pk, documents, origin)}
            if not (subscription.changes and followed):
                continue
            concerned = [each for each in amended if each.amendment.norm_id in followed]
            with contained(f"Filtering the amendments of document {origin.pk}"):  # what cannot be judged passes
                concerned = [each for each in concerned if each.passes(subscription)]
            if concerned:
                documents = [each.pk for pk in followed for each in norms[pk] if follows_document(subscription, each)]
                ids = frozenset(each.amendment.pk for each in concerned)
                yield subscription, Reasons(amendments=ids, documents=frozenset(documents))

    def _of_bills(self, bills: list[Bill], origin: Held) -> Iterator[tuple[Subscription, Reasons]]:
        for bill in bills:
            for subscription in self._subscriptions:
                if (
                    subscription.bills
                    and follows_norm(subscription, bill.norm_id, self._documents[bill.norm_id], origin)
                    and has_keyword(subscription, bill.ementa, bill.designation)
                ):
                    yield subscription, Reasons(bills=frozenset([bill.pk]))


class Impact:
    """The provisions that cite what a change alters: in its own text, or in the norms that it amends."""

    def __init__(self, change: Change, origin: Held, amended: Sequence[AmendedProvision]) -> None:
        self._change, self._origin, self._amended = change, origin, amended

    def followers(self, subscriptions: Sequence[Subscription]) -> Iterator[tuple[Subscription, Reasons]]:
        citations = self._citations()
        documents = held.by_id(citations.keys()) if citations else {}
        for subscription in subscriptions:
            addresses = list(followed_addresses(subscription))
            citing = frozenset(
                (pk, citation.path, _cited_name(citation))
                for pk, document in documents.items()
                if follows_document(subscription, document)
                for citation, texts in citations[pk]
                if (not addresses or any(address.covers(citation.path) for address in addresses))
                and has_keyword(subscription, *texts)
            )
            if citing:
                yield subscription, Reasons(citing=citing)

    def _citations(self) -> dict[int, list[tuple[Citation, list[str]]]]:
        """By document, each with the changed wordings that it points at."""
        wanted = Q(pk__in=[])
        for norm_id, articles in self._changed_articles().items():
            wanted |= Q(norm=norm_id) & (Q() if None in articles else Q(article__in=[*articles, ""]))
        # An act cites all that it amends, and a law says "esta Lei" everywhere.
        candidates = Citation.objects.filter(wanted).exclude(is_internal=True, target="")
        candidates = candidates.exclude(document=self._origin.pk, is_internal=False)
        found, known = defaultdict(list), dict[tuple[int | None, str], list[str]]()
        for citation in candidates.select_related("norm").iterator():
            place = citation.norm_id, citation.target
            if place not in known:
                known[place] = list(self._wordings_at(citation))
            if known[place]:
                found[citation.document_id].append((citation, known[place]))
        return found

    def _changed_articles(self) -> dict[int, set[str | None]]:
        """By norm. None stands for a change that may reach any article."""
        articles: defaultdict[int, set[str | None]] = defaultdict(set)
        for each in self._amended:
            amendment = each.amendment
            is_one_article = amendment.article and not (amendment.runs_on or amendment.new_target)
            articles[amendment.norm_id].add(amendment.article if is_one_article else None)
        if self._origin.norm_id:
            for path, _kind, _text in self._own_provisions:
                articles[self._origin.norm_id].add(article_of(address_of(path)) or "")
        return articles

    def _wordings_at(self, citation: Citation) -> Iterator[str]:
        address = citation.address
        for each in self._amended:
            if each.amendment.norm_id == citation.norm_id and (not address or each.touches(address)):
                yield each.amendment.text
        if citation.norm_id == self._origin.norm_id:
            yield from (text for path, kind, text in self._own_provisions if _reaches(path, kind, address))

    @cached_property
    def _own_provisions(self) -> list[tuple[str, str, str]]:
        """The path, kind and wordings of each that changed. A new document or an editor's note changes no law."""
        if self._change.as_told.kind != Change.Kind.MODIFIED:
            return []
        return [
            (path, each["kind"], f"{each['old'] or ''}\n{each['new'] or ''}")
            for each in self._change.told_rows.values_list("provisions", flat=True).get()
            for path in filter(None, (each["path"], each.get("old_path")))
            if each["kind"] != Kind.ANNOTATED
        ]


def _reaches(path: str, kind: str, cited: Address) -> bool:
    if not cited:
        return bool(address_of(path))  # and not the publisher's own text around the law
    return cited.covers(path) or (kind in (Kind.REVOKED, Kind.REMOVED) and is_inside(cited, path))


def _cited_name(citation: Citation) -> str:
    return ", ".join(filter(None, [citation.norm.name if citation.norm else "", citation.target]))
