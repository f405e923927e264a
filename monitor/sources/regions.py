"""What a curator does with a region of a source's pages: make it content, ignore it, or undo a rule."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from ingestion.diff.summary import shorten
from ingestion.models import Change, RegionRule, Source
from ingestion.reading.model import ORDER_OPENING, STRUCK_REGION
from ingestion.versions.snapshots import read_again
from monitor.engine.ingest.minor.site_template import refresh_template
from monitor.models import Connection
from monitor.sources.service import update_source

_SEPARATOR = ", "


def make_content(change: Change, region: str, actor: User) -> RegionRule:
    """From now on an edit there makes a version and an alert. Raises ValidationError."""
    sample = _sample(change, region)
    _check_is_readable(change, region)
    with transaction.atomic():
        source = _locked(change.document.source_id)
        if region not in (chosen := _chosen_regions(source)):
            update_source(source, actor, content_selector=_SEPARATOR.join([*chosen, region]))
        return _put(source, RegionRule.Kind.CONTENT, region, sample, actor, "SOURCE.REGION_MADE_CONTENT")


@transaction.atomic
def ignore_region(change: Change, region: str, actor: User) -> RegionRule:
    """Record no more minor changes from the region. How pages are read stays the same, so no content is hidden."""
    sample = _sample(change, region)
    source = _locked(change.document.source_id)
    if region in _chosen_regions(source):
        raise ValidationError(_("Esta região agora é lida como conteúdo. Desfaça isso antes, na página da fonte."))
    return _put(source, RegionRule.Kind.IGNORED, region, sample, actor, "SOURCE.REGION_IGNORED")


@transaction.atomic
def undo(rule: RegionRule, actor: User) -> None:
    """Undo a rule. One that DATTA learnt is not learnt again. Undoing twice does nothing."""
    source = _locked(rule.source_id)
    if not RegionRule.objects.filter(pk=rule.pk, undone_at=None).update(undone_at=timezone.now()):
        return
    rule.refresh_from_db()
    if rule.kind == RegionRule.Kind.CONTENT:
        left = [region for region in _chosen_regions(source) if region != rule.region]
        update_source(source, actor, content_selector=_SEPARATOR.join(left))
    elif rule.kind == RegionRule.Kind.TEMPLATE:
        refresh_template(source.pk)
    log.record("SOURCE.REGION_RULE_UNDONE", actor, source.pk, treatment=rule.kind, region=rule.region)


def rules_in_effect(source: Source) -> list[RegionRule]:
    """Leaves out the rules whose region a curator has since removed from the source's selector."""
    chosen = _chosen_regions(source)
    rules = RegionRule.objects.filter(source=source.pk, undone_at=None).select_related("created_by")
    return [rule for rule in rules if (rule.region in chosen) == (rule.kind == RegionRule.Kind.CONTENT)]


def _sample(change: Change, region: str) -> str:
    for entry in change.aside:
        if entry["region"] == region:
            return shorten(entry["new"] or entry["old"])
    raise ValidationError({"region": _("Esta mudança não tem trecho nesta região.")})


def _check_is_readable(change: Change, region: str) -> None:
    """Refuse a list's order and struck wording, which are never content in any region."""
    assert change.snapshot is not None
    reading = read_again(change.snapshot, replace(change.document.source.rules, content_selector=region))
    still_aside = {block.text for block in reading.aside if block.region == region}
    texts = [entry["new"] for entry in change.aside if entry["region"] == region]
    if region in ("", STRUCK_REGION) or all(text in still_aside or text.startswith(ORDER_OPENING) for text in texts):
        raise ValidationError(_("O que mudou nesta região não pode ser lido como conteúdo."))


def _locked(source_id: int) -> Connection:
    return Connection.objects.select_for_update(no_key=True).get(pk=source_id)


def _chosen_regions(source: Source) -> list[str]:
    return [region.strip() for region in source.content_selector.split(_SEPARATOR) if region.strip()]


def _put(source: Connection, kind: str, region: str, sample: str, actor: User, action: str) -> RegionRule:
    values = {"sample": sample, "created_at": timezone.now(), "created_by": actor, "undone_at": None}
    rule, _created = RegionRule.objects.update_or_create(values, source_id=source.pk, kind=kind, region=region)
    log.record(action, actor, source.pk, region=region)
    return rule
