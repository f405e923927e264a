"""Turning a noisy passage of a change into one of its source's ignore patterns."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from ingestion.diff import Difference, ProvisionChange, compare, redline
from ingestion.models import Change, Document, Snapshot, Version
from ingestion.reading import Reading, Rules, RulesError, check_rules
from ingestion.snapshots import read_again, reading_of
from monitor.models import Connection
from monitor.sources import update_source

OTHERS_TRIED = 10
OTHERS_BYTES = 4 * 1024 * 1024
GAP_SLACK = 30  # characters more than were seen
LEAST_LETTERS = 4  # with fewer in common, a pattern with gaps would match unrelated text

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


@dataclass(frozen=True)
class Erasure:
    document: Document
    passage: ProvisionChange


@dataclass(frozen=True)
class Effect:
    """What a pattern would do, tried on the change's document and on a few others of its source."""

    remaining: Difference  # the change, had the pattern been there
    erasures: list[Erasure]
    documents_tried: int

    @property
    def refusal(self) -> str:
        if article := next((erasure.passage.path for erasure in self.erasures if erasure.passage.article), None):
            return _("Esta regra apagaria texto de um dispositivo (%(path)s). Restrinja-a.") % {"path": article}
        return "" if self.erasures else _("Esta regra não encontra nenhum trecho nos documentos testados.")


def suggest_pattern(old: str, new: str) -> str:
    """Match the whole paragraph, with any number in place of a number and a gap where its words differ."""
    old_lines, new_lines = old.splitlines(), new.splitlines()
    old = next((line for line in old_lines if line not in new_lines), "")
    new = next((line for line in new_lines if line not in old_lines), "")
    shapes = list(dict.fromkeys(_shape(text) for text in (old, new) if text))
    if len(shapes) == 1:
        return f"^{shapes[0]}$"
    segments = redline(_NUMBER.sub("0", old), _NUMBER.sub("0", new))
    if sum(letter.isalpha() for kind, text in segments if kind == "same" for letter in text) < LEAST_LETTERS:
        return f"^(?:{'|'.join(shapes)})$"
    pieces = []
    for same, run in groupby(segments, key=lambda segment: segment.kind == "same"):
        text = "".join(segment.text for segment in run)
        pieces.append(_shape(text.strip()) if same else f".{{0,{len(text) + GAP_SLACK}}}")
    return f"^{''.join(pieces)}$"


def effect_of(change: Change, pattern: str) -> Effect:
    """Read stored originals as if the source had this pattern too. Raises ValidationError."""
    rules = change.document.source.rules
    stricter = _with_pattern(rules, pattern)
    erasures: dict[tuple[int, str], Erasure] = {}

    def try_on(snapshot: Snapshot, document: Document) -> Reading:
        reading = read_again(snapshot, stricter)
        for passage in compare(reading_of(snapshot, rules), reading).provisions:
            erasures.setdefault((document.pk, passage.old), Erasure(document, passage))
        return reading

    old = try_on(change.old_version.snapshot, change.document) if change.old_version else None
    new = try_on(change.snapshot, change.document) if change.snapshot else None
    others = _other_versions(change.document)
    for version in others:
        try_on(version.snapshot, version.document)
    return Effect(compare(old, new), list(erasures.values()), 1 + len(others))


def ignore(change: Change, pattern: str, actor: User) -> None:
    """Add the pattern to the change's source, unless it is idle or touches an article. Raises ValidationError."""
    if refusal := effect_of(change, pattern).refusal:
        raise ValidationError(refusal)
    with transaction.atomic():
        connection = Connection.objects.select_for_update(no_key=True).get(pk=change.document.source_id)
        patterns = _with_pattern(connection.rules, pattern).ignore_patterns
        update_source(connection, actor, ignore_patterns="\n".join(patterns))


def _shape(text: str) -> str:
    return r"\d[\d.,]*".join(re.escape(piece).replace(r"\ ", " ") for piece in _NUMBER.split(text))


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
