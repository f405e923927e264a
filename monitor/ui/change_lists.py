"""Which changes a page lists, without the columns that it does not show."""

from django.db.models import OuterRef, Q, QuerySet

from ingestion.models import Change, Version

# A change needs review while it is pending, or once applied until someone marks it as reviewed.
TO_REVIEW = Q(status=Change.Status.PENDING) | Q(status=Change.Status.APPLIED, baseline=False, reviewed_at=None)
CURRENT_VERSION = Version.objects.filter(document=OuterRef("pk"), in_force=True).order_by()  # of the outer document


def listed_changes() -> QuerySet[Change]:
    return Change.objects.select_related("document__source").defer("provisions", "links")


def listed_versions() -> QuerySet[Version]:
    versions = Version.objects.select_related("document__source", "snapshot__original")
    return versions.defer("snapshot__packed_reading", "snapshot__original__packed")
