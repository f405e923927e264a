"""Which changes a page lists, without the columns that it does not show."""

from django.db.models import Q, QuerySet

from ingestion.models import Change, Version

# What the source no longer shows, and was never applied, asks nothing of anyone.
TO_REVIEW = Q(status=Change.Status.PENDING) | Q(status=Change.Status.APPLIED, baseline=False, reviewed_at=None)


def listed_changes() -> QuerySet[Change]:
    return Change.objects.select_related("document__source").defer("provisions", "links")


def listed_versions() -> QuerySet[Version]:
    versions = Version.objects.select_related("document__source", "snapshot__original")
    return versions.defer("snapshot__packed_reading", "snapshot__original__packed")
