"""A version's text with its citations as links.

The citations are read from the very provisions that are shown, so the spans hold for any version and any reader.
Positions are counted in visible characters, since a passage breaks long provisions into lines of its own.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from ingestion import norms
from ingestion.models import Version
from ingestion.reading.model import Provision
from ingestion.reading.structure import passages
from monitor.models.norms import DocumentNorm, Norm
from monitor.norms.admin.provisions import positions_meant
from monitor.norms.hints import Names, hints_for


class Span(NamedTuple):
    start: int
    end: int
    opening: str
    closing: str


class LinkedText:
    def __init__(self, version: Version, provisions: Sequence[Provision], cited: str = "") -> None:
        """`cited` is the path of a provision to highlight."""
        self._version, self._provisions = version, provisions
        self._starts = [0, *accumulate(_visible(each.text) if each.in_force else 0 for each in provisions)]
        pieces = passages(provisions)
        starts = accumulate((_visible(each.text) for each in pieces), initial=0)
        self._passages = {each.path: (start, each.text) for each, start in zip(pieces, starts, strict=False)}
        self._links = sorted(self._link_spans())
        self._marks = list(self._mark_spans(cited)) if cited else []

    def passage(self, path: str, words: Sequence[tuple[int, int]] = ()) -> SafeString:
        """`words` are stretches of its text to mark."""
        base, text = self._passages[path]
        end = base + _visible(text)
        marks, links = (_within(spans, base, end) for spans in (self._marks, self._links))
        places = [at for at, char in enumerate(text) if not char.isspace()] if marks or links else []
        tags = []  # where, in what order, and the tag: links lie inside marks
        for depth, spans in enumerate((marks, links), 1):
            for span in spans:
                tags.append((places[max(span.start, base) - base], depth, span.opening))
                tags.append((places[min(span.end, end) - base - 1] + 1, -depth, span.closing))
        tags += [tag for start, stop in words for tag in ((start, 3, "<mark>"), (stop, -3, "</mark>"))]
        pieces, done = [], 0
        for at, _order, tag in sorted(tags):
            pieces += [escape(text[done:at]), tag]
            done = at
        return mark_safe("".join([*pieces, escape(text[done:])]))

    def _mark_spans(self, cited: str) -> Iterator[Span]:
        positions = [at for at in positions_meant(self._provisions, cited) if self._starts[at] < self._starts[at + 1]]
        for at in positions:
            opening = '<mark id="cited">' if at == positions[0] else "<mark>"
            yield Span(self._starts[at], self._starts[at + 1], opening, "</mark>")

    def _link_spans(self) -> Iterator[Span]:
        document = self._version.document
        identity = DocumentNorm.objects.filter(document=document).first()
        hints = hints_for(self._version.snapshot, self._provisions, identity, Names())
        citations = norms.analyse(self._provisions, hints).citations
        keys = {each.norm.key for each in citations if each.norm}
        known = dict(Norm.objects.filter(key__in=keys).values_list("key", "pk"))
        inside = reverse("admin:norms_documentnorm_provision", args=[document.pk])
        outside = {key: reverse("admin:norms_norm_provision", args=[pk]) for key, pk in known.items()}
        linked_until = 0
        for each in citations:
            provision = self._provisions[each.at]
            start, end = (self._starts[each.at] + _visible(provision.text[:at]) for at in (each.start, each.end))
            if not provision.in_force or not linked_until <= start < end:
                continue
            target = (each.target or "") if each.address else ""
            if each.is_internal and target:
                url = f"{inside}?{urlencode({'version': self._version.number, 'path': target})}"
            elif not each.is_internal and each.norm and each.norm.key in outside:
                url = f"{outside[each.norm.key]}?{urlencode({'path': target})}"
            else:
                continue
            title = " — ".join(filter(None, [target, each.norm and each.norm.name]))
            linked_until = end
            yield Span(start, end, format_html('<a href="{}" title="{}">', url, title), "</a>")


def _visible(text: str) -> int:
    return len("".join(text.split()))


def _within(spans: list[Span], start: int, end: int) -> list[Span]:
    return spans[bisect_right(spans, start, key=attrgetter("end")) : bisect_left(spans, end, key=attrgetter("start"))]
