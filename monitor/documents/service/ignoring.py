"""Turning a noisy passage or link of a change into one of its source's ignore patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from ingestion.diff import Difference, compare
from ingestion.diff.summary import shorten
from ingestion.models import Change, Document, Snapshot, Version
from ingestion.reading import Block, Content, Reading, Rules, RulesError, check_rules
from ingestion.reading.erasing import Erasure, erase
from ingestion.reading.normative import is_stamp
from ingestion.versions.snapshots import read_again, reading_of
from monitor.documents.service.ignore_patterns import differ_only_in_numbers
from monitor.models import Connection
from monitor.sources.service import update_source

OTHERS_TRIED = 10
OTHERS_BYTES = 4 * 1024 * 1024
QUOTED_CHARS = 60


@dataclass(frozen=True)
class Loss:
    """A passage or a link that would no longer be read, or read in part."""

    document: Document
    old: str
    new: str = ""


@dataclass(frozen=True)
class Effect:
    """What a pattern would do, tried on the change's document and on a few others of its source."""

    remaining: Difference  # what would be left of the change if the source had had the pattern
    losses: list[Loss]
    documents_tried: int
    refusal: str


def best_pattern(change: Change, patterns: Sequence[str]) -> str:
    """The first that would be accepted, or else the first, whose refusal then tells the curator why."""
    return next((pattern for pattern in patterns if not _refusal(change, pattern)), patterns[0])


def effect_of(change: Change, pattern: str) -> Effect:
    """Read stored originals as if the source had this pattern too. Raises ValidationError."""
    rules = change.document.source.rules
    stricter = _with_pattern(rules, pattern)
    losses: list[Loss] = []

    def try_on(snapshot: Snapshot, document: Document) -> Reading:
        reading = read_again(snapshot, stricter)
        lost = compare(reading_of(snapshot, rules), reading)
        losses.extend(Loss(document, passage.old, passage.new) for passage in lost.provisions)
        losses.extend(Loss(document, f"{link.text} {link.old}".strip()) for link in lost.links if not link.new)
        return reading

    old = try_on(change.old_version.snapshot, change.document) if change.old_version else None
    new = try_on(change.snapshot, change.document) if change.snapshot else None
    others = _other_versions(change.document)
    for version in others:
        try_on(version.snapshot, version.document)
    return Effect(compare(old, new), list(dict.fromkeys(losses)), 1 + len(others), _refusal(change, pattern.strip()))


@transaction.atomic
def ignore(change: Change, pattern: str, actor: User) -> None:
    """Add the pattern to the change's source. Raises ValidationError if it matches nothing, or more than noise."""
    _with_pattern(change.document.source.rules, pattern)
    if refusal := _refusal(change, pattern.strip()):
        raise ValidationError(refusal)
    connection = Connection.objects.select_for_update(no_key=True).get(pk=change.document.source_id)
    update_source(
        connection, actor, ignore_patterns="\n".join(_with_pattern(connection.rules, pattern).ignore_patterns)
    )


def _refusal(change: Change, pattern: str) -> str:
    """Why the pattern is refused, or "". Reading never erases such text, so the pattern would only seem to work."""
    if not (change.old_version and change.snapshot):
        return _("Só se pode ignorar um trecho de um documento alterado.")
    rules = change.document.source.rules
    contents = [_content(reading_of(snapshot, rules)) for snapshot in (change.old_version.snapshot, change.snapshot)]
    try:
        old, new = (erase(content, pattern) for content in contents)
    except TimeoutError:
        return _("Esta regra é lenta demais.")
    if normative := old.normative + new.normative:
        message = _("Esta regra apagaria texto normativo, um valor ou um prazo (“%(text)s”), e isso nunca é ignorado.")
        return message % {"text": shorten(normative[0], QUOTED_CHARS)}
    if entry := next(iter(old.entries + new.entries), "") or _new_entry(contents, old, new):
        message = _("Esta regra esconderia entradas novas de uma lista (“%(text)s”), e elas nunca são ignoradas.")
        return message % {"text": shorten(entry, QUOTED_CHARS)}
    if [old.content, new.content] == contents:
        return _("Esta regra não encontra nenhum trecho neste documento.")
    return ""


def _new_entry(contents: Sequence[Content], old: Erasure, new: Erasure) -> str:
    """A new list entry that the pattern would erase, or "". Noise replaces text in place; an entry is added."""
    before, after = ([block.text for block in content.blocks] for content in contents)
    places = {place for at in old.erased for place in _neighbours(before, at)}
    erased = [at for at in new.erased if not is_stamp(after[at])]
    is_a_list = len({after[at] for at in erased}) > 1
    for at in erased:
        if is_a_list or (after[at] not in before and places.isdisjoint(_neighbours(after, at))):
            return after[at]
    was, now = (set(each.links) - set(left.content.links) for each, left in zip(contents, (old, new), strict=True))
    # A page that lists only its latest issue gives the next one a new number and a new address.
    is_next_issue = any(a.url != b.url and differ_only_in_numbers(a.text, b.text) for a in was for b in now)
    return next((link.text or link.url for link in now), "") if is_next_issue or len(now) > min(len(was), 1) else ""


def _neighbours(texts: list[str], at: int) -> set[tuple[str, str]]:
    return {("after", "".join(texts[max(at - 1, 0) : at])), ("before", "".join(texts[at + 1 : at + 2]))}


def _content(reading: Reading) -> Content:
    blocks = [Block(line, each.in_force) for each in reading.provisions for line in each.text.splitlines() if line]
    return Content(blocks, links=reading.links)


def _with_pattern(rules: Rules, pattern: str) -> Rules:
    if len(pattern.strip().splitlines()) != 1:
        raise ValidationError(_("Escreva a regra em uma única linha."))
    if pattern.strip() in rules.ignore_patterns:
        raise ValidationError(_("Esta fonte já tem esta regra."))
    stricter = replace(rules, ignore_patterns=(*rules.ignore_patterns, pattern.strip()))
    try:
        check_rules(stricter)
    except RulesError as error:
        raise ValidationError(str(error)) from None
    return stricter


def _other_versions(document: Document) -> list[Version]:
    versions = Version.objects.filter(document__source=document.source_id, in_force=True).exclude(document=document)
    chosen, room = [], OTHERS_BYTES
    for pk, size in versions.values_list("pk", "snapshot__original__size")[:OTHERS_TRIED]:
        if size <= room:
            chosen.append(pk)
            room -= size
    return list(Version.objects.filter(pk__in=chosen).select_related("snapshot", "document"))
