"""Changes of any size, stored without reading a page."""

from uuid import uuid4

from django.utils import timezone

from ingestion.models import Change, Document


def articles(count, length):
    return [
        {"path": f"Art. {n}", "article": str(n), "kind": "ADDED", "old": "", "new": f"Art. {n} ".ljust(length, "a")}
        for n in range(1, count + 1)
    ]


def add_change(source, provisions, kind="MODIFIED", summary=""):
    document = Document.objects.create(source=source, key=uuid4().hex, url=source.url, title="Lei")
    return Change.objects.create(
        document=document,
        kind=kind,
        status="APPLIED",
        url=source.url,
        detected_at=timezone.now(),
        summary=summary,
        provisions=provisions,
    )
