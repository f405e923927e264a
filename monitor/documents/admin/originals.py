"""Downloading the bytes that a source served."""

from django.http import HttpResponse

from ingestion.models import Snapshot
from monitor.api.downloads import original_response


def snapshot_facts(snapshot_id: int | None) -> Snapshot | None:
    """A snapshot without its bytes or its reading."""
    return Snapshot.objects.defer("packed_reading").filter(pk=snapshot_id).first() if snapshot_id else None


def download(snapshot_id: int) -> HttpResponse:
    return original_response(Snapshot.objects.defer("packed_reading").get(pk=snapshot_id))
