"""Which of a page's changed links only carry a new token, and so are no change of the page."""

from collections.abc import Sequence

from django.db.models import Q

from ingestion.diff.model import LinkChange
from ingestion.versions.moves import differing_parts, has_random_part, own_name, random_parts, shape
from monitor.collectors.protocol import Predecessor, RotatedLinks
from monitor.collectors.site.links import Listing, Scope, normalised
from monitor.collectors.site.walk import Place
from monitor.models import Job, Wait


def rotated_links(
    job: Job, listed: Sequence[Listing], predecessor: Predecessor | None, changes: Sequence[LinkChange]
) -> RotatedLinks | None:
    """The new address of each such link, or None until the files that they lead to have been read.

    No change is missed by this, since what a followed link leads to is compared on its own.
    """
    replaced = [change for change in changes if change.old and change.new]
    if not replaced:
        return RotatedLinks({})
    scope, depth = Scope(job.connection), Place.of(job.target.hint).depth
    followed = {link.url for link in listed if not scope.rule_against(link.url, link.leads, depth)}
    variations = known_variations(job) | ({predecessor.varies} if predecessor and predecessor.varies else set())
    varying_parts = {part for variation in variations | _own_moves(job, predecessor) for part in variation.split()}
    rotated, unproven = {}, {}
    for change in replaced:
        parts, is_followed = differing_parts(change.old, change.new), normalised(change.new) in followed
        is_a_token = parts.startswith("?") and shape(change.old) == shape(change.new)
        # The stored page may be several moves old, and each move was learnt on its own.
        has_moved = is_followed and own_name(change.old) == own_name(change.new) != ""
        if (parts in variations and (is_followed or is_a_token)) or (has_moved and set(parts.split()) <= varying_parts):
            rotated[change.old] = change.new
        elif is_followed and job.waits_for < Wait.RUN:
            return None
        elif is_followed and _may_be_a_token(change.old, change.new):
            unproven[change.old] = change.new
    unread = _still_to_be_read(job, unproven)
    return RotatedLinks(rotated | unread, is_provisional=bool(unread))


def known_variations(job: Job) -> set[str]:
    return set(job.connection.targets.exclude(varies="").values_list("varies", flat=True).distinct())


def _own_moves(job: Job, predecessor: Predecessor | None) -> set[str]:
    """Where the page's address differs from its former ones. Its links may have moved in the same way."""
    former = list(job.connection.targets.filter(replaced_by=job.target).only("url", "hint", "connection"))
    former += [predecessor.target] if predecessor else []
    return {differing_parts(target.address, job.target.address) for target in former}


def _may_be_a_token(old: str, new: str) -> bool:
    """Whether a random part has changed, alone or along with the folder or host of a file that keeps its name."""
    if shape(old) == shape(new):
        return bool(random_parts(new) & set(differing_parts(old, new).split()))
    return own_name(old) == own_name(new) != "" and has_random_part(old) and has_random_part(new)


def _still_to_be_read(job: Job, links: dict[str, str]) -> dict[str, str]:
    """The links that the page limit or a failure kept from being read. They keep the source unclean meanwhile."""
    targets = job.connection.targets.filter(url__in=[normalised(new) for new in links.values()])
    settled = set(targets.filter(Q(worked=True) | Q(dead=True) | Q(waiver__isnull=False)).values_list("url", flat=True))
    return {old: new for old, new in links.items() if normalised(new) not in settled}
