"""Learning which regions a site's pages share (its template), before an edit there is taken for a change of content."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q

from audit import log
from ingestion.diff import Difference
from ingestion.models import Change, Document, RegionRule, Snapshot, Source, Version
from ingestion.reading.site_template import LEAST_SIBLINGS, Markup, may_be_template, shared_regions, squeezed
from monitor.engine.ingest.minor.comparing import AsideCheck
from monitor.engine.ingest.minor.recording import learn, lock_source
from monitor.models import Connection, Run

PAGES_TRIED = 2
SIBLINGS_COMPARED = 5
LARGEST_PAGE = 600_000  # bytes
MOST_PASSAGES = 60
CHANGES_RECALLED = 20

Line = str  # a paragraph that came or went, with no spaces


def learn_templates(checks: Sequence[AsideCheck]) -> set[int]:
    """Returns the ids of the sources whose rules changed, here or in another worker, so that they are read again."""
    by_run: defaultdict[Run, list[tuple[AsideCheck, set[Line]]]] = defaultdict(list)
    for page in checks:
        if lines := _doubtful_lines(page):
            by_run[page.job.run].append((page, lines))
    changed = set()
    for run, pages in by_run.items():
        source = run.connection
        if _stored_template(source) == source.template_selector:
            _save(source, _regions(run, pages))
        if (template := _stored_template(source)) != source.template_selector:
            changed.add(source.pk)
            for page in checks:
                if page.job.run.connection_id == source.pk:
                    page.job.connection.template_selector = template
    return changed


def _doubtful_lines(page: AsideCheck) -> set[Line]:
    accepted, source = page.history.accepted, page.job.connection
    if not (page.comparer and accepted and accepted.format == page.reading.format == "html"):
        return set()
    if source.include_selector or source.connector or len(page.job.body) > LARGEST_PAGE:
        return set()
    if page.comparer.is_same_as(page.history.shown):
        return set()
    difference: Difference = page.comparer.difference_from(accepted)
    return _lines([(passage.old, passage.new) for passage in difference.provisions])


def _lines(passages: Sequence[tuple[str, str]]) -> set[Line]:
    if len(passages) > MOST_PASSAGES:
        return set()
    differing = (set(old.splitlines()) ^ set(new.splitlines()) for old, new in passages)
    return {squeezed(line) for lines in differing for line in lines if may_be_template(line)}


def _regions(run: Run, pages: Sequence[tuple[AsideCheck, set[Line]]]) -> dict[str, str]:
    """The selectors of the edited regions that belong to the template, each with a sample of its text."""
    source = run.connection
    root_id = source.targets.filter(url=source.url).values_list("document", flat=True).first()
    pages_with = Counter(line for _page, lines in pages for line in lines) + _lines_told(run)
    regions = {}
    for page, lines in sorted(pages, key=lambda page: -max(pages_with[line] for line in page[1]))[:PAGES_TRIED]:
        assert page.history.accepted is not None
        siblings = _siblings(page, root_id)
        if len(siblings) < LEAST_SIBLINGS:
            continue
        old = _markup(page.history.accepted, source)
        new = Markup(page.job.body, page.job.content_type, source.rules)
        others = {document_id: _markup(snapshot, source) for document_id, snapshot in siblings.items()}
        root = old if page.history.document.pk == root_id else others.get(root_id or 0)
        for selector in shared_regions(old, list(others.values())):
            was, now = old.text_at(selector), new.text_at(selector)
            edited = [line for line in lines if (line in was) != (line in now)]
            # Pages of one kind may have the same paragraph as real content. A region is template only if the root
            # page has it too, or if several pages made the same edit.
            is_on_the_root = root is not None and root.text_at(selector) in (was, now)
            if edited and (is_on_the_root or any(pages_with[line] > 1 for line in edited)):
                regions[selector] = old.sample_at(selector)
    return regions


def _lines_told(run: Run) -> Counter[Line]:
    """The edited lines of the changes that this sync has already recorded."""
    told = Change.objects.filter(detection__run=run, kind=Change.Kind.MODIFIED)
    short = told.filter(**{f"provisions__{MOST_PASSAGES}__isnull": True}).values_list("provisions", flat=True)
    passages = ([(each["old"], each["new"]) for each in provisions] for provisions in short[:CHANGES_RECALLED])
    return Counter(line for each in passages for line in _lines(each))


def _siblings(page: AsideCheck, root_id: int | None) -> dict[int, Snapshot]:
    """Other pages as they were when this one was captured, the root first."""
    accepted, document = page.history.accepted, page.history.document
    assert accepted is not None
    pages = Version.objects.filter(
        document__source=document.source_id, snapshot__format="html", snapshot__original__size__lte=LARGEST_PAGE
    ).exclude(Q(document=document) | Q(snapshot__fingerprint=accepted.fingerprint))
    pages = pages.select_related("snapshot").defer("snapshot__packed_reading")
    moment = accepted.captured_at
    near = [
        *pages.filter(valid_from__gte=moment).order_by("valid_from")[:SIBLINGS_COMPARED],
        *pages.filter(valid_from__lt=moment).order_by("-valid_from")[:SIBLINGS_COMPARED],
        *pages.filter(document=root_id, valid_from__lt=moment).order_by("-valid_from")[:1],
    ]
    chosen: dict[int, Snapshot] = {}
    for version in sorted(near, key=lambda version: (version.document_id != root_id, abs(version.valid_from - moment))):
        if len(chosen) < SIBLINGS_COMPARED:
            chosen.setdefault(version.document_id, version.snapshot)
    return chosen


def _markup(snapshot: Snapshot, source: Connection) -> Markup:
    return Markup(snapshot.original.data, snapshot.content_type, source.rules)


def _stored_template(source: Connection) -> str:
    return Connection.objects.values_list("template_selector", flat=True).get(pk=source.pk)


def _save(source: Connection, regions: dict[str, str]) -> None:
    if not regions:
        return
    with transaction.atomic():
        lock_source(source.pk)
        events = [event for each in regions.items() for event in learn(source.pk, RegionRule.Kind.TEMPLATE, *each)]
        if events:
            refresh_template(source.pk)
            log.append(events)


def refresh_template(source_id: int) -> None:
    """Validators need not be cleared: they are ignored once the rules differ from those stored with them."""
    learnt = RegionRule.objects.filter(source=source_id, kind=RegionRule.Kind.TEMPLATE, undone_at=None).order_by("pk")
    Source.objects.filter(pk=source_id).update(template_selector="\n".join(learnt.values_list("region", flat=True)))
    # A document that a worker holds is about to get a version, and is indexed for that.
    idle = Document.objects.filter(source=source_id).select_for_update(no_key=True, skip_locked=True)
    Document.objects.filter(pk__in=idle.values("pk")).update(indexed=False)
