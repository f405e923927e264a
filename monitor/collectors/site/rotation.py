"""Which of a page's changed links only carry a new token, and so are no change of the page."""

from collections.abc import Sequence

from ingestion.diff.model import LinkChange
from ingestion.versions.moves import differing_parts, shape
from monitor.collectors.site.links import Listing, Scope, normalised
from monitor.collectors.site.walk import Place
from monitor.models import Job, Wait


def rotated_links(job: Job, listed: Sequence[Listing], changes: Sequence[LinkChange]) -> dict[str, str] | None:
    """The new address of each such link, or None until the files that they lead to have been read.

    No change is missed by this, since what a followed link leads to is compared on its own.
    """
    replaced = [change for change in changes if change.old and change.new]
    if not replaced:
        return {}
    scope, depth = Scope(job.connection), Place.of(job.target.hint).depth
    followed = {link.url for link in listed if not scope.rule_against(link.url, link.leads, depth)}
    variations = set(job.connection.targets.exclude(varies="").values_list("varies", flat=True).distinct())
    rotated = {}
    for change in replaced:
        parts, is_followed = differing_parts(change.old, change.new), normalised(change.new) in followed
        is_a_token = parts.startswith("?") and shape(change.old) == shape(change.new)
        if parts in variations and (is_followed or is_a_token):
            rotated[change.old] = change.new
        elif is_followed and job.waits_for < Wait.RUN:
            return None
    return rotated
