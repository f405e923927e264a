"""Stored bytes leave only as downloads: a browser must never run a source's page as ours."""

import re
from urllib.parse import unquote

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema

from ingestion.models import Snapshot
from ingestion.reading.files import sniff
from monitor.models import BlockPage

MEDIA_TYPE = "application/octet-stream"
LONGEST_NAME = 100
EXTENSIONS = {"feed": "xml", "unknown": "bin"}

as_download = extend_schema(responses={(200, MEDIA_TYPE): OpenApiTypes.BINARY})


def original_response(snapshot: Snapshot) -> HttpResponse:
    headers = {
        "Content-Disposition": content_disposition_header(as_attachment=True, filename=_file_name(snapshot)),
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "ETag": f'"{snapshot.original_id}"',
    }
    return HttpResponse(snapshot.original.data, content_type=MEDIA_TYPE, headers=headers)


def block_page_response(page: BlockPage) -> HttpResponse:
    return original_response(Snapshot(original=page.original, url=page.url, format=sniff(page.original.data)))


def _file_name(snapshot: Snapshot) -> str:
    """Named after the address, with the extension of what the bytes really are."""
    last_part = unquote(snapshot.url.partition("?")[0].rpartition("/")[2])
    stem = re.sub(r"[^\w.-]+", "_", re.sub(r"\.[A-Za-z]\w{1,4}$", "", last_part)).strip("._")[:LONGEST_NAME]
    return f"{stem or 'original'}.{EXTENSIONS.get(snapshot.format, snapshot.format) or 'bin'}"
